// The agent's tools that look up the carrier's records.
import { dumps, dumpsFloats } from '../python/json.ts'
import { floatText, isFloat, numberOf } from '../python/numbers.ts'
import { fail, lower, str } from '../python/values.ts'
import { type Arguments, int, type Tau2Tools, text } from '../toolkit.ts'
import type { Bill, Carrier, Customer, DataPlan, Line } from './records.ts'

export const CUSTOMER_ID = text('The id of a customer, such as "C0000".')
export const CUSTOMER_AND_LINE = {
  customer_id: CUSTOMER_ID,
  line_id: text('The id of one of their lines, such as "L0000".'),
}

const DEFAULT_BILL_COUNT = 12
const KINDS = ['Line', 'Device', 'Bill', 'Customer', 'Plan'] as const

export function findCustomer(carrier: Carrier, id: unknown): Customer {
  return carrier.customer.get(id) ?? fail(`Customer with ID ${str(id)} not found`)
}

export function findLine(carrier: Carrier, { customer_id, line_id }: Arguments): Line {
  const isTheirs = findCustomer(carrier, customer_id).line_ids.some((id) => id === line_id)
  const line = isTheirs ? carrier.line.get(line_id) : undefined
  return line ?? fail(`Line ${str(line_id)} not found for customer ${customer_id}`)
}

export function planOf(carrier: Carrier, { plan_id }: Line): DataPlan {
  return carrier.plan.get(plan_id) ?? fail(`Plan with ID ${plan_id} not found`)
}

export function billsOf(carrier: Carrier, customer: Customer): Bill[] {
  return customer.bill_ids.flatMap((id) => carrier.bill.get(id) ?? [])
}

export function customerByPhone(carrier: Carrier, number: unknown): Customer {
  const hasNumber = ({ phone_number, line_ids }: Customer): boolean =>
    phone_number === number || line_ids.some((id) => carrier.line.get(id)?.phone_number === number)
  return carrier.customer.rows().find(hasNumber) ?? fail(`Customer with phone number ${str(number)} not found`)
}

function sliceEnd(limit: unknown): number | undefined {
  if (limit === null) return undefined
  const end = isFloat(limit) ? undefined : numberOf(limit)
  return end ?? fail('slice indices must be integers or None or have an __index__ method')
}

export const accountTools: Tau2Tools<Carrier> = {
  get_customer_by_phone: {
    description: "Find a customer by their contact number or one of their lines' numbers.",
    parameters: { phone_number: text('The phone number.') },
    run: (carrier, { phone_number }) => dumpsFloats(customerByPhone(carrier, phone_number)),
  },
  get_customer_by_id: {
    description: 'Find a customer by their id.',
    parameters: { customer_id: CUSTOMER_ID },
    run: (carrier, { customer_id }) => dumpsFloats(findCustomer(carrier, customer_id)),
  },
  get_customer_by_name: {
    description: 'List the customers who have both this name and this date of birth.',
    parameters: { full_name: text('Their full name.'), dob: text('Their date of birth, as YYYY-MM-DD.') },
    run(carrier, { full_name, dob }) {
      const named = carrier.customer.rows().filter((customer) => lower(customer.full_name) === lower(full_name))
      return dumpsFloats(named.filter((customer) => customer.date_of_birth === dob))
    },
  },
  get_details_by_id: {
    description: 'Show a customer, line, device, bill or plan.',
    parameters: { id: text('The id of any of those.') },
    run(carrier, { id }) {
      const initial = typeof id === 'string' ? id[0] : undefined
      const kind = KINDS.find((name) => name[0] === initial) ?? fail(`Unknown ID format or type: ${str(id)}`)
      const table = carrier[kind.toLowerCase() as Lowercase<typeof kind>]
      return dumpsFloats(table.get(id) ?? fail(`${kind} with ID ${id} not found`))
    },
  },
  get_bills_for_customer: {
    description: "List a customer's bills, newest first.",
    parameters: {
      customer_id: CUSTOMER_ID,
      limit: { ...int('The most bills to list.'), default: DEFAULT_BILL_COUNT },
    },
    run(carrier, { customer_id, limit = DEFAULT_BILL_COUNT }) {
      const bills = billsOf(carrier, findCustomer(carrier, customer_id))
      return dumpsFloats(bills.sort((a, b) => b.issue_date.localeCompare(a.issue_date)).slice(0, sliceEnd(limit)))
    },
  },
  get_data_usage: {
    description: "Show the data that a line has used in this billing cycle, its plan's limit and what was refuelled.",
    parameters: CUSTOMER_AND_LINE,
    run(carrier, args) {
      const line = findLine(carrier, args)
      return dumps({
        line_id: line.line_id,
        data_used_gb: floatText(line.data_used_gb),
        data_limit_gb: floatText(planOf(carrier, line).data_limit_gb),
        data_refueling_gb: floatText(line.data_refueling_gb),
        cycle_end_date: '2025-02-28',
      })
    },
  },
}
