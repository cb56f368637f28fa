import { LRUCache } from 'lru-cache'

const FRESH_MS = 1000
const RENEW_AFTER_MS = 800

const cache = new LRUCache<string, { value: unknown; readAt: number; renewing?: true }>({ max: 2000 })
let writes = 0

/**
 * A value that every request needs, read from D1 about once a second. A change shows at once in the isolate that made
 * it, which locally is the only one, and within that second in any other. What is not found is never cached.
 */
export async function cachedRead<Value>(key: string, read: () => Promise<Value>): Promise<Value> {
  const entry = cache.get(key)
  const readAt = Date.now()
  if (entry && readAt < entry.readAt + (entry.renewing ? FRESH_MS : RENEW_AFTER_MS)) return entry.value as Value
  // One request refreshes it early, so that concurrent requests do not all read D1 when it expires.
  if (entry) entry.renewing = true
  const before = writes
  const value = await read()
  if (value !== undefined && writes === before) cache.set(key, { value, readAt })
  return value
}

/** Makes a write to something that `cachedRead` may hold. */
export async function invalidatingWrite<Result>(write: PromiseLike<Result>): Promise<Result> {
  try {
    return await write
  } finally {
    writes += 1
    cache.clear()
  }
}
