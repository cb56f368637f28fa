import { type SQL, sql } from 'drizzle-orm'
import type { Store } from './store.ts'

/** The condition of `isPrivateSince`, for use inside another query. */
export function privateSince(id: SQL | string, version: SQL | string): SQL<boolean> {
  return sql`exists (
    select 1 from suites as used join suites as later on later.id = used.id and later.createdAt >= used.createdAt
    where used.id = ${id} and used.version = ${version} and json_extract(later.summary, '$.private'))`.mapWith(Boolean)
}

/** Whether this version of a suite, or a later one, is private. Removed ones count, so that removing opens nothing. */
export async function isPrivateSince({ db }: Store, id: string, version: string): Promise<boolean> {
  const { found } = await db.get<{ found: number }>(sql`select ${privateSince(id, version)} as found`)
  return found === 1
}
