import { toolkit, transferTool } from '../toolkit.ts'
import { type CopyOnWriteTable, type OpenWorld, shareRows } from '../world.ts'
import { accountTools, billsOf, customerByPhone, planOf } from './accounts.ts'
import { type Phone, surroundingsSchema } from './phone.ts'
import { phoneCheckTools } from './phone-checks.ts'
import { phoneControlTools } from './phone-controls.ts'
import type { Carrier, Handset, TelecomRecords } from './records.ts'
import { AWAITING_PAYMENT, serviceTools } from './service.ts'
import { assertionFunctions, setUpFunctions } from './task-functions.ts'

/** The phone is the one row of its table, so that it is compared like any other record. */
const PHONE_ID = 'of the user'

const SIDE_EFFECTS =
  /^phone\.(network_signal|network_technology|line_active|roaming_allowed|mobile_data_usage)|^bill\.(total_due|line_items)/

const agentTools = { ...accountTools, ...serviceTools, transfer_to_human_agents: transferTool }
const userTools = { ...phoneCheckTools, ...phoneControlTools }

function handsetOver(table: CopyOnWriteTable<Phone>, start: Phone): Handset {
  const now = (): Phone => table.get(PHONE_ID) ?? start
  return {
    get now() {
      return now()
    },
    change: (fields) => table.set({ ...now(), ...fields }),
  }
}

/** Copies the line's status to the phone, and payment requests and payments between the phone and the bills. */
function sync(carrier: Carrier, handset: Handset): void {
  const { phone_number, payment_request: request } = handset.now
  const line = carrier.line.rows().find((candidate) => candidate.phone_number === phone_number)
  if (!line) return
  const paid = request?.paid ? carrier.bill.get(request.bill_id) : undefined
  if (paid) carrier.bill.set({ ...paid, status: 'Paid' })
  const due = billsOf(carrier, customerByPhone(carrier, phone_number)).find(({ status }) => status === AWAITING_PAYMENT)
  const next = due ? { bill_id: due.bill_id, amount_due: due.total_due, paid: false } : null
  handset.change({
    line_active: line.status === 'Active',
    roaming_allowed: line.roaming_enabled,
    mobile_data_usage_exceeded: line.data_used_gb >= planOf(carrier, line).data_limit_gb + line.data_refueling_gb,
    payment_request: request && !request.paid ? request : next,
  })
}

export function telecomWorld(records: TelecomRecords): OpenWorld {
  const start: Phone = { ...records.device, ...surroundingsSchema.parse({}) }
  const phones = shareRows([start], () => PHONE_ID)
  const customers = shareRows(records.customers, (customer) => customer.customer_id)
  const lines = shareRows(records.lines, (line) => line.line_id)
  const plans = shareRows(records.plans, (plan) => plan.plan_id)
  const devices = shareRows(records.devices, (device) => device.device_id)
  const bills = shareRows(records.bills, (bill) => bill.bill_id)
  return (newId) => {
    const tables = {
      line: lines(),
      phone: phones(),
      bill: bills(),
      customer: customers(),
      plan: plans(),
      device: devices(),
    }
    const carrier = { ...tables, newId }
    const handset = handsetOver(tables.phone, start)
    return {
      tables,
      toolkits: {
        agent: toolkit('TelecomTools', agentTools, carrier),
        user: toolkit('TelecomUserTools', userTools, handset),
      },
      sideEffects: SIDE_EFFECTS,
      taskFunctions: { ...setUpFunctions(carrier, handset), ...assertionFunctions(carrier, handset) },
      sync: () => sync(carrier, handset),
    }
  }
}
