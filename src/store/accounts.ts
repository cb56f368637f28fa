import type { Nano } from '../scoring/money.ts'
import type { Store } from './store.ts'

export interface AccountRow {
  id: string
  budget: Nano | null
  spent: Nano
  calls: number
  unknownCalls: number
}

/** A revoked key's budget is -1, which no call fits. A job's is not in D1, and no job runs on after a restore. */
const BUDGETS = { key: 'iif(revokedAt is null, budget, -1)', evaluation: 'budget', job: 'null' }

/** The budgets and spending of all accounts of a kind, as far as D1 knows them. */
export async function readAccounts({ d1 }: Store, kind: keyof typeof BUDGETS): Promise<AccountRow[]> {
  const query = `
    select id, ${BUDGETS[kind]} as budget, coalesce(spent, 0) as spent, coalesce(calls, 0) as calls, coalesce(unknown, 0) as unknownCalls
    from ${kind}s left join (
      select "${kind}" as payer, sum(cost) as spent, count(*) as calls, count(*) - count(cost) as unknown from calls group by 1
    ) on payer = id`
  return (await d1.prepare(query).all<AccountRow>()).results
}
