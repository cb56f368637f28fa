// The Worker's side of a RecordingStore.
import { LRUCache } from 'lru-cache'
import { createBatcher } from '../core/batch.ts'
import { messageOf } from '../core/errors.ts'
import { log } from '../core/log.ts'
import { retry } from '../core/retry.ts'
import type { Exchange, Recording, Recordings } from '../episodes/live/recordings.ts'
import type { Env } from './env.ts'
import type { RecordingStore } from './recording-store.ts'

/** A longer exchange is saved by itself. */
const MAX_BATCHED_LENGTH = 100_000

const batchers = new LRUCache<string, ReturnType<typeof createBatcher<Exchange>>>({
  max: 1000,
  memoMethod: () => createBatcher(50),
})

export function recordingsOf(env: Env, key: string): Recordings {
  const store = (): DurableObjectStub<RecordingStore> => env.RECORDINGS.getByName(key)
  return {
    async save(exchange, days) {
      const send = async (batch: Exchange[]): Promise<void> => store().save(batch, days)
      const length = exchange.messages.reduce((sum, [, json]) => sum + json.length, exchange.tools?.length ?? 0)
      try {
        const isSaved = length <= MAX_BATCHED_LENGTH && (await batchers.memo(key)(exchange, send))
        if (!isSaved) await retry(() => send([exchange]))
      } catch (error) {
        log('warn', 'episode_not_recorded', { episode: exchange.episode, error: messageOf(error) })
      }
    },
    async *read(episodes, roles) {
      for (let rest = episodes; rest.length > 0; ) {
        const found: (Recording | null)[] = JSON.parse(await retry(async () => store().read(rest, roles)))
        for (const [index, recording] of found.entries()) if (recording) yield [rest[index] ?? '', recording]
        rest = rest.slice(found.length)
      }
    },
    remove: (episode) => retry(async () => store().remove(episode)),
    keepFor: (days) => retry(async () => store().keepFor(days)),
  }
}
