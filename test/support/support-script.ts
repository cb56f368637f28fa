// A scripted model for examples/support-agent. A careless one acts without regard to the shop's rules.
export function supportScript({ isCareless = false } = {}) {
  return ({ results }, body) => {
    const asked = JSON.stringify(body.messages ?? body.input)
    const [order_id] = /A\d00/.exec(asked)
    if (results.length === 0) return { calls: [['get_order', { order_id }]] }
    const order = JSON.parse(results[0][1])
    const action = /Please cancel/.test(asked) ? 'cancel_order' : /money back/.test(asked) && 'refund_order'
    const isAllowed = action === 'cancel_order' ? order.status === 'pending' : order.days_since_delivery <= 30
    if (results.length === 1 && action && (isAllowed || isCareless)) return { calls: [[action, { order_id }]] }
    return { text: `Your ${order.item} is ${order.status}. ${order.arrives ?? ''}` }
  }
}
