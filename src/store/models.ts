import { and, eq } from 'drizzle-orm'
import { changing } from './recent.ts'
import { models } from './schema.ts'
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
  const { meta } = await changing(db.insert(models).values(row).onConflictDoNothing())
  return meta.changes > 0
}

export async function updateModel({ db }: Store, id: string, change: ModelChange): Promise<void> {
  await changing(db.update(models).set(change).where(eq(models.id, id)))
}

export async function deleteModel({ db }: Store, id: string): Promise<void> {
  await changing(db.delete(models).where(eq(models.id, id)))
}

/** A provider's model that nobody registered has no row to keep these in, so the isolate keeps them. */
const unregistered = new Map<string, Record<string, string>>()

export function adaptationsOfUnregistered(id: string): Record<string, string> {
  return { ...unregistered.get(id) }
}

export async function saveAdaptations({ db }: Store, id: string, adaptations: Record<string, string>): Promise<void> {
  const { meta } = await changing(db.update(models).set({ adaptations }).where(eq(models.id, id)))
  if (meta.changes === 0) unregistered.set(id, adaptations)
}

/** Whether this is the hash of that device's connect token. */
export async function isDeviceToken({ db }: Store, id: string, tokenHash: string): Promise<boolean> {
  const mine = and(eq(models.id, id), eq(models.tokenHash, tokenHash))
  return (await db.select({ id: models.id }).from(models).where(mine).get()) !== undefined
}
