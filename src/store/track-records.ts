// Each model's recent latency, output length and pass rate, which routers use to rank their members.
import { originalIdOf } from './episodes.ts'
import type { Store } from './store.ts'

const LATEST_CALLS = 50
const LATEST_EPISODES = 1000

export interface TrackRecord {
  model: string
  /** The means of its latest answered calls. */
  recent: { calls: number; latencyMs: number; outputTokens: number | null } | undefined
  /** Its latest graded episodes, each once however often it was copied. */
  suites: { suite: string; passed: number; graded: number }[]
}

const latestCalls = (model: string): string =>
  `select latencyMs, outputTokens from calls where model = ${model} and status = 'ok' order by id desc limit ${LATEST_CALLS}`

const QUERY = `
  select
    ids.value,
    (select json_object('calls', count(*), 'latencyMs', avg(latencyMs), 'outputTokens', avg(outputTokens))
     from (${latestCalls('ids.value')})),
    (select json_group_array(json_object('suite', suite, 'passed', passed, 'graded', graded))
     from (select suite, sum(status = 'passed') as passed, count(*) as graded
           from (select distinct suite, status, ${originalIdOf('episodes')} from episodes
                 where model = ids.value and status != 'error' order by finishedAt desc limit ${LATEST_EPISODES})
           group by suite))
  from json_each(?) as ids`

export async function getTrackRecords({ d1 }: Store, ids: readonly string[]): Promise<TrackRecord[]> {
  const rows = await d1.prepare(QUERY).bind(JSON.stringify(ids)).raw<[string, string, string]>()
  return rows.map(([model, calls, suites]) => {
    const recent: NonNullable<TrackRecord['recent']> = JSON.parse(calls)
    return { model, recent: recent.calls > 0 ? recent : undefined, suites: JSON.parse(suites) }
  })
}

/** The mean time of a model's or a tool's latest calls, or null if it has made none. */
export function recentLatencyMs({ d1 }: Store, id: string): Promise<number | null> {
  const query = `select avg(latencyMs) as mean from (${latestCalls('?')})`
  return d1.prepare(query).bind(id).first<number | null>('mean')
}
