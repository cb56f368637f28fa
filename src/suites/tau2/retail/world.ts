import { commonTools, NO_TOOLS, toolkit } from '../toolkit.ts'
import { type OpenWorld, shareRows } from '../world.ts'
import { lookupTools } from './lookups.ts'
import { orderTools } from './orders.ts'
import type { RetailRecords } from './records.ts'

const tools = { ...lookupTools, ...orderTools, ...commonTools }

export function retailWorld(records: RetailRecords): OpenWorld {
  const products = shareRows(records.products, (product) => product.product_id)
  const users = shareRows(records.users, (user) => user.user_id)
  const orders = shareRows(records.orders, (order) => order.order_id)
  return () => {
    const tables = { order: orders(), user: users(), product: products() }
    const toolkits = { agent: toolkit('RetailTools', tools, tables), user: NO_TOOLS }
    return { tables, toolkits, sideEffects: /^user\.payment_methods/ }
  }
}
