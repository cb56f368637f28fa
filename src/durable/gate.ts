import { DurableObject, RpcTarget } from 'cloudflare:workers'
import { retry } from '../core/retry.ts'
import type { Env } from './env.ts'

/** A slot in a model's queue. The runtime disposes of it when its holder dies, so slots cannot leak. */
export class GateSlot extends RpcTarget {
  constructor(
    private readonly admission: Promise<void>,
    private readonly leave: () => void,
  ) {
    super()
  }

  admitted(): Promise<void> {
    return this.admission
  }

  [Symbol.dispose](): void {
    this.leave()
  }
}

/** Limits one model's calls at a time, or one key's requests a minute, across all evaluations and proxy traffic. */
export class Gate extends DurableObject<Env> {
  /** In order of arrival. The first `#limit` have been admitted. */
  readonly #queue = new Set<() => void>()
  #limit = 1
  #requestsBySecond: Map<number, number> | undefined

  join(limit: number): GateSlot {
    const { promise, resolve } = Promise.withResolvers<void>()
    this.#limit = limit
    this.#queue.add(resolve)
    this.#admit()
    return new GateSlot(promise, () => {
      this.#queue.delete(resolve)
      resolve()
      this.#admit()
    })
  }

  #admit(): void {
    let inside = 0
    for (const admit of this.#queue) {
      if (inside++ >= this.#limit) return
      admit()
    }
  }

  /** Counts a request and returns 0, or returns the seconds until the last minute has room for it. */
  async pass(requestsPerMinute: number): Promise<number> {
    this.#requestsBySecond ??= this.ctx.storage.kv.get<Map<number, number>>('requests') ?? new Map()
    const counts = this.#requestsBySecond
    const now = Math.floor(Date.now() / 1000)
    let total = 0
    for (const [second, count] of counts) {
      if (second <= now - 60) counts.delete(second)
      else total += count
    }
    const [oldest = now] = counts.keys()
    if (total >= requestsPerMinute) return oldest + 60 - now
    counts.set(now, (counts.get(now) ?? 0) + 1)
    // Stored so that an idle object forgets nothing, but not worth making the request wait for the disk.
    await this.ctx.storage.put('requests', counts, { allowUnconfirmed: true })
    return 0
  }
}

/** Waits for one of a model's `maxConcurrency` slots. */
export async function admit(env: Env, id: string, maxConcurrency: number, signal: AbortSignal): Promise<Disposable> {
  const slot = await retry(async () => env.GATES.getByName(`model:${id}`).join(maxConcurrency))
  const { promise: aborted, reject } = Promise.withResolvers<never>()
  const onAbort = (): void => reject(signal.reason)
  signal.addEventListener('abort', onAbort)
  try {
    signal.throwIfAborted()
    await Promise.race([slot.admitted(), aborted])
    return slot
  } catch (error) {
    slot[Symbol.dispose]()
    throw error
  } finally {
    signal.removeEventListener('abort', onAbort)
  }
}
