// The functions that tasks call to break a phone, and to assert that it was fixed. No model can call them.
import { numberOf } from '../python/numbers.ts'
import { lower, str } from '../python/values.ts'
import type { World } from '../world.ts'
import { findCustomer, findLine, planOf } from './accounts.ts'
import { canSendMms, hasData, speedTest } from './phone.ts'
import { changeAirplaneMode, changeAndSearch, setPermission, withApn } from './phone-controls.ts'
import { type Carrier, type Handset, TODAY } from './records.ts'
import { addCharge, openBill } from './service.ts'

type Functions = NonNullable<World['taskFunctions']>

const amount = (value: unknown): number => numberOf(value) ?? Number.NaN

export function setUpFunctions(carrier: Carrier, handset: Handset): Functions {
  return {
    set_user_info: ({ name, phone_number }) => handset.change({ name: str(name), phone_number: str(phone_number) }),
    set_user_location: ({ abroad }) => handset.change({ is_abroad: Boolean(abroad) }),
    turn_airplane_mode_on: () => changeAirplaneMode(handset, { airplane_mode: true }),
    turn_data_off: () => changeAndSearch(handset, { data_enabled: false }),
    turn_roaming_on: () => changeAndSearch(handset, { roaming_enabled: true }),
    turn_roaming_off: () => changeAndSearch(handset, { roaming_enabled: false }),
    turn_data_saver_mode_on: () => handset.change({ data_saver_mode: true }),
    set_wifi_calling: ({ enabled, mms_over_wifi }) =>
      handset.change({
        wifi_calling_enabled: Boolean(enabled),
        wifi_calling_mms_over_wifi: Boolean(mms_over_wifi ?? handset.now.wifi_calling_mms_over_wifi),
      }),
    remove_app_permission: ({ app_name, permission }) => setPermission(handset, app_name, permission, false),
    break_apn_mms_setting: () => handset.change(withApn(handset, { mmsc_url: null })),
    break_apn_settings: () => changeAndSearch(handset, withApn(handset, { apn_name: 'broken' })),
    unseat_sim_card: () => changeAndSearch(handset, { sim_card_missing: true }),
    lock_sim_card: ({ mode }) =>
      changeAndSearch(handset, { sim_card_status: mode === 'puk' ? 'locked_puk' : 'locked_pin' }),
    simulate_network_search: () => changeAndSearch(handset, {}),
    break_vpn: () => handset.change({ vpn_connected: true, vpn_performance: 'poor' }),
    set_data_usage: (args) => carrier.line.set({ ...findLine(carrier, args), data_used_gb: amount(args.data_used_gb) }),
    suspend_line_for_overdue_bill(args) {
      const line = findLine(carrier, args)
      const customer = findCustomer(carrier, args.customer_id)
      const bill = openBill(carrier, customer, str(args.new_bill_id), '2025-01', 'Overdue')
      addCharge(carrier, bill, `Charge for line ${line.line_id}`, planOf(carrier, line).price_per_month)
      const contract_end_date = args.contract_ended ? '2025-01-31' : line.contract_end_date
      carrier.line.set({ ...line, status: 'Suspended', suspension_start_date: TODAY, contract_end_date })
    },
  }
}

export function assertionFunctions(carrier: Carrier, handset: Handset): Functions {
  return {
    assert_service_status: ({ expected_status }) => handset.now.network_connection_status === expected_status,
    assert_mobile_data_status: ({ expected_status }) => hasData(handset.now) === expected_status,
    assert_can_send_mms: ({ expected_status }) => canSendMms(handset.now) === expected_status,
    assert_internet_speed({ expected_speed, expected_desc = null }) {
      const { mbps, label } = speedTest(handset.now) ?? { mbps: 0, label: 'No Connection' }
      return mbps >= amount(expected_speed) && (expected_desc === null || lower(expected_desc) === lower(label))
    },
    assert_data_refueling_amount: (args) =>
      Math.abs(findLine(carrier, args).data_refueling_gb - amount(args.expected_amount)) < 1e-6,
    assert_no_overdue_bill: ({ overdue_bill_id }) => (carrier.bill.get(overdue_bill_id)?.status ?? 'Paid') === 'Paid',
  }
}
