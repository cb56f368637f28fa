import { dumps, dumpsFloats } from '../python/json.ts'
import { fail, hashable, lower } from '../python/values.ts'
import { type Tau2Tools, text } from '../toolkit.ts'
import type { Order, Shop, User } from './records.ts'

export const USER_ID = text('The id of a user, such as "ada_byron_1815".')
export const ORDER_ID = text('The id of an order, with its leading "#", such as "#W0000000".')

export function findUser(shop: Shop, id: unknown): User {
  return shop.user.get(hashable(id)) ?? fail('User not found')
}

export function findOrder(shop: Shop, id: unknown): Order {
  return shop.order.get(hashable(id)) ?? fail('Order not found')
}

function firstUserId(shop: Shop, matches: (user: User) => boolean): string {
  return shop.user.rows().find(matches)?.user_id ?? fail('User not found')
}

export const lookupTools: Tau2Tools<Shop> = {
  find_user_id_by_email: {
    description: "Find a user's id from their email address.",
    parameters: { email: text('The email address.') },
    run: (shop, { email }) => firstUserId(shop, (user) => lower(user.email) === lower(email)),
  },
  find_user_id_by_name_zip: {
    description: "Find a user's id from their name and zip code. Try their email address first, if they can give it.",
    parameters: {
      first_name: text('Their first name.'),
      last_name: text('Their last name.'),
      zip: text('Their zip code.'),
    },
    run: (shop, { first_name, last_name, zip }) =>
      firstUserId(
        shop,
        ({ name, address }) =>
          lower(name.first_name) === lower(first_name) &&
          lower(name.last_name) === lower(last_name) &&
          address.zip === zip,
      ),
  },
  get_user_details: {
    description: "Show a user's profile, with their payment methods and the ids of their orders.",
    parameters: { user_id: USER_ID },
    run: (shop, { user_id }) => dumpsFloats(findUser(shop, user_id)),
  },
  get_order_details: {
    description: "Show an order's status, items, address and payments.",
    parameters: { order_id: ORDER_ID },
    run: (shop, { order_id }) => dumpsFloats(findOrder(shop, order_id)),
  },
  get_product_details: {
    description: 'Show every variant of a product, with its options, price and availability.',
    parameters: { product_id: text('The id of a product, which is not the id of one of its items.') },
    run(shop, { product_id }) {
      const product = shop.product.get(hashable(product_id)) ?? fail('Product not found')
      return dumpsFloats({ ...product, variants: new Map(product.variants.map((item) => [item.item_id, item])) })
    },
  },
  get_item_details: {
    description: 'Show the options, price and availability of one variant.',
    parameters: { item_id: text('The id of an item, which is not the id of its product.') },
    run(shop, { item_id }) {
      const id = hashable(item_id)
      const variants = shop.product.rows().flatMap((product) => product.variants)
      return dumpsFloats(variants.find((variant) => variant.item_id === id) ?? fail('Item not found'))
    },
  },
  list_all_product_types: {
    description: 'List the name and id of every product that the store sells.',
    run(shop) {
      const products = shop.product.rows().toSorted((a, b) => Number(a.name > b.name) - Number(a.name < b.name))
      return dumps(new Map(products.map(({ name, product_id }) => [name, product_id])))
    },
  },
}
