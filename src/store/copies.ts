// Episodes that `reuse` copies. A copy has `copiedFrom` in its tally, and keeps its original's `finishedAt`.

import type { EpisodeResult } from '../core/episode-result.ts'
import { prefixRange } from './blobs.ts'
import { batchesOf } from './bulk.ts'
import { episodeId, episodePrefix, originalIdOf, transcriptKey } from './episodes.ts'
import type { Store } from './store.ts'

/** An episode to copy, and its place in the new evaluation. */
export interface Copy {
  source: string
  position: number
  model: number
}

type GradedSlot = Pick<EpisodeResult, 'id' | 'model' | 'task' | 'variant' | 'repetition'>

const PAGE = 5000

/** Each batch takes two queries, so the largest evaluation takes 240 of a request's 1,000. */
const COPY_BATCH = 1000

/** Where each of an evaluation's graded episodes stands, read a page at a time. */
export async function* gradedSlots({ d1 }: Store, evaluation: string): AsyncGenerator<GradedSlot> {
  const query = `select id, model, task, variant, repetition from episodes
    where id > ? and id < ? and status != 'error' order by id limit ${PAGE}`
  const [from, to] = prefixRange(episodePrefix(evaluation))
  for (let after: string | undefined = from; after !== undefined; ) {
    const page: D1Result<GradedSlot> = await d1.prepare(query).bind(after, to).all<GradedSlot>()
    yield* page.results
    after = page.results[PAGE - 1]?.id
  }
}

const PAIRS = 'with pairs as materialized (select value ->> 0 as source, value ->> 1 as copy from json_each(?1))'

const COPY_RESULTS = `insert into episodes
    (id, evaluation, suite, model, task, variant, repetition, status, turns, cost, latencyMs, diagnosis, tally, finishedAt)
  ${PAIRS}
  select copy, ?2, suite, model, task, variant, repetition, status, turns, cost, latencyMs, diagnosis,
    json_set(tally, '$.copiedFrom', ${originalIdOf('episodes')}), finishedAt
  from pairs cross join episodes on episodes.id = source`

const COPY_TRANSCRIPTS = `insert into blobs (key, part, text) ${PAIRS}
  select ?2 || copy, part, text from pairs cross join blobs on key = ?2 || source`

/** Copies results and transcripts inside D1, so that none passes through the Worker's memory. */
export async function copyEpisodes({ d1 }: Store, evaluation: string, copies: Copy[]): Promise<void> {
  for (const batch of batchesOf(copies, COPY_BATCH)) {
    const pairs = JSON.stringify(
      batch.map(({ source, position, model }) => [source, episodeId(evaluation, position, model)]),
    )
    await d1.batch([
      d1.prepare(COPY_RESULTS).bind(pairs, evaluation),
      d1.prepare(COPY_TRANSCRIPTS).bind(pairs, transcriptKey('')),
    ])
  }
}

/** An episode and its copies have the same model and time, so the index on those finds them. */
const COPIED_INTO = `select own.id from episodes as own
  where own.id in (select value from json_each(?)) and exists (
    select 1 from episodes as other
    where other.model = own.model and other.finishedAt = own.finishedAt
      and other.evaluation in (select value from json_each(?)) and other.tally ->> 'copiedFrom' = ${originalIdOf('own')})`

/** The ids of those of these episodes that one of `evaluations` holds a copy of. */
export async function findCopiedInto(
  { d1 }: Store,
  episodes: { id: string }[],
  evaluations: string[],
): Promise<Set<string>> {
  if (evaluations.length === 0) return new Set()
  const ids = JSON.stringify(episodes.map(({ id }) => id))
  const rows = await d1.prepare(COPIED_INTO).bind(ids, JSON.stringify(evaluations)).raw<[string]>()
  return new Set(rows.flat())
}
