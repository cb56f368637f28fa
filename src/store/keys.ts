import { and, eq, gt, isNull, or, sql } from 'drizzle-orm'
import { invalidatingWrite } from './read-cache.ts'
import { keys } from './schema.ts'
import { type Page, type PageRequest, type Store, toPage } from './store.ts'

export type KeyRow = typeof keys.$inferSelect

export async function insertKey({ db }: Store, row: KeyRow): Promise<void> {
  await db.insert(keys).values(row)
}

export function findKeyByHash({ db }: Store, hash: string): Promise<KeyRow | undefined> {
  return db
    .select()
    .from(keys)
    .where(and(eq(keys.hash, hash), isNull(keys.revokedAt)))
    .get()
}

export function getKey({ db }: Store, id: string): Promise<KeyRow | undefined> {
  return db
    .select()
    .from(keys)
    .where(and(eq(keys.id, id), isNull(keys.revokedAt)))
    .get()
}

export type KeyLabel = Pick<KeyRow, 'id' | 'name' | 'revokedAt'>

const LABEL = { id: keys.id, name: keys.name, revokedAt: keys.revokedAt }

/** The keys with this id or name, revoked ones too. */
export function findKeyLabels({ db }: Store, idOrName: string): Promise<KeyLabel[]> {
  return db
    .select(LABEL)
    .from(keys)
    .where(or(eq(keys.id, idOrName), eq(keys.name, idOrName)))
    .orderBy(keys.id)
}

/** The keys with these ids, revoked ones too. */
export function getKeyLabels({ db }: Store, ids: string[]): Promise<KeyLabel[]> {
  return db
    .select(LABEL)
    .from(keys)
    .where(sql`${keys.id} in (select value from json_each(${JSON.stringify(ids)}))`)
}

export async function listKeys({ db }: Store, { limit, after = '' }: PageRequest): Promise<Page<KeyRow>> {
  const live = and(gt(keys.id, after), isNull(keys.revokedAt))
  const rows = await db
    .select()
    .from(keys)
    .where(live)
    .orderBy(keys.id)
    .limit(limit + 1)
  return toPage(rows, limit, (row) => row.id)
}

/** Writes only what is given, and never to a revoked key, so that changes at the same moment cannot undo each other. */
export async function updateKey({ db }: Store, id: string, change: Partial<KeyRow>): Promise<void> {
  await invalidatingWrite(
    db
      .update(keys)
      .set({ ...change, id })
      .where(and(eq(keys.id, id), isNull(keys.revokedAt))),
  )
}
