import { sleep } from './retry.ts'

const MAX_WAIT_MS = 10_000
const LINGER_MS = 2

interface Batch<Item> {
  items: Item[]
  sent: PromiseWithResolvers<boolean>
}

/** Whether the batch was written. The pending timer keeps workerd from cancelling this request as hung while it waits. */
function waitForBatch({ sent }: Batch<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, MAX_WAIT_MS, false)
    void sent.promise.then((written) => {
      clearTimeout(timer)
      resolve(written)
    })
  })
}

/**
 * Group commit. The returned function batches the items that arrive while the previous write is in flight, since one
 * write costs about the same for one item as for fifty. A busy isolate also lingers briefly for more items.
 *
 * It returns false if the write failed, or if the request that was making it died. The item may have been written
 * even so, so the caller's fallback must be idempotent.
 */
export function createBatcher<Item>(
  maxSize: number,
): (item: Item, send: (items: Item[]) => Promise<void>) => Promise<boolean> {
  let filling: Batch<Item> | undefined
  let sending: Batch<Item> | undefined
  let busy = false

  async function sendAsLeader(batch: Batch<Item>, send: (items: Item[]) => Promise<void>): Promise<boolean> {
    if (sending) await waitForBatch(sending)
    if (busy) await sleep(LINGER_MS)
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
    if (!batch || batch.items.length >= maxSize) {
      filling = { items: [item], sent: Promise.withResolvers() }
      return sendAsLeader(filling, send)
    }
    batch.items.push(item)
    const written = await waitForBatch(batch)
    if (filling === batch) filling = undefined
    return written
  }
}
