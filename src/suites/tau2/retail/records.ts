// The order of the fields here is their order in a tool's output. Every number is a float.
import { z } from 'zod'
import { orNull, rows } from '../schema-fields.ts'
import type { CopyOnWriteTable } from '../world.ts'

const text = z.string()
const options = z.record(text, text)

export const addressSchema = z.object({
  address1: text,
  address2: text,
  city: text,
  country: text,
  state: text,
  zip: text,
})

const variant = z.object({ item_id: text, options, available: z.boolean(), price: z.number() })
const product = z.object({ name: text, product_id: text, variants: rows(variant) })

const paymentMethod = z.discriminatedUnion('source', [
  z.object({ source: z.literal('credit_card'), id: text, brand: text, last_four: text }),
  z.object({ source: z.literal('gift_card'), id: text, balance: z.number() }),
  z.object({ source: z.literal('paypal'), id: text }),
])

const user = z.object({
  user_id: text,
  name: z.object({ first_name: text, last_name: text }),
  address: addressSchema,
  email: text,
  payment_methods: z.record(text, paymentMethod),
  orders: z.array(text),
})

const order = z.object({
  order_id: text,
  user_id: text,
  address: addressSchema,
  items: z.array(z.object({ name: text, product_id: text, item_id: text, price: z.number(), options })),
  status: text,
  fulfillments: z.array(z.object({ tracking_id: z.array(text), item_ids: z.array(text) })),
  payment_history: z.array(z.object({ transaction_type: text, amount: z.number(), payment_method_id: text })),
  cancel_reason: orNull(text),
  exchange_items: orNull(z.array(text)),
  exchange_new_items: orNull(z.array(text)),
  exchange_payment_method_id: orNull(text),
  exchange_price_difference: orNull(z.number()),
  return_items: orNull(z.array(text)),
  return_payment_method_id: orNull(text),
})

export const retailSchema = z.object({ products: rows(product), users: rows(user), orders: rows(order) })

export type RetailRecords = z.output<typeof retailSchema>
export type Variant = z.output<typeof variant>
export type PaymentMethod = z.output<typeof paymentMethod>
export type User = z.output<typeof user>
export type Order = z.output<typeof order>
export type Transaction = Order['payment_history'][number]

export type Shop = {
  product: CopyOnWriteTable<z.output<typeof product>>
  user: CopyOnWriteTable<User>
  order: CopyOnWriteTable<Order>
}
