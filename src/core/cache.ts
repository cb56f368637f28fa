import { LRUCache } from 'lru-cache'
import { sleep } from './retry.ts'

const POLL_MS = 5

/** After this long, a load that has not ended is taken to have been cancelled with its request. */
const LOAD_TIMEOUT_MS = 10_000

export type LoadingCache<Value> = (key: string, load: () => Promise<Value>) => Promise<Value>

/**
 * An LRU cache for large, immutable values. Concurrent requests for one key share a single load, since a copy for each
 * would not fit in memory.
 */
export function createLoadingCache<Value extends object>(max: number): LoadingCache<Value> {
  const values = new LRUCache<string, Value>({ max })
  const loadingSince = new Map<string, number>()
  return async (key, load) => {
    // A promise cannot be shared: it never settles if the request that made it is cancelled.
    while (Date.now() - (loadingSince.get(key) ?? 0) < LOAD_TIMEOUT_MS) await sleep(POLL_MS)
    let value = values.get(key)
    if (value === undefined) {
      loadingSince.set(key, Date.now())
      value = await load().finally(() => loadingSince.delete(key))
      values.set(key, value)
    }
    return value
  }
}
