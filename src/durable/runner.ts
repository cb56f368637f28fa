import { DurableObject } from 'cloudflare:workers'
import type { Episode } from '../episodes/episode.ts'
import { type PlayedByModel, playEpisode, unplayed } from '../episodes/play.ts'
import { ApiError } from '../errors.ts'
import { BudgetError } from '../models/model.ts'
import { withTools } from '../routing/tools/with-tools.ts'
import { isScripted } from '../scoring/leaderboard.ts'
import { type Plan, type Slot, seedOfVariant } from '../scoring/plan.ts'
import type { EpisodeStatus } from '../scoring/result.ts'
import { EMPTY_TRANSCRIPT, type Finished, saveFinished } from '../store/episodes.ts'
import { loadSuite } from '../suites/catalog.ts'
import { batching } from './batch.ts'
import { createContext, createHost } from './context.ts'
import { type Env, storeOf } from './env.ts'
import { reportLost } from './reserve.ts'
import { retrying } from './retry.ts'
import { JOURNAL_TABLE, migrate, openMemory } from './storage.ts'

/** One episode of an evaluation, with all that it takes to run it. */
export interface Assignment extends Pick<Plan, 'settings' | 'pins'> {
  id: string
  /** Tells a fresh try of an episode that ended in an error from the replay of one that was cut off. */
  attempt: number
  evaluation: string
  key: string | undefined
  /** Whether a budget applies, or could at any moment, as a key's can. */
  budgeted: boolean
  suite: string
  suiteVersion: string
  model: string
  slot: Slot
}

export type RunReport =
  /** The result is in D1. */
  | ({ ended: true; status: EpisodeStatus; error?: string } & Pick<PlayedByModel, 'fatal' | 'outage'>)
  /** Cut off by a budget, with its message, or by an abort. The journal is kept. */
  | { ended: false; budget?: string }

const saveTogether = batching<Finished>(32)

interface Current {
  id: string
  budgeted: boolean
  report: Promise<RunReport>
  controller: AbortController
  episode?: Episode
}

/**
 * Runs an evaluation's episodes, one after another: a new object for each would leave a file behind for each. The
 * environment lives in its memory, and is rebuilt from the journal after a crash.
 */
export class Runner extends DurableObject<Env> {
  #current: Current | undefined

  /** Runs an episode to its end. Asking again for the one that is running joins it. */
  async run(assignment: Assignment): Promise<RunReport> {
    const { id, budgeted } = assignment
    if (this.#current?.id === id) {
      this.#current.budgeted = budgeted
      return this.#current.report
    }
    const { promise, resolve } = Promise.withResolvers<RunReport>()
    this.#current = { id, budgeted, report: promise, controller: new AbortController() }
    resolve(this.#run(assignment, this.#current))
    try {
      return await promise
    } finally {
      this.#current = undefined
    }
  }

  /** The transcript so far, as JSON: the types of calls between objects cannot express a message's open shape. */
  peek(): string {
    return JSON.stringify(this.#current?.episode?.transcript() ?? EMPTY_TRANSCRIPT)
  }

  /** Cuts the running episode off, and returns once its calls are billed. */
  async abort(): Promise<void> {
    this.#current?.controller.abort()
    await this.#current?.report.catch(() => undefined)
  }

  async clear(): Promise<void> {
    await this.abort()
    await this.ctx.storage.deleteAll()
  }

  async #run(assignment: Assignment, current: Current): Promise<RunReport> {
    const { id, evaluation, suite, model, slot } = assignment
    let played: PlayedByModel
    try {
      played = await this.#play(assignment, current)
    } catch (error) {
      if (error instanceof BudgetError) return { ended: false, budget: error.message }
      if (current.controller.signal.aborted) return { ended: false }
      // Anything but a model or suite that is gone is a passing fault: the evaluation will ask again.
      if (!(error instanceof ApiError)) throw error
      played = { outcome: unplayed(error), transcript: EMPTY_TRANSCRIPT, fatal: true }
    }
    const { outcome, transcript, fatal, outage } = played
    const episode = { origin: { evaluation, suite }, result: { id, model, ...slot, ...outcome }, transcript }
    const save = (episodes: Finished[]): Promise<void> => saveFinished(storeOf(this.env), episodes)
    if (!(await saveTogether(episode, save))) await retrying(() => save([episode]))
    return { ended: true, status: outcome.status, error: outcome.diagnosis?.text, fatal, outage }
  }

  async #play(assignment: Assignment, current: Current): Promise<PlayedByModel> {
    const { id, evaluation, key, settings, slot } = assignment
    const { storage } = this.ctx
    const scope = `${id}.${assignment.attempt}`
    // Episodes of baselines wait for nothing, and locally an unbroken run of them would keep workerd from its sockets.
    if (isScripted(assignment.model)) await scheduler.wait(1)
    const host = createHost(this.env, assignment.pins)
    const [suite, model] = await Promise.all([
      loadSuite(host.store, assignment.suite, assignment.suiteVersion),
      host.resolve(assignment.model),
    ])
    migrate(storage, [JOURNAL_TABLE])
    storage.sql.exec('delete from journal where scope != ?', scope)
    const memory = openMemory(storage.sql, scope)
    await reportLost(this.env, memory)
    const context = createContext(this.env, {
      host,
      payer: { evaluation, episode: id, key },
      reserves: true,
      budgeted: () => current.budgeted,
      memory,
      signal: current.controller.signal,
      preferences: settings.preferences,
      constraints: settings.constraints,
    })
    const seed = slot.variant === null ? undefined : seedOfVariant(settings.seed, slot.task, slot.variant)
    return playEpisode({
      suite,
      start: { task: slot.task, seed, episode: scope },
      model: settings.tools?.length ? withTools(model, settings.tools) : model,
      settings,
      context,
      onOpen(episode) {
        current.episode = episode
      },
    })
  }
}
