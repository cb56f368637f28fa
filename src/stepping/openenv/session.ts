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
import { selectTasks } from '../../suites/tasks.ts'
import { abandonStepped, openStepped, peekStepped, type SteppingServices, takeStep } from '../client.ts'
import type { LeaseStore } from '../lease-store.ts'
import { episodeNotFoundError } from '../open-episodes.ts'
import type { OpenedEpisode, StepResponse } from '../responses.ts'
import { type PinnedOptions, taskSelectionSchema } from '../setup.ts'
import type { StepInput } from '../turn.ts'

/** What an address allows. It is stored under the hash of the address's token. */
export interface OpenEnvGrant {
  terms: PinnedOptions
  split: string | undefined
  /** The models that its key must be allowed to use. */
  models: string[]
}

/** A socket's attachment. */
export interface OpenEnvSession {
  grant: string
  key: string | undefined
  episode?: string
  steps: number
  done?: boolean
}

export interface OpenEnvConnection {
  services: SteppingServices
  leases: LeaseStore
  socket: WebSocket
}

/** Episodes are named by the server, so the id that OpenEnv lets a client suggest is not used. */
export const resetFrameSchema = taskSelectionSchema.partial().extend({ episode_id: z.unknown().optional() })

export const sessionOf = ({ socket }: OpenEnvConnection): OpenEnvSession => socket.deserializeAttachment()

const saveSession = ({ socket }: OpenEnvConnection, session: OpenEnvSession): void =>
  socket.serializeAttachment(session)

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

function episodeOf(session: OpenEnvSession): string {
  if (session.episode) return session.episode
  throw new ApiError(409, 'no_episode', 'This connection has no episode yet. Send "reset" first.')
}

/** Forgets the connection's episode, unless it has been graded. */
export async function abandonEpisode(connection: OpenEnvConnection): Promise<void> {
  const { episode, done, key } = sessionOf(connection)
  if (!episode || done) return
  // It may have expired, or have been finished over HTTP.
  await abandonStepped(connection.services, episode, { key, isAdmin: false }).catch(() => undefined)
}

/** Without a task, the seed picks one, so that the connections of a group get the same. */
export async function resetSession(
  connection: OpenEnvConnection,
  { task: named, seed, group }: z.infer<typeof resetFrameSchema>,
): Promise<OpenedEpisode & { task: string }> {
  const { services, leases } = connection
  const session = sessionOf(connection)
  const grant = leases.get<OpenEnvGrant>(session.grant)
  if (!grant) throw expiredAddressError()
  const { terms, split, models } = grant
  // A socket outlasts the request that authorised it, so its key is checked again before anything is spent.
  requireModels(await requireKey(services, session.key, ['evaluate']), models)
  const suite = await loadSuite(services.store, terms.options.suite, terms.suiteVersion)
  const tasks = selectTasks(suite, { split, tasks: named === undefined ? undefined : [named] })
  const random = seed === undefined ? Math.random : seededRandom(seed)
  const task = tasks[Math.floor(random() * tasks.length)]?.id ?? ''
  const opened = await openStepped(services, { ...terms, id: newId('ep'), task, seed, group })
  await abandonEpisode(connection)
  saveSession(connection, { ...session, episode: opened.id, steps: 0, done: false })
  return { ...opened, task }
}

export async function stepSession(connection: OpenEnvConnection, input: StepInput): Promise<StepResponse> {
  const session = sessionOf(connection)
  const episode = episodeOf(session)
  await requireKey(connection.services, session.key, ['evaluate'])
  const response = await takeStep(connection.services, episode, { input, key: session.key, isAdmin: false })
  saveSession(connection, { ...session, steps: session.steps + 1, done: response.done })
  return response
}

export async function sessionToolsOf(connection: OpenEnvConnection): Promise<ToolDefinition[]> {
  const episode = episodeOf(sessionOf(connection))
  const running = await peekStepped(connection.services, episode)
  if (!running) throw episodeNotFoundError(episode)
  const { tools }: Transcript = JSON.parse(running.transcript)
  return tools
}
