import { and, count, eq, isNull, type SQL, sql } from 'drizzle-orm'
import type { Role } from '../scoring/call.ts'
import type { Nano } from '../scoring/money.ts'
import type { Snapshot } from '../scoring/snapshot.ts'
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
  const rows = await db
    .select({ model: calls.model, unknown: count() })
    .from(calls)
    .where(and(eq(calls.evaluation, evaluation), isNull(calls.cost)))
    .groupBy(calls.model)
  return new Map(rows.map(({ model, unknown }) => [model, unknown]))
}
