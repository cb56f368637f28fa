import { eq } from 'drizzle-orm'
import { jobs } from './schema.ts'
import type { Store } from './store.ts'

export type JobRow = typeof jobs.$inferSelect

export async function insertJob({ db }: Store, id: string, kind: string): Promise<void> {
  await db.insert(jobs).values({ id, kind, status: 'running', createdAt: Date.now() }).onConflictDoNothing()
}

export function getJob({ db }: Store, id: string): Promise<JobRow | undefined> {
  return db.select().from(jobs).where(eq(jobs.id, id)).get()
}

export async function updateJob({ db }: Store, id: string, change: Partial<JobRow>): Promise<void> {
  await db.update(jobs).set(change).where(eq(jobs.id, id))
}
