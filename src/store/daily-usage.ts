// Sums of the ledger. Triggers keep `daily_usage` equal to the rows of `calls`, so no sum has to read those.

import type { Usage } from '../core/call.ts'
import type { BudgetPeriod, Nano } from '../core/money.ts'
import { ADMIN_KEY_ID, type CallFilter } from './calls.ts'
import { type Page, type PageRequest, type Store, toPage } from './store.ts'

const DAY_MS = 86_400_000

/** No call is from before or after these times. */
const [FIRST_TIME, LAST_TIME] = [0, Date.UTC(9999, 0, 1)]

const TOKENS = ['inputTokens', 'cachedInputTokens', 'outputTokens', 'reasoningTokens']
const SUMS = ['calls', 'unknownCalls', 'cost', ...TOKENS]

/** A row of `calls` in the shape of a day's total. */
const CALL_AS_TOTAL = `date(createdAt / 1000, 'unixepoch') as day, model, coalesce("key", '${ADMIN_KEY_ID}') as "key",
  coalesce(evaluation, '') as evaluation, 1 as calls, cost is null as unknownCalls, cost, ${TOKENS.join(', ')}`

const GROUPS = { model: 'model', key: '"key"', day: 'day', evaluation: `iif(evaluation = '', 'none', evaluation)` }

export interface UsageRow extends Omit<Usage, 'cacheWriteTokens' | 'cacheWrite1hTokens'> {
  group: string
  calls: number
  unknownCalls: number
  /** The sum of the known costs, or null when none is known. */
  cost: Nano | null
}

interface Select {
  query: string
  values: unknown[]
}

function conditionsOf(filter: CallFilter, ofRows: boolean): Select {
  const names = (['request', 'episode', 'evaluation', 'job', 'key', 'model'] as const).filter(
    (name) => filter[name] !== undefined,
  )
  const column = (name: string): string =>
    name === 'key' && ofRows ? `coalesce("key", '${ADMIN_KEY_ID}')` : `"${name}"`
  // In a total, an empty text stands for none.
  const conditions = names.map((name) => ` and ${column(name)} = nullif(?, '')`)
  return { query: conditions.join(''), values: names.map((name) => filter[name]) }
}

/** Whole days come from the totals, and the parts of a day before and after them from the rows. */
function sourcesOf(filter: CallFilter): Select[] {
  const clamp = (time: number): number => Math.min(LAST_TIME, Math.max(FIRST_TIME, time))
  const [since, until] = [clamp(filter.since ?? FIRST_TIME), clamp(filter.until ?? LAST_TIME)]
  const [firstMidnight, lastMidnight] = [Math.ceil(since / DAY_MS) * DAY_MS, Math.floor(until / DAY_MS) * DAY_MS]
  const isNarrow = filter.request !== undefined || filter.episode !== undefined

  function rows(from: number, to: number): Select {
    const { query, values } = conditionsOf(filter, true)
    // The plus keeps a request's own index in use.
    const time = isNarrow ? '+createdAt' : 'createdAt'
    return {
      query: `select ${CALL_AS_TOTAL} from calls where ${time} >= ? and ${time} < ?${query}`,
      values: [from, to, ...values],
    }
  }
  if (isNarrow || firstMidnight >= lastMidnight) return [rows(since, until)]

  const { query, values } = conditionsOf(filter, false)
  const days = {
    query: `select day, model, "key", evaluation, ${SUMS.join(', ')} from daily_usage
      where day >= date(?, 'unixepoch') and day < date(?, 'unixepoch')${query}`,
    values: [firstMidnight / 1000, lastMidnight / 1000, ...values],
  }
  return [
    days,
    ...(since < firstMidnight ? [rows(since, firstMidnight)] : []),
    ...(lastMidnight < until ? [rows(lastMidnight, until)] : []),
  ]
}

export async function sumUsage(
  { d1 }: Store,
  by: keyof typeof GROUPS,
  filter: CallFilter,
  page: PageRequest,
): Promise<Page<UsageRow>> {
  const sources = sourcesOf(filter)
  const query = `select ${GROUPS[by]} as "group", ${SUMS.map((name) => `coalesce(sum(${name}), 0) as ${name}`).join(', ')}
    from (${sources.map((source) => source.query).join(' union all ')})
    where "group" > ? group by 1 having sum(calls) > 0 order by 1 limit ?`
  const values = [...sources.flatMap((source) => source.values), page.after ?? '', page.limit + 1]
  const { results } = await d1
    .prepare(query)
    .bind(...values)
    .all<UsageRow>()
  const rows = results.map((row) => (row.unknownCalls === row.calls ? { ...row, cost: null } : row))
  return toPage(rows, page.limit, ({ group }) => group)
}

type AccountKind = 'key' | 'evaluation' | 'job'

export interface AccountTotals {
  id: string
  spent: Nano
  calls: number
  unknownCalls: number
  /** As JSON, what was spent on each day from `firstDay` on. */
  days: string
}

export async function readTotals(
  { d1 }: Store,
  kind: AccountKind,
  ids: string[],
  firstDay: string,
): Promise<AccountTotals[]> {
  const query = `select id, sum(cost) as spent, sum(calls) as calls, sum(unknownCalls) as unknownCalls,
      json_group_object(day, cost) filter (where day >= ?2) as days
    from (select "${kind}" as id, day, sum(cost) as cost, sum(calls) as calls, sum(unknownCalls) as unknownCalls
      from daily_usage where "${kind}" in (select value from json_each(?1)) group by 1, 2)
    group by id`
  return (await d1.prepare(query).bind(JSON.stringify(ids), firstDay).all<AccountTotals>()).results
}

export interface StoredBudget {
  id: string
  budget: Nano | null
  period: BudgetPeriod | null
  isRevoked: 0 | 1
}

const BUDGETS = {
  key: 'budget, budgetPeriod as period, revokedAt is not null as isRevoked from keys',
  evaluation: 'budget, null as period, 0 as isRevoked from evaluations',
}

export async function readBudgets({ d1 }: Store, kind: AccountKind, ids: string[]): Promise<StoredBudget[]> {
  if (kind === 'job') return []
  const query = `select id, ${BUDGETS[kind]} where id in (select value from json_each(?))`
  return (await d1.prepare(query).bind(JSON.stringify(ids)).all<StoredBudget>()).results
}
