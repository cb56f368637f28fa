import type { EpisodeStatus } from '../scoring/result.ts'
import { migrate } from './storage.ts'

const MIGRATIONS = [
  `create table queue (
     model integer not null, position integer not null, state text not null default 'waiting',
     attempt integer not null default 1, runner integer,
     primary key (model, position)
   ) without rowid;
   create index queue_state on queue (state, model, position)`,
]

/** An episode in a runner's hands. It stays there through a crash, a stop or a cancel, since its journal is there. */
export type Ticket = { model: number; position: number; attempt: number; runner: number }

export type Progress = { total: number; finished: number; errors: number }

/** An evaluation's episodes, each `waiting`, `assigned`, `graded` or `error`. Models go by their index. */
export class Queue {
  /** By runner. */
  readonly assigned = new Map<number, Ticket>()
  readonly #sql: SqlStorage
  /** Each model's first waiting position. A model with none has no entry. */
  readonly #next = new Map<number, number>()
  #progress: Progress = { total: 0, finished: 0, errors: 0 }

  constructor(storage: DurableObjectStorage) {
    migrate(storage, MIGRATIONS)
    this.#sql = storage.sql
    this.#reload()
  }

  get progress(): Progress {
    return { ...this.#progress }
  }

  /** Adds whatever is missing for this many models to have this many episodes each. */
  grow(models: number, episodesEach: number): void {
    if (this.#progress.total === models * episodesEach) return
    const insert = `with recursive positions(n) as (select 0 union all select n + 1 from positions where n + 1 < ?)
      insert or ignore into queue (model, position) select ?, n from positions`
    for (let model = 0; model < models; model++) this.#sql.exec(insert, episodesEach, model)
    this.#reload()
  }

  /** Marks the episodes whose results are already stored. */
  adopt(results: { model: number; position: number; status: EpisodeStatus }[]): void {
    for (const { model, position, status } of results) this.#end(model, [position], status)
    this.#next.clear()
    this.#reload()
  }

  requeueErrors(): void {
    this.#sql.exec(`update queue set state = 'waiting', attempt = attempt + 1 where state = 'error'`)
    this.#reload()
  }

  /** The models with an episode that is not graded. */
  unfinishedModels(): number[] {
    const query = `select distinct model from queue where state in ('waiting', 'assigned', 'error')`
    return Array.from(this.#sql.exec<{ model: number }>(query), ({ model }) => model)
  }

  /**
   * Hands the next episode to a free runner. It goes to the model that has the fewest running, so that a slow model
   * cannot come to hold every runner, and among those to the one that is furthest behind, so that an early stop is fair.
   */
  assign(limitOf: (model: number) => number): Ticket | undefined {
    const running = Map.groupBy(this.assigned.values(), (ticket) => ticket.model)
    const [first] = [...this.#next]
      .map(([model, position]) => ({ model, position, running: running.get(model)?.length ?? 0 }))
      .filter((lane) => lane.running < limitOf(lane.model))
      .sort((a, b) => a.running - b.running || a.position - b.position || a.model - b.model)
    if (!first) return undefined
    let runner = 0
    while (this.assigned.has(runner)) runner += 1
    const update = `update queue set state = 'assigned', runner = ? where model = ? and position = ?
      returning model, position, attempt, runner`
    const ticket = this.#sql.exec<Ticket>(update, runner, first.model, first.position).one()
    this.assigned.set(runner, ticket)
    this.#findNext(first.model)
    return ticket
  }

  finish({ model, position, runner }: Ticket, status: EpisodeStatus): void {
    this.assigned.delete(runner)
    this.#end(model, [position], status)
  }

  /** A model's first waiting positions. */
  waiting(model: number, most: number): number[] {
    const query = `select position from queue indexed by queue_state
      where state = 'waiting' and model = ? order by position limit ?`
    return Array.from(this.#sql.exec<{ position: number }>(query, model, most), ({ position }) => position)
  }

  /** Ends waiting episodes as errors, without running them. */
  writeOff(model: number, positions: number[]): void {
    this.#end(model, positions, 'error')
    this.#findNext(model)
  }

  #end(model: number, positions: number[], status: EpisodeStatus): void {
    const state = status === 'error' ? 'error' : 'graded'
    const update = 'update queue set state = ?, runner = null where model = ? and position = ?'
    for (const position of positions) this.#sql.exec(update, state, model, position)
    this.#progress.finished += positions.length
    if (state === 'error') this.#progress.errors += positions.length
  }

  #findNext(model: number): void {
    const [position] = this.waiting(model, 1)
    if (position === undefined) this.#next.delete(model)
    else this.#next.set(model, position)
  }

  #reload(): void {
    const counts = `select count(*) as total, count(*) filter (where state in ('graded', 'error')) as finished,
      count(*) filter (where state = 'error') as errors from queue`
    this.#progress = this.#sql.exec<Progress>(counts).one()
    for (const model of this.unfinishedModels()) this.#findNext(model)
    const tickets = `select model, position, attempt, runner from queue where state = 'assigned'`
    for (const ticket of this.#sql.exec<Ticket>(tickets)) this.assigned.set(ticket.runner, ticket)
  }
}
