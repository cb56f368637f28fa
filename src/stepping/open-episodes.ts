import { LRUCache } from 'lru-cache'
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
import type { LeaseStore, Receipt, StoredStep } from './lease-store.ts'
import { type OpenedEpisode, type StepResponse, stepResponseOf } from './responses.ts'
import type { EpisodeSetup } from './setup.ts'
import type { StepInput } from './step-input.ts'
import { openSteppedEpisode, type SteppedEpisode } from './stepped-episode.ts'

/** Idle episodes that stay in memory. Any other is replayed from its steps when it is next needed. */
const MAX_IDLE_IN_MEMORY = 32

/** The length of all that a trainer has sent in one episode. */
const MAX_EPISODE_LENGTH = 4 * LIMITS.bodyBytes

export interface StepCaller {
  key: string | undefined
  isAdmin: boolean
}

export interface StepRequest extends StepCaller {
  input: StepInput
  idempotencyKey?: string | undefined
}

interface StoredReceipts {
  format: 1
  key: string | undefined
  receipts: Receipt[]
}

/** An episode's calls are charged to the key that opened it, so no other may cause them. */
function requireOwner(id: string, owner: string | undefined, { key, isAdmin }: StepCaller): void {
  if (isAdmin || key === owner) return
  throw new ApiError(403, 'not_your_episode', `Another key opened the episode ${id}. Use that key, or an admin's.`)
}

/** The response that this Idempotency-Key has already had, if any. */
function findEarlierResponse(receipts: Receipt[], { hash, idempotencyKey }: Receipt): StepResponse | undefined {
  if (idempotencyKey === undefined) return undefined
  const receipt = receipts.find((earlier) => earlier.idempotencyKey === idempotencyKey)
  if (!receipt || receipt.hash === hash) return receipt?.answer
  const message = `The Idempotency-Key ${quote(idempotencyKey)} came with another step of this episode. Use a new key.`
  throw new ApiError(409, 'idempotency_conflict', message, 'Idempotency-Key')
}

export function episodeNotFoundError(id: string): ApiError {
  const message = `No episode ${quote(id)} is open. Check the id; if it was idle for its idleSeconds, open a new one.`
  return new ApiError(404, 'episode_not_found', message, 'id')
}

function episodeEndedError(id: string): ApiError {
  const message = `The episode ${id} has ended. GET /v1/episodes/${id} has its result, and POST /v1/episodes opens another.`
  return new ApiError(409, 'episode_ended', message, 'id')
}

/** One Stepper's open episodes. The caller must send an episode one request at a time. */
export class OpenEpisodes {
  /** Episodes with a request in progress are kept out of the cache, since eviction closes an episode. */
  readonly #active = new Map<string, SteppedEpisode>()
  readonly #idle = new LRUCache<string, SteppedEpisode>({
    max: MAX_IDLE_IN_MEMORY,
    dispose: (episode, _id, reason) => reason === 'evict' && episode.close(),
  })

  constructor(
    private readonly services: Services,
    private readonly leases: LeaseStore,
  ) {}

  /** An id that is open already came from an Idempotency-Key, and gets the same response. */
  async open(setup: EpisodeSetup, mayRepeat: boolean): Promise<OpenedEpisode> {
    const { id } = setup
    const earlier = this.leases.get<EpisodeSetup>(id)
    const requestOf = ({ options, task, seed, group }: EpisodeSetup): string =>
      JSON.stringify([options, task, seed, group])
    if (earlier && requestOf(earlier) !== requestOf(setup)) {
      const message = `This Idempotency-Key already opened the episode ${id}, from another request. Use a new key.`
      throw new ApiError(409, 'idempotency_conflict', message, 'Idempotency-Key')
    }
    if (!earlier) {
      if (mayRepeat && (await getEpisode(this.services.store, id))) throw episodeEndedError(id)
      this.forget(id)
      this.leases.put(id, setup)
    }
    try {
      return { id, ...(await this.#withLease(earlier ?? setup, async (episode) => episode.opening)) }
    } catch (error) {
      if (!earlier) this.forget(id)
      throw error
    }
  }

  async step(id: string, request: StepRequest): Promise<StepResponse> {
    const { input, idempotencyKey } = request
    const receipt = { hash: await sha256(JSON.stringify(input)), idempotencyKey }
    const setup = this.leases.get<EpisodeSetup>(id)
    if (!setup) return this.#stepAfterEnd(id, request, receipt)
    requireOwner(id, setup.key, request)
    const steps = this.leases.steps(id)
    const repeated = findEarlierResponse(steps, receipt)
    if (repeated) return repeated

    // A step that a crash or a budget cut short may have had effects, so no other can take its place.
    const unfinished = steps.at(-1)?.answer ? undefined : steps.pop()
    if (unfinished && unfinished.hash !== receipt.hash) {
      const message = `The last step of ${id} was cut short. Send the same step again to finish it, or open a new episode.`
      throw new ApiError(409, 'step_unfinished', message, 'message')
    }
    if (JSON.stringify([steps.map(({ turn }) => turn.message), input]).length > MAX_EPISODE_LENGTH) {
      const message = `The messages of an episode may hold ${MAX_EPISODE_LENGTH} characters in all. Send a shorter one.`
      throw new ApiError(413, 'too_large', message, 'message')
    }
    return this.#withLease(setup, (episode) =>
      this.#play(setup, episode, steps, { ...receipt, turn: unfinished?.turn ?? episode.parse(input) }),
    )
  }

  abandon(id: string, caller: StepCaller): void {
    const setup = this.leases.get<EpisodeSetup>(id)
    if (!setup) throw episodeNotFoundError(id)
    requireOwner(id, setup.key, caller)
    this.forget(id)
  }

  /** The current state of an episode that is in memory. It may be called in the middle of a step. */
  peekInMemory(id: string): RunningEpisode | undefined {
    const episode = this.#inMemory(id)
    return episode && { ...episode.slot, transcript: JSON.stringify(episode.transcript()) }
  }

  async peek(id: string): Promise<RunningEpisode | undefined> {
    const setup = this.leases.get<EpisodeSetup>(id)
    if (setup && !this.#inMemory(id)) this.#idle.set(id, await this.#replay(setup))
    return this.peekInMemory(id)
  }

  forget(id: string): void {
    this.#unload(id)
    this.leases.remove(id)
  }

  async #play(
    setup: EpisodeSetup,
    episode: SteppedEpisode,
    before: StoredStep[],
    step: StoredStep,
  ): Promise<StepResponse> {
    const { id, key, options } = setup
    this.leases.putStep(id, before.length, step)
    const result = await episode.play(step.turn)
    const answer = stepResponseOf(step.turn, result)
    const { ended } = result
    if (!ended) {
      this.leases.putStep(id, before.length, { ...step, answer })
      return answer
    }
    const { store } = this.services
    const keyed = [...before, { ...step, answer }].filter(({ idempotencyKey }) => idempotencyKey !== undefined)
    const stored: StoredReceipts = { format: 1, key, receipts: keyed.map(({ turn: _turn, ...receipt }) => receipt) }
    await retry(() => saveEpisodes(store, { evaluation: null, suite: options.suite }, [ended]))
    if (keyed.length > 0) await retry(() => putJson(store, receiptsKey(id), stored))
    this.forget(id)
    return answer
  }

  async #stepAfterEnd(id: string, caller: StepCaller, receipt: Receipt): Promise<StepResponse> {
    const { store } = this.services
    const stored = await getJson<StoredReceipts>(store, receiptsKey(id))
    if (stored) requireOwner(id, stored.key, caller)
    const repeated = stored && findEarlierResponse(stored.receipts, receipt)
    if (repeated) return repeated
    throw (await getEpisode(store, id)) ? episodeEndedError(id) : episodeNotFoundError(id)
  }

  /** Time spent in a step is not idle time, so the lease is renewed after it as well as before. */
  async #withLease<Result>(setup: EpisodeSetup, work: (episode: SteppedEpisode) => Promise<Result>): Promise<Result> {
    const { id, options } = setup
    const renew = (): Promise<void> => this.leases.lease(id, Date.now() + options.idleSeconds * 1000)
    await renew()
    try {
      const episode = this.#idle.get(id) ?? (await this.#replay(setup))
      this.#idle.delete(id)
      this.#active.set(id, episode)
      const result = await work(episode)
      // An episode that has ended is no longer there.
      if (this.#active.delete(id)) this.#idle.set(id, episode)
      return result
    } catch (error) {
      // It may have stopped halfway through a turn.
      this.#unload(id)
      throw error
    } finally {
      if (this.leases.hasLease(id)) await renew()
    }
  }

  async #replay(setup: EpisodeSetup): Promise<SteppedEpisode> {
    const { id, key, options } = setup
    const { preferences, constraints } = options
    const host = createHost(this.services, setup.pins)
    const suite = await loadSuite(host.store, options.suite, setup.suiteVersion)
    const accounting = { payer: { episode: id, key }, capped: true, journalStore: this.leases.journal(id) }
    const context = createContext(this.services, { ...accounting, host, preferences, constraints })
    const episode = await openSteppedEpisode(setup, suite, context).catch((error: unknown) => {
      if (error instanceof ApiError) throw error
      throw new ApiError(502, 'episode_not_opened', `Task ${quote(setup.task)} did not open. ${messageOf(error)}`)
    })
    for (const { turn } of this.leases.steps(id).filter(({ answer }) => answer)) {
      const { ended } = await episode.play(turn)
      if (!ended) continue
      episode.close()
      const message = `The episode ${id} could not be restored from its steps. Try again, or open a new one.`
      throw new ApiError(503, 'episode_not_restored', `${message} ${ended.result.diagnosis?.text ?? ''}`.trim())
    }
    return episode
  }

  #inMemory(id: string): SteppedEpisode | undefined {
    return this.#active.get(id) ?? this.#idle.peek(id)
  }

  #unload(id: string): void {
    this.#inMemory(id)?.close()
    this.#active.delete(id)
    this.#idle.delete(id)
  }
}
