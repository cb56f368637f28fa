import { desc, eq, getTableColumns, lt, type Query, type SQL, sql } from 'drizzle-orm'
import type { Plan } from '../core/plan.ts'
import { blobStatements, deleteRangeStatement, getJson, prefixRange } from './blobs.ts'
import { episodePrefix, transcriptKey } from './episodes.ts'
import { evaluations, models } from './schema.ts'
import { fetchPage, type Page, type PageRequest, type Store } from './store.ts'
import { privateSince } from './suites.ts'

type StoredEvaluation = typeof evaluations.$inferSelect
export type EvaluationRow = StoredEvaluation & { suiteIsPrivate: boolean }
export type EvaluationChange = Partial<Omit<StoredEvaluation, 'id' | 'revision' | 'owner' | 'createdAt'>>

/** Privacy is read with the row, because a list or an event stream cannot afford a second query for each. */
const COLUMNS = {
  ...getTableColumns(evaluations),
  suiteIsPrivate: privateSince(sql`evaluations.suite`, sql`evaluations.suiteVersion`),
}

/** Blobs under this prefix are deleted with their evaluation. */
export const evaluationBlobs = (id: string): string => `evaluation/${id}/`

const planKey = (id: string): string => `${evaluationBlobs(id)}plan`

/** Runs a Drizzle query and the writing of a plan as one transaction. */
async function withPlan(store: Store, query: Query, id: string, plan: Plan): Promise<void> {
  const statement = store.d1.prepare(query.sql).bind(...query.params)
  await store.d1.batch([statement, ...blobStatements(store, [planKey(id), JSON.stringify(plan)])])
}

export function insertEvaluation(store: Store, row: typeof evaluations.$inferInsert, plan: Plan): Promise<void> {
  return withPlan(store, store.db.insert(evaluations).values(row).toSQL(), row.id, plan)
}

/** Changes an evaluation, with its plan if one is given, and makes its report stale. */
export async function updateEvaluation(store: Store, id: string, change: EvaluationChange, plan?: Plan): Promise<void> {
  const query = store.db
    .update(evaluations)
    .set({ ...change, revision: sql`${evaluations.revision} + 1` })
    .where(eq(evaluations.id, id))
  await (plan ? withPlan(store, query.toSQL(), id, plan) : query)
}

export function findEvaluation(
  { db }: Store,
  by: 'id' | 'token' | 'idempotencyHash',
  value: string,
): Promise<EvaluationRow | undefined> {
  return db.select(COLUMNS).from(evaluations).where(eq(evaluations[by], value)).get()
}

export async function getPlan(store: Store, id: string): Promise<Plan> {
  const plan = await getJson<Plan>(store, planKey(id))
  if (!plan) throw new Error(`The evaluation ${id} has no plan.`)
  return plan
}

/** Newest first. */
export function listEvaluations({ db }: Store, { limit, after }: PageRequest): Promise<Page<EvaluationRow>> {
  const older = after ? lt(evaluations.id, after) : undefined
  const query = db.select(COLUMNS).from(evaluations).where(older).orderBy(desc(evaluations.id))
  return fetchPage(query, limit, ({ id }) => id)
}

/** What a report's name for a registered model depends on. */
export interface ModelName {
  id: string
  kind: string
  /** Its upstream name, if it has one. */
  model: string | null
  label: string | null
}

/** Every view of a report reads these, so the models' other settings, which may be long, stay in the database. */
export function listModelNames({ db }: Store): Promise<ModelName[]> {
  const setting = <Value>(name: string): SQL<Value> => sql<Value>`${models.spec} ->> ${name}`
  const columns = {
    kind: setting<string>('kind'),
    model: setting<string | null>('model'),
    label: setting<string | null>('label'),
  }
  return db
    .select({ id: models.id, ...columns })
    .from(models)
    .orderBy(models.id)
}

/** Removes all of an evaluation but its calls: the money was spent, so the ledger keeps them. */
export async function deleteEvaluation(store: Store, id: string): Promise<void> {
  const { d1 } = store
  await d1.batch([
    deleteRangeStatement(store, prefixRange(evaluationBlobs(id))),
    deleteRangeStatement(store, prefixRange(transcriptKey(episodePrefix(id)))),
    d1.prepare('delete from episodes where id >= ? and id < ?').bind(...prefixRange(episodePrefix(id))),
    d1.prepare('delete from evaluations where id = ?').bind(id),
  ])
}
