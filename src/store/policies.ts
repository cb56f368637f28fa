import { and, desc, eq, lt } from 'drizzle-orm'
import { blobStatements, deleteRangeStatement, getBlob, getJson, prefixRange } from './blobs.ts'
import { invalidatingWrite } from './read-cache.ts'
import { policies } from './schema.ts'
import { fetchPage, type Page, type PageRequest, type Store } from './store.ts'

type PolicyRow<Summary> = typeof policies.$inferSelect & { summary: Summary }

/** The id is escaped because it may hold a slash, which would make one router's prefix match another's keys. */
const routerPrefix = (model: string): string => `router/${encodeURIComponent(model)}/`

const weightsKey = (model: string, job: string): string => `${routerPrefix(model)}policy/${job}/weights`
const seenKey = (model: string, job: string): string => `${routerPrefix(model)}policy/${job}/seen`

/** Where a training keeps its working data. Trainings' ids sort by time. */
export const scratchPrefix = (model: string, training: string): string => `${routerPrefix(model)}training/${training}/`

/** Deletes a training's working data, and what any earlier one left behind when it was cancelled. */
export async function deleteScratch(store: Store, model: string, training: string): Promise<void> {
  const [, end] = prefixRange(scratchPrefix(model, training))
  await deleteRangeStatement(store, [`${routerPrefix(model)}training/`, end]).run()
}

export async function getPolicyRow<Summary>(
  { db }: Store,
  model: string,
  version: number,
): Promise<PolicyRow<Summary> | undefined> {
  const wanted = and(eq(policies.model, model), eq(policies.version, version))
  return (await db.select().from(policies).where(wanted).get()) as PolicyRow<Summary> | undefined
}

/** Newest first. The cursor is a version. */
export function listPolicyRows<Summary>(
  { db }: Store,
  model: string,
  { limit, after }: PageRequest,
): Promise<Page<PolicyRow<Summary>>> {
  const wanted = and(eq(policies.model, model), after ? lt(policies.version, Number(after) || 0) : undefined)
  const query = db.select().from(policies).where(wanted).orderBy(desc(policies.version))
  return fetchPage(query, limit, ({ version }) => String(version)) as Promise<Page<PolicyRow<Summary>>>
}

export function getPolicyWeights(store: Store, model: string, job: string): Promise<string | undefined> {
  return getBlob(store, weightsKey(model, job))
}

/** The fingerprints of the tasks that a policy learnt from. */
export async function getPolicySeen(store: Store, model: string, job: string): Promise<number[]> {
  return (await getJson<{ fingerprints: number[] }>(store, seenKey(model, job)))?.fingerprints ?? []
}

/** The version that a job has saved, if it has. */
export function versionOfJob({ d1 }: Store, model: string, job: string): Promise<number | null> {
  const query = `select version from policies where model = ? and summary ->> 'job' = ?`
  return d1.prepare(query).bind(model, job).first<number>('version')
}

/** The settings that a router had when it last had no policy. */
export async function getUntrainedSettings<Settings>({ d1 }: Store, model: string): Promise<Settings | undefined> {
  const query = `select summary -> 'replaced' as settings from policies
    where model = ? and settings is not null order by version desc`
  const text = await d1.prepare(query).bind(model).first<string>('settings')
  return text === null ? undefined : JSON.parse(text)
}

/** Adds the next version of a router's policy, all or nothing. It is not yet in use. */
export async function savePolicy(
  store: Store,
  model: string,
  { summary, weights, seen }: { summary: { job: string }; weights: string; seen: number[] },
): Promise<void> {
  const latest = '(select coalesce(max(version), 0) from policies where model = ?1)'
  const insert = `insert into policies (model, version, summary, createdAt) values (?1, ${latest} + 1, ?2, ?3)`
  const statements = [
    ...blobStatements(store, [weightsKey(model, summary.job), weights]),
    ...blobStatements(store, [seenKey(model, summary.job), JSON.stringify({ format: 1, fingerprints: seen })]),
    store.d1.prepare(insert).bind(model, JSON.stringify(summary), Date.now()),
  ]
  await invalidatingWrite(store.d1.batch(statements))
}

/** The latest version before this one that has been in use, or 0. */
export async function usedVersionBefore({ d1 }: Store, model: string, version: number): Promise<number> {
  const query = `select max(version) as version from policies where model = ? and version < ? and summary ->> 'neverUsed' is null`
  return (await d1.prepare(query).bind(model, version).first<number>('version')) ?? 0
}

export async function markUsed({ d1 }: Store, model: string, version: number): Promise<void> {
  const query = `update policies set summary = json_remove(summary, '$.neverUsed') where model = ? and version = ?`
  await invalidatingWrite(d1.prepare(query).bind(model, version).run())
}

/** Sets what a rollback to a version restores. Version 0 has no row, so the latest row holds its settings as `replaced`. */
export async function saveVersionSettings(
  { d1 }: Store,
  model: string,
  version: number,
  settings: object,
): Promise<void> {
  const row = 'model = ?1 and version = coalesce(?2, (select max(version) from policies where model = ?1))'
  const update = d1.prepare(`update policies set summary = json_set(summary, ?3, json(?4)) where ${row}`)
  const path = version === 0 ? '$.replaced' : '$.settings'
  await invalidatingWrite(update.bind(model, version || null, path, JSON.stringify(settings)).run())
}

export async function deletePolicies(store: Store, model: string): Promise<void> {
  await store.d1.batch([
    store.d1.prepare('delete from policies where model = ?').bind(model),
    deleteRangeStatement(store, prefixRange(routerPrefix(model))),
  ])
}
