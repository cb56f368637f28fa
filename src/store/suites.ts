import { and, desc, eq, isNull, sql } from 'drizzle-orm'
import { suites } from './schema.ts'
import type { Store } from './store.ts'

export type SuiteRow = typeof suites.$inferSelect

/** Stores a version and makes it the current one, even if the same content was added before. */
export async function saveSuite({ db }: Store, row: Omit<SuiteRow, 'createdAt' | 'removedAt'>): Promise<void> {
  const afterAllOthers = sql`max(${Date.now()}, 1 + (select coalesce(max(createdAt), 0) from suites))`
  const fresh = { ...row, createdAt: afterAllOthers, removedAt: null }
  await db
    .insert(suites)
    .values(fresh)
    .onConflictDoUpdate({ target: [suites.id, suites.version], set: fresh })
}

/** That version, removed or not, or else the current one. */
export function getSuiteRow({ db }: Store, id: string, version?: string): Promise<SuiteRow | undefined> {
  const which = version === undefined ? isNull(suites.removedAt) : eq(suites.version, version)
  return db
    .select()
    .from(suites)
    .where(and(eq(suites.id, id), which))
    .orderBy(desc(suites.createdAt))
    .get()
}

/** Every version that has not been removed, by id and then newest first. */
export function listSuiteRows({ db }: Store): Promise<SuiteRow[]> {
  return db.select().from(suites).where(isNull(suites.removedAt)).orderBy(suites.id, desc(suites.createdAt))
}

export async function removeSuite({ db }: Store, id: string): Promise<void> {
  await db.update(suites).set({ removedAt: Date.now() }).where(eq(suites.id, id))
}
