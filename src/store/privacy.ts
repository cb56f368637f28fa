import { and, eq, gte, sql } from 'drizzle-orm'
import { suites } from './schema.ts'
import type { Store } from './store.ts'

/** Whether this version of a suite, or a later one, is private. Removed ones count, so that removing opens nothing. */
export async function isPrivateSince({ db }: Store, id: string, version: string): Promise<boolean> {
  const added = db
    .select({ createdAt: suites.createdAt })
    .from(suites)
    .where(and(eq(suites.id, id), eq(suites.version, version)))
  const found = await db
    .select({ version: suites.version })
    .from(suites)
    .where(and(eq(suites.id, id), gte(suites.createdAt, added), sql`json_extract(${suites.summary}, '$.private')`))
    .get()
  return found !== undefined
}
