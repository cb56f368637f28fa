import { and, count, eq, isNull, type SQL, sql } from 'drizzle-orm'
import type { MemberUsage, Snapshot } from '../../reports/snapshot.ts'
import type { Role } from '../core/call.ts'
import type { Nano } from '../core/money.ts'
import { prefixRange } from './blobs.ts'
import { episodePrefix, originalIdOf } from './episodes.ts'
import { calls } from './schema.ts'
import type { Store } from './store.ts'

/** One role's cost, which is unknown as soon as one of its calls' is. */
function costOf(role: Role): SQL<Nano | null> {
  const own = sql`filter (where ${calls.role} = ${role})`
  return sql`case when total(${calls.cost} is null) ${own} = 0 then total(${calls.cost}) ${own} end`
}

/** What the ledger holds for one evaluation. */
export async function spendingOf({ db }: Store, evaluation: string): Promise<Snapshot['spent']> {
  const spent = await db
    .select({
      cost: sql<number>`total(${calls.cost})`,
      calls: count(),
      unknownCalls: sql<number>`count(*) - count(${calls.cost})`,
      estimatedCalls: sql<number>`total(${calls.costSource} = 'estimate')`,
      judge: costOf('judge'),
      user: costOf('user'),
    })
    .from(calls)
    .where(eq(calls.evaluation, evaluation))
    .get()
  return spent ?? { cost: 0, calls: 0, unknownCalls: 0, estimatedCalls: 0, judge: 0, user: 0 }
}

/** How many of an evaluation's calls have no known cost, by model. */
export async function unknownCallsOf({ db }: Store, evaluation: string): Promise<Map<string, number>> {
  const wanted = and(eq(calls.evaluation, evaluation), isNull(calls.cost))
  const rows = await db.select({ model: calls.model, unknown: count() }).from(calls).where(wanted).groupBy(calls.model)
  return new Map(rows.map(({ model, unknown }) => [model, unknown]))
}

/** A copied episode's calls are under the evaluation that ran it, whose id starts the original's. */
const MEMBER_USAGE = `with originals as materialized (
    select ${originalIdOf('episodes')} as id from episodes where id > ? and id < ? and +model = ?)
  select calls.model as id, role, count(*) as calls, avg(calls.latencyMs) as meanLatencyMs,
    case when count(calls.cost) = count(*) then sum(calls.cost) end as cost
  from calls
  where calls.evaluation in (select substr(id, 1, instr(id, '-') - 1) from originals)
    and calls.episode in (select id from originals) and calls.status = 'ok' and role in ('conductor', 'expert', 'tool')
  group by calls.model, role order by count(*) desc, calls.model`

/** The ledger's answered calls in an orchestrator's finished episodes of one evaluation. */
export async function memberUsageOf({ d1 }: Store, evaluation: string, model: string): Promise<MemberUsage[]> {
  const statement = d1.prepare(MEMBER_USAGE).bind(...prefixRange(episodePrefix(evaluation)), model)
  return (await statement.all<MemberUsage>()).results
}
