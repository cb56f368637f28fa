// One OpenEnv connection, which plays one episode at a time.
import { z } from 'zod'
import { ApiError } from '../../errors.ts'
import { newId } from '../../ids.ts'
import type { Answer, Opened } from '../../routing/training/answers.ts'
import { choiceSchema, type Terms } from '../../routing/training/setup.ts'
import type { Move } from '../../routing/training/turn.ts'
import type { ToolDefinition } from '../../scoring/messages.ts'
import { seededRandom } from '../../scoring/random.ts'
import type { Transcript } from '../../scoring/result.ts'
import { getKey } from '../../store/keys.ts'
import { loadSuite } from '../../suites/catalog.ts'
import { selectTasks } from '../../suites/tasks.ts'
import { type Env, storeOf } from '../env.ts'
import { abandonStepped, openStepped, peekStepped, takeStep } from './client.ts'
import { unknownError } from './refusals.ts'
import type { Shelf } from './shelf.ts'

/** What an address allows. */
export interface Grant {
  terms: Terms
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
  env: Env
  shelf: Shelf
  socket: WebSocket
}

/** Episodes are named by the server, so the id that OpenEnv lets a client suggest is not used. */
export const resetSchema = choiceSchema.partial().extend({ episode_id: z.unknown().optional() })

export const sessionOf = ({ socket }: Connection): Session => socket.deserializeAttachment()

export function lapsedError(): ApiError {
  return new ApiError(401, 'invalid_token', 'This address is unknown or has expired. POST /v1/openenv makes a new one.')
}

/** A socket outlasts the request that authorised it, so its key is asked again for whatever may spend. */
async function holdKey(env: Env, id: string | undefined, models: string[] = []): Promise<void> {
  if (id === undefined) return
  const key = await getKey(storeOf(env), id)
  const hasScope = key?.scopes.some((scope) => scope === 'evaluate' || scope === 'admin')
  if (!key || !hasScope || !models.every((model) => key.models?.includes(model) ?? true)) {
    throw new ApiError(
      401,
      'invalid_api_key',
      'The key behind this address has been revoked or narrowed. Make a new address.',
    )
  }
  const wait = key.requestsPerMinute === null ? 0 : await env.GATES.getByName(`key:${id}`).pass(key.requestsPerMinute)
  if (wait > 0)
    throw new ApiError(429, 'rate_limit_exceeded', `The key is over its rate limit. Try again in ${wait} s.`)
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
  await abandonStepped(connection.env, episode, { key, isAdmin: false }).catch(() => undefined)
}

/** Without a task, the seed picks one, so that the connections of a group get the same. */
export async function reset(
  connection: Connection,
  { task: named, seed, group }: z.infer<typeof resetSchema>,
): Promise<Opened & { task: string }> {
  const { env, shelf, socket } = connection
  const session = sessionOf(connection)
  const grant = shelf.get<Grant>(session.grant)
  if (!grant) throw lapsedError()
  const { terms, split, models } = grant
  await holdKey(env, session.key, models)
  const suite = await loadSuite(storeOf(env), terms.options.suite, terms.suiteVersion)
  const tasks = selectTasks(suite, { split, tasks: named === undefined ? undefined : [named] })
  const random = seed === undefined ? Math.random : seededRandom(seed)
  const task = tasks[Math.floor(random() * tasks.length)]?.id ?? ''
  const opened = await openStepped(env, { ...terms, id: newId('ep'), task, seed, group })
  await leave(connection)
  socket.serializeAttachment({ ...session, episode: opened.id, steps: 0, done: false } satisfies Session)
  return { ...opened, task }
}

export async function step(connection: Connection, move: Move): Promise<Answer> {
  const session = sessionOf(connection)
  const episode = episodeOf(session)
  await holdKey(connection.env, session.key)
  const answer = await takeStep(connection.env, episode, { move, key: session.key, isAdmin: false })
  connection.socket.serializeAttachment({ ...session, steps: session.steps + 1, done: answer.done } satisfies Session)
  return answer
}

export async function toolsOf(connection: Connection): Promise<ToolDefinition[]> {
  const episode = episodeOf(sessionOf(connection))
  const running = await peekStepped(connection.env, episode)
  if (!running) throw unknownError(episode)
  const { tools }: Transcript = JSON.parse(running.transcript)
  return tools
}
