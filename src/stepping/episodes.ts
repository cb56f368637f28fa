import { ApiError, messageOf, quote } from '../core/errors.ts'
import { sha256 } from '../core/ids.ts'
import { LIMITS } from '../core/limits.ts'
import { retry } from '../core/retry.ts'
import type { RunningEpisode } from '../evaluations/coordinator.ts'
import { createContext, createHost } from '../routing/context.ts'
import type { Services } from '../routing/services.ts'
import { getJson, putJson } from '../store/blobs.ts'
import { getEpisode, saveEpisodes } from '../store/episodes.ts'
import { receiptsKey } from '../store/rollouts.ts'
import { loadSuite } from '../suites/catalog.ts'
import { type Answer, answeredBefore, answerOf, type Opened, type Receipt, type Sent } from './answers.ts'
import { type DrivenEpisode, openDriven } from './driven.ts'
import { type Asker, endedError, requireOwner, unfinishedError, unknownError, unreplayedError } from './errors.ts'
import type { LeaseStore, Step } from './lease-store.ts'
import type { Setup } from './setup.ts'
import type { Move } from './turn.ts'

/** Episodes held in memory. Any other is played again from its steps when it is next wanted. */
const MAX_IN_MEMORY = 32

/** The length of all that a trainer has sent in one episode. */
const MAX_WRITTEN = 4 * LIMITS.bodyBytes

export interface StepRequest extends Asker {
  move: Move
  idempotencyKey?: string | undefined
}

interface Receipts {
  format: 1
  key: string | undefined
  receipts: Receipt[]
}

/** One Stepper's open episodes. Its caller sees to it that an episode gets one request at a time. */
export class OpenEpisodes {
  /** The one used longest ago comes first. */
  readonly #inMemory = new Map<string, DrivenEpisode>()

  constructor(
    private readonly services: Services,
    private readonly shelf: LeaseStore,
    private readonly isBusy: (id: string) => boolean,
  ) {}

  /** An id that is open already came from an Idempotency-Key, and gets the same answer. */
  async open(setup: Setup, mayRepeat: boolean): Promise<Opened> {
    const { id } = setup
    const earlier = this.shelf.get<Setup>(id)
    const asked = ({ options, task, seed, group }: Setup): string => JSON.stringify([options, task, seed, group])
    if (earlier && asked(earlier) !== asked(setup)) {
      const message = `This Idempotency-Key already opened the episode ${id}, from another request. Use a new key.`
      throw new ApiError(409, 'idempotency_conflict', message, 'Idempotency-Key')
    }
    if (!earlier) {
      if (mayRepeat && (await getEpisode(this.services.store, id))) throw endedError(id)
      this.forget(id)
      this.shelf.put(id, setup)
    }
    try {
      return { id, ...(await this.#using(earlier ?? setup, async (episode) => episode.opening)) }
    } catch (error) {
      if (!earlier) this.forget(id)
      throw error
    }
  }

  async step(id: string, request: StepRequest): Promise<Answer> {
    const sent = { hash: await sha256(JSON.stringify(request.move)), idempotencyKey: request.idempotencyKey }
    const setup = this.shelf.get<Setup>(id)
    if (!setup) return this.#stepAfterEnd(id, request, sent)
    requireOwner(id, setup.key, request)
    const steps = this.shelf.steps(id)
    const repeated = answeredBefore(steps, sent)
    if (repeated) return repeated

    // A step that a crash or a budget cut short may have had effects, so no other can take its place.
    const unfinished = steps.at(-1)?.answer ? undefined : steps.pop()
    if (unfinished && unfinished.hash !== sent.hash) throw unfinishedError(id)
    if (JSON.stringify([steps.map(({ turn }) => turn.message), request.move]).length > MAX_WRITTEN) {
      const message = `The messages of an episode may hold ${MAX_WRITTEN} characters in all. Send a shorter one.`
      throw new ApiError(413, 'too_large', message, 'message')
    }
    return this.#using(setup, (episode) =>
      this.#play(setup, episode, steps, { ...sent, turn: unfinished?.turn ?? episode.read(request.move) }),
    )
  }

  abandon(id: string, asker: Asker): void {
    const setup = this.shelf.get<Setup>(id)
    if (!setup) throw unknownError(id)
    requireOwner(id, setup.key, asker)
    this.forget(id)
  }

  /** An episode that is in memory, as it stands, even in the middle of a step. */
  glance(id: string): RunningEpisode | undefined {
    const episode = this.#inMemory.get(id)
    return episode && { ...episode.place, transcript: JSON.stringify(episode.transcript()) }
  }

  async peek(id: string): Promise<RunningEpisode | undefined> {
    const setup = this.shelf.get<Setup>(id)
    if (setup) await this.#recall(setup)
    return this.glance(id)
  }

  forget(id: string): void {
    this.#drop(id)
    this.shelf.remove(id)
  }

  async #play({ id, key, options }: Setup, episode: DrivenEpisode, before: Step[], step: Step): Promise<Answer> {
    this.shelf.putStep(id, before.length, step)
    const stepped = await episode.play(step.turn)
    const answer = answerOf(step.turn, stepped)
    const { ended } = stepped
    if (!ended) {
      this.shelf.putStep(id, before.length, { ...step, answer })
      return answer
    }
    const store = this.services.store
    const keyed = [...before, { ...step, answer }].filter(({ idempotencyKey }) => idempotencyKey !== undefined)
    const kept: Receipts = { format: 1, key, receipts: keyed.map(({ turn: _turn, ...receipt }) => receipt) }
    await retry(() => saveEpisodes(store, { evaluation: null, suite: options.suite }, [ended]))
    if (keyed.length > 0) await retry(() => putJson(store, receiptsKey(id), kept))
    this.forget(id)
    return answer
  }

  async #stepAfterEnd(id: string, asker: Asker, sent: Sent): Promise<Answer> {
    const store = this.services.store
    const kept = await getJson<Receipts>(store, receiptsKey(id))
    if (kept) requireOwner(id, kept.key, asker)
    const repeated = kept && answeredBefore(kept.receipts, sent)
    if (repeated) return repeated
    throw (await getEpisode(store, id)) ? endedError(id) : unknownError(id)
  }

  /** Time spent in a step is not idle time, so the lease is renewed after it as well as before. */
  async #using<Result>(setup: Setup, work: (episode: DrivenEpisode) => Promise<Result>): Promise<Result> {
    const renew = (): Promise<void> => this.shelf.lease(setup.id, Date.now() + setup.options.idleSeconds * 1000)
    await renew()
    try {
      return await work(await this.#recall(setup))
    } catch (error) {
      // It may have stopped halfway through a turn.
      this.#drop(setup.id)
      throw error
    } finally {
      if (this.shelf.holds(setup.id)) await renew()
    }
  }

  async #recall(setup: Setup): Promise<DrivenEpisode> {
    const episode = this.#inMemory.get(setup.id) ?? (await this.#replay(setup))
    this.#inMemory.delete(setup.id)
    this.#inMemory.set(setup.id, episode)
    const idle = [...this.#inMemory.keys()].filter((id) => !this.isBusy(id))
    for (const id of idle.slice(0, -MAX_IN_MEMORY)) this.#drop(id)
    return episode
  }

  async #replay(setup: Setup): Promise<DrivenEpisode> {
    const { id, key, options } = setup
    const { preferences, constraints } = options
    const host = createHost(this.services, setup.pins)
    const suite = await loadSuite(host.store, options.suite, setup.suiteVersion)
    const memory = this.shelf.memory(id)
    const payer = { episode: id, key }
    const context = createContext(this.services, { host, payer, reserves: true, memory, preferences, constraints })
    const episode = await openDriven(setup, suite, context).catch((error: unknown) => {
      if (error instanceof ApiError) throw error
      throw new ApiError(502, 'episode_not_opened', `Task ${quote(setup.task)} did not open. ${messageOf(error)}`)
    })
    for (const { turn } of this.shelf.steps(id).filter(({ answer }) => answer)) {
      const { ended } = await episode.play(turn)
      if (!ended) continue
      episode.close()
      throw unreplayedError(id, ended.result.diagnosis?.text)
    }
    return episode
  }

  #drop(id: string): void {
    this.#inMemory.get(id)?.close()
    this.#inMemory.delete(id)
  }
}
