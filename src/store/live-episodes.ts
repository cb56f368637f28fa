// Live episodes and their outcomes. Triggers keep each one's sums equal to its calls, and the trials' totals equal to both.

import { and, desc, eq, gte, isNull, lt, or, type SQL, sql } from 'drizzle-orm'
import type { EpisodeNote } from '../core/live-episode.ts'
import type { Nano } from '../core/money.ts'
import { ADMIN_KEY_ID } from './calls.ts'
import { assignments, liveEpisodes } from './schema.ts'
import { fetchPage, type Page, type PageRequest, type Store } from './store.ts'

export type LiveEpisodeRow = typeof liveEpisodes.$inferSelect
export type AssignmentRow = typeof assignments.$inferSelect

export const LIVE_STATUSES = ['passed', 'failed', 'ungraded'] as const

const GIVEN = 'with given as materialized (select value from json_each(?1))'

const START = `insert or ignore into live_episodes (id, key, name, model, startedAt, lastCallAt)
  ${GIVEN} select value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 4 from given`

const ASSIGN = `insert or ignore into assignments (episode, trial, arm, share, period, draw, isStart)
  ${GIVEN} select value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6 from given`

const FELL_BACK = '(select value ->> 0, value ->> 1 from json_each(?1))'
const FALL_BACK = [
  `update assignments set fellBack = 1 where (episode, trial) in ${FELL_BACK}`,
  `update assignments set drawFellBack = 1
    where (episode, trial) in (select draw, trial from assignments where (episode, trial) in ${FELL_BACK})`,
]

/** An episode must be here before its calls are, or its sums would miss them. */
export async function saveNotes({ d1 }: Store, notes: EpisodeNote[]): Promise<void> {
  const rows: Record<EpisodeNote['kind'], unknown[][]> = { started: [], assigned: [], fellBack: [] }
  for (const note of notes) {
    if (note.kind === 'started') rows.started.push([note.episode, note.key, note.name, note.model, note.at])
    else if (note.kind === 'fellBack') rows.fellBack.push([note.episode, note.trial])
    else rows.assigned.push([note.episode, note.trial, note.arm, note.share, note.period, note.draw, note.isStart])
  }
  const statements = (queries: string[], own: unknown[][]): D1PreparedStatement[] =>
    own.length > 0 ? queries.map((query) => d1.prepare(query).bind(JSON.stringify(own))) : []
  await d1.batch([
    ...statements([START], rows.started),
    ...statements([ASSIGN], rows.assigned),
    ...statements(FALL_BACK, rows.fellBack),
  ])
}

/** The calls that a key made through the proxy for a request. */
const ownCalls = (request: string): string =>
  `calls where request = ${request} and coalesce(+key, '${ADMIN_KEY_ID}') = ?2 and +evaluation is null and requestedModel is not null`

/** The episode of each of these ids of episodes or requests that is this key's. */
export async function findOwnEpisodes({ d1 }: Store, key: string, ids: string[]): Promise<Map<string, string>> {
  const query = `select ids.value, coalesce(
      (select id from live_episodes where id = ids.value and key = ?2),
      (select coalesce(episode, request) from ${ownCalls('ids.value')} limit 1))
    from json_each(?1) as ids`
  const rows = await d1.prepare(query).bind(JSON.stringify(ids), key).raw<[string, string | null]>()
  return new Map(rows.filter((row): row is [string, string] => row[1] !== null))
}

export interface Outcome {
  episode: string
  passed: boolean
  reason?: string | undefined
}

/** An unnamed request outside a trial or a recording gets its row only with an outcome, which spares most calls a write. */
const START_LATE = `insert or ignore into live_episodes
    (id, key, model, models, turns, cost, unknownCalls, unmeasuredCalls, latencyMs, startedAt, lastCallAt)
  select request, ?2, min(requestedModel), json_group_object(model, 1), 1, coalesce(sum(cost), 0), count(*) - count(cost),
    sum(cost is null or (costSource is 'estimate' and status <> 'ok')),    sum(latencyMs), min(createdAt), max(createdAt)
  from calls where request in (select value ->> 0 from json_each(?1)) and +episode is null group by request`

const OUTCOMES =
  '(select key as place, value ->> 0 as id, value ->> 1 as passed, value ->> 2 as reason from json_each(?1))'
const GRADE = [
  `update live_episodes set passed = given.passed, reason = given.reason, gradedAt = unixepoch('subsec') * 1000
    from ${OUTCOMES} as given where live_episodes.id = given.id`,
  `update assignments set passed = given.passed from ${OUTCOMES} as given where episode = given.id`,
  // Beside max(), SQLite takes a bare column from the row that has the maximum: here, a draw's latest outcome.
  `update assignments set drawPassed = latest.passed
    from (select own.draw, own.trial, given.passed, max(given.place) from ${OUTCOMES} as given
          cross join assignments as own on own.episode = given.id group by own.draw, own.trial) as latest
    where assignments.episode = latest.draw and assignments.trial = latest.trial`,
]
const TRIALS_OF = 'select distinct trial from assignments where episode in (select value ->> 0 from json_each(?1))'

/** Saves a key's outcomes, all or none, and returns the trials that they count in. Of two for one episode the last holds. */
export async function saveOutcomes({ d1 }: Store, key: string, outcomes: Outcome[]): Promise<string[]> {
  const isLast = new Set(new Map(outcomes.map((outcome) => [outcome.episode, outcome])).values())
  const rows = outcomes.filter((outcome) => isLast.has(outcome))
  const json = JSON.stringify(rows.map(({ episode, passed, reason }) => [episode, Number(passed), reason]))
  const statements = [...GRADE, TRIALS_OF].map((query) => d1.prepare(query).bind(json))
  const results = await d1.batch<{ trial: string }>([d1.prepare(START_LATE).bind(json, key), ...statements])
  return results.at(-1)?.results.map(({ trial }) => trial) ?? []
}

export function getLiveEpisode({ db }: Store, id: string): Promise<LiveEpisodeRow | undefined> {
  return db.select().from(liveEpisodes).where(eq(liveEpisodes.id, id)).get()
}

export interface LiveFilter {
  name?: string | undefined
  key?: string | undefined
  /** The model that its first request named, or any that took one of its calls. */
  model?: string | undefined
  status?: (typeof LIVE_STATUSES)[number] | undefined
  since?: number | undefined
  /** Only those of keys that record. */
  isRecorded?: true
}

function matching({ name, key, model, status, since, isRecorded }: LiveFilter): SQL | undefined {
  const table = liveEpisodes
  const tookCall = sql`exists (select 1 from json_each(${table.models}) as own where own.key = ${model})`
  return and(
    name === undefined ? undefined : eq(table.name, name),
    key === undefined ? undefined : eq(table.key, key),
    model === undefined ? undefined : or(eq(table.model, model), tookCall),
    status && (status === 'ungraded' ? isNull(table.passed) : eq(table.passed, status === 'passed')),
    since === undefined ? undefined : gte(table.startedAt, since),
    isRecorded && sql`${table.key} in (select id from keys where record)`,
  )
}

/** Newest first. */
export function listLiveEpisodes(
  { db }: Store,
  filter: LiveFilter,
  { limit, after }: PageRequest,
): Promise<Page<LiveEpisodeRow>> {
  const wanted = and(matching(filter), after ? lt(liveEpisodes.number, Number(after) || 0) : undefined)
  const query = db.select().from(liveEpisodes).where(wanted).orderBy(desc(liveEpisodes.number))
  return fetchPage(query, limit, ({ number }) => String(number))
}

export interface GradedDraw
  extends Pick<LiveEpisodeRow, 'number' | 'id' | 'key' | 'turns' | 'latencyMs'>,
    Pick<AssignmentRow, 'arm' | 'share' | 'drawPassed' | 'drawFellBack'> {
  /** Of a whole conversation, if its requests were unnamed. Null if a call's was not measured. */
  cost: Nano | null
}

const DRAW_COST = sql<Nano | null>`(
  select iif(live_episodes.unmeasuredCalls + total(later.unmeasuredCalls), null,
    (live_episodes.cost + total(later.cost)) / (1 + total(sharing.isStart)))
  from assignments as sharing join live_episodes as later on later.id = sharing.episode
  where sharing.draw = live_episodes.id and sharing.draw <> sharing.episode and +sharing.trial = assignments.trial)`

/** How many episodes one page looks through, so that no query holds the database for long. */
const DRAWS_SCANNED = 50_000

/** The episodes for which a trial drew an arm at random, and that have a result, newest first. A page may be empty. */
export async function listGradedDraws(
  { db, d1 }: Store,
  trial: string,
  filter: LiveFilter,
  { limit, after }: PageRequest,
): Promise<Page<GradedDraw>> {
  const { number, id, key, turns, latencyMs } = liveEpisodes
  const { arm, share, draw, drawPassed, drawFellBack } = assignments
  const end =
    Number(after) || ((await d1.prepare('select max(number) + 1 as end from live_episodes').first<number>('end')) ?? 0)
  const start = end - DRAWS_SCANNED
  const wanted = and(
    matching(filter),
    sql`${number} >= ${start} and ${number} < ${end}`,
    sql`${assignments.episode} = ${id} and ${assignments.trial} = ${trial} and +${draw} = ${id}`,
    sql`${share} > 0 and ${share} < 1 and (${drawFellBack} or ${drawPassed} is not null)`,
  )
  const columns = { number, id, key, cost: DRAW_COST, turns, latencyMs, arm, share, drawPassed, drawFellBack }
  const query = db.select(columns).from(liveEpisodes).crossJoin(assignments).where(wanted).orderBy(desc(number))
  const { data, next } = await fetchPage(query, limit, (row) => String(row.number))
  return { data, next: next ?? (start > 1 ? String(start) : null) }
}

/** By episode. */
export async function getAssignments({ db }: Store, episodes: string[]): Promise<Map<string, AssignmentRow[]>> {
  const wanted = sql`${assignments.episode} in (select value from json_each(${JSON.stringify(episodes)}))`
  return Map.groupBy(await db.select().from(assignments).where(wanted), ({ episode }) => episode)
}
