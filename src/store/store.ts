import { type DrizzleD1Database, drizzle } from 'drizzle-orm/d1'

/** D1, and the secret that encrypts what must not be stored in the clear. */
export interface Store {
  db: DrizzleD1Database
  /** For bulk writes and hot paths, which bind one JSON value where the query builder would bind hundreds. */
  d1: D1Database
  secret: string | undefined
  /** The most that the database can hold, if it has a limit. */
  limitBytes?: number | undefined
}

export function openStore(d1: D1Database, secret: string | undefined, limitBytes?: number): Store {
  return { db: drizzle(d1), d1, secret, limitBytes }
}

/** One page of a list: at most `limit` rows, from the one after the cursor. */
export interface PageRequest {
  limit: number
  after?: string | undefined
}

export interface Page<Row> {
  data: Row[]
  next: string | null
}

/** Makes a page of rows that were fetched with `limit + 1`: the extra one only shows that more follow. */
export function toPage<Row>(rows: Row[], limit: number, cursorOf: (row: Row) => string): Page<Row> {
  const data = rows.slice(0, limit)
  const last = data.at(-1)
  return { data, next: rows.length > limit && last ? cursorOf(last) : null }
}

/** Runs an ordered query for one page. */
export async function fetchPage<Row>(
  query: { limit(count: number): PromiseLike<Row[]> },
  limit: number,
  cursorOf: (row: Row) => string,
): Promise<Page<Row>> {
  return toPage(await query.limit(limit + 1), limit, cursorOf)
}
