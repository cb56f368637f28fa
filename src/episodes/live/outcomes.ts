// Outcomes that an application reports on its live episodes.

import { z } from 'zod'
import { ApiError, oneOf, quote } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { namedEpisodeId } from '../../core/live-episode.ts'
import type { Ledger } from '../../ledger/ledger.ts'
import { findOwnEpisodes, saveOutcomes } from '../../store/live-episodes.ts'
import type { Store } from '../../store/store.ts'

export const liveOutcomeSchema = z
  .strictObject({
    episode: z
      .union([z.string().trim().min(1).max(LIMITS.episodeName), z.int()])
      .optional()
      .describe('The name that its calls had.'),
    request: z.string().max(200).optional().describe("Any of its requests: the `x-request-id`, or the reply's `id`."),
    passed: z.boolean(),
    reason: z.string().max(1000).nullish(),
  })
  .refine(
    ({ episode, request }) => (episode === undefined) !== (request === undefined),
    'give either "episode" or "request"',
  )
  .meta({ id: 'Outcome' })
export type LiveOutcome = z.infer<typeof liveOutcomeSchema>

/** A reply's id, in any protocol, ends like its request's. */
const requestIdOf = (id: string): string => `req_${id.trim().split('_').at(-1)}`

/** Saves all these outcomes, or none if one is not of this key's episodes. Returns the trials that they count in. */
export async function reportOutcomes(
  { store, ledger }: { store: Store; ledger: Ledger },
  key: string,
  outcomes: LiveOutcome[],
): Promise<string[]> {
  const ids = await Promise.all(
    outcomes.map(({ episode, request }) =>
      request === undefined ? namedEpisodeId(key, String(episode)) : requestIdOf(request),
    ),
  )
  await ledger.flushAccount(`key:${key}`)
  const episodes = await findOwnEpisodes(store, key, ids)
  const found = outcomes.map((outcome, index) => ({ outcome, episode: episodes.get(ids[index] ?? '') }))
  const unknown = found.flatMap(({ outcome, episode }) => (episode ? [] : quote(outcome.episode ?? outcome.request)))
  if (unknown.length > 0) {
    const rest = outcomes.length > 1 ? ' No outcome of this list was saved: send it again without those.' : ''
    const message = `This key made no call for ${oneOf(unknown, 20)}. Use the key and the name that the calls had. A request that Rostrum itself refused makes no episode.${rest}`
    throw new ApiError(404, 'episode_not_found', message, 'episode')
  }
  const rows = found.map(({ outcome: { passed, reason }, episode = '' }) => ({
    episode,
    passed,
    reason: reason ?? undefined,
  }))
  return saveOutcomes(store, key, rows)
}
