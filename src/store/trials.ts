import { and, desc, eq, isNull, sql } from 'drizzle-orm'
import { invalidatingWrite } from './read-cache.ts'
import { models, trials, trialTotals } from './schema.ts'
import type { Store } from './store.ts'

export type TrialRow = typeof trials.$inferSelect
export type TrialTotals = typeof trialTotals.$inferSelect

const isOpen = isNull(trials.endedAt)

export function findTrial({ db }: Store, by: 'id' | 'token', value: string): Promise<TrialRow | undefined> {
  return db.select().from(trials).where(eq(trials[by], value)).get()
}

/** The trial that is under way behind this model's id. */
export function getOpenTrial({ db }: Store, model: string): Promise<TrialRow | undefined> {
  return db
    .select()
    .from(trials)
    .where(and(eq(trials.model, model), isOpen))
    .get()
}

/** Newest first, with those that have ended. */
export function listTrials({ db }: Store): Promise<TrialRow[]> {
  return db.select().from(trials).orderBy(desc(trials.id))
}

/** It does nothing if the model has an open trial. */
export async function insertTrial({ db }: Store, row: typeof trials.$inferInsert): Promise<void> {
  await invalidatingWrite(db.insert(trials).values(row).onConflictDoNothing())
}

export async function updateTrial({ db }: Store, id: string, change: Partial<TrialRow>): Promise<void> {
  await invalidatingWrite(db.update(trials).set(change).where(eq(trials.id, id)))
}

/** Withdraws the links of all this model's trials. */
export async function withdrawLinks({ db }: Store, model: string): Promise<void> {
  await db.update(trials).set({ token: null }).where(eq(trials.model, model))
}

/** Records that an open trial's candidate is worse, and sets its share to 0. */
export async function markWorse({ db }: Store, { id, model, candidate }: TrialRow): Promise<void> {
  const own = and(eq(trials.id, id), isOpen)
  const isCurrent = and(
    eq(models.id, model),
    sql`spec ->> 'candidate' = ${candidate} and exists (select 1 from ${trials} where ${own})`,
  )
  const stop = db.update(models).set({ spec: sql`json_set(spec, '$.share', 0)` })
  await invalidatingWrite(db.batch([db.update(trials).set({ worseAt: Date.now() }).where(own), stop.where(isCurrent)]))
}

/** Oldest first. */
export function getTotals({ db }: Store, trial: string): Promise<TrialTotals[]> {
  return db.select().from(trialTotals).where(eq(trialTotals.trial, trial)).orderBy(trialTotals.period)
}
