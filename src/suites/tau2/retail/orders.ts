// The tools that change an order: its status, payment, address and items.

import { dumpsFloats } from '../python/json.ts'
import { round2 } from '../python/numbers.ts'
import { buildRecord } from '../python/pydantic.ts'
import { fail, hashable, iterate, str } from '../python/values.ts'
import { array, choice, type Tau2Tools, text } from '../toolkit.ts'
import { findOrder, findUser, ORDER_ID, USER_ID } from './lookups.ts'
import { credit, findMethod, PAYMENT_METHOD_ID, requireBalance, transaction } from './payments.ts'
import { addressSchema, type Order, type Shop, type Variant } from './records.ts'

const NOT_PENDING = 'Non-pending order cannot be modified'
const CONFIRM = 'Explain the details and get a clear yes from the user first.'
const REASONS = ['no longer needed', 'ordered by mistake']

const ADDRESS = {
  address1: text('The first line, such as "12 Elm Street".'),
  address2: text('The second line, such as "Suite 3", or "" if there is none.'),
  city: text('The city.'),
  state: text('The state, such as "TX".'),
  country: text('The country, such as "USA".'),
  zip: text('The zip code.'),
}

/** Stores an order, and returns it as a tool's output. */
function saveOrder(shop: Shop, order: Order): string {
  return dumpsFloats(shop.order.set(order))
}

/** An order whose items were modified still counts as pending here. */
function findPending(shop: Shop, id: unknown): Order {
  const order = findOrder(shop, id)
  return order.status.includes('pending') ? order : fail(NOT_PENDING)
}

const ID = { type: 'string' }
const ITEM_IDS = array(ID, 'The ids of items in the order. Repeat an id for each copy.')
const SWAP = {
  order_id: ORDER_ID,
  item_ids: ITEM_IDS,
  new_item_ids: array(ID, 'For each of item_ids, in the same order, another variant of the same product.'),
  payment_method_id: PAYMENT_METHOD_ID,
}

type Item = Order['items'][number]
type Swap = { item: Item; variant: Variant }

/** The order's first item for each id. It fails on an id that is listed more often than the order holds it. */
function heldItems(order: Order, itemIds: unknown, problem: (id: string) => string): Item[] {
  const ids = iterate(itemIds)
  return ids.map((id) => {
    const held = order.items.filter((item) => item.item_id === id)
    const listed = ids.filter((other) => other === id)
    return held[0] && listed.length <= held.length ? held[0] : fail(problem(str(id)))
  })
}

function replacementFor(shop: Shop, item: Item, id: unknown): Variant {
  const { variants } = shop.product.get(item.product_id) ?? fail('Product not found')
  const variant = variants.find(({ item_id }) => item_id === hashable(id)) ?? fail('Variant not found')
  return variant.available ? variant : fail(`New item ${variant.item_id} not found or available`)
}

function priceDifference(pairs: Swap[]): number {
  return pairs.reduce((sum, { item, variant }) => sum + (variant.price - item.price), 0)
}

function sortedIds(items: { item_id: string }[]): string[] {
  return items.map(({ item_id }) => item_id).sort()
}

function swapItems(order: Order, pairs: Swap[]): Item[] {
  const last = pairs.at(-1)
  if (!last) return order.items
  // A quirk of the original: every changed item takes the price and options of the last new one.
  const { price, options } = last.variant
  return pairs.reduce((items, { item, variant }) => {
    const index = items.findIndex(({ item_id }) => item_id === item.item_id)
    return items.map((held, at) => (at === index ? { ...held, item_id: variant.item_id, price, options } : held))
  }, order.items)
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
    run(shop, args) {
      const order = findPending(shop, args.order_id)
      return saveOrder(shop, { ...order, address: buildRecord('UserAddress', addressSchema, args) })
    },
  },
  modify_user_address: {
    description: `Change a user's default address. ${CONFIRM}`,
    parameters: { user_id: USER_ID, ...ADDRESS },
    run(shop, args) {
      const user = findUser(shop, args.user_id)
      return dumpsFloats(shop.user.set({ ...user, address: buildRecord('UserAddress', addressSchema, args) }))
    },
  },
  exchange_delivered_order_items: {
    description: `Exchange items of a delivered order for other variants of the same products. An order allows one exchange or return in all. The payment method pays or receives the difference. ${CONFIRM}`,
    parameters: SWAP,
    run(shop, { order_id, item_ids, new_item_ids, payment_method_id }) {
      const order = findOrder(shop, order_id)
      if (order.status !== 'delivered') fail('Non-delivered order cannot be exchanged')
      const items = heldItems(order, item_ids, (id) => `Number of ${id} not found.`)
      const newIds = iterate(new_item_ids)
      if (newIds.length !== items.length) fail('The number of items to be exchanged should match.')
      const pairs = items.map((item, index) => ({ item, variant: replacementFor(shop, item, newIds[index]) }))
      const difference = round2(priceDifference(pairs))
      const method = findMethod(shop, order, payment_method_id)
      requireBalance(method, difference, 'the price difference')
      return saveOrder(shop, {
        ...order,
        status: 'exchange requested',
        exchange_items: sortedIds(items),
        exchange_new_items: sortedIds(pairs.map(({ variant }) => variant)),
        exchange_payment_method_id: method.id,
        exchange_price_difference: difference,
      })
    },
  },
  return_delivered_order_items: {
    description: `Start the return of items of a delivered order. The refund goes to the payment method, and the user is emailed how to send the items back. ${CONFIRM}`,
    parameters: { order_id: ORDER_ID, item_ids: ITEM_IDS, payment_method_id: PAYMENT_METHOD_ID },
    run(shop, { order_id, item_ids, payment_method_id }) {
      const order = findOrder(shop, order_id)
      if (order.status !== 'delivered') fail('Non-delivered order cannot be returned')
      const method = findMethod(shop, order, payment_method_id)
      if (method.source !== 'gift_card' && method.id !== order.payment_history[0]?.payment_method_id) {
        fail('Payment method should be the original payment method')
      }
      const return_items = sortedIds(heldItems(order, item_ids, () => 'Some item not found'))
      const request = { return_items, return_payment_method_id: method.id }
      return saveOrder(shop, { ...order, status: 'return requested', ...request })
    },
  },
  modify_pending_order_items: {
    description: `Swap items of a pending order for other variants of the same products. It works once for an order. The payment method pays or receives the difference. ${CONFIRM}`,
    parameters: SWAP,
    run(shop, { order_id, item_ids, new_item_ids, payment_method_id }) {
      const order = findOrder(shop, order_id)
      if (order.status !== 'pending') fail(NOT_PENDING)
      const items = heldItems(order, item_ids, (id) => `${id} not found`)
      const newIds = iterate(new_item_ids)
      if (newIds.length !== items.length) fail('The number of items to be exchanged should match')
      const pairs = items.map((item, index) => {
        if (newIds[index] === item.item_id) fail('The new item id should be different from the old item id')
        return { item, variant: replacementFor(shop, item, newIds[index]) }
      })
      const difference = priceDifference(pairs)
      const method = findMethod(shop, order, payment_method_id)
      requireBalance(method, difference, 'the new item')
      credit(shop, order, method.id, -difference)
      const settlement = transaction(difference > 0 ? 'payment' : 'refund', Math.abs(difference), method.id)
      return saveOrder(shop, {
        ...order,
        items: swapItems(order, pairs),
        status: 'pending (item modified)',
        payment_history: [...order.payment_history, settlement],
      })
    },
  },
}
