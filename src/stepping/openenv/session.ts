// OpenEnv's addresses, and the session of a socket, which plays one episode at a time.

import { z } from 'zod'
import type { Transcript } from '../../core/episode-result.ts'
import { ApiError } from '../../core/errors.ts'
import { newId, newToken, sha256 } from '../../core/ids.ts'
import type { ToolDefinition } from '../../core/messages.ts'
import { seededRandom } from '../../core/random.ts'
import { judgeAndUserOf } from '../../evaluations/plan.ts'
import { requireKey, requireModels } from '../../ledger/keys.ts'
import { loadSuite } from '../../suites/catalog.ts'
import { selectTasks } from '../../suites/select-tasks.ts'
import { abandonStepped, openStepped, peekStepped, type SteppingServices, takeStep } from '../client.ts'
import type { LeaseStore } from '../lease-store.ts'
import { episodeNotFoundError } from '../open-episodes.ts'
import type { OpenedEpisode, StepResponse } from '../responses.ts'
import { type PinnedOptions, type TaskSelection, taskSelectionSchema } from '../setup.ts'
import type { StepInput } from '../step-input.ts'

/** What an address allows. It is stored under the hash of the address's token. */
export interface OpenEnvGrant {
  terms: PinnedOptions
  split: string | undefined
  /** The models that its key must be allowed to use. */
  models: string[]
}

/** A socket's attachment. */
export interface SessionState {
  grant: string
  key: string | undefined
  episode?: string
  steps: number
  done?: boolean
}

/** Episodes are named by the server, so the id that OpenEnv lets a client suggest is not used. */
export const resetFrameSchema = taskSelectionSchema.partial().extend({ episode_id: z.unknown().optional() })

export function expiredAddressError(): ApiError {
  return new ApiError(401, 'invalid_token', 'This address is unknown or has expired. POST /v1/openenv makes a new one.')
}

/** Stores the grant of a new address, and returns its token. */
export async function createGrant(
  services: SteppingServices,
  terms: PinnedOptions,
  split: string | undefined,
  expiresAt: number,
): Promise<string> {
  const grant: OpenEnvGrant = { terms, split, models: [...terms.options.experts, ...judgeAndUserOf(terms.options)] }
  const token = newToken()
  const hash = await sha256(token)
  await services.stepper(hash).grant(hash, JSON.stringify(grant), expiresAt)
  return token
}

export async function requireGrant(services: SteppingServices, hash: string): Promise<void> {
  if (!(await services.stepper(hash).isGranted(hash))) throw expiredAddressError()
}

/** Its state is in the socket's attachment, so that the socket may hibernate. */
export class OpenEnvSession {
  constructor(
    private readonly services: SteppingServices,
    private readonly leases: LeaseStore,
    readonly socket: WebSocket,
  ) {}

  get state(): SessionState {
    return this.socket.deserializeAttachment()
  }

  /** Opens an episode. Without a task, the seed picks one, so that the sessions of a group get the same. */
  async reset({ task: named, seed, group }: z.infer<typeof resetFrameSchema>): Promise<OpenedEpisode & TaskSelection> {
    const { services, state } = this
    const grant = this.leases.get<OpenEnvGrant>(state.grant)
    if (!grant) throw expiredAddressError()
    const { terms, split, models } = grant
    // A socket outlasts the request that authorised it, so its key is checked again before anything is spent.
    requireModels(await requireKey(services, state.key, ['evaluate']), models)
    const suite = await loadSuite(services.store, terms.options.suite, terms.suiteVersion)
    const tasks = selectTasks(suite, { split, tasks: named === undefined ? undefined : [named] })
    const random = seed === undefined ? Math.random : seededRandom(seed)
    const task = tasks[Math.floor(random() * tasks.length)]?.id ?? ''
    const opened = await openStepped(services, { ...terms, id: newId('ep'), task, seed, group })
    await this.abandon()
    this.socket.serializeAttachment({ ...state, episode: opened.id, steps: 0, done: false } satisfies SessionState)
    return { ...opened, task }
  }

  async step(input: StepInput): Promise<StepResponse> {
    const { services, state } = this
    const episode = this.#requireEpisode()
    await requireKey(services, state.key, ['evaluate'])
    const response = await takeStep(services, episode, { input, key: state.key, isAdmin: false })
    this.socket.serializeAttachment({ ...state, steps: state.steps + 1, done: response.done } satisfies SessionState)
    return response
  }

  async tools(): Promise<ToolDefinition[]> {
    const episode = this.#requireEpisode()
    const running = await peekStepped(this.services, episode)
    if (!running) throw episodeNotFoundError(episode)
    const { tools }: Transcript = JSON.parse(running.transcript)
    return tools
  }

  /** Forgets the episode, unless it has been graded. */
  async abandon(): Promise<void> {
    const { episode, done, key } = this.state
    // It may have expired, or have been finished over HTTP.
    if (episode && !done) await abandonStepped(this.services, episode, { key, isAdmin: false }).catch(() => undefined)
  }

  #requireEpisode(): string {
    if (this.state.episode) return this.state.episode
    throw new ApiError(409, 'no_episode', 'This connection has no episode yet. Send "reset" first.')
  }
}
