// OpenEnv's WebSocket frames and JSON-RPC. Each frame but "close" gets exactly one frame in reply.

import { z } from 'zod'
import { ApiError, messageOf } from '../../core/errors.ts'
import { newId, newToken, sha256 } from '../../core/ids.ts'
import { LIMITS } from '../../core/limits.ts'
import { log } from '../../core/log.ts'
import { textOf } from '../../core/messages.ts'
import { parseJson } from '../../core/validation.ts'
import { decodeResult, type SteppingServices } from '../client.ts'
import type { StepResponse } from '../responses.ts'
import { stepInputSchema } from '../step-input.ts'
import { type OpenEnvSession, requireGrant, resetFrameSchema } from './session.ts'

/** OpenEnv's typed actions all carry this. */
const metadata = z.unknown().optional()

const actionSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('list_tools'), metadata }),
  z.strictObject({ type: z.literal('call_tool'), tool_name: z.string(), arguments: z.unknown().optional(), metadata }),
  stepInputSchema.extend({ type: z.literal('message'), metadata }),
])

const frameSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('reset'), data: resetFrameSchema.default({}) }),
  z.object({ type: z.literal('step'), data: actionSchema }),
  z.object({ type: z.enum(['state', 'close']) }),
])

/** JSON-RPC's code for an error that the server defines. */
const SERVER_ERROR = -32000

export const rpcSchema = z.object({
  id: z.union([z.string(), z.number()]).nullish(),
  method: z.enum(['openenv/session/create', 'openenv/session/close', 'tools/list', 'tools/call']),
  params: z
    .object({
      session_id: z.string().max(100).default(''),
      name: z.string().default(''),
      arguments: z.unknown().optional(),
    })
    .prefault({}),
})

type RpcRequest = z.infer<typeof rpcSchema>

interface Observation {
  observation: object
  reward: number | null
  done: boolean
}

function readFrame(frame: string | ArrayBuffer): z.infer<typeof frameSchema> {
  if (typeof frame !== 'string') throw new ApiError(400, 'invalid_json', 'A frame must be JSON text: {"type", "data"}.')
  if (frame.length > LIMITS.bodyBytes) {
    throw new ApiError(413, 'too_large', `A frame may hold ${LIMITS.bodyBytes} characters. Send a shorter one.`)
  }
  const parsed = frameSchema.safeParse(parseJson(frame, 'The frame'))
  if (parsed.success) return parsed.data
  throw new ApiError(400, 'invalid_value', `The frame is not valid. ${z.prettifyError(parsed.error).slice(0, 500)}`)
}

/** The reward is for the outcome alone. Cost and latency count only within a group: see POST /v1/rewards. */
function observationOf({ done, passed, status }: StepResponse, observation: object): Observation {
  return { observation, reward: status === 'error' ? null : Number(passed), done }
}

async function listTools(session: OpenEnvSession): Promise<{ tools: object[] }> {
  const tools = (await session.tools()).map(({ function: { name, description = '', parameters = {} } }) => ({
    name,
    description,
    input_schema: parameters,
  }))
  return { tools }
}

/** After a hand-over, the expert's turn and its results follow the call's own. */
async function callTool(session: OpenEnvSession, name: string, values: unknown): Promise<[StepResponse, string]> {
  const call = { id: newId('call'), function: { name, arguments: JSON.stringify(values ?? {}) } }
  const response = await session.step({ message: { tool_calls: [call] } })
  const [result] = response.messages
  return [response, result ? textOf(result) : '']
}

async function runAction(session: OpenEnvSession, action: z.infer<typeof actionSchema>): Promise<Observation> {
  if (action.type === 'list_tools') return { observation: await listTools(session), reward: null, done: false }
  if (action.type === 'message') {
    const response = await session.step({ message: action.message, finishReason: action.finishReason })
    return observationOf(response, response)
  }
  const [response, result] = await callTool(session, action.tool_name, action.arguments)
  // OpenEnv keeps `error` for faults of the transport, and its client raises on one. A refusal is a result to read.
  return observationOf(response, { ...response, tool_name: action.tool_name, result, error: null })
}

async function replyTo(session: OpenEnvSession, sent: string | ArrayBuffer): Promise<object | undefined> {
  const frame = readFrame(sent)
  if (frame.type === 'step') return { type: 'observation', data: await runAction(session, frame.data) }
  if (frame.type === 'reset') {
    // The MCP client takes any observation with `tools` for a list of tools, so they wait for `list_tools`.
    const { id, task, messages } = await session.reset(frame.data)
    return { type: 'observation', data: { observation: { episode: id, task, messages }, reward: null, done: false } }
  }
  const { episode = null, steps } = session.state
  if (frame.type === 'state') return { type: 'state', data: { episode_id: episode, step_count: steps } }
  await session.abandon()
  return undefined
}

function errorFrame(error: unknown): object {
  if (error instanceof ApiError) return { type: 'error', data: { message: error.message, code: error.code } }
  log('error', 'frame_failed', { error: error instanceof Error ? error.stack : messageOf(error) })
  return { type: 'error', data: { message: 'The server failed. Its log has the cause.', code: 'internal_error' } }
}

export async function serveFrame(session: OpenEnvSession, frame: string | ArrayBuffer): Promise<void> {
  const { socket } = session
  const reply = await replyTo(session, frame).catch(errorFrame)
  if (socket.readyState !== WebSocket.OPEN) return
  if (reply) socket.send(JSON.stringify(reply))
  else socket.close(1000)
}

/** Serves `tools/list` or `tools/call`, in the object that holds the session's socket. */
export async function serveRpc(session: OpenEnvSession | undefined, { method, params }: RpcRequest): Promise<object> {
  if (!session) throw new ApiError(404, 'session_not_found', 'This session has no socket. Connect, and reset.')
  if (method === 'tools/list') return listTools(session)
  const [{ failedCalls }, text] = await callTool(session, params.name, params.arguments)
  return { content: [{ type: 'text', text }], data: text, isError: failedCalls.length > 0 }
}

async function rpcResultOf(services: SteppingServices, hash: string, request: RpcRequest): Promise<unknown> {
  if (request.method === 'openenv/session/close') return { closed: true }
  if (request.method !== 'openenv/session/create') {
    return decodeResult(await services.stepper(hash).rpc(hash, request.params.session_id, JSON.stringify(request)))
  }
  await requireGrant(services, hash)
  // A session id is only a name under which a socket can be found again.
  return { session_id: newToken() }
}

export async function respondToRpc(services: SteppingServices, token: string, request: RpcRequest): Promise<object> {
  const envelope = { jsonrpc: '2.0', id: request.id ?? null }
  try {
    return { ...envelope, result: await rpcResultOf(services, await sha256(token), request) }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    // The client shows the message of a JSON-RPC error, but only the status of an HTTP error.
    return { ...envelope, error: { code: SERVER_ERROR, message: error.message } }
  }
}
