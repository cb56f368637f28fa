// The tools that cancel an order, or change who pays for it and where it goes.

import { dumpsFloats } from '../python/json.ts'
import { buildRecord } from '../python/pydantic.ts'
import { fail, hashable } from '../python/values.ts'
import { choice, type Tau2Tools, text } from '../toolkit.ts'
import { CONFIRM, NOT_PENDING } from './items.ts'
import {
  credit,
  findMethod,
  findOrder,
  findUser,
  ORDER_ID,
  PAYMENT_METHOD_ID,
  requireBalance,
  saveOrder,
  transaction,
  USER_ID,
} from './lookups.ts'
import { addressSchema, type Order, type Shop } from './records.ts'

const REASONS = ['no longer needed', 'ordered by mistake']

const ADDRESS = {
  address1: text('The first line, such as "12 Elm Street".'),
  address2: text('The second line, such as "Suite 3", or "" if there is none.'),
  city: text('The city.'),
  state: text('The state, such as "TX".'),
  country: text('The country, such as "USA".'),
  zip: text('The zip code.'),
}

/** An order whose items were modified still counts as pending here. */
function findPending(shop: Shop, id: unknown): Order {
  const order = findOrder(shop, id)
  return order.status.includes('pending') ? order : fail(NOT_PENDING)
}

export const orderTools: Tau2Tools<Shop> = {
  cancel_pending_order: {
    description: `Cancel an order that is still pending, and refund it: to a gift card at once, and otherwise in 5 to 7 business days. ${CONFIRM}`,
    parameters: { order_id: ORDER_ID, reason: choice(REASONS, 'Why the user cancels.') },
    run(shop, { order_id, reason }) {
      const order = findOrder(shop, order_id)
      if (order.status !== 'pending') fail('Non-pending order cannot be cancelled')
      const cancel_reason = REASONS.find((known) => known === hashable(reason)) ?? fail('Invalid reason')
      // A quirk of the original: earlier refunds are refunded too.
      const refunds = order.payment_history.map((past) => transaction('refund', past.amount, past.payment_method_id))
      for (const { payment_method_id, amount } of refunds) credit(shop, order, payment_method_id, amount)
      const payment_history = [...order.payment_history, ...refunds]
      return saveOrder(shop, { ...order, status: 'cancelled', payment_history, cancel_reason })
    },
  },
  modify_pending_order_payment: {
    description: `Pay for a pending order with another method, and refund the first. ${CONFIRM}`,
    parameters: { order_id: ORDER_ID, payment_method_id: PAYMENT_METHOD_ID },
    run(shop, { order_id, payment_method_id }) {
      const order = findPending(shop, order_id)
      const method = findMethod(shop, order, payment_method_id)
      const [paid, ...later] = order.payment_history
      if (paid?.transaction_type !== 'payment' || later.length > 0) {
        fail('There should be exactly one payment for a pending order')
      }
      const { amount, payment_method_id: former } = paid
      if (former === method.id) fail('The new payment method should be different from the current one')
      requireBalance(method, amount, 'the order')
      credit(shop, order, method.id, -amount)
      credit(shop, order, former, amount)
      const payment_history = [paid, transaction('payment', amount, method.id), transaction('refund', amount, former)]
      return saveOrder(shop, { ...order, payment_history })
    },
  },
  modify_pending_order_address: {
    description: `Change where a pending order is shipped. ${CONFIRM}`,
    parameters: { order_id: ORDER_ID, ...ADDRESS },
    run: (shop, args) =>
      saveOrder(shop, {
        ...findPending(shop, args.order_id),
        address: buildRecord('UserAddress', addressSchema, args),
      }),
  },
  modify_user_address: {
    description: `Change a user's default address. ${CONFIRM}`,
    parameters: { user_id: USER_ID, ...ADDRESS },
    run(shop, args) {
      const user = findUser(shop, args.user_id)
      return dumpsFloats(shop.user.set({ ...user, address: buildRecord('UserAddress', addressSchema, args) }))
    },
  },
}
