import { describe, expect, test } from 'vitest'
import { startInventedTask } from '../../support/tau2.ts'
import { line, passenger, step } from '../../support/tau2-checkout.ts'

describe('any tool', () => {
  test('fails as a Python method does', () => {
    const { agent, user } = startInventedTask('retail')
    expect(agent('constructor')).toBe("Error: Tool 'constructor' not found.")
    expect(user('calculate', { expression: '1' })).toBe("Error: Tool 'calculate' not found.")
    expect(agent('get_order_details', { id: 1 })).toBe(
      "Error: RetailTools.get_order_details() got an unexpected keyword argument 'id'",
    )
    expect(agent('get_order_details')).toBe(
      "Error: RetailTools.get_order_details() missing 1 required positional argument: 'order_id'",
    )
    expect(agent('cancel_pending_order')).toMatch(/missing 2 required positional arguments: 'order_id' and 'reason'$/)
    expect(agent('find_user_id_by_name_zip')).toMatch(/: 'first_name', 'last_name', and 'zip'$/)
    expect(agent('get_product_details', { product_id: 900 })).toBe('Error: Product not found')
  })

  test('answers any value in any argument, and never throws', () => {
    const valid = {
      ...line,
      order_id: '#1',
      user_id: 'ada',
      reservation_id: 'R1',
      payment_id: 'card',
      app_name: 'messaging',
    }
    for (const domain of ['retail', 'airline', 'telecom'] as const) {
      for (const side of ['agent', 'user'] as const) {
        const { state } = startInventedTask(domain)
        for (const { function: tool } of state.world.toolkits[side].definitions()) {
          for (const odd of ['null', 'true', '2.0', '1e999', '"__proto__"', '[]', '[[]]', '[{}]', '{"a":1}']) {
            const args = Object.keys(tool.parameters.properties).map(
              (key) => `"${key}": ${JSON.stringify(valid[key]) ?? odd}`,
            )
            expect(state.call(side, tool.name, `{${args}}`).content).toBeTypeOf('string')
          }
        }
      }
    }
  })
})

describe('retail', () => {
  test('records keep their order, their floats and their escapes', () => {
    const { agent } = startInventedTask('retail')
    expect(agent('get_product_details', { product_id: '900' }).match(/(?<="item_id": ")\d+/g)).toEqual([
      '30',
      '20',
      '10',
      '40',
      '50',
    ])
    expect(agent('get_item_details', { item_id: '30' })).toBe(
      '{"item_id": "30", "options": {"size": "S"}, "available": true, "price": 10.0}',
    )
    expect(agent('get_user_details', { user_id: 'ada' })).toContain('"Z\\u00fcrich"')
  })

  test('modified items all take the last price, and the difference is not rounded', () => {
    const { read } = startInventedTask('retail')
    const order = read('modify_pending_order_items', {
      order_id: '#1',
      item_ids: ['20', '30'],
      new_item_ids: ['10', '20'],
      payment_method_id: 'gift',
    })
    expect(order.items.map(({ item_id, price }) => [item_id, price])).toEqual([
      ['20', 12.1],
      ['10', 12.1],
    ])
    expect(order.payment_history[1]).toEqual({
      transaction_type: 'payment',
      amount: 5.300000000000001,
      payment_method_id: 'gift',
    })
    expect(read('get_user_details', { user_id: 'ada' }).payment_methods.gift.balance).toBe(24.7)
  })

  test('cancelling refunds earlier refunds too, and no other episode sees it', () => {
    const { agent, read } = startInventedTask('retail')
    agent('modify_pending_order_payment', { order_id: '#1', payment_method_id: 'gift' })
    expect(read('cancel_pending_order', { order_id: '#1', reason: 'ordered by mistake' }).payment_history).toHaveLength(
      6,
    )
    expect(read('get_user_details', { user_id: 'ada' }).payment_methods.gift.balance).toBe(30)
    expect(startInventedTask('retail').read('get_order_details', { order_id: '#1' }).status).toBe('pending')
  })

  test.each([
    [{ item_ids: ['30', '30'] }, 'Number of 30 not found.'],
    [{ new_item_ids: [] }, 'The number of items to be exchanged should match.'],
    [{ new_item_ids: [10] }, 'Variant not found'],
    [{ new_item_ids: ['50'] }, 'New item 50 not found or available'],
    [{ new_item_ids: ['40'] }, 'Insufficient gift card balance to pay for the price difference'],
    [{ order_id: '#1' }, 'Non-delivered order cannot be exchanged'],
  ])('an exchange with %j fails and changes nothing', (change, message) => {
    const { agent, state } = startInventedTask('retail')
    const args = { order_id: '#2', item_ids: ['30'], new_item_ids: ['10'], payment_method_id: 'gift', ...change }
    expect(agent('exchange_delivered_order_items', args)).toBe(`Error: ${message}`)
    expect(Object.values(state.world.tables).map(({ overlay }) => overlay.size)).toEqual([0, 0, 0])
  })

  test('an address takes strings alone', () => {
    const args = { user_id: 'ada', address1: 'a', address2: null, city: 'c', state: 's', country: 'c', zip: 8001 }
    expect(startInventedTask('retail').agent('modify_user_address', args)).toMatch(
      /^Error: 2 validation errors for UserAddress\n/,
    )
  })
})

describe('airline', () => {
  const booking = (payments, change = {}) => ({
    user_id: 'ada',
    origin: 'AAA',
    destination: 'BBB',
    flight_type: 'one_way',
    cabin: 'economy',
    flights: [{ flight_number: 'X1', date: '2024-05-20', price: 1 }],
    passengers: [passenger],
    payment_methods: payments.map(([payment_id, amount]) => ({ payment_id, amount })),
    total_baggages: '1',
    nonfree_baggages: 1,
    insurance: 'yes',
    ...change,
  })

  test('a booking takes seats, debits gift cards and uses certificates up', () => {
    const { read } = startInventedTask('airline')
    expect(
      read(
        'book_reservation',
        booking([
          ['gift', '50'],
          ['voucher', 130],
        ]),
      ),
    ).toMatchObject({ reservation_id: 'HATHAT', total_baggages: 1 })
    const { payment_methods, reservations } = read('get_user_details', { user_id: 'ada' })
    expect([Object.keys(payment_methods), payment_methods.gift.amount, reservations]).toEqual([
      ['gift', 'card'],
      10,
      ['R1', 'HATHAT'],
    ])
    expect(read('search_direct_flight', { origin: 'AAA', destination: null, date: '2024-05-20' })).toMatchObject([
      { date: null, available_seats: { economy: 1 } },
    ])
  })

  test('a certificate listed twice fails, and the debits before it stay', () => {
    const { agent, read } = startInventedTask('airline')
    expect(
      agent(
        'book_reservation',
        booking([
          ['gift', 60],
          ['voucher', 60],
          ['voucher', 60],
        ]),
      ),
    ).toBe("Error: 'voucher'")
    expect(read('get_user_details', { user_id: 'ada' })).toMatchObject({
      payment_methods: { gift: { amount: 0 } },
      reservations: ['R1'],
    })
  })

  test.each([
    [{ passengers: [{ first_name: 'Ada' }] }, /^Error: 2 validation errors for Passenger/],
    [{ payment_methods: [{ payment_id: 'card', amount: 1.5 }] }, /^Error: 1 validation error for Payment/],
    [{ cabin: 'Economy' }, /^Error: 1 validation error for Reservation/],
    [{ cabin: 'business' }, /^Error: Not enough seats on flight X1$/],
    [{ flights: [{ flight_number: 'X1', date: '2024-05-22' }] }, /^Error: Flight X1 not available on date 2024-05-22$/],
    [{ insurance: 'no' }, /^Error: Payment amount does not add up, total price is 150, but paid 180$/],
  ])('a booking with %j fails', (change, message) => {
    expect(startInventedTask('airline').agent('book_reservation', booking([['card', 180]], change))).toMatch(message)
  })

  test('a connection on the next day is missed when that day has one digit', () => {
    const search = (date) =>
      startInventedTask('airline').read('search_onestop_flight', { origin: 'AAA', destination: 'CCC', date })
    expect(search('2024-05-20')).toMatchObject([[{ date: '2024-05-20' }, { flight_number: 'X2', date: '2024-05-21' }]])
    expect(search('2024-05-08')).toEqual([])
  })

  test('a leg that stays keeps its old price', () => {
    const { agent, read } = startInventedTask('airline')
    const flights = [
      { flight_number: 'X1', date: '2024-05-20' },
      { flight_number: 'X2', date: '2024-05-21' },
    ]
    const update = { reservation_id: 'R1', cabin: 'economy', flights, payment_id: 'card' }
    expect(agent('update_reservation_flights', { ...update, cabin: 'first' })).toBe("Error: 'first'")
    expect(agent('update_reservation_flights', { ...update, payment_id: 'voucher' })).toBe(
      'Error: Certificate cannot be used to update reservation',
    )
    expect(read('update_reservation_flights', update)).toMatchObject({
      flights: [{ price: 80 }, { price: 100 }],
      payment_history: [{}, { amount: 100 }],
    })
  })

  test('a number keeps its spelling where it is echoed', () => {
    const { agent } = startInventedTask('airline')
    expect(agent('send_certificate', '{"user_id": "ada", "amount": 50.0}')).toBe(
      'Certificate certificate_3221322 added to user ada with amount 50.0.',
    )
    expect(agent('send_certificate', { user_id: 'ada', amount: 50 })).toBe(
      'Certificate certificate_3221323 added to user ada with amount 50.',
    )
    expect(agent('get_user_details', { user_id: 'ada' })).toContain('"id": "certificate_3221323", "amount": 50.0}')
  })
})

describe('telecom', () => {
  const owner = step('set_user_info', { name: 'Ada', phone_number: '555-0101' })

  test('a refuel opens a draft bill, and reaches the phone', () => {
    const { agent, user, read } = startInventedTask('telecom', [
      owner,
      step('set_data_usage', { ...line, data_used_gb: 5 }, 'assistant'),
    ])
    expect(user('run_speed_test')).toBe('Speed test failed: No Connection.')
    expect(agent('refuel_data', '{"customer_id": "C1", "line_id": "L1", "gb_amount": 3.0}')).toBe(
      '{"message": "Successfully added 3.0 GB of data for line L1 for $0.30", "new_data_refueling_gb": "3.0", "charge": "0.30000000000000004"}',
    )
    expect(read('get_bills_for_customer', { customer_id: 'C1' })).toMatchObject([
      {
        bill_id: expect.stringMatching(/^B[0-9a-f]{8}$/),
        due_date: '2025-03-15',
        line_items: [{ description: 'Data refueling: 3.0 GB at $0.1/GB' }],
      },
    ])
    expect(user('run_speed_test')).toBe('Speed Test Result: 220.00 Mbps (Excellent). Connection is very fast.')
  })

  test('the phone notices a suspension only when it next searches', () => {
    const { agent, user, read } = startInventedTask('telecom', [owner])
    expect(read('suspend_line', { ...line, reason: 'lost' }).line).toMatchObject({
      status: 'Suspended',
      suspension_start_date: '2025-02-25',
    })
    expect(agent('suspend_line', { ...line, reason: 'lost' })).toBe('Error: Line must be active to suspend')
    expect(user('check_status_bar')).toBe('Status Bar: 📶³ Good | 5G | 📱 Data Enabled | 🔋 55%')
    expect(user('reboot_device')).toBe(
      'Restarting network services...\nStatus Bar: 📵 No Signal | 📵 Data Disabled | 🔋 55%',
    )
  })

  test('a broken VPN is slow again after reconnecting, and only in its own episode', () => {
    const { user } = startInventedTask('telecom', [step('break_vpn')])
    expect(user('connect_vpn')).toBe('VPN already connected.')
    expect(user('toggle_airplane_mode')).toBe('Airplane Mode is now ON.\nStatus Bar: ✈️ Airplane Mode | 🔋 55%')
    expect(user('toggle_wifi')).toMatch(/^Cannot change Wi-Fi settings while Airplane Mode is ON.\nStatus Bar/)
    user('toggle_airplane_mode')
    user('connect_vpn')
    expect(user('run_speed_test')).toMatch(/^Speed Test Result: 27.50 Mbps \(Good\)/)
    const other = startInventedTask('telecom')
    other.user('connect_vpn')
    expect(other.user('check_vpn_status')).toContain("<PerformanceLevel.EXCELLENT: 'excellent'>")
  })

  test("the phone's refusals are not failed calls, but bad settings are", () => {
    const { state, user } = startInventedTask('telecom')
    expect(
      state.call('user', 'grant_app_permission', '{"app_name": "messaging", "permission": "Camera"}'),
    ).toMatchObject({
      failed: false,
      content: expect.stringContaining(
        "'camera' not tracked for app 'messaging', available permissions: ['sms', 'storage', 'phone', 'network']",
      ),
    })
    expect(user('set_apn_settings', { apn_settings: { apn_name: 'web', a: 1, b: 2 } })).toMatch(
      /^Error: 3 validation errors for APNSettings/,
    )
    expect(user('break_vpn')).toBe("Error: Tool 'break_vpn' not found.")
  })

  test('lookups', () => {
    const { agent, read } = startInventedTask('telecom')
    expect(read('get_customer_by_name', { full_name: 'ADA byron', dob: '1990-12-10' })).toMatchObject([
      { customer_id: 'C1' },
    ])
    expect(agent('get_customer_by_name', { full_name: 'Ada Byron', dob: '1990' })).toBe('[]')
    expect(read('get_details_by_id', { id: 'D1' })).toMatchObject({
      imei: null,
      activation_date: '2024-03-01 09:00:00',
    })
    expect(agent('get_details_by_id', { id: 'l1' })).toBe('Error: Unknown ID format or type: l1')
    expect(agent('disable_roaming', line)).toBe('Roaming was already disabled')
  })
})
