const FRESH_MS = 1000
const MOST_KEPT = 2000

const kept = new Map<string, { value: unknown; until: number }>()
let writes = 0

/**
 * A value that every request needs, read from D1 at most once a second. A change shows at once in the isolate that made
 * it, which locally is the only one, and within that second in any other. What is not found is never kept.
 */
export async function recent<Value>(key: string, read: () => Promise<Value>): Promise<Value> {
  const entry = kept.get(key)
  if (entry && Date.now() < entry.until) return entry.value as Value
  const before = writes
  const until = Date.now() + FRESH_MS
  const value = await read()
  if (kept.size >= MOST_KEPT) kept.clear()
  if (value !== undefined && writes === before) kept.set(key, { value, until })
  return value
}

/** Makes a write to something that `recent` may hold. */
export async function changing<Result>(write: PromiseLike<Result>): Promise<Result> {
  try {
    return await write
  } finally {
    writes += 1
    kept.clear()
  }
}
