import { and, eq, sql } from 'drizzle-orm'
import { forgetCheck } from './model-checks.ts'
import { invalidatingWrite } from './read-cache.ts'
import { calls, models } from './schema.ts'
import type { Store } from './store.ts'

export type ModelRow = typeof models.$inferSelect
export type ModelChange = Partial<Omit<ModelRow, 'id' | 'createdAt'>>

export function getModelRow({ db }: Store, id: string): Promise<ModelRow | undefined> {
  return db.select().from(models).where(eq(models.id, id)).get()
}

export function listModelRows({ db }: Store): Promise<ModelRow[]> {
  return db.select().from(models).orderBy(models.id)
}

/** False if the id is taken. */
export async function insertModel({ db }: Store, row: typeof models.$inferInsert): Promise<boolean> {
  const { meta } = await invalidatingWrite(db.insert(models).values(row).onConflictDoNothing())
  return meta.changes > 0
}

export async function updateModel({ db }: Store, id: string, change: ModelChange): Promise<void> {
  await invalidatingWrite(db.update(models).set(change).where(eq(models.id, id)))
}

/**
 * Makes the change unless these members would make a cycle, or a chain longer than `maxDepth`. The test is part of the
 * write, because two changes that each passed a check beforehand could break the rule together.
 */
export async function updateIfNestable(
  store: Store,
  id: string,
  change: ModelChange,
  members: readonly string[],
  maxDepth: number,
): Promise<boolean> {
  const nestable = sql`(
    with recursive
      edges(parent, member) as (
        select other.id, listed.value from models other, json_each(other.spec, '$.models') listed
        union all select other.id, named.value from models other, json_each(other.spec) named
          where named.key in ('conductor', 'control', 'candidate')),
      below(model, depth) as (
        select value, 1 from json_each(${JSON.stringify(members)})
        union select member, depth + 1 from below join edges on parent = model where depth <= ${maxDepth}),
      above(model, depth) as (
        select ${id}, 0
        union select parent, depth + 1 from above join edges on member = model where depth <= ${maxDepth})
    select not exists (select 1 from below where model = ${id})
      and (select max(depth) from below) + (select max(depth) from above) <= ${maxDepth})`
  const wanted = and(eq(models.id, id), members.length > 0 ? nestable : undefined)
  const { meta } = await invalidatingWrite(store.db.update(models).set(change).where(wanted))
  // A check holds only for the settings that it was made with.
  if (meta.changes > 0) await forgetCheck(store, id)
  return meta.changes > 0
}

export async function deleteModel(store: Store, id: string): Promise<void> {
  await invalidatingWrite(store.db.delete(models).where(eq(models.id, id)))
  await forgetCheck(store, id)
}

/** A provider's model that nobody registered has no row to keep these in, so the isolate keeps them. */
const unregistered = new Map<string, Record<string, string>>()

export function adaptationsOfUnregistered(id: string): Record<string, string> {
  return { ...unregistered.get(id) }
}

export async function saveAdaptations({ db }: Store, id: string, adaptations: Record<string, string>): Promise<void> {
  const { meta } = await invalidatingWrite(db.update(models).set({ adaptations }).where(eq(models.id, id)))
  if (meta.changes === 0) unregistered.set(id, adaptations)
}

/** Whether the ledger has a call that reached this model. */
export async function hasCalls({ db }: Store, id: string): Promise<boolean> {
  return (await db.select({ id: calls.id }).from(calls).where(eq(calls.model, id)).limit(1).get()) !== undefined
}

/** Whether this is the hash of that device's connect token. */
export async function isDeviceToken({ db }: Store, id: string, tokenHash: string): Promise<boolean> {
  const mine = and(eq(models.id, id), eq(models.tokenHash, tokenHash))
  return (await db.select({ id: models.id }).from(models).where(mine).get()) !== undefined
}
