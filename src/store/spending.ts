import { count, eq, sql } from 'drizzle-orm'
import type { Snapshot } from '../scoring/snapshot.ts'
import { calls } from './schema.ts'
import type { Store } from './store.ts'

/** What the ledger holds for one evaluation. */
export async function spendingOf({ db }: Store, evaluation: string): Promise<Snapshot['spent']> {
  const spent = await db
    .select({
      cost: sql<number>`total(${calls.cost})`,
      calls: count(),
      unknownCalls: sql<number>`count(*) - count(${calls.cost})`,
      estimatedCalls: sql<number>`total(${calls.costSource} = 'estimate')`,
      judge: sql<number>`total(${calls.cost}) filter (where ${calls.role} = 'judge')`,
      user: sql<number>`total(${calls.cost}) filter (where ${calls.role} = 'user')`,
    })
    .from(calls)
    .where(eq(calls.evaluation, evaluation))
    .get()
  return spent ?? { cost: 0, calls: 0, unknownCalls: 0, estimatedCalls: 0, judge: 0, user: 0 }
}
