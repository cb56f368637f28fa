import type { Nano } from '../core/money.ts'
import { readBudgets, readTotals } from '../store/daily-usage.ts'
import type { Store } from '../store/store.ts'
import { ACCOUNT_KINDS, type Account, type AccountName, DAYS_KEPT, dayOf, emptyAccount, REVOKED } from './budget.ts'

const DAY_MS = 86_400_000

/** These accounts as far as D1 knows them, in order. A job's budget is not in D1, and no job runs on after a restore. */
export async function readAccounts(store: Store, names: AccountName[]): Promise<Account[]> {
  const accounts = new Map(names.map((name) => [name, emptyAccount(name)]))
  const firstDay = dayOf(Date.now() - DAYS_KEPT * DAY_MS)
  for (const kind of ACCOUNT_KINDS) {
    const ids = names.filter((name) => name.startsWith(`${kind}:`)).map((name) => name.slice(kind.length + 1))
    if (ids.length === 0) continue
    const [budgets, totals] = await Promise.all([readBudgets(store, kind, ids), readTotals(store, kind, ids, firstDay)])
    const merge = (id: string, fields: Partial<Account>): unknown =>
      Object.assign(accounts.get(`${kind}:${id}`) ?? {}, fields)
    for (const { id, budget, period, isRevoked } of budgets) merge(id, { budget: isRevoked ? REVOKED : budget, period })
    for (const { id, days, ...sums } of totals) {
      merge(id, { ...sums, ...(kind === 'key' && { days: JSON.parse(days) as Record<string, Nano> }) })
    }
  }
  return names.map((name) => accounts.get(name) as Account)
}
