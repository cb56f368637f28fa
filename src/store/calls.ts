import { and, eq, gt, gte, isNull, lt, type SQL } from 'drizzle-orm'
import type { Call } from '../core/call.ts'
import { isLiveEpisode, isNamedEpisode } from '../core/live-episode.ts'
import { upsertStatement } from './bulk.ts'
import { calls } from './schema.ts'
import { fetchPage, type Page, type PageRequest, type Store } from './store.ts'

type CallRow = typeof calls.$inferSelect

/** Returns the database's size in bytes. */
export async function saveCalls(store: Store, batch: Call[]): Promise<number> {
  const rows = batch.map(({ usage, ...call }) => ({ ...call, ...usage }))
  return (await upsertStatement(store, calls, rows).run()).meta.size_after
}

function toCall(row: CallRow): Call {
  const {
    inputTokens,
    cachedInputTokens,
    cacheWriteTokens,
    cacheWrite1hTokens,
    outputTokens,
    reasoningTokens,
    ...call
  } = row
  const usage = {
    inputTokens: inputTokens ?? 0,
    cachedInputTokens: cachedInputTokens ?? 0,
    cacheWriteTokens: cacheWriteTokens ?? 0,
    cacheWrite1hTokens: cacheWrite1hTokens ?? 0,
    outputTokens: outputTokens ?? 0,
    reasoningTokens: reasoningTokens ?? 0,
  }
  return {
    ...call,
    request: row.request ?? undefined,
    key: row.key ?? undefined,
    evaluation: row.evaluation ?? undefined,
    episode: row.episode ?? undefined,
    job: row.job ?? undefined,
    requestedModel: row.requestedModel ?? undefined,
    advisors: row.advisors ?? undefined,
    usage: inputTokens === null ? null : usage,
  }
}

export async function getCall({ db }: Store, id: string): Promise<Call | undefined> {
  const row = await db.select().from(calls).where(eq(calls.id, id)).get()
  return row && toCall(row)
}

/** Stands for the server's own key, whose calls have no key in the ledger. */
export const ADMIN_KEY_ID = 'admin'

const FILTERS = ['request', 'evaluation', 'episode', 'job', 'key', 'model'] as const

/** `since` is inclusive and `until` is not. */
export type CallFilter = Partial<Record<(typeof FILTERS)[number], string>> & { since?: number; until?: number }

function hasValue(name: (typeof FILTERS)[number], value: string | undefined): SQL | undefined {
  if (value === undefined) return undefined
  // Only calls outside evaluations are indexed by episode.
  if (name === 'episode' && isNamedEpisode(value)) return and(eq(calls.episode, value), isNull(calls.evaluation))
  if (name === 'episode' && isLiveEpisode(value)) return and(eq(calls.request, value), isNull(calls.episode))
  return name === 'key' && value === ADMIN_KEY_ID ? isNull(calls.key) : eq(calls[name], value)
}

function matching(filter: CallFilter): SQL | undefined {
  return and(
    ...FILTERS.map((name) => hasValue(name, filter[name])),
    filter.since === undefined ? undefined : gte(calls.createdAt, filter.since),
    filter.until === undefined ? undefined : lt(calls.createdAt, filter.until),
  )
}

export async function listCalls({ db }: Store, filter: CallFilter, page: PageRequest): Promise<Page<Call>> {
  const wanted = and(matching(filter), gt(calls.id, page.after ?? ''))
  const query = db.select().from(calls).where(wanted).orderBy(calls.id)
  const { data, next } = await fetchPage(query, page.limit, ({ id }) => id)
  return { data: data.map(toCall), next }
}
