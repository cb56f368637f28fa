const MAX_WAIT_MS = 10_000
const GATHERING_MS = 2

interface Batch<Item> {
  items: Item[]
  sent: PromiseWithResolvers<boolean>
}

/** The timer also tells the runtime that a request which waits on another's work has not hung. */
function outcomeOf({ sent }: Batch<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, MAX_WAIT_MS, false)
    void sent.promise.then((written) => {
      clearTimeout(timer)
      resolve(written)
    })
  })
}

/**
 * Returns a function that writes an item together with those that the isolate's other requests and objects bring
 * while the last write is under way. A write costs much the same for one as for fifty, so a busy server also waits a
 * moment for more. An idle one waits for nothing.
 *
 * It answers false if the write failed, or if the request that was making it died. The item may have been written
 * even so, and its caller must then write it alone in a way that bears repeating.
 */
export function batching<Item>(most: number): (item: Item, send: (items: Item[]) => Promise<void>) => Promise<boolean> {
  let filling: Batch<Item> | undefined
  let sending: Batch<Item> | undefined
  let busy = false

  async function lead(batch: Batch<Item>, send: (items: Item[]) => Promise<void>): Promise<boolean> {
    if (sending) await outcomeOf(sending)
    if (busy) await new Promise((resolve) => setTimeout(resolve, GATHERING_MS))
    if (filling === batch) filling = undefined
    sending = batch
    busy = batch.items.length > 1
    const written = await send(batch.items).then(
      () => true,
      () => false,
    )
    if (sending === batch) sending = undefined
    batch.sent.resolve(written)
    return written
  }

  return async (item, send) => {
    const batch = filling
    if (!batch || batch.items.length >= most) {
      filling = { items: [item], sent: Promise.withResolvers() }
      return lead(filling, send)
    }
    batch.items.push(item)
    const written = await outcomeOf(batch)
    if (filling === batch) filling = undefined
    return written
  }
}
