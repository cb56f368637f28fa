// One OpenEnv connection, which plays one episode at a time.

import { z } from 'zod'
import type { Transcript } from '../core/episode-result.ts'
import { ApiError } from '../core/errors.ts'
import { newId } from '../core/ids.ts'
import type { ToolDefinition } from '../core/messages.ts'
import { seededRandom } from '../core/random.ts'
import { requireKey, requireModels } from '../ledger/keys.ts'
import { loadSuite } from '../suites/catalog.ts'
import { selectTasks } from '../suites/tasks.ts'
import type { Answer, Opened } from './answers.ts'
import type { SteppingServices } from './client.ts'
import { abandonStepped, openStepped, peekStepped, takeStep } from './client.ts'
import { unknownError } from './errors.ts'
import type { LeaseStore } from './lease-store.ts'
import { type PinnedOptions, taskSelectionSchema } from './setup.ts'
import type { Move } from './turn.ts'

/** What an address allows. */
export interface Grant {
  terms: PinnedOptions
  split: string | undefined
  /** The models that its key had to be allowed. */
  models: string[]
}

/** A socket's attachment. */
export interface Session {
  grant: string
  key: string | undefined
  episode?: string
  steps: number
  done?: boolean
}

export interface Connection {
  services: SteppingServices
  shelf: LeaseStore
  socket: WebSocket
}

/** Episodes are named by the server, so the id that OpenEnv lets a client suggest is not used. */
export const resetSchema = taskSelectionSchema.partial().extend({ episode_id: z.unknown().optional() })

export const sessionOf = ({ socket }: Connection): Session => socket.deserializeAttachment()

export function lapsedError(): ApiError {
  return new ApiError(401, 'invalid_token', 'This address is unknown or has expired. POST /v1/openenv makes a new one.')
}

function episodeOf(session: Session): string {
  if (session.episode) return session.episode
  throw new ApiError(409, 'no_episode', 'This connection has no episode yet. Send "reset" first.')
}

/** Forgets the connection's episode, unless it has been graded. */
export async function leave(connection: Connection): Promise<void> {
  const { episode, done, key } = sessionOf(connection)
  if (!episode || done) return
  // It may have expired, or have been finished over HTTP.
  await abandonStepped(connection.services, episode, { key, isAdmin: false }).catch(() => undefined)
}

/** Without a task, the seed picks one, so that the connections of a group get the same. */
export async function reset(
  connection: Connection,
  { task: named, seed, group }: z.infer<typeof resetSchema>,
): Promise<Opened & { task: string }> {
  const { services, shelf, socket } = connection
  const session = sessionOf(connection)
  const grant = shelf.get<Grant>(session.grant)
  if (!grant) throw lapsedError()
  const { terms, split, models } = grant
  // A socket outlasts the request that authorised it, so its key is checked again before anything is spent.
  requireModels(await requireKey(services, session.key, ['evaluate']), models)
  const suite = await loadSuite(services.store, terms.options.suite, terms.suiteVersion)
  const tasks = selectTasks(suite, { split, tasks: named === undefined ? undefined : [named] })
  const random = seed === undefined ? Math.random : seededRandom(seed)
  const task = tasks[Math.floor(random() * tasks.length)]?.id ?? ''
  const opened = await openStepped(services, { ...terms, id: newId('ep'), task, seed, group })
  await leave(connection)
  socket.serializeAttachment({ ...session, episode: opened.id, steps: 0, done: false } satisfies Session)
  return { ...opened, task }
}

export async function step(connection: Connection, move: Move): Promise<Answer> {
  const session = sessionOf(connection)
  const episode = episodeOf(session)
  await requireKey(connection.services, session.key, ['evaluate'])
  const answer = await takeStep(connection.services, episode, { move, key: session.key, isAdmin: false })
  connection.socket.serializeAttachment({ ...session, steps: session.steps + 1, done: answer.done } satisfies Session)
  return answer
}

export async function toolsOf(connection: Connection): Promise<ToolDefinition[]> {
  const episode = episodeOf(sessionOf(connection))
  const running = await peekStepped(connection.services, episode)
  if (!running) throw unknownError(episode)
  const { tools }: Transcript = JSON.parse(running.transcript)
  return tools
}
