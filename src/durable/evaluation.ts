import { DurableObject } from 'cloudflare:workers'
import { messageOf } from '../errors.ts'
import { log } from '../log.ts'
import { specOf } from '../models/registry.ts'
import type { Nano } from '../scoring/money.ts'
import { episodesPerRun, type Plan, type Slot, slotAt } from '../scoring/plan.ts'
import { deleteErrors, episodeId, episodePages, getEpisodes, placeOf } from '../store/episodes.ts'
import {
  deleteEvaluation,
  type EvaluationRow,
  findEvaluation,
  getPlan,
  updateEvaluation,
} from '../store/evaluations.ts'
import { getModelRow } from '../store/models.ts'
import { type Env, ledgerOf, storeOf } from './env.ts'
import type { StopMode } from './graceful-stop.ts'
import { mayRun } from './local-server.ts'
import { type Progress, Queue, type Ticket } from './queue.ts'
import { retrying } from './retry.ts'
import { runnerOf, Scheduler, scopeOf } from './scheduler.ts'
import { oneAtATime } from './turns.ts'

/** How often a running evaluation looks for episodes that lost their runner. The alarm also wakes it after a restart. */
const HEARTBEAT_MS = 3000

const STOP_AGAIN_MS = 10

/** Stored while a cancel waits for calls in flight, so that a restart finishes the cancel and resumes nothing. */
const CANCELLING = 'cancelling'

/** Deleting an object's storage is slow, so it waits until whoever followed the evaluation has had its results. */
const TIDY_AFTER_MS = 60_000

/** What `extend` adds. Totals only grow, so two extensions at once both hold. */
export interface Extension {
  models: string[]
  pins: Plan['pins']
  repetitions: number
  budget: Nano | null | undefined
  /** The key that pays from now on. */
  key: string | null
}

/** An episode that has not ended. Its transcript is JSON. */
export interface RunningEpisode extends Slot {
  model: string
  transcript: string
}

/** One evaluation's life. D1 says what to run and whether to run it; this object holds the queue and changes the status. */
export class Evaluation extends DurableObject<Env> {
  readonly #store = storeOf(this.env)
  readonly #inTurn = oneAtATime()
  #openQueue: Queue | undefined
  #scheduler: Scheduler | undefined

  get #queue(): Queue {
    this.#openQueue ??= new Queue(this.ctx.storage)
    return this.#openQueue
  }

  /** The counts so far. It also starts the evaluation, if D1 says that it is running and this server may run it. */
  async progress(id: string): Promise<Progress> {
    if (!this.#scheduler) await this.#inTurn(() => this.#start(id))
    return this.#queue.progress
  }

  override async alarm(): Promise<void> {
    const id = this.ctx.storage.kv.get<string>('id')
    if (id === undefined) return
    await this.#keepAwake(id)
    try {
      if (this.#scheduler) this.#scheduler.resume()
      else if (this.ctx.storage.kv.get(CANCELLING)) await this.#finishCancel(id, 'graceful')
      else await this.#inTurn(() => this.#wake(id))
    } catch (error) {
      log('warn', 'evaluation_not_resumed', { evaluation: id, error: messageOf(error) })
    }
  }

  /** The indexes of the models that have episodes which are missing or ended in an error. */
  unfinishedModels(row: EvaluationRow): Promise<number[]> {
    return this.#inTurn(async () => {
      await this.#fillQueue(row, await getPlan(this.#store, row.id))
      return this.#queue.unfinishedModels()
    })
  }

  extend(id: string, extension: Extension): Promise<void> {
    return this.#inTurn(async () => {
      const row = await findEvaluation(this.#store, 'id', id)
      if (!row) return
      const plan = await getPlan(this.#store, id)
      const models = [...new Set([...row.models, ...extension.models])]
      const repetitions = Math.max(row.repetitions, extension.repetitions)
      const total = models.length * repetitions * episodesPerRun(plan)
      const { budget, key } = extension
      await this.#retire()
      this.ctx.storage.kv.delete(CANCELLING)
      await this.#keepAwake(id)
      await this.#fillQueue(row, plan)
      if (budget !== undefined) await ledgerOf(this.env).setBudget(`evaluation:${id}`, budget)
      const change = {
        models,
        repetitions,
        total,
        budget,
        key,
        status: 'running',
        reason: null,
        finishedAt: null,
      } as const
      await updateEvaluation(this.#store, id, change, { ...plan, pins: { ...plan.pins, ...extension.pins } })
      this.#queue.requeueErrors()
      // An episode in a runner's hands may end in an error at any moment. It is not requeued, so its row must stay.
      await retrying(() => deleteErrors(this.#store, id, [...this.#ticketsByEpisode(id).keys()]))
      await this.#start(id)
    })
  }

  /** Starts no more calls, and returns once nothing more can be spent. */
  async cancel(id: string, mode: StopMode = 'graceful'): Promise<void> {
    const attended = await this.#inTurn(async () => {
      const row = await findEvaluation(this.#store, 'id', id)
      if (row?.status !== 'running') return undefined
      await this.#fillQueue(row, await getPlan(this.#store, id))
      this.ctx.storage.kv.put(CANCELLING, true)
      await this.#keepAwake(id)
      log('info', 'evaluation_cancelling', { evaluation: id, mode })
      return this.#retire()
    })
    if (attended) await this.#finishCancel(id, mode, attended)
  }

  /** For a local server that may not run it any more. Returns once its calls in flight have ended. It stays `running`. */
  async pause(id: string): Promise<void> {
    const attended = await this.#inTurn(async () => (mayRun(this.env, id) ? undefined : this.#retire()))
    if (attended) await this.#stopRunners(id, 'graceful', attended)
  }

  resume(id: string): Promise<void> {
    return this.#inTurn(() => this.#start(id))
  }

  remove(id: string): Promise<void> {
    return this.#inTurn(async () => {
      await this.#stopRunners(id, 'abort', await this.#retire())
      if (await findEvaluation(this.#store, 'id', id)) await this.#clearRunners(id)
      await deleteEvaluation(this.#store, id)
      await this.ctx.storage.deleteAlarm()
      await this.ctx.storage.deleteAll()
      this.#openQueue = undefined
    })
  }

  /** An episode that a runner has in hand, as it stands. */
  async peek(row: EvaluationRow, episode: string): Promise<RunningEpisode | undefined> {
    const ticket = this.#ticketsByEpisode(row.id).get(episode)
    if (!ticket) return undefined
    const transcript = await runnerOf(this.env, row.id, ticket.runner).peek(scopeOf(row.id, ticket))
    const slot = slotAt(await getPlan(this.#store, row.id), ticket.position)
    return { model: row.models[ticket.model] ?? '', ...slot, transcript }
  }

  async #wake(id: string): Promise<void> {
    const row = await findEvaluation(this.#store, 'id', id)
    if (row?.status === 'running') return this.#start(id)
    // The runners of a stopped or cancelled evaluation keep the journals of the episodes that were cut off.
    if (row?.status === 'done') await this.#clearRunners(id)
    await this.ctx.storage.deleteAlarm()
  }

  async #start(id: string): Promise<void> {
    if (this.#scheduler) return
    const row = await findEvaluation(this.#store, 'id', id)
    if (row?.status !== 'running') return
    const plan = await getPlan(this.#store, id)
    const limits = await Promise.all(row.models.map((model) => this.#limitOf(model)))
    const held = !mayRun(this.env, id) || this.ctx.storage.kv.get(CANCELLING)
    // A held evaluation needs an alarm too. Each poll of its progress comes here, and must not put that alarm off.
    if (!held || (await this.ctx.storage.getAlarm()) === null) await this.#keepAwake(id)
    await this.#fillQueue(row, plan)
    if (held) return
    const onIdle = (budget?: string): void => this.#finish(id, scheduler, budget)
    const scheduler = new Scheduler({ env: this.env, row, plan, queue: this.#queue, limits, onIdle })
    this.#scheduler = scheduler
    scheduler.resume()
  }

  /** Makes the queue as large as the row says. A new queue takes up any results in D1, which a restore leaves there. */
  async #fillQueue({ id, models, repetitions }: EvaluationRow, plan: Plan): Promise<void> {
    const stored = []
    if (this.#queue.progress.total === 0) {
      for await (const page of episodePages(this.#store, id)) {
        stored.push(...page.map((result) => ({ ...placeOf(result.id), status: result.status })))
      }
    }
    this.#queue.grow(models.length, repetitions * episodesPerRun(plan))
    if (stored.length > 0) this.#queue.adopt(stored)
  }

  /** The model's gate enforces this. Here it only keeps episodes that would queue there from taking up runners. */
  async #limitOf(model: string): Promise<number> {
    const row = await getModelRow(this.#store, model)
    const spec = row && specOf(row)
    return (spec && 'maxConcurrency' in spec && spec.maxConcurrency) || Infinity
  }

  #finish(id: string, scheduler: Scheduler, budget: string | undefined): void {
    const ending = this.#inTurn(async () => {
      if (this.#scheduler !== scheduler) return
      await this.#retire()
      await this.#end(id, budget ? 'stopped' : 'done', budget ?? null)
    })
    // D1 still says that it is running, so the next heartbeat comes back here.
    ending.catch((error: unknown) => log('warn', 'evaluation_not_ended', { evaluation: id, error: messageOf(error) }))
  }

  async #end(id: string, status: EvaluationRow['status'], reason: string | null): Promise<void> {
    const { finished, errors } = this.#queue.progress
    await updateEvaluation(this.#store, id, { status, reason, finished, errors, finishedAt: Date.now() })
    await this.ctx.storage.setAlarm(Date.now() + TIDY_AFTER_MS)
    log('info', 'evaluation_ended', { evaluation: id, status, finished, errors })
  }

  #ticketsByEpisode(id: string): Map<string, Ticket> {
    return new Map(this.#queue.assigned.map((ticket) => [episodeId(id, ticket.position, ticket.model), ticket]))
  }

  /** Counts the episodes that reached D1 while no scheduler was listening. */
  async #collect(id: string): Promise<void> {
    const tickets = this.#ticketsByEpisode(id)
    for (const result of await getEpisodes(this.#store, [...tickets.keys()])) {
      const ticket = tickets.get(result.id)
      if (ticket) this.#queue.finish(ticket, result.status)
    }
  }

  async #keepAwake(id: string): Promise<void> {
    this.ctx.storage.kv.put('id', id)
    await this.ctx.storage.setAlarm(Date.now() + HEARTBEAT_MS)
  }

  /** Returns the episodes that the scheduler is still waiting for. The set shrinks as their runners answer. */
  async #retire(): Promise<ReadonlySet<Ticket>> {
    const scheduler = this.#scheduler
    this.#scheduler = undefined
    await scheduler?.retire()
    return scheduler?.attended ?? new Set()
  }

  /** A call can take an hour, so the wait holds no turn: a listing, an abort or an extension goes ahead meanwhile. */
  async #finishCancel(id: string, mode: StopMode, attended?: ReadonlySet<Ticket>): Promise<void> {
    await this.#stopRunners(id, mode, attended)
    await this.#inTurn(async () => {
      if (!this.ctx.storage.kv.get(CANCELLING)) return
      await this.#collect(id)
      const { finished, total } = this.#queue.progress
      // The calls that were in flight may have been its last.
      if (finished === total) await this.#end(id, 'done', null)
      else await this.#end(id, 'cancelled', 'It was cancelled. Extend it to run the rest.')
      this.ctx.storage.kv.delete(CANCELLING)
    })
  }

  /** After a restart nothing is attended, but the runners may still be at work. */
  async #stopRunners(id: string, mode: StopMode, attended: ReadonlySet<Ticket> = new Set()): Promise<void> {
    const isAttended = (runner: number): boolean => [...attended].some((ticket) => ticket.runner === runner)
    const stop = async (runner: number): Promise<void> => {
      for (;;) {
        await retrying(async () => runnerOf(this.env, id, runner).stop(mode))
        if (!isAttended(runner)) return
        // A stop can overtake the request that it is meant for. Locally, calls without a pause would let no timer fire.
        await scheduler.wait(STOP_AGAIN_MS)
      }
    }
    await Promise.all([...new Set(this.#queue.assigned.map(({ runner }) => runner))].map(stop))
  }

  async #clearRunners(id: string): Promise<void> {
    const { settings } = await getPlan(this.#store, id)
    const runners = Math.min(settings.concurrency, this.#queue.progress.total, this.#queue.runners)
    for (let runner = 0; runner < runners; runner++) await runnerOf(this.env, id, runner).clear()
  }
}
