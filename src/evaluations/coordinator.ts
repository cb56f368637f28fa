import { DurableObject } from 'cloudflare:workers'
import { createMutex } from '../core/concurrency.ts'
import { messageOf } from '../core/errors.ts'
import { log } from '../core/log.ts'
import type { Nano } from '../core/money.ts'
import { type EpisodeSlot, episodesPerRun, type Plan, slotAt } from '../core/plan.ts'
import { retry } from '../core/retry.ts'
import type { StopMode } from '../ledger/graceful-stop.ts'
import { hasServer } from '../models/spec.ts'
import { specOf } from '../routing/registry.ts'
import { deleteErrors, episodeId, episodePages, getEpisodes, placeOf } from '../store/episodes.ts'
import {
  deleteEvaluation,
  type EvaluationRow,
  findEvaluation,
  getPlan,
  updateEvaluation,
} from '../store/evaluations.ts'
import { getModelRow } from '../store/models.ts'
import type { Store } from '../store/store.ts'
import { extendPlan, type PlanChange } from './extended-plan.ts'
import { type EvaluationProgress, Queue, type QueueEntry } from './queue.ts'
import { createAllotter } from './race.ts'
import { Scheduler, scopeOf } from './scheduler.ts'
import type { EvaluationServices } from './services.ts'

/** How often a running evaluation looks for episodes that lost their runner. The alarm also wakes it after a restart. */
const HEARTBEAT_MS = 3000

const STOP_AGAIN_MS = 10

/** Stored while a cancel waits for calls in flight, so that a restart finishes the cancel and resumes nothing. */
const CANCELLING = 'cancelling'

/** Deleting an object's storage is slow, so it waits until whoever followed the evaluation has had its results. */
const CLEANUP_DELAY_MS = 60_000

/** What `extend` adds. Totals only grow, so two extensions at once both hold. */
export interface Extension extends PlanChange {
  models: string[]
  repetitions: number
  budget: Nano | null | undefined
  /** The key that pays from now on. */
  key: string | null
}

/** An episode that has not ended. Its transcript is JSON. */
export interface RunningEpisode extends EpisodeSlot {
  model: string
  transcript: string
}

/** Runs one evaluation. D1 says what to run and whether to run it. The coordinator holds the queue and changes the status. */
export class Coordinator extends DurableObject<unknown> {
  readonly #services: EvaluationServices
  readonly #storage = this.ctx.storage
  readonly #store: Store
  readonly #exclusive = createMutex()
  #openQueue: Queue | undefined
  #scheduler: Scheduler | undefined
  #lostCallsBooked = false

  constructor(ctx: DurableObjectState, services: EvaluationServices) {
    super(ctx, {})
    this.#services = services
    this.#store = services.store
  }

  get #queue(): Queue {
    this.#openQueue ??= new Queue(this.#storage)
    return this.#openQueue
  }

  /** Starts or resumes the evaluation, if D1 says that it is running and this server may run it. */
  start(id: string): Promise<void> {
    return this.#exclusive(() => this.#start(id))
  }

  /** The counts so far. It also recovers an evaluation that has no alarm to wake it, as after D1 alone is restored. */
  async progress(id: string): Promise<EvaluationProgress> {
    if (!this.#scheduler) await this.start(id)
    return this.#queue.progress
  }

  /** A program's next episode, as JSON, or null if none is free yet. */
  async handOut(id: string, leaseSeconds: number | undefined): Promise<string | null> {
    if (!this.#scheduler) await this.start(id)
    return this.#scheduler?.handOut(leaseSeconds) ?? null
  }

  override async alarm(): Promise<void> {
    const id = this.#storage.kv.get<string>('id')
    if (id === undefined) return
    await this.#scheduleHeartbeat(id)
    try {
      if (this.#scheduler) this.#scheduler.resume()
      else if (this.#storage.kv.get(CANCELLING)) await this.#finishCancel(id, 'graceful')
      else await this.#exclusive(() => this.#wake(id))
    } catch (error) {
      log('warn', 'evaluation_not_resumed', { evaluation: id, error: messageOf(error) })
    }
  }

  /** By a model's index, how many of its episodes are missing or ended in an error. */
  unfinishedCounts(row: EvaluationRow): Promise<number[]> {
    return this.#exclusive(async () => {
      await this.#fillQueue(row, await getPlan(this.#store, row.id))
      return this.#queue.unfinishedCounts()
    })
  }

  extend(id: string, extension: Extension): Promise<void> {
    return this.#exclusive(async () => {
      const row = await findEvaluation(this.#store, 'id', id)
      if (!row) return
      const plan = await getPlan(this.#store, id)
      const models = [...new Set([...row.models, ...extension.models])]
      const repetitions = Math.max(row.repetitions, extension.repetitions)
      const extended = extendPlan(plan, row.repetitions, extension)
      const total = models.length * repetitions * episodesPerRun(extended)
      const { budget, key } = extension
      await this.#stopScheduler()
      this.#storage.kv.delete(CANCELLING)
      await this.#scheduleHeartbeat(id)
      await this.#fillQueue(row, plan)
      if (budget !== undefined) await this.#services.ledger.setBudget(`evaluation:${id}`, { budget })
      const running = { status: 'running', reason: null, finishedAt: null } as const
      const change = { ...running, models, repetitions, total, budget, key }
      await updateEvaluation(this.#store, id, change, extended)
      this.#queue.requeueErrors()
      // An episode that is assigned to a runner may end in an error at any moment. It is not requeued, so its row must stay.
      await retry(() => deleteErrors(this.#store, id, [...this.#entriesByEpisode(id).keys()]))
      await this.#start(id)
    })
  }

  /** Starts no more calls, and returns once nothing more can be spent. */
  async cancel(id: string, mode: StopMode): Promise<void> {
    const awaited = await this.#exclusive(async () => {
      const row = await findEvaluation(this.#store, 'id', id)
      if (row?.status !== 'running') return undefined
      await this.#fillQueue(row, await getPlan(this.#store, id))
      this.#storage.kv.put(CANCELLING, true)
      await this.#scheduleHeartbeat(id)
      log('info', 'evaluation_cancelling', { evaluation: id, mode })
      return this.#stopScheduler()
    })
    if (awaited) await this.#finishCancel(id, mode, awaited)
  }

  /** For a local server that may not run it any more. Returns once its calls in flight have ended. It stays `running`. */
  async pause(id: string): Promise<void> {
    const awaited = await this.#exclusive(async () => (this.#services.mayRun(id) ? undefined : this.#stopScheduler()))
    if (awaited) await this.#stopRunners(id, 'graceful', awaited)
  }

  remove(id: string): Promise<void> {
    return this.#exclusive(async () => {
      await this.#stopRunners(id, 'abort', await this.#stopScheduler())
      if (await findEvaluation(this.#store, 'id', id)) await this.#clearRunners(id)
      await deleteEvaluation(this.#store, id)
      await this.#storage.deleteAlarm()
      await this.#storage.deleteAll()
      this.#openQueue = undefined
    })
  }

  /** An episode that is assigned to a runner, with its transcript so far. */
  async peek(row: EvaluationRow, episode: string): Promise<RunningEpisode | undefined> {
    const entry = this.#entriesByEpisode(row.id).get(episode)
    if (!entry) return undefined
    const transcript = await this.#services.runner(row.id, entry.runner).peek(scopeOf(row.id, entry))
    const slot = slotAt(await getPlan(this.#store, row.id), entry.position)
    return { model: row.models[entry.model] ?? '', ...slot, transcript }
  }

  async #wake(id: string): Promise<void> {
    const row = await findEvaluation(this.#store, 'id', id)
    if (row?.status === 'running') return this.#start(id)
    // The runners of a stopped or cancelled evaluation keep the journals of the episodes that were cut off.
    if (row?.status === 'done' && !this.#queue.holdsJournals) await this.#clearRunners(id)
    await this.#storage.deleteAlarm()
  }

  async #start(id: string): Promise<void> {
    if (this.#scheduler) return
    const row = await findEvaluation(this.#store, 'id', id)
    if (row?.status !== 'running') return
    const plan = await getPlan(this.#store, id)
    const limits = await Promise.all(row.models.map((model) => this.#concurrencyLimitOf(model)))
    const paused = !this.#services.mayRun(id) || this.#storage.kv.get(CANCELLING)
    // A paused evaluation needs an alarm too. Each poll of its progress comes here, and must not put that alarm off.
    if (!paused || (await this.#storage.getAlarm()) === null) await this.#scheduleHeartbeat(id)
    const allot = createAllotter(this.#store, row, plan)
    await this.#fillQueue(row, plan, allot)
    if (paused) return this.#bookLostCalls(id)
    const isComplete = (): Promise<boolean> => this.#isComplete(row, plan, allot)
    const onIdle = (stopReason?: string): void => this.#finish(id, scheduler, stopReason, isComplete)
    const scheduler = new Scheduler({ services: this.#services, row, plan, queue: this.#queue, limits, onIdle })
    this.#scheduler = scheduler
    scheduler.resume()
  }

  /** No episode of a paused evaluation is replayed, and what it has spent must be right even so. */
  async #bookLostCalls(id: string): Promise<void> {
    if (this.#lostCallsBooked) return
    await Promise.all(this.#queue.busyRunners.map((runner) => this.#services.runner(id, runner).bookLostCalls()))
    this.#lostCallsBooked = true
  }

  /** Makes the queue as large as the row says. A new queue counts the results that are already in D1, as after a restore. */
  async #fillQueue(row: EvaluationRow, plan: Plan, allot = createAllotter(this.#store, row, plan)): Promise<void> {
    const { id, models, repetitions } = row
    const allotment = await allot?.()
    const stored = []
    if (this.#queue.progress.total === 0) {
      for await (const page of episodePages(this.#store, id)) {
        stored.push(...page.map((result) => ({ ...placeOf(result.id), status: result.status })))
      }
    }
    this.#queue.grow(models.length, repetitions * episodesPerRun(plan))
    if (stored.length > 0) this.#queue.adopt(stored)
    const leftOut = (plan.leftOut ?? []).map(({ model }) => models.indexOf(model))
    this.#queue.leaveOut(leftOut, allotment)
  }

  /** Whether the evaluation has no episode left to run. A race that has finished a round gets its next one here. */
  async #isComplete(row: EvaluationRow, plan: Plan, allot = createAllotter(this.#store, row, plan)): Promise<boolean> {
    const isDrained = (): boolean => this.#queue.progress.finished === this.#queue.progress.total
    if (allot && isDrained()) await this.#fillQueue(row, plan, allot)
    return isDrained()
  }

  /** The model's gate enforces this. Here it only keeps episodes that would queue there from taking up runners. */
  async #concurrencyLimitOf(model: string): Promise<number> {
    const row = await getModelRow(this.#store, model)
    const spec = row && specOf(row)
    return (spec && hasServer(spec) && spec.maxConcurrency) || Infinity
  }

  #finish(id: string, scheduler: Scheduler, stopReason: string | undefined, isComplete: () => Promise<boolean>): void {
    const ending = this.#exclusive(async () => {
      if (this.#scheduler !== scheduler) return
      if (!stopReason && !(await isComplete())) return scheduler.resume()
      await this.#stopScheduler()
      await this.#end(id, stopReason ? 'stopped' : 'done', stopReason ?? null)
    })
    // D1 still says that it is running, so the next heartbeat comes back here.
    ending.catch((error: unknown) => log('warn', 'evaluation_not_ended', { evaluation: id, error: messageOf(error) }))
  }

  async #end(id: string, status: EvaluationRow['status'], reason: string | null): Promise<void> {
    const { total, finished, errors } = this.#queue.progress
    await updateEvaluation(this.#store, id, { status, reason, total, finished, errors, finishedAt: Date.now() })
    await this.#storage.setAlarm(Date.now() + CLEANUP_DELAY_MS)
    log('info', 'evaluation_ended', { evaluation: id, status, finished, errors })
  }

  #entriesByEpisode(id: string): Map<string, QueueEntry> {
    return new Map(this.#queue.assigned.map((entry) => [episodeId(id, entry.position, entry.model), entry]))
  }

  /** Counts the episodes that reached D1 while no scheduler was listening. */
  async #countStoredResults(id: string): Promise<void> {
    const entries = this.#entriesByEpisode(id)
    for (const result of await getEpisodes(this.#store, [...entries.keys()])) {
      const entry = entries.get(result.id)
      if (entry) this.#queue.finish(entry, result.status)
    }
  }

  async #scheduleHeartbeat(id: string): Promise<void> {
    this.#storage.kv.put('id', id)
    await this.#storage.setAlarm(Date.now() + HEARTBEAT_MS)
  }

  /** Returns the episodes that the scheduler is still waiting for. The set shrinks as their runners answer. */
  async #stopScheduler(): Promise<ReadonlySet<QueueEntry>> {
    const scheduler = this.#scheduler
    this.#scheduler = undefined
    await scheduler?.stop()
    return scheduler?.awaited ?? new Set()
  }

  /** A call can take an hour, so the wait does not hold the mutex: a listing, an abort or an extension goes ahead meanwhile. */
  async #finishCancel(id: string, mode: StopMode, awaited?: ReadonlySet<QueueEntry>): Promise<void> {
    await this.#stopRunners(id, mode, awaited)
    await this.#exclusive(async () => {
      if (!this.#storage.kv.get(CANCELLING)) return
      await this.#countStoredResults(id)
      const row = await findEvaluation(this.#store, 'id', id)
      // The calls that were in flight may have been its last.
      if (row && (await this.#isComplete(row, await getPlan(this.#store, id)))) await this.#end(id, 'done', null)
      else await this.#end(id, 'cancelled', 'It was cancelled. Extend it to run the rest.')
      this.#storage.kv.delete(CANCELLING)
    })
  }

  /** After a restart nothing is awaited, but the runners may still be at work. */
  async #stopRunners(id: string, mode: StopMode, awaited: ReadonlySet<QueueEntry> = new Set()): Promise<void> {
    const isAwaited = (runner: number): boolean => [...awaited].some((entry) => entry.runner === runner)
    const stop = async (runner: number): Promise<void> => {
      for (;;) {
        await retry(async () => this.#services.runner(id, runner).stop(mode))
        if (!isAwaited(runner)) return
        // A stop can arrive before the `run` that it should stop, so it is repeated. The wait lets local timers fire.
        await scheduler.wait(STOP_AGAIN_MS)
      }
    }
    await Promise.all(this.#queue.busyRunners.map(stop))
  }

  async #clearRunners(id: string): Promise<void> {
    const { settings } = await getPlan(this.#store, id)
    const runners = Math.min(settings.concurrency, this.#queue.progress.total, this.#queue.runners)
    for (let runner = 0; runner < runners; runner++) await this.#services.runner(id, runner).clear()
  }
}
