// A tiny checkout in τ²-bench's layout. Every record and task in it is invented.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { stringify } from 'smol-toml'
import { checkoutPathOf, DOMAIN_FILES, DOMAINS, type DomainName } from '../../src/suites/tau2/files.ts'

const address = { address1: '1 Quay Lane', address2: '', city: 'Zürich', country: 'CH', state: 'ZH', zip: '8001' }
const name = { first_name: 'Ada', last_name: 'Byron' }

const variant = (item_id: string, size: string, price: number, available = true) => ({
  item_id,
  options: { size },
  available,
  price,
})
const mug = (item_id: string, size: string, price: number) => ({
  name: 'Mug',
  product_id: '900',
  item_id,
  price,
  options: { size },
})
const order = (order_id: string, status: string, payment_method_id: string) => ({
  order_id,
  user_id: 'ada',
  address,
  items: [mug('30', 'S', 10), mug('20', 'M', 12.1)],
  status,
  fulfillments: [],
  payment_history: [{ transaction_type: 'payment', amount: 22.1, payment_method_id }],
})

// Written out, because an object would sort these keys.
const variants = [
  variant('30', 'S', 10),
  variant('20', 'M', 12.1),
  variant('10', 'L', 15.3),
  variant('40', 'XL', 99),
  variant('50', 'XS', 8, false),
]
  .map((item) => `"${item.item_id}": ${JSON.stringify(item)}`)
  .join(', ')

const shop = JSON.stringify({
  products: { 900: { name: 'Mug', product_id: '900', variants: 'VARIANTS' } },
  users: {
    ada: {
      user_id: 'ada',
      name,
      address,
      email: 'ada@example.com',
      payment_methods: {
        gift: { source: 'gift_card', id: 'gift', balance: 30 },
        card: { source: 'credit_card', id: 'card', brand: 'visa', last_four: '0001' },
        pal: { source: 'paypal', id: 'pal' },
      },
      orders: ['#1', '#2'],
    },
  },
  orders: { '#1': order('#1', 'pending', 'card'), '#2': order('#2', 'delivered', 'card') },
}).replace('"VARIANTS"', `{${variants}}`)

const open = {
  status: 'available',
  available_seats: { economy: 2, business: 0 },
  prices: { economy: 100, business: 400 },
}
const flight = (flight_number: string, origin: string, destination: string, leaves: string, lands: string) => ({
  flight_number,
  origin,
  destination,
  scheduled_departure_time_est: leaves,
  scheduled_arrival_time_est: lands,
  dates: {
    '2024-05-08': open,
    '2024-05-09': open,
    '2024-05-20': open,
    '2024-05-21': open,
    '2024-05-22': { status: 'cancelled' },
  },
})

export const passenger = { ...name, dob: '1990-12-10' }

const airline = JSON.stringify({
  flights: {
    X1: flight('X1', 'AAA', 'BBB', '22:00:00', '01:00:00+1'),
    X2: flight('X2', 'BBB', 'CCC', '06:00:00', '08:00:00'),
  },
  users: {
    ada: {
      user_id: 'ada',
      name,
      address,
      email: 'ada@example.com',
      dob: passenger.dob,
      payment_methods: {
        gift: { source: 'gift_card', id: 'gift', amount: 60 },
        voucher: { source: 'certificate', id: 'voucher', amount: 500 },
        card: { source: 'credit_card', id: 'card', brand: 'visa', last_four: '0001' },
      },
      saved_passengers: [],
      membership: 'regular',
      reservations: ['R1'],
    },
  },
  reservations: {
    R1: {
      reservation_id: 'R1',
      user_id: 'ada',
      origin: 'AAA',
      destination: 'BBB',
      flight_type: 'one_way',
      cabin: 'economy',
      flights: [{ origin: 'AAA', destination: 'BBB', flight_number: 'X1', date: '2024-05-20', price: 80 }],
      passengers: [passenger],
      payment_history: [{ payment_id: 'card', amount: 80 }],
      created_at: '2024-05-01T10:00:00',
      total_baggages: 0,
      nonfree_baggages: 0,
      insurance: 'no',
    },
  },
})

const carrier = stringify({
  plans: [{ plan_id: 'P1', name: 'Small', data_limit_gb: 5, price_per_month: 20, data_refueling_price_per_gb: 0.1 }],
  devices: [
    {
      device_id: 'D1',
      device_type: 'phone',
      model: 'Brick',
      is_esim_capable: false,
      activation_date: '2024-03-01T09:00:00',
    },
  ],
  lines: [{ line_id: 'L1', phone_number: '555-0101', status: 'Active', plan_id: 'P1', device_id: 'D1' }],
  customers: [
    {
      customer_id: 'C1',
      full_name: 'Ada Byron',
      date_of_birth: passenger.dob,
      email: 'ada@example.com',
      phone_number: '555-0100',
      address: { street: '1 Quay Lane', city: 'Zürich', state: 'ZH', zip_code: '8001' },
      account_status: 'Active',
      line_ids: ['L1'],
    },
  ],
  bills: [],
})

const off =
  'sim_card_missing airplane_mode roaming_enabled wifi_enabled wifi_calling_enabled wifi_calling_mms_over_wifi data_saver_mode vpn_connected'
const phone = stringify({
  device: {
    ...Object.fromEntries(off.split(' ').map((field) => [field, false])),
    sim_card_status: 'active',
    network_signal_strength: 'good',
    network_technology_connected: '5G',
    network_connection_status: 'connected',
    battery_level: 55,
    data_enabled: true,
    network_mode_preference: '4g_5g_preferred',
    active_apn_settings: {},
    app_statuses: { messaging: { permissions: { sms: true, storage: true, phone: false, network: false } } },
  },
})

export const action = (tool: string, args: object = {}, more: object = {}) => ({
  action_id: tool,
  name: tool,
  arguments: args,
  ...more,
})
export const step = (func_name: string, args: object = {}, env_type = 'user') => ({
  env_type,
  func_name,
  arguments: args,
})
export const line = { customer_id: 'C1', line_id: 'L1' }

export function task(id: string, evaluation_criteria: object, setUp: object[] = []) {
  const instructions = {
    domain: 'test',
    reason_for_call: `You need ${id}.\n\nBe brief.`,
    known_info: 'You are Ada.',
    task_instructions: 'Agree.',
  }
  return {
    id,
    user_scenario: { persona: 'Calm.', instructions },
    ticket: `Ada needs ${id}.`,
    initial_state: { initialization_actions: setUp },
    evaluation_criteria,
  }
}

const cancel = action('cancel_pending_order', { order_id: '#1', reason: 'no longer needed' })

export const TASKS = {
  retail: [
    task('cancel', { actions: [cancel], reward_basis: ['DB', 'NL_ASSERTION'] }),
    task('judged', {
      actions: [cancel],
      nl_assertions: ['The agent is polite.'],
      reward_basis: ['DB', 'NL_ASSERTION'],
    }),
  ],
  airline: [
    task('bags', {
      actions: [
        action('update_reservation_baggages', {
          reservation_id: 'R1',
          total_baggages: 2,
          nonfree_baggages: 1,
          payment_id: 'gift',
        }),
      ],
      communicate_info: ['1050'],
    }),
  ],
  telecom: [
    task(
      'overdue',
      {
        actions: [
          action('send_payment_request', { customer_id: 'C1', bill_id: 'B7' }),
          action('make_payment', {}, { requestor: 'user' }),
          action('resume_line', line),
          action('reboot_device', {}, { requestor: 'user' }),
        ],
        env_assertions: [
          step('assert_service_status', { expected_status: 'connected' }),
          step('assert_no_overdue_bill', { overdue_bill_id: 'B7' }, 'assistant'),
        ],
        reward_basis: ['ENV_ASSERTION'],
      },
      [
        step('set_user_info', { name: 'Ada Byron', phone_number: '555-0101' }),
        step('suspend_line_for_overdue_bill', { ...line, new_bill_id: 'B7', contract_ended: false }, 'assistant'),
        step('simulate_network_search'),
      ],
    ),
  ],
}

const DATA: Record<DomainName, Record<string, string>> = {
  retail: { 'db.json': shop },
  airline: { 'db.json': airline },
  telecom: { 'db.toml': carrier, 'user_db.toml': phone },
}

const namesIn = (domain: DomainName) => [...DOMAIN_FILES[domain].required, ...DOMAIN_FILES[domain].optional]

export function inventedFiles(domain: DomainName): Record<string, string> {
  return {
    ...Object.fromEntries(namesIn(domain).map((file) => [file, `The text of ${file}`])),
    ...DATA[domain],
    'tasks.json': JSON.stringify(TASKS[domain]),
    'split_tasks.json': JSON.stringify({ base: TASKS[domain].map(({ id }) => id), first: [TASKS[domain][0]?.id] }),
  }
}

export function checkoutFiles(checkout: string, domain: DomainName): Record<string, string> {
  return Object.fromEntries(
    namesIn(domain).map((file) => [
      file,
      readFileSync(join(checkout, 'data/tau2', checkoutPathOf(domain, file)), 'utf8'),
    ]),
  )
}

export function writeInventedCheckout(folder: string): void {
  for (const domain of DOMAINS) {
    for (const [file, text] of Object.entries(inventedFiles(domain))) {
      const path = join(folder, 'data/tau2', checkoutPathOf(domain, file))
      mkdirSync(dirname(path), { recursive: true })
      writeFileSync(path, text)
    }
  }
}
