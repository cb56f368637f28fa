import type { Scored } from '../scoring/leaderboard.ts'
import type { Counts, EpisodeStatus } from '../scoring/result.ts'
import { prefixRange } from './blobs.ts'
import { episodePrefix } from './episodes.ts'
import type { Store } from './store.ts'

const PAGE = 2000

const QUERY = `select id, model, task, variant, repetition, status, cost, latencyMs, tally ->> 'callsBy'
  from episodes where id > ? and id < ? order by id limit ${PAGE}`

type Row = [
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

function toScored([, model, task, variant, repetition, status, cost, latencyMs, calls]: Row): Scored {
  const callsBy: Counts = JSON.parse(calls ?? '{}')
  const score = { model, task, variant, repetition, status, cost, latencyMs }
  return Object.keys(callsBy).some((callee) => callee !== model) ? { ...score, tally: { callsBy } } : score
}

/** All of an evaluation's results, with no more of each than a leaderboard needs, since they are all in memory at once. */
export async function readScores({ d1 }: Store, evaluation: string): Promise<Scored[]> {
  const [from, to] = prefixRange(episodePrefix(evaluation))
  const scores: Scored[] = []
  for (let after: string | undefined = from; after !== undefined; ) {
    const rows: Row[] = await d1.prepare(QUERY).bind(after, to).raw<Row>()
    scores.push(...rows.map(toScored))
    after = rows[PAGE - 1]?.[0]
  }
  return scores
}
