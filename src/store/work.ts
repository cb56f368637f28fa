import type { Pin } from '../scoring/plan.ts'
import type { Work } from '../scoring/snapshot.ts'
import type { Store } from './store.ts'

const WORK = `select calls.model as id, role, count(*) as calls, avg(calls.latencyMs) as meanLatencyMs,
    case when count(calls.cost) = count(*) then sum(calls.cost) end as cost
  from calls join episodes on episodes.id = calls.episode
  where calls.evaluation = ? and episodes.model = ? and calls.status = 'ok' and role in ('conductor', 'expert', 'tool')
  group by calls.model, role order by count(*) desc, calls.model`

/** The ledger's answered calls in an orchestrator's finished episodes of one evaluation. Other kinds have none. */
export async function workOf({ d1 }: Store, evaluation: string, { spec }: Pin): Promise<Work[] | undefined> {
  if (spec.kind !== 'orchestrator') return undefined
  return (await d1.prepare(WORK).bind(evaluation, spec.id).all<Work>()).results
}
