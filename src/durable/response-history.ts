// The proxy's side of a ResponseStore.
import { LRUCache } from 'lru-cache'
import { createBatcher } from '../core/batch.ts'
import { ApiError, messageOf } from '../core/errors.ts'
import type { Fields } from '../core/json.ts'
import { log } from '../core/log.ts'
import { retry } from '../core/retry.ts'
import { withoutReasoning } from '../models/wire/foreign-turn.ts'
import type { Env } from './env.ts'
import { type Entry, MAX_LENGTH, type ResponseStore } from './response-store.ts'

const DEFAULT_KEEP_SECONDS = 3600

/** A longer response is saved by itself. */
const MAX_BATCHED_LENGTH = 100_000

export interface KeptResponse {
  id: string
  /** The id that the client named. */
  model: string
  previous: string | null
  input: Fields[]
  output: Fields[]
  /** Items that can be loaded by themselves. */
  named?: [name: string, item: Fields][]
}

export interface ResponseHistory {
  /** How long a response is kept after its last use. With 0, none is. */
  keepSeconds: number
  /** A sentence for an error about one that is missing. */
  describeLimits(): string
  /** Whether it was kept. It never throws, because the reply is paid for. */
  save(response: KeptResponse): Promise<boolean>
  /**
   * All items up to the end of the response `previous`, or undefined if that is unknown, and the items with these names.
   * An item is a list, which is empty if `model` may not see it, or null if several have its name.
   */
  load(
    model: string,
    previous: string | undefined,
    ids: string[],
  ): Promise<{ earlier?: Fields[]; items: Map<string, Fields[] | null> }>
}

const batchers = new LRUCache<string, ReturnType<typeof createBatcher<Entry[]>>>({
  max: 1000,
  memoMethod: () => createBatcher(50),
})

function entriesOf({ id, model, previous, input, output, named = [] }: KeptResponse): Entry[] {
  const items = named.map(([name, item]): Entry => [`item/${name}`, JSON.stringify({ model, items: [item] }), null])
  return [
    [`response/${id}`, JSON.stringify({ model, items: [...input, ...output] }), previous && `response/${previous}`],
    ...items,
  ]
}

/** A client cannot take reasoning out of what is kept, so here it is left behind when the client changes its model. */
function itemsFor(model: string, text: string): Fields[] | null {
  const entry: { model: string; items: Fields[] } | null = JSON.parse(text)
  return entry && (entry.model === model ? entry.items : withoutReasoning(entry.items))
}

/** `key` is a stored key's id, or undefined for the server's own. */
export function historyOf(env: Env, key = 'admin'): ResponseHistory {
  const keepSeconds = Number(env.ROSTRUM_KEEP_RESPONSES_SECONDS ?? DEFAULT_KEEP_SECONDS) || 0
  const store = (): DurableObjectStub<ResponseStore> => env.RESPONSES.getByName(key)
  const send = async (batch: Entry[][]): Promise<void> => store().save(batch.flat(), keepSeconds)

  return {
    keepSeconds,
    describeLimits: () =>
      `A reply is kept only if its request allows that, for its key alone, and for ${keepSeconds} s after its last use.`,
    async save(response) {
      if (keepSeconds === 0) return false
      const entries = entriesOf(response)
      const length = entries.reduce((sum, [, text]) => sum + text.length, 0)
      if (length > MAX_LENGTH) return false
      try {
        const isSaved = length <= MAX_BATCHED_LENGTH && (await batchers.memo(key)(entries, send))
        if (!isSaved) await retry(() => send([entries]))
        return true
      } catch (error) {
        log('warn', 'response_not_kept', { response: response.id, error: messageOf(error) })
        return false
      }
    },
    async load(model, previous, ids) {
      const names = ids.map((id) => `item/${id}`)
      const found = await retry(async () => store().load(previous ? `response/${previous}` : null, names, keepSeconds))
      if (!found) {
        const message = `The earlier items that this request refers to have over ${MAX_LENGTH} characters. Send a shorter conversation.`
        throw new ApiError(413, 'too_large', message)
      }
      const items = new Map<string, Fields[] | null>(
        ids.flatMap((id, index) => (found.texts[index] ? [[id, itemsFor(model, found.texts[index])]] : [])),
      )
      return { earlier: found.chain?.toReversed().flatMap((text) => itemsFor(model, text) ?? []), items }
    },
  }
}
