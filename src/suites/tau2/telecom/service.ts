// The agent's tools that change lines and bills.
import { dumps, dumpsFloats } from '../python/json.ts'
import { floatText, numberOf, twoDecimals } from '../python/numbers.ts'
import { fail, str, typeName } from '../python/values.ts'
import { type Tau2Tool, type Tau2Tools, text } from '../toolkit.ts'
import { billsOf, CUSTOMER_AND_LINE, CUSTOMER_ID, findCustomer, findLine, planOf } from './accounts.ts'
import { type Bill, type Carrier, type Customer, TODAY } from './records.ts'

export const AWAITING_PAYMENT = 'Awaiting Payment'

/** Adds a bill without charges for a month of 31 days, given as `2025-03`. */
export function openBill(carrier: Carrier, customer: Customer, id: string, month: string, status: string): Bill {
  carrier.customer.set({ ...customer, bill_ids: [...customer.bill_ids, id] })
  return carrier.bill.set({
    bill_id: id,
    customer_id: customer.customer_id,
    period_start: `${month}-01`,
    period_end: `${month}-31`,
    issue_date: `${month}-01`,
    total_due: 0,
    due_date: `${month}-15`,
    line_items: [],
    status,
  })
}

export function addCharge(carrier: Carrier, bill: Bill, description: string, amount: number): void {
  const item = { description, amount, date: TODAY, item_type: 'Charge' }
  carrier.bill.set({ ...bill, total_due: bill.total_due + amount, line_items: [...bill.line_items, item] })
}

function draftBill(carrier: Carrier, customer: Customer): Bill {
  const draft = billsOf(carrier, customer).find(({ status }) => status === 'Draft')
  return draft ?? openBill(carrier, customer, `B${carrier.newId()}`, '2025-03', 'Draft')
}

function roamingTool(isOn: boolean): Tau2Tool<Carrier> {
  const state = isOn ? 'enabled' : 'disabled'
  return {
    description: `${isOn ? 'Allow' : 'Forbid'} international roaming on a line.`,
    parameters: CUSTOMER_AND_LINE,
    run(carrier, args) {
      const line = findLine(carrier, args)
      if (line.roaming_enabled === isOn) return `Roaming was already ${state}`
      carrier.line.set({ ...line, roaming_enabled: isOn })
      return `Roaming ${state} successfully`
    },
  }
}

export const serviceTools: Tau2Tools<Carrier> = {
  suspend_line: {
    description: 'Suspend an active line.',
    parameters: { ...CUSTOMER_AND_LINE, reason: text('Why it is suspended.') },
    run(carrier, args) {
      const active = findLine(carrier, args)
      if (active.status !== 'Active') fail('Line must be active to suspend')
      const line = carrier.line.set({ ...active, status: 'Suspended', suspension_start_date: TODAY })
      return dumpsFloats({ message: 'Line suspended successfully. $5/month holding fee will apply.', line })
    },
  },
  resume_line: {
    description: 'Make a line active that is suspended or awaits activation.',
    parameters: CUSTOMER_AND_LINE,
    run(carrier, args) {
      const idle = findLine(carrier, args)
      if (idle.status !== 'Suspended' && idle.status !== 'Pending Activation') fail('Line must be suspended to resume')
      const line = carrier.line.set({ ...idle, status: 'Active', suspension_start_date: null })
      return dumpsFloats({ message: 'Line resumed successfully', line })
    },
  },
  enable_roaming: roamingTool(true),
  disable_roaming: roamingTool(false),
  send_payment_request: {
    description:
      'Ask a customer to pay a bill. One bill at a time can await payment. It does not check whether the bill is already paid, so look first.',
    parameters: { customer_id: CUSTOMER_ID, bill_id: text('The id of one of their bills, such as "B0000".') },
    run(carrier, { customer_id, bill_id }) {
      const bills = billsOf(carrier, findCustomer(carrier, customer_id))
      if (bills.some(({ status }) => status === AWAITING_PAYMENT))
        fail('A bill is already awaiting payment for this customer')
      const bill = bills.find((theirs) => theirs.bill_id === bill_id)
      if (!bill) fail(`Bill ${str(bill_id)} not found for customer ${customer_id}`)
      carrier.bill.set({ ...bill, status: AWAITING_PAYMENT })
      return `Payment request sent to the customer for bill ${bill_id}`
    },
  },
  refuel_data: {
    description: "Add data to a line, and put it on the customer's next bill at the plan's price.",
    parameters: { ...CUSTOMER_AND_LINE, gb_amount: { type: 'number', description: 'How many gigabytes to add.' } },
    run(carrier, args) {
      const line = findLine(carrier, args)
      const given = args.gb_amount
      const gigabytes =
        numberOf(given) ?? fail(`'<=' not supported between instances of '${typeName(given)}' and 'int'`)
      if (gigabytes <= 0) fail('Refuel amount must be positive')
      const rate = planOf(carrier, line).data_refueling_price_per_gb
      const charge = gigabytes * rate
      const refuelled = carrier.line.set({ ...line, data_refueling_gb: line.data_refueling_gb + gigabytes })
      const bill = draftBill(carrier, findCustomer(carrier, args.customer_id))
      addCharge(carrier, bill, `Data refueling: ${str(given)} GB at $${floatText(rate)}/GB`, charge)
      return dumps({
        message: `Successfully added ${str(given)} GB of data for line ${line.line_id} for $${twoDecimals(charge)}`,
        new_data_refueling_gb: floatText(refuelled.data_refueling_gb),
        charge: floatText(charge),
      })
    },
  },
}
