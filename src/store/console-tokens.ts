import { and, desc, eq, gt, isNull, lte, notInArray, or, type SQL } from 'drizzle-orm'
import { consoleTokens } from './schema.ts'
import type { Store } from './store.ts'

export type ConsoleTokenRow = typeof consoleTokens.$inferSelect
export type ConsoleTokenKind = ConsoleTokenRow['kind']

/** Of each kind. It keeps one key from filling the database. */
const MAX_TOKENS_PER_KEY = 100

function unexpired(kind: ConsoleTokenKind, hash: string): SQL | undefined {
  return and(eq(consoleTokens.hash, hash), eq(consoleTokens.kind, kind), gt(consoleTokens.expiresAt, Date.now()))
}

/** Returns false if the token is stored already. It also deletes the key's expired tokens, and its oldest over the limit. */
export async function insertConsoleToken({ db }: Store, row: ConsoleTokenRow): Promise<boolean> {
  const { hash, kind, key, expiresAt } = consoleTokens
  const siblings = and(row.key === null ? isNull(key) : eq(key, row.key), eq(kind, row.kind))
  const newest = db.select({ hash }).from(consoleTokens).where(siblings).orderBy(desc(expiresAt))
  const isStale = or(lte(expiresAt, Date.now()), notInArray(hash, newest.limit(MAX_TOKENS_PER_KEY)))
  const [inserted] = await db.batch([
    db.insert(consoleTokens).values(row).onConflictDoNothing().returning({ hash }),
    db.delete(consoleTokens).where(and(siblings, isStale)),
  ])
  return inserted.length > 0
}

export function findConsoleToken(
  { db }: Store,
  kind: ConsoleTokenKind,
  hash: string,
): Promise<ConsoleTokenRow | undefined> {
  return db.select().from(consoleTokens).where(unexpired(kind, hash)).get()
}

/** Deletes a token and returns it, in one statement, so that two requests cannot both have it. */
export function takeConsoleToken(
  { db }: Store,
  kind: ConsoleTokenKind,
  hash: string,
): Promise<ConsoleTokenRow | undefined> {
  return db.delete(consoleTokens).where(unexpired(kind, hash)).returning().get()
}
