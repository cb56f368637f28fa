import type { EpisodeStatus } from '../core/episode-result.ts'
import { migrate } from '../store/object-migrations.ts'

const MIGRATIONS = [
  `create table queue (
     model integer not null, position integer not null, state text not null default 'waiting',
     attempt integer not null default 1, runner integer,
     primary key (model, position)
   ) without rowid;
   create index queue_state on queue (state, model, position)`,
]

const READ_AHEAD = 100

/** An episode that is assigned to a runner. It stays so through a crash, a stop or a cancel, since its journal is there. */
export type QueueEntry = { model: number; position: number; attempt: number; runner: number }

type Waiting = Pick<QueueEntry, 'position' | 'attempt'>

/** Of a plan's `tasks`, how many each model may run, counted from the first. */
export type Allotment = { tasks: number; byModel: number[] }

export type EvaluationProgress = { total: number; finished: number; errors: number }

const keyOf = ({ model, position }: QueueEntry): string => `${model} ${position}`

function countBy(entries: QueueEntry[], field: 'model' | 'runner'): number[] {
  const counts: number[] = []
  for (const entry of entries) counts[entry[field]] = (counts[entry[field]] ?? 0) + 1
  return counts
}

/** An evaluation's episodes, each `waiting`, `assigned`, `graded`, `error` or `left_out`. Models go by their index. */
export class Queue {
  readonly #assigned = new Map<string, QueueEntry>()
  readonly #sql: SqlStorage
  readonly #kv: SyncKvStorage
  /** Each model's first waiting episodes, read ahead. A model with none has no entry. */
  readonly #next = new Map<number, Waiting[]>()
  #progress: EvaluationProgress = { total: 0, finished: 0, errors: 0 }
  /** The episodes that are left out. They are in no count of `progress`. */
  #leftOut = 0

  constructor(storage: DurableObjectStorage) {
    migrate(storage, MIGRATIONS)
    this.#sql = storage.sql
    this.#kv = storage.kv
    this.#readAssigned()
    this.#reload()
  }

  get assigned(): QueueEntry[] {
    return [...this.#assigned.values()]
  }

  get busyRunners(): number[] {
    return [...new Set(this.assigned.map(({ runner }) => runner))]
  }

  /** The most runners that it has used. The queues of release 0.1.0 did not count them. */
  get runners(): number {
    return this.#kv.get<number>('runners') ?? Infinity
  }

  get progress(): EvaluationProgress {
    return { ...this.#progress }
  }

  /** Whether an episode that is left out was cut off on a runner, whose journal holds what it has paid for. */
  get holdsJournals(): boolean {
    const query = `select 1 from queue where state = 'left_out' and runner is not null limit 1`
    return this.#sql.exec(query).toArray().length > 0
  }

  /** Adds whatever is missing for this many models to have this many episodes each. An outdated, smaller size changes nothing. */
  grow(models: number, episodesEach: number): void {
    if (this.#progress.total + this.#leftOut >= models * episodesEach) return
    if (this.#progress.total === 0) this.#kv.put('runners', 0)
    const insert = `with recursive positions(n) as (select 0 union all select n + 1 from positions where n + 1 < ?)
      insert or ignore into queue (model, position) select ?, n from positions`
    for (let model = 0; model < models; model++) this.#sql.exec(insert, episodesEach, model)
    this.#reload()
  }

  /** Marks the episodes whose results are already stored. */
  adopt(results: { model: number; position: number; status: EpisodeStatus }[]): void {
    for (const { model, position, status } of results) this.#end(model, [position], status)
    this.#reload()
  }

  /**
   * Sets aside the unfinished episodes of these models, and the waiting ones beyond a race's allotment. It brings back
   * all others. An assigned episode beyond the allotment may be running, where a cancel must still reach it.
   */
  leaveOut(models: number[], allotment?: Allotment): void {
    if (models.length === 0 && !allotment && this.#leftOut === 0) return
    const listed = 'model in (select value from json_each(?1))'
    const beyond = `coalesce(position % ?2 >= json_extract(?3, '$[' || model || ']'), false)`
    const setAside = `update queue set state = 'left_out'
      where state in ('waiting', 'assigned') and (${listed} or (state = 'waiting' and ${beyond}))`
    const bringBack = `update queue set state = iif(runner is null, 'waiting', 'assigned')
      where state = 'left_out' and not (${listed} or ${beyond})`
    const values = [JSON.stringify(models), allotment?.tasks ?? null, JSON.stringify(allotment?.byModel ?? [])]
    const written = [setAside, bringBack].map((query) => this.#sql.exec(query, ...values).rowsWritten)
    if (written.every((rows) => rows === 0)) return
    for (const [key, { model }] of this.#assigned) if (models.includes(model)) this.#assigned.delete(key)
    this.#readAssigned()
    this.#reload()
  }

  requeueErrors(): void {
    this.#sql.exec(`update queue set state = 'waiting', attempt = attempt + 1 where state = 'error'`)
    this.#reload()
  }

  /** By model, how many episodes are not graded. */
  unfinishedCounts(): number[] {
    const counts: number[] = []
    const query = `select model, count(*) as count from queue where state != 'graded' group by model`
    for (const { model, count } of this.#sql.exec<{ model: number; count: number }>(query)) counts[model] = count
    return counts
  }

  /**
   * Assigns episodes until `concurrency` are assigned. Each goes to the model that has the fewest running, so
   * that a slow model cannot come to hold every slot, and among those to the one that is furthest behind, so that an
   * early stop is fair.
   */
  assign(concurrency: number, perRunner: number, limitOf: (model: number) => number): QueueEntry[] {
    const running = countBy(this.assigned, 'model')
    const load = countBy(this.assigned, 'runner')
    const update = `update queue set state = 'assigned', runner = ? where model = ? and position = ?`
    const entries: QueueEntry[] = []
    let runner = 0
    while (this.#assigned.size < concurrency) {
      const [first] = [...this.#next]
        .flatMap(([model, [next]]) => (next ? [{ model, ...next, running: running[model] ?? 0 }] : []))
        .filter((next) => next.running < limitOf(next.model))
        .sort((a, b) => a.running - b.running || a.position - b.position || a.model - b.model)
      if (!first) break
      while ((load[runner] ?? 0) >= perRunner) runner += 1
      const { model, position, attempt } = first
      const entry = { model, position, attempt, runner }
      this.#sql.exec(update, runner, model, position)
      this.#assigned.set(keyOf(entry), entry)
      entries.push(entry)
      running[model] = first.running + 1
      load[runner] = (load[runner] ?? 0) + 1
      this.#next.get(model)?.shift()
      if (this.#next.get(model)?.length === 0) this.#readAhead(model)
    }
    if (load.length > this.runners) this.#kv.put('runners', load.length)
    return entries
  }

  finish(entry: QueueEntry, status: EpisodeStatus): void {
    if (this.#assigned.delete(keyOf(entry))) this.#end(entry.model, [entry.position], status)
  }

  /** A model's first waiting episodes. */
  waiting(model: number, most: number): Waiting[] {
    const query = `select position, attempt from queue indexed by queue_state
      where state = 'waiting' and model = ? order by position limit ?`
    return this.#sql.exec<Waiting>(query, model, most).toArray()
  }

  /** Ends waiting episodes as errors, without running them. */
  fail(model: number, positions: number[]): void {
    this.#end(model, positions, 'error')
    this.#readAhead(model)
  }

  #end(model: number, positions: number[], status: EpisodeStatus): void {
    const state = status === 'error' ? 'error' : 'graded'
    const update = 'update queue set state = ?, runner = null where model = ? and position = ?'
    for (const position of positions) this.#sql.exec(update, state, model, position)
    this.#progress.finished += positions.length
    if (state === 'error') this.#progress.errors += positions.length
  }

  /** An entry that is already known is kept, since a scheduler knows it by its identity. */
  #readAssigned(): void {
    const query = `select model, position, attempt, runner from queue where state = 'assigned'`
    for (const entry of this.#sql.exec<QueueEntry>(query)) {
      if (!this.#assigned.has(keyOf(entry))) this.#assigned.set(keyOf(entry), entry)
    }
  }

  #readAhead(model: number): void {
    const waiting = this.waiting(model, READ_AHEAD)
    if (waiting.length === 0) this.#next.delete(model)
    else this.#next.set(model, waiting)
  }

  #reload(): void {
    const counts = `select count(*) as total, count(*) filter (where state in ('graded', 'error')) as finished,
      count(*) filter (where state = 'error') as errors, count(*) filter (where state = 'left_out') as leftOut from queue`
    const { total, finished, errors, leftOut } = this.#sql.exec<EvaluationProgress & { leftOut: number }>(counts).one()
    this.#progress = { total: total - leftOut, finished, errors }
    this.#leftOut = leftOut
    this.#next.clear()
    const waiting = `select distinct model from queue where state = 'waiting'`
    for (const { model } of this.#sql.exec<{ model: number }>(waiting).toArray()) this.#readAhead(model)
  }
}
