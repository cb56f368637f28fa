import { and, eq, gt, isNull, or, type SQL, sql } from 'drizzle-orm'
import { invalidatingWrite } from './read-cache.ts'
import { keys } from './schema.ts'
import { fetchPage, type Page, type PageRequest, type Store } from './store.ts'

export type KeyRow = typeof keys.$inferSelect

const unrevoked = (condition: SQL): SQL | undefined => and(condition, isNull(keys.revokedAt))

export async function insertKey({ db }: Store, row: KeyRow): Promise<void> {
  await db.insert(keys).values(row)
}

export function findKey({ db }: Store, by: 'id' | 'hash', value: string): Promise<KeyRow | undefined> {
  const wanted = unrevoked(eq(keys[by], value))
  return db.select().from(keys).where(wanted).get()
}

export type KeyLabel = Pick<KeyRow, 'id' | 'name' | 'revokedAt'>

const LABEL = { id: keys.id, name: keys.name, revokedAt: keys.revokedAt }

/** The keys with this id or name, revoked ones too. */
export function findKeyLabels({ db }: Store, idOrName: string): Promise<KeyLabel[]> {
  const wanted = or(eq(keys.id, idOrName), eq(keys.name, idOrName))
  return db.select(LABEL).from(keys).where(wanted).orderBy(keys.id)
}

/** The keys with these ids, revoked ones too. */
export function getKeyLabels({ db }: Store, ids: string[]): Promise<KeyLabel[]> {
  const wanted = sql`${keys.id} in (select value from json_each(${JSON.stringify(ids)}))`
  return db.select(LABEL).from(keys).where(wanted)
}

export function listKeys({ db }: Store, { limit, after = '' }: PageRequest): Promise<Page<KeyRow>> {
  const wanted = unrevoked(gt(keys.id, after))
  return fetchPage(db.select().from(keys).where(wanted).orderBy(keys.id), limit, ({ id }) => id)
}

/** Writes only what is given, and never to a revoked key, so that changes at the same moment cannot undo each other. */
export async function updateKey({ db }: Store, id: string, change: Partial<KeyRow>): Promise<void> {
  // With the id, an empty change is still a valid statement.
  const query = db.update(keys).set({ ...change, id })
  await invalidatingWrite(query.where(unrevoked(eq(keys.id, id))))
}

/** Those of these keys that record, revoked ones too. */
export async function recordingKeys({ d1 }: Store, ids: string[]): Promise<string[]> {
  const query = 'select id from keys where record and id in (select value from json_each(?))'
  return (await d1.prepare(query).bind(JSON.stringify(ids)).raw<[string]>()).flat()
}
