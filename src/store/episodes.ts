import { and, desc, eq, gt, inArray, lt, ne, sql } from 'drizzle-orm'
import type { EpisodeResult, Transcript } from '../core/episode-result.ts'
import { sum } from '../scoring/statistics.ts'
import { blobStatements, getBlobs, getJson, prefixRange } from './blobs.ts'
import { batchesOf, upsertStatement } from './bulk.ts'
import { episodes, evaluations } from './schema.ts'
import { fetchPage, type Page, type PageRequest, type Store } from './store.ts'

export type EpisodeRow = typeof episodes.$inferSelect

/** Where episodes belong. One that an outside client drove has no evaluation. */
type Origin = Pick<EpisodeRow, 'evaluation' | 'suite'>

/** The id of an evaluation's episode. It sorts by position first, which is the order that episodes are run in. */
export function episodeId(evaluation: string, position: number, modelIndex: number): string {
  return `${evaluation}-${String(position).padStart(6, '0')}-${String(modelIndex).padStart(3, '0')}`
}

/** The reverse of `episodeId`. */
export function placeOf(episode: string): { position: number; model: number } {
  const [, position, model] = episode.split('-')
  return { position: Number(position), model: Number(model) }
}

/** An id of the evaluation's episodes starts with this. */
export const episodePrefix = (evaluation: string): string => `${evaluation}-`

export const transcriptKey = (episode: string): string => `transcript/${episode}`

/** SQL for the id that an episode shares with its copies. `table` is the query's name for `episodes`. */
export const originalIdOf = (table: string): string => `coalesce(${table}.tally ->> 'copiedFrom', ${table}.id)`

export interface Finished {
  origin: Origin
  result: EpisodeResult
  /** An episode that never began has none. */
  transcript?: Transcript
}

/** Writes results with their transcripts, all or nothing. Writing one again replaces it. */
export async function saveFinished(store: Store, finished: Finished[]): Promise<void> {
  const rows = finished.map(({ origin, result }) => ({ ...result, ...origin, finishedAt: Date.now() }))
  const texts = finished.flatMap(({ result, transcript }): [string, string][] =>
    transcript ? [[transcriptKey(result.id), JSON.stringify(transcript)]] : [],
  )
  await store.d1.batch([upsertStatement(store, episodes, rows), ...blobStatements(store, ...texts)])
}

export function saveEpisodes(store: Store, origin: Origin, played: Omit<Finished, 'origin'>[]): Promise<void> {
  const finished = played.map((episode) => ({ ...episode, origin }))
  return saveFinished(store, finished)
}

export function getEpisode({ db }: Store, id: string): Promise<EpisodeRow | undefined> {
  return db.select().from(episodes).where(eq(episodes.id, id)).get()
}

export const EMPTY_TRANSCRIPT: Transcript = {
  messages: [],
  asides: [],
  tools: [],
  ending: null,
  failedCalls: [],
  calls: [],
  decisions: [],
  expected: null,
  actual: null,
}

export async function getTranscript(store: Store, id: string): Promise<Transcript> {
  return (await getJson<Transcript>(store, transcriptKey(id))) ?? EMPTY_TRANSCRIPT
}

export type EpisodeFilter = Partial<Pick<EpisodeRow, 'model' | 'task' | 'status'>>

export function listEpisodes(
  { db }: Store,
  evaluation: string,
  { limit, after = '' }: PageRequest,
  { model, task, status }: EpisodeFilter = {},
): Promise<Page<EpisodeRow>> {
  const [from, to] = prefixRange(episodePrefix(evaluation))
  const wanted = and(
    gt(episodes.id, after > from ? after : from),
    lt(episodes.id, to),
    model === undefined ? undefined : eq(episodes.model, model),
    task === undefined ? undefined : eq(episodes.task, task),
    status === undefined ? undefined : eq(episodes.status, status),
  )
  return fetchPage(db.select().from(episodes).where(wanted).orderBy(episodes.id), limit, ({ id }) => id)
}

/** All of an evaluation's results, a page at a time, so that the caller need keep only what it uses. */
export async function* episodePages(
  store: Store,
  evaluation: string,
  filter: EpisodeFilter = {},
): AsyncGenerator<EpisodeRow[]> {
  let after: string | null = ''
  while (after !== null) {
    const page: Page<EpisodeRow> = await listEpisodes(store, evaluation, { limit: 2000, after }, filter)
    yield page.data
    after = page.next
  }
}

/** Forgets the results that ended in an error, but for those `spared`, before they are run again. */
export async function deleteErrors({ d1 }: Store, evaluation: string, spared: string[]): Promise<void> {
  const errors = `from episodes where id > ? and id < ? and status = 'error' and id not in (select value from json_each(?))`
  const values = [...prefixRange(episodePrefix(evaluation)), JSON.stringify(spared)]
  await d1.batch([
    d1.prepare(`delete from blobs where key in (select '${transcriptKey('')}' || id ${errors})`).bind(...values),
    d1.prepare(`delete ${errors}`).bind(...values),
  ])
}

/** Marks failures that a judge might have passed. */
export async function markUnjudged({ d1 }: Store, ids: string[]): Promise<void> {
  const query = `update episodes set tally = json_set(tally, '$.unjudged', 1) where id in (select value from json_each(?))`
  for (const some of batchesOf(ids, 10_000)) await d1.prepare(query).bind(JSON.stringify(some)).run()
}

export async function getEpisodes({ db }: Store, ids: string[]): Promise<EpisodeRow[]> {
  const batches = [...batchesOf(ids, 100)].map((some) => db.select().from(episodes).where(inArray(episodes.id, some)))
  return (await Promise.all(batches)).flat()
}

const MAX_LATEST_GRADED = 5000

export type Graded = Pick<EpisodeRow, 'id' | 'suite' | 'task' | 'status' | 'turns' | 'diagnosis'> & {
  suiteVersion: string | null
}

/** A model's latest episodes that passed or failed, in these evaluations or in any. Copies of one count once. */
export async function latestGraded({ db }: Store, model: string, among?: string[]): Promise<Graded[]> {
  const { id, suite, task, status, turns, diagnosis } = episodes
  const wanted = and(eq(episodes.model, model), ne(status, 'error'), among && inArray(episodes.evaluation, among))
  const original = sql<string>`${sql.raw(originalIdOf('episodes'))}`
  const rows = await db
    .select({ id, original, suite, task, status, turns, diagnosis, suiteVersion: evaluations.suiteVersion })
    .from(episodes)
    .leftJoin(evaluations, eq(evaluations.id, episodes.evaluation))
    .where(wanted)
    .orderBy(desc(episodes.finishedAt))
    .limit(MAX_LATEST_GRADED)
  return [...new Map(rows.map((row) => [row.original, row])).values()]
}

/** A request may make only 1,000 queries and hold only 128 MB, so each query aims at this much text. */
const BATCH_LENGTH = 3_000_000
const FIRST_BATCH = 20
const LARGEST_BATCH = 1000

/** Each episode with its transcript, in the order given, with only a few megabytes in memory at a time. */
export async function* withTranscripts<Episode extends { id: string }>(
  store: Store,
  pages: AsyncIterable<Episode[]> | Episode[][],
): AsyncGenerator<[Episode, Transcript]> {
  let size = FIRST_BATCH
  for await (const page of pages) {
    for (let start = 0; start < page.length; ) {
      const batch = page.slice(start, start + size)
      const keys = batch.map(({ id }) => transcriptKey(id))
      const texts = await getBlobs(store, keys)
      for (const episode of batch) {
        const text = texts.get(transcriptKey(episode.id))
        yield [episode, text === undefined ? EMPTY_TRANSCRIPT : JSON.parse(text)]
      }
      const length = 1 + sum(Array.from(texts.values(), (text) => text.length))
      start += batch.length
      size = Math.min(LARGEST_BATCH, size * 2, Math.ceil((BATCH_LENGTH * batch.length) / length))
    }
  }
}

export interface FurthestGraded {
  position: number
  repetition: number
}

/** By model, the last position and the last repetition in which it has a graded episode. */
export async function furthestGraded({ d1 }: Store, evaluation: string): Promise<Map<string, FurthestGraded>> {
  const query = `select model, max(id), max(repetition) from episodes
    where id > ? and id < ? and status != 'error' group by +model`
  const statement = d1.prepare(query).bind(...prefixRange(episodePrefix(evaluation)))
  const rows = await statement.raw<[model: string, id: string, repetition: number]>()
  return new Map(rows.map(([model, id, repetition]) => [model, { position: placeOf(id).position, repetition }]))
}
