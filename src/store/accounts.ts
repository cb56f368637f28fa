import type { Nano } from '../scoring/money.ts'
import type { Store } from './store.ts'

export interface AccountRow {
  id: string
  budget: Nano | null
  spent: Nano
  calls: number
  unknownCalls: number
}

/** Each key's or each evaluation's budget and spending, as far as D1 knows them. A revoked key's budget is -1, which no call fits. */
export async function readAccounts({ d1 }: Store, kind: 'key' | 'evaluation'): Promise<AccountRow[]> {
  const budget = kind === 'key' ? 'iif(revokedAt is null, budget, -1)' : 'budget'
  const query = `
    select id, ${budget} as budget, coalesce(spent, 0) as spent, coalesce(calls, 0) as calls, coalesce(unknown, 0) as unknownCalls
    from ${kind}s left join (
      select "${kind}" as payer, sum(cost) as spent, count(*) as calls, count(*) - count(cost) as unknown from calls group by 1
    ) on payer = id`
  return (await d1.prepare(query).all<AccountRow>()).results
}
