const LONGEST_WAIT_MS = 10_000

interface Batch<Item> {
  items: Item[]
  sent: PromiseWithResolvers<boolean>
}

/** The timer also tells the runtime that a request which waits on another's work has not hung. */
async function outcomeOf({ sent }: Batch<unknown>): Promise<boolean> {
  const late = Promise.withResolvers<boolean>()
  const timer = setTimeout(() => late.resolve(false), LONGEST_WAIT_MS)
  try {
    return await Promise.race([sent.promise, late.promise])
  } finally {
    clearTimeout(timer)
  }
}

/**
 * Returns a function that writes an item together with those that the isolate's other requests and objects bring
 * while the last write is under way. A write costs much the same for one as for fifty, and an idle server waits for nothing.
 *
 * It answers false if the write failed, or if the request that was making it died. The item may have been written
 * even so, and its caller must then write it alone in a way that bears repeating.
 */
export function batching<Item>(most: number): (item: Item, send: (items: Item[]) => Promise<void>) => Promise<boolean> {
  let filling: Batch<Item> | undefined
  let sending: Batch<Item> | undefined

  async function lead(batch: Batch<Item>, send: (items: Item[]) => Promise<void>): Promise<boolean> {
    if (sending) await outcomeOf(sending)
    if (filling === batch) filling = undefined
    sending = batch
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
