import type { Counts, EpisodeStatus } from '../core/episode-result.ts'
import type { ScoredEpisode } from '../scoring/leaderboard.ts'
import { prefixRange } from './blobs.ts'
import { episodePrefix } from './episodes.ts'
import type { Store } from './store.ts'

const PAGE = 2000

const QUERY = `select id, model, task, variant, repetition, status, cost, latencyMs, tally ->> 'callsBy'
  from episodes where id > ? and id < ? order by id limit ${PAGE}`

type ScoreTuple = [
  id: string,
  model: string,
  task: string,
  variant: number | null,
  repetition: number,
  status: EpisodeStatus,
  cost: number | null,
  latencyMs: number,
  callsBy: string | null,
]

function toScored([, model, task, variant, repetition, status, cost, latencyMs, calls]: ScoreTuple): ScoredEpisode {
  const callsBy: Counts = JSON.parse(calls ?? '{}')
  const score = { model, task, variant, repetition, status, cost, latencyMs }
  return Object.keys(callsBy).some((callee) => callee !== model) ? { ...score, tally: { callsBy } } : score
}

/** All of an evaluation's results, with no more of each than a leaderboard needs, since they are all in memory at once. */
export async function readScores({ d1 }: Store, evaluation: string): Promise<ScoredEpisode[]> {
  const [from, to] = prefixRange(episodePrefix(evaluation))
  const scores: ScoredEpisode[] = []
  for (let after: string | undefined = from; after !== undefined; ) {
    const rows: ScoreTuple[] = await d1.prepare(QUERY).bind(after, to).raw<ScoreTuple>()
    scores.push(...rows.map(toScored))
    after = rows[PAGE - 1]?.[0]
  }
  return scores
}

/** How many of each model's failures a judge might have passed. Models without any are left out. */
export async function countUnjudged({ d1 }: Store, evaluation: string): Promise<Counts> {
  const query = `select model, count(*) from episodes where id > ? and id < ? and tally ->> 'unjudged' group by model`
  const range = prefixRange(episodePrefix(evaluation))
  return Object.fromEntries(
    await d1
      .prepare(query)
      .bind(...range)
      .raw<[string, number]>(),
  )
}
