import { messageOf } from '../core/errors.ts'
import { log } from '../core/log.ts'
import { type Plan, slotAt } from '../core/plan.ts'
import { retry } from '../core/retry.ts'
import { outcomeOfError } from '../episodes/turn-loop.ts'
import { episodeId, saveEpisodes } from '../store/episodes.ts'
import type { EvaluationRow } from '../store/evaluations.ts'
import type { Assignment, EvaluationConfig, RunReport } from './assignment.ts'
import { Outages } from './outages.ts'
import { Handouts } from './program/handouts.ts'
import type { Queue, QueueEntry } from './queue.ts'
import type { EvaluationServices } from './services.ts'

const FAIL_BATCH = 500

/** An episode whose runner keeps crashing ends as an error after this many tries, so that the evaluation can end. */
const MAX_CRASHES = 12

export function scopeOf(evaluation: string, { model, position, attempt }: QueueEntry): string {
  return `${episodeId(evaluation, position, model)}.${attempt}`
}

interface SchedulerOptions {
  services: EvaluationServices
  row: EvaluationRow
  plan: Plan
  queue: Queue
  /** Each model's `maxConcurrency`, by index. */
  limits: number[]
  /** Called when all is finished, or with the reason for a stop, such as a spent budget, when the last running episode has been cut off. */
  onIdle(stopReason?: string): void
}

/** Keeps an evaluation's runners busy. Only the queue is durable: after a restart, a new scheduler resumes from it. */
export class Scheduler {
  /** The episodes that a runner has been asked for, and has not answered. */
  readonly awaited = new Set<QueueEntry>()
  /** By runner, the scopes that it may forget. */
  readonly #counted = new Map<number, string[]>()
  readonly #crashes = new WeakMap<QueueEntry, number>()
  /** The models that cannot go on, each with its reason. */
  readonly #failedModels = new Map<number, string>()
  readonly #outages = new Outages()
  #failing: Promise<void> | undefined
  #stopReason: string | undefined
  #stopped = false
  readonly #handouts = new Handouts()

  constructor(private readonly options: SchedulerOptions) {}

  /** Asks again for every assigned episode that nobody is waiting for, and fills the free runners. */
  resume(): void {
    if (this.#stopped) return
    if (this.options.plan.runsProgram) this.#stopReason ??= this.#handouts.checkIdle(this.awaited.size)
    this.#advance(this.#stopReason ? [] : this.options.queue.assigned.filter((entry) => !this.awaited.has(entry)))
  }

  /** A program's next episode, as JSON. It waits a while for one to be free, and is null if none is. */
  handOut(leaseSeconds: number | undefined): Promise<string | null> {
    const { services, row, queue } = this.options
    const isOver = (): boolean => this.#stopped || (this.#stopReason ?? this.#handouts.silence) !== undefined
    return this.#handouts.waitFor(isOver, async (tried) => {
      const isFree = (entry: QueueEntry): boolean => !this.awaited.has(entry) && !tried.has(entry)
      const entry = queue.assigned.find(isFree) ?? this.#assign(queue.assigned.length + 1)[0]
      if (!entry) return undefined
      tried.add(entry)
      this.awaited.add(entry)
      const runner = services.runner(row.id, entry.runner)
      const handout = await runner
        .claim(this.#config, this.#assignment(entry), entry.runner, leaseSeconds)
        .catch(() => null)
      void this.#run(entry.runner, [entry])
      return handout
    })
  }

  /** Stops scheduling and listening. Episodes that are running go on, for the next scheduler to join. */
  async stop(): Promise<void> {
    this.#stopped = true
    this.#handouts.wake()
    await this.#failing
  }

  /** Assigns episodes until `most` are assigned, or as many as the evaluation runs at a time. */
  #assign(most = Infinity): QueueEntry[] {
    const { services, queue, plan, limits } = this.options
    const limitOf = (model: number): number => (this.#failedModels.has(model) ? 0 : (limits[model] ?? Infinity))
    return queue.assign(Math.min(most, plan.settings.concurrency), services.episodesPerRunner, limitOf)
  }

  #advance(again: QueueEntry[] = []): void {
    const { queue, plan, onIdle } = this.options
    if (this.#stopped) return
    // A program's episodes are assigned as they are asked for.
    const fresh = this.#stopReason || plan.runsProgram ? [] : this.#assign()
    this.#handouts.wake()
    for (const [runner, entries] of Map.groupBy([...again, ...fresh], (entry) => entry.runner)) {
      void this.#run(runner, entries)
    }
    if (!this.#failing && [...this.#failedModels.keys()].some((model) => queue.waiting(model, 1).length > 0)) {
      this.#failing = this.#failWaiting()
    }
    if (this.awaited.size > 0 || this.#failing) return
    const { finished, total } = queue.progress
    const stopReason = this.#stopReason ?? this.#handouts.silence
    if (finished === total) onIdle()
    else if (stopReason) onIdle(stopReason)
  }

  get #config(): EvaluationConfig {
    const { row, plan } = this.options
    return {
      evaluation: row.id,
      key: row.key ?? undefined,
      suite: row.suite,
      suiteVersion: row.suiteVersion,
      settings: plan.settings,
      pins: plan.pins,
      gradingVersion: plan.gradingVersion,
      runsProgram: plan.runsProgram,
    }
  }

  #assignment(entry: QueueEntry): Assignment {
    const { row, plan } = this.options
    const { model, position } = entry
    const id = episodeId(row.id, position, model)
    return { id, scope: scopeOf(row.id, entry), model: row.models[model] ?? '', slot: slotAt(plan, position) }
  }

  /** The reports of those that have stopped. If the runner cannot be reached, that is a fault of them all. */
  async #callRunner(runner: number, entries: QueueEntry[]): Promise<Map<QueueEntry, RunReport>> {
    const { services, row } = this.options
    const assignments = entries.map((entry) => this.#assignment(entry))
    const counted = this.#counted.get(runner) ?? []
    this.#counted.delete(runner)
    const reports: (RunReport | undefined)[] = await services
      .runner(row.id, runner)
      .run(this.#config, assignments, counted)
      .catch((error: unknown) => entries.map(() => ({ ended: false as const, fault: messageOf(error) })))
    const stopped = new Map<QueueEntry, RunReport>()
    for (const [index, entry] of entries.entries()) {
      const report = reports[index]
      if (!report) continue
      const fault = report.ended ? undefined : report.fault
      stopped.set(entry, fault === undefined ? report : await this.#crashed(entry, fault))
    }
    return stopped
  }

  async #run(runner: number, entries: QueueEntry[]): Promise<void> {
    for (const entry of entries) this.awaited.add(entry)
    const stopped = await this.#callRunner(runner, entries)
    for (const entry of entries) this.awaited.delete(entry)
    if (this.#stopped) return
    for (const [entry, report] of stopped) this.#record(entry, report)
    this.#advance(entries.filter((entry) => !stopped.has(entry)))
  }

  #record(entry: QueueEntry, report: RunReport): void {
    if (!report.ended) {
      this.#stopReason ??= report.budget
      return
    }
    const { row, queue } = this.options
    queue.finish(entry, report.status)
    this.#counted.set(entry.runner, [...(this.#counted.get(entry.runner) ?? []), scopeOf(row.id, entry)])
    const madeNoCall = report.madeNoCall === true
    this.#handouts.noteEnd(madeNoCall, madeNoCall && queue.progress.finished > queue.progress.errors, report.error)
    const isLongOutage = this.#outages.note(entry.model, report.outage === true, Date.now())
    if (report.fatal || isLongOutage) this.#failedModels.set(entry.model, report.error ?? '')
  }

  /** The episode stays assigned, so the next `resume` replays it. */
  async #crashed(entry: QueueEntry, error: string): Promise<RunReport> {
    const crashes = (this.#crashes.get(entry) ?? 0) + 1
    this.#crashes.set(entry, crashes)
    log('warn', 'runner_failed', { episode: this.#assignment(entry).id, crashes, error })
    if (crashes < MAX_CRASHES || this.#stopped) return { ended: false }
    const saved = await this.#saveErrors(entry.model, [entry.position], error)
    return saved ? { ended: true, status: 'error' } : { ended: false }
  }

  async #failWaiting(): Promise<void> {
    const { queue } = this.options
    let saved = true
    for (const [model, reason] of this.#failedModels) {
      const nextBatch = (): number[] => queue.waiting(model, FAIL_BATCH).map(({ position }) => position)
      let positions = nextBatch()
      while (positions.length > 0 && saved && !this.#stopped) {
        saved = await this.#saveErrors(model, positions, reason)
        if (saved) queue.fail(model, positions)
        positions = nextBatch()
      }
    }
    this.#failing = undefined
    if (saved) this.#advance()
  }

  /** False if D1 could not be reached. */
  async #saveErrors(model: number, positions: number[], error: unknown): Promise<boolean> {
    const { services, row, plan } = this.options
    const episodes = positions.map((position) => {
      const id = episodeId(row.id, position, model)
      return { result: { id, model: row.models[model] ?? '', ...slotAt(plan, position), ...outcomeOfError(error) } }
    })
    try {
      await retry(() => saveEpisodes(services.store, { evaluation: row.id, suite: row.suite }, episodes))
      return true
    } catch {
      return false
    }
  }
}
