import { round2 } from '../python/numbers.ts'
import { entry, fail } from '../python/values.ts'
import { text } from '../toolkit.ts'
import { findUser } from './lookups.ts'
import type { Order, PaymentMethod, Shop, Transaction } from './records.ts'

export const PAYMENT_METHOD_ID = text(
  'The id of one of the payment methods in the user\'s profile, such as "gift_card_0000000".',
)

export function findMethod(shop: Shop, order: Order, id: unknown): PaymentMethod {
  return entry(findUser(shop, order.user_id).payment_methods, id) ?? fail('Payment method not found')
}

export function requireBalance(method: PaymentMethod, amount: number, purpose: string): void {
  if (method.source === 'gift_card' && method.balance < amount) {
    fail(`Insufficient gift card balance to pay for ${purpose}`)
  }
}

/** Adds to a gift card's balance. Other methods have none. */
export function credit(shop: Shop, order: Order, id: string, amount: number): void {
  const method = findMethod(shop, order, id)
  if (method.source !== 'gift_card') return
  const user = findUser(shop, order.user_id)
  const card = { ...method, balance: round2(method.balance + amount) }
  shop.user.set({ ...user, payment_methods: { ...user.payment_methods, [id]: card } })
}

export function transaction(type: 'payment' | 'refund', amount: number, method: string): Transaction {
  return { transaction_type: type, amount, payment_method_id: method }
}
