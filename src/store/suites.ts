import { and, desc, eq, isNull, type SQL, sql } from 'drizzle-orm'
import { suites } from './schema.ts'
import type { Store } from './store.ts'

export type SuiteRow = typeof suites.$inferSelect

/** Stores a version and makes it the current one, even if the same content was added before. */
export async function saveSuite({ db }: Store, row: Omit<SuiteRow, 'createdAt' | 'removedAt'>): Promise<void> {
  const afterAllOthers = sql`max(${Date.now()}, 1 + (select coalesce(max(createdAt), 0) from suites))`
  const fresh = { ...row, createdAt: afterAllOthers, removedAt: null }
  const target = [suites.id, suites.version]
  await db.insert(suites).values(fresh).onConflictDoUpdate({ target, set: fresh })
}

/** Stores a version as the oldest, and already removed: it hides no other, and a private version of its id covers it too. */
export async function saveUnlistedSuite({ db }: Store, row: Omit<SuiteRow, 'createdAt' | 'removedAt'>): Promise<void> {
  await db
    .insert(suites)
    .values({ ...row, createdAt: 0, removedAt: Date.now() })
    .onConflictDoNothing()
}

/** That version, removed or not, or else the current one. */
export function getSuiteRow({ db }: Store, id: string, version?: string): Promise<SuiteRow | undefined> {
  const which = version === undefined ? isNull(suites.removedAt) : eq(suites.version, version)
  const wanted = and(eq(suites.id, id), which)
  return db.select().from(suites).where(wanted).orderBy(desc(suites.createdAt)).get()
}

/** Every version that has not been removed, by id and then newest first. */
export function listSuiteRows({ db }: Store): Promise<SuiteRow[]> {
  return db.select().from(suites).where(isNull(suites.removedAt)).orderBy(suites.id, desc(suites.createdAt))
}

export async function removeSuite({ db }: Store, id: string): Promise<void> {
  await db.update(suites).set({ removedAt: Date.now() }).where(eq(suites.id, id))
}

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
