const POLL_MS = 5

/** After this long, a load that has not ended is taken to have gone with its request. */
const PATIENCE_MS = 10_000

export type Kept<Value> = (key: string, load: () => Promise<Value>) => Promise<Value>

/**
 * Keeps the values that were used last, for what never changes under its key and takes megabytes. Each is loaded once
 * for all who want it together, since a copy for each would not fit in memory.
 */
export function keepLatest<Value>(most: number): Kept<Value> {
  const values = new Map<string, Value>()
  const loadingSince = new Map<string, number>()
  return async (key, load) => {
    // A promise cannot be shared: it never settles if the request that made it is cancelled.
    while (Date.now() - (loadingSince.get(key) ?? 0) < PATIENCE_MS) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS))
    }
    let value = values.get(key)
    if (value === undefined) {
      loadingSince.set(key, Date.now())
      value = await load().finally(() => loadingSince.delete(key))
    }
    values.delete(key)
    values.set(key, value)
    for (const stale of [...values.keys()].slice(0, -most)) values.delete(stale)
    return value
  }
}
