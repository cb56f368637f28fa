import { unplayed } from '../episodes/play.ts'
import { messageOf } from '../errors.ts'
import { log } from '../log.ts'
import { type Plan, slotAt } from '../scoring/plan.ts'
import { episodeId, saveEpisodes } from '../store/episodes.ts'
import type { EvaluationRow } from '../store/evaluations.ts'
import type { Assignment, RunReport, Terms } from './assignment.ts'
import { type Env, storeOf } from './env.ts'
import { Outages } from './outages.ts'
import type { Queue, Ticket } from './queue.ts'
import { retrying } from './retry.ts'
import type { Runner } from './runner.ts'

const WRITE_OFF_BATCH = 500

/** An episode whose runner keeps crashing ends as an error after this many tries, so that the evaluation can end. */
const MOST_CRASHES = 12

export function runnerOf(env: Env, evaluation: string, runner: number): DurableObjectStub<Runner> {
  return env.RUNNERS.getByName(`${evaluation}/${runner}`)
}

export function scopeOf(evaluation: string, { model, position, attempt }: Ticket): string {
  return `${episodeId(evaluation, position, model)}.${attempt}`
}

/**
 * Deployed, an object may await only six replies at a time, and one episode of an orchestrator can need them all. A
 * local server has no such limit, and says so.
 */
function episodesPerRunner(env: Env): number {
  return Math.max(1, Number(env.ROSTRUM_EPISODES_PER_RUNNER) || 1)
}

export interface SchedulerOptions {
  env: Env
  row: EvaluationRow
  plan: Plan
  queue: Queue
  /** Each model's `maxConcurrency`, by index. */
  limits: number[]
  /** Called when all is finished, or with the budget's message when the last running episode has been cut off. */
  onIdle(budget?: string): void
}

/** Keeps an evaluation's runners busy. All that it knows beyond the queue may be lost: a new one picks up from there. */
export class Scheduler {
  /** The episodes that a runner has been asked for, and has not answered. */
  readonly attended = new Set<Ticket>()
  /** By runner, the scopes that it may forget. */
  readonly #counted = new Map<number, string[]>()
  readonly #crashes = new WeakMap<Ticket, number>()
  /** The models that cannot go on, each with its reason. */
  readonly #doomed = new Map<number, string>()
  readonly #outages = new Outages()
  #writingOff: Promise<void> | undefined
  #budget: string | undefined
  #retired = false

  constructor(private readonly options: SchedulerOptions) {}

  /** Asks again for every assigned episode that nobody is waiting for, and fills the free runners. */
  resume(): void {
    if (this.#retired) return
    this.#advance(this.#budget ? [] : this.options.queue.assigned.filter((ticket) => !this.attended.has(ticket)))
  }

  /** Stops scheduling and listening. Episodes that are running go on, for the next scheduler to join. */
  async retire(): Promise<void> {
    this.#retired = true
    await this.#writingOff
  }

  #advance(again: Ticket[] = []): void {
    const { env, queue, plan, limits, onIdle } = this.options
    if (this.#retired) return
    const limitOf = (model: number): number => (this.#doomed.has(model) ? 0 : (limits[model] ?? Infinity))
    const fresh = this.#budget ? [] : queue.assign(plan.settings.concurrency, episodesPerRunner(env), limitOf)
    for (const [runner, tickets] of Map.groupBy([...again, ...fresh], (ticket) => ticket.runner)) {
      void this.#run(runner, tickets)
    }
    if (!this.#writingOff && [...this.#doomed.keys()].some((model) => queue.waiting(model, 1).length > 0)) {
      this.#writingOff = this.#writeOff()
    }
    if (this.attended.size > 0 || this.#writingOff) return
    const { finished, total } = queue.progress
    if (finished === total) onIdle()
    else if (this.#budget) onIdle(this.#budget)
  }

  get #terms(): Terms {
    const { row, plan } = this.options
    return {
      evaluation: row.id,
      key: row.key ?? undefined,
      budgeted: row.budget !== null || row.key !== null,
      suite: row.suite,
      suiteVersion: row.suiteVersion,
      settings: plan.settings,
      pins: plan.pins,
    }
  }

  #assignment(ticket: Ticket): Assignment {
    const { row, plan } = this.options
    const { model, position } = ticket
    const id = episodeId(row.id, position, model)
    return { id, scope: scopeOf(row.id, ticket), model: row.models[model] ?? '', slot: slotAt(plan, position) }
  }

  /** The reports of those that have stopped. If the runner cannot be reached, that is a fault of them all. */
  async #ask(runner: number, tickets: Ticket[]): Promise<Map<Ticket, RunReport>> {
    const { env, row } = this.options
    const assignments = tickets.map((ticket) => this.#assignment(ticket))
    const counted = this.#counted.get(runner) ?? []
    this.#counted.delete(runner)
    const reports: (RunReport | undefined)[] = await runnerOf(env, row.id, runner)
      .run(this.#terms, assignments, counted)
      .catch((error: unknown) => tickets.map(() => ({ ended: false as const, fault: messageOf(error) })))
    const stopped = new Map<Ticket, RunReport>()
    for (const [index, ticket] of tickets.entries()) {
      const report = reports[index]
      if (!report) continue
      const fault = report.ended ? undefined : report.fault
      stopped.set(ticket, fault === undefined ? report : await this.#crashed(ticket, fault))
    }
    return stopped
  }

  async #run(runner: number, tickets: Ticket[]): Promise<void> {
    for (const ticket of tickets) this.attended.add(ticket)
    const stopped = await this.#ask(runner, tickets)
    for (const ticket of tickets) this.attended.delete(ticket)
    if (this.#retired) return
    for (const [ticket, report] of stopped) this.#take(ticket, report)
    this.#advance(tickets.filter((ticket) => !stopped.has(ticket)))
  }

  #take(ticket: Ticket, report: RunReport): void {
    if (!report.ended) {
      this.#budget ??= report.budget
      return
    }
    const { row, queue } = this.options
    queue.finish(ticket, report.status)
    this.#counted.set(ticket.runner, [...(this.#counted.get(ticket.runner) ?? []), scopeOf(row.id, ticket)])
    const lasting = this.#outages.note(ticket.model, report.outage === true, Date.now())
    if (report.fatal || lasting) this.#doomed.set(ticket.model, report.error ?? '')
  }

  /** The episode stays assigned, so the next `resume` replays it. */
  async #crashed(ticket: Ticket, error: string): Promise<RunReport> {
    const crashes = (this.#crashes.get(ticket) ?? 0) + 1
    this.#crashes.set(ticket, crashes)
    log('warn', 'runner_failed', { episode: this.#assignment(ticket).id, crashes, error })
    if (crashes < MOST_CRASHES || this.#retired) return { ended: false }
    const saved = await this.#saveErrors(ticket.model, [ticket.position], error)
    return saved ? { ended: true, status: 'error' } : { ended: false }
  }

  async #writeOff(): Promise<void> {
    const { queue } = this.options
    let saved = true
    for (const [model, reason] of this.#doomed) {
      const nextBatch = (): number[] => queue.waiting(model, WRITE_OFF_BATCH).map(({ position }) => position)
      let positions = nextBatch()
      while (positions.length > 0 && saved && !this.#retired) {
        saved = await this.#saveErrors(model, positions, reason)
        if (saved) queue.writeOff(model, positions)
        positions = nextBatch()
      }
    }
    this.#writingOff = undefined
    if (saved) this.#advance()
  }

  /** False if D1 could not be reached. */
  async #saveErrors(model: number, positions: number[], error: unknown): Promise<boolean> {
    const { env, row, plan } = this.options
    const results = positions.map((position) => ({
      id: episodeId(row.id, position, model),
      model: row.models[model] ?? '',
      ...slotAt(plan, position),
      ...unplayed(error),
    }))
    try {
      await retrying(() =>
        saveEpisodes(
          storeOf(env),
          { evaluation: row.id, suite: row.suite },
          results.map((result) => ({ result })),
        ),
      )
      return true
    } catch {
      return false
    }
  }
}
