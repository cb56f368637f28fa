// OpenEnv's wire: each frame of its client gets exactly one frame in reply, but for "close".
import { z } from 'zod'
import { ApiError, messageOf } from '../core/errors.ts'
import { newId } from '../core/ids.ts'
import { checkJsonSize, tryParseJson } from '../core/json.ts'
import { LIMITS } from '../core/limits.ts'
import { log } from '../core/log.ts'
import { textOf } from '../core/messages.ts'
import type { Answer } from './answers.ts'
import { type Connection, leave, reset, resetSchema, sessionOf, step, toolsOf } from './session.ts'
import { moveSchema } from './turn.ts'

/** OpenEnv's typed actions all carry this. */
const metadata = z.unknown().optional()

const actionSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('list_tools'), metadata }),
  z.strictObject({ type: z.literal('call_tool'), tool_name: z.string(), arguments: z.unknown().optional(), metadata }),
  moveSchema.extend({ type: z.literal('message'), metadata }),
])

const frameSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('reset'), data: resetSchema.default({}) }),
  z.object({ type: z.literal('step'), data: actionSchema }),
  z.object({ type: z.enum(['state', 'close']) }),
])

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

interface Observed {
  observation: object
  reward: number | null
  done: boolean
}

function readFrame(frame: string | ArrayBuffer): z.infer<typeof frameSchema> {
  if (typeof frame === 'string' && frame.length > LIMITS.bodyBytes) {
    throw new ApiError(413, 'too_large', `A frame may hold ${LIMITS.bodyBytes} characters. Send a shorter one.`)
  }
  if (typeof frame === 'string') checkJsonSize(frame, 'The frame')
  const value = typeof frame === 'string' ? tryParseJson(frame) : undefined
  if (value === undefined) throw new ApiError(400, 'invalid_json', 'A frame must be JSON text: {"type", "data"}.')
  const parsed = frameSchema.safeParse(value)
  if (parsed.success) return parsed.data
  throw new ApiError(400, 'invalid_value', `The frame is not valid. ${z.prettifyError(parsed.error).slice(0, 500)}`)
}

/** The outcome alone. Cost and latency count only within a group, which is for POST /v1/rewards. */
function observe({ done, passed, status }: Answer, observation: object): Observed {
  return { observation, reward: status === 'error' ? null : Number(passed), done }
}

async function listTools(connection: Connection): Promise<{ tools: object[] }> {
  const tools = (await toolsOf(connection)).map(({ function: { name, description = '', parameters = {} } }) => ({
    name,
    description,
    input_schema: parameters,
  }))
  return { tools }
}

/** After a hand-over, the expert's turn and its results follow the call's own. */
async function callTool(connection: Connection, name: string, values: unknown): Promise<[Answer, string]> {
  const call = { id: newId('call'), function: { name, arguments: JSON.stringify(values ?? {}) } }
  const answer = await step(connection, { message: { tool_calls: [call] } })
  const [result] = answer.messages
  return [answer, result ? textOf(result) : '']
}

async function act(connection: Connection, action: z.infer<typeof actionSchema>): Promise<Observed> {
  if (action.type === 'list_tools') return { observation: await listTools(connection), reward: null, done: false }
  if (action.type === 'message') {
    const answer = await step(connection, { message: action.message, finishReason: action.finishReason })
    return observe(answer, answer)
  }
  const [answer, result] = await callTool(connection, action.tool_name, action.arguments)
  // OpenEnv keeps `error` for faults of the transport, and its client raises on one. A refusal is a result to read.
  return observe(answer, { ...answer, tool_name: action.tool_name, result, error: null })
}

async function replyTo(connection: Connection, sent: string | ArrayBuffer): Promise<object | undefined> {
  const frame = readFrame(sent)
  if (frame.type === 'step') return { type: 'observation', data: await act(connection, frame.data) }
  if (frame.type === 'reset') {
    // The MCP client takes any observation with `tools` for a list of tools, so they wait for `list_tools`.
    const { id, task, messages } = await reset(connection, frame.data)
    return { type: 'observation', data: { observation: { episode: id, task, messages }, reward: null, done: false } }
  }
  const { episode = null, steps } = sessionOf(connection)
  if (frame.type === 'state') return { type: 'state', data: { episode_id: episode, step_count: steps } }
  await leave(connection)
  return undefined
}

function errorFrame(error: unknown): object {
  if (error instanceof ApiError) return { type: 'error', data: { message: error.message, code: error.code } }
  log('error', 'frame_failed', { error: error instanceof Error ? error.stack : messageOf(error) })
  return { type: 'error', data: { message: 'The server failed. Its log has the cause.', code: 'internal_error' } }
}

export async function serveFrame(connection: Connection, frame: string | ArrayBuffer): Promise<void> {
  const { socket } = connection
  const reply = await replyTo(connection, frame).catch(errorFrame)
  if (socket.readyState !== WebSocket.OPEN) return
  if (reply) socket.send(JSON.stringify(reply))
  else socket.close(1000)
}

/** The result of `tools/list` or `tools/call`. */
export async function serveRpc(
  connection: Connection | undefined,
  { method, params }: z.infer<typeof rpcSchema>,
): Promise<object> {
  if (!connection) throw new ApiError(404, 'session_not_found', 'This session has no socket. Connect, and reset.')
  if (method === 'tools/list') return listTools(connection)
  const [{ failedCalls }, text] = await callTool(connection, params.name, params.arguments)
  return { content: [{ type: 'text', text }], data: text, isError: failedCalls.length > 0 }
}
