import { unplayed } from '../episodes/play.ts'
import { messageOf } from '../errors.ts'
import { log } from '../log.ts'
import { type Plan, slotAt } from '../scoring/plan.ts'
import { episodeId, saveEpisodes } from '../store/episodes.ts'
import type { EvaluationRow } from '../store/evaluations.ts'
import { type Env, storeOf } from './env.ts'
import { Outages } from './outages.ts'
import type { Queue, Ticket } from './queue.ts'
import { retrying } from './retry.ts'
import type { Assignment, Runner, RunReport } from './runner.ts'

const WRITE_OFF_BATCH = 500

/** An episode whose runner keeps crashing ends as an error after this many tries, so that the evaluation can end. */
const MOST_CRASHES = 12

export function runnerOf(env: Env, evaluation: string, runner: number): DurableObjectStub<Runner> {
  return env.RUNNERS.getByName(`${evaluation}/${runner}`)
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
  /** The runners that have been asked and have not answered. */
  readonly busy = new Set<number>()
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
    const unattended = [...this.options.queue.assigned.values()].filter(({ runner }) => !this.busy.has(runner))
    if (!this.#budget) for (const ticket of unattended) void this.#run(ticket)
    this.#advance()
  }

  /** Stops scheduling and listening. Episodes that are running go on, for the next scheduler to join. */
  async retire(): Promise<void> {
    this.#retired = true
    await this.#writingOff
  }

  #advance(): void {
    const { queue, plan, limits, onIdle } = this.options
    if (this.#retired) return
    const limitOf = (model: number): number => (this.#doomed.has(model) ? 0 : (limits[model] ?? Infinity))
    while (!this.#budget && queue.assigned.size < plan.settings.concurrency) {
      const ticket = queue.assign(limitOf)
      if (!ticket) break
      void this.#run(ticket)
    }
    if (!this.#writingOff && [...this.#doomed.keys()].some((model) => queue.waiting(model, 1).length > 0)) {
      this.#writingOff = this.#writeOff()
    }
    if (this.busy.size > 0 || this.#writingOff) return
    const { finished, total } = queue.progress
    if (finished === total) onIdle()
    else if (this.#budget) onIdle(this.#budget)
  }

  #assignment({ model, position, attempt }: Ticket): Assignment {
    const { row, plan } = this.options
    return {
      id: episodeId(row.id, position, model),
      attempt,
      evaluation: row.id,
      key: row.key ?? undefined,
      budgeted: row.budget !== null || row.key !== null,
      suite: row.suite,
      suiteVersion: row.suiteVersion,
      model: row.models[model] ?? '',
      slot: slotAt(plan, position),
      settings: plan.settings,
      pins: plan.pins,
    }
  }

  async #run(ticket: Ticket): Promise<void> {
    const { env, row, queue } = this.options
    this.busy.add(ticket.runner)
    const report = await runnerOf(env, row.id, ticket.runner)
      .run(this.#assignment(ticket))
      .catch((error: unknown) => this.#crashed(ticket, error))
    this.busy.delete(ticket.runner)
    if (this.#retired) return
    if (report.ended) {
      queue.finish(ticket, report.status)
      const lasting = this.#outages.note(ticket.model, report.outage === true, Date.now())
      if (report.fatal || lasting) this.#doomed.set(ticket.model, report.error ?? '')
    } else {
      this.#budget ??= report.budget
    }
    this.#advance()
  }

  /** The episode stays assigned, so the next `resume` replays it. */
  async #crashed(ticket: Ticket, error: unknown): Promise<RunReport> {
    const crashes = (this.#crashes.get(ticket) ?? 0) + 1
    this.#crashes.set(ticket, crashes)
    log('warn', 'runner_failed', { episode: this.#assignment(ticket).id, crashes, error: messageOf(error) })
    if (crashes < MOST_CRASHES || this.#retired) return { ended: false }
    const saved = await this.#saveErrors(ticket.model, [ticket.position], error)
    return saved ? { ended: true, status: 'error' } : { ended: false }
  }

  async #writeOff(): Promise<void> {
    const { queue } = this.options
    let saved = true
    for (const [model, reason] of this.#doomed) {
      let positions = queue.waiting(model, WRITE_OFF_BATCH)
      while (positions.length > 0 && saved && !this.#retired) {
        saved = await this.#saveErrors(model, positions, reason)
        if (saved) queue.writeOff(model, positions)
        positions = queue.waiting(model, WRITE_OFF_BATCH)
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
