// The carrier's records. The order of the fields here is their order in a tool's output. Every number is a float.
import { z } from 'zod'
import { listOrEmpty, orNull } from '../schema-fields.ts'
import type { CopyOnWriteTable } from '../world.ts'
import { deviceSchema, type Phone } from './phone.ts'

export const TODAY = '2025-02-25'

const text = z.string()
const timestamp = text.transform((time) => time.replace('T', ' '))

const customer = z.object({
  customer_id: text,
  full_name: text,
  date_of_birth: text,
  email: text,
  phone_number: text,
  address: z.object({ street: text, city: text, state: text, zip_code: text }),
  account_status: text,
  payment_methods: listOrEmpty(z.object({ method_type: text, account_number_last_4: text, expiration_date: text })),
  line_ids: listOrEmpty(text),
  bill_ids: listOrEmpty(text),
  created_at: orNull(timestamp),
  last_extension_date: orNull(text),
  goodwill_credit_used_this_year: z.number().default(0),
})

const line = z.object({
  line_id: text,
  phone_number: text,
  status: text,
  plan_id: text,
  device_id: orNull(text),
  data_used_gb: z.number().default(0),
  data_refueling_gb: z.number().default(0),
  roaming_enabled: z.boolean().default(false),
  contract_end_date: orNull(text),
  last_plan_change_date: orNull(text),
  last_sim_replacement_date: orNull(text),
  suspension_start_date: orNull(text),
})

const plan = z.object({
  plan_id: text,
  name: text,
  data_limit_gb: z.number(),
  price_per_month: z.number(),
  data_refueling_price_per_gb: z.number(),
})

const device = z.object({
  device_id: text,
  device_type: text,
  model: text,
  imei: orNull(text),
  is_esim_capable: z.boolean(),
  activated: z.boolean().default(false),
  activation_date: orNull(timestamp),
  last_esim_transfer_date: orNull(timestamp),
})

const bill = z.object({
  bill_id: text,
  customer_id: text,
  period_start: text,
  period_end: text,
  issue_date: text,
  total_due: z.number(),
  due_date: text,
  line_items: listOrEmpty(z.object({ description: text, amount: z.number(), date: text, item_type: text })),
  status: text,
})

export const carrierSchema = z.object({
  plans: z.array(plan),
  customers: z.array(customer),
  lines: z.array(line),
  bills: z.array(bill),
  devices: z.array(device),
})
export const handsetSchema = z.object({ device: deviceSchema })

export type TelecomRecords = z.output<typeof carrierSchema> & z.output<typeof handsetSchema>
export type Customer = z.output<typeof customer>
export type Line = z.output<typeof line>
export type DataPlan = z.output<typeof plan>
export type Bill = z.output<typeof bill>

export interface Carrier {
  customer: CopyOnWriteTable<Customer>
  line: CopyOnWriteTable<Line>
  plan: CopyOnWriteTable<DataPlan>
  device: CopyOnWriteTable<z.output<typeof device>>
  bill: CopyOnWriteTable<Bill>
  newId(): string
}

/** The user's phone. A change replaces the whole state, as it does a row of a table. */
export interface Handset {
  readonly now: Phone
  change(fields: Partial<Phone>): void
}
