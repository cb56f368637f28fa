/** Suits D1 and Durable Objects, which fail now and then, and on every deploy. */
const DEFAULT_WAITS_MS = [100, 400, 1500, 5000]

export interface RetryOptions {
  /** The wait before each retry. */
  waitsMs?: readonly number[]
  /** Default: every error. */
  shouldRetry?(error: unknown): boolean
  /** For a request that relieves an object more than it loads it. */
  retriesOverload?: boolean
  signal?: AbortSignal
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const timer = setTimeout(() => {
      signal?.removeEventListener('abort', abort)
      resolve()
    }, ms)
    function abort(): void {
      clearTimeout(timer)
      reject(signal?.reason)
    }
    signal?.addEventListener('abort', abort, { once: true })
  })
}

/** Cloudflare sets this flag when a Durable Object refuses a request because too many are queued. */
export function isOverloaded(error: unknown): boolean {
  return error instanceof Error && 'overloaded' in error && error.overloaded === true
}

/** Retries an idempotent operation. An overloaded object is not retried by default, since that would add to its load. */
export async function retry<Result>(attempt: () => Promise<Result>, options: RetryOptions = {}): Promise<Result> {
  const { waitsMs = DEFAULT_WAITS_MS, shouldRetry = () => true, retriesOverload, signal } = options
  for (const wait of waitsMs) {
    try {
      return await attempt()
    } catch (error) {
      if ((isOverloaded(error) && !retriesOverload) || !shouldRetry(error)) throw error
      await sleep(wait, signal)
    }
  }
  return attempt()
}
