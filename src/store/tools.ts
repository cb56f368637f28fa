import { eq } from 'drizzle-orm'
import { tools } from './schema.ts'
import type { Store } from './store.ts'

export type ToolRow = typeof tools.$inferSelect

export function getToolRow({ db }: Store, id: string): Promise<ToolRow | undefined> {
  return db.select().from(tools).where(eq(tools.id, id)).get()
}

export function listToolRows({ db }: Store): Promise<ToolRow[]> {
  return db.select().from(tools).orderBy(tools.id)
}

/** False if the id is taken. */
export async function insertTool({ db }: Store, row: ToolRow): Promise<boolean> {
  const { meta } = await db.insert(tools).values(row).onConflictDoNothing()
  return meta.changes > 0
}

export async function saveTool({ db }: Store, row: ToolRow): Promise<void> {
  const { spec, sealedKey } = row
  await db.insert(tools).values(row).onConflictDoUpdate({ target: tools.id, set: { spec, sealedKey } })
}

export async function deleteTool({ db }: Store, id: string): Promise<void> {
  await db.delete(tools).where(eq(tools.id, id))
}
