// OpenEnv's client is given a base URL and nothing more, so a token in the path stands in for the key.
import { z } from 'zod'
import { ApiError } from '../../core/errors.ts'
import { newToken, sha256 } from '../../core/ids.ts'
import type { Env } from '../../durable/env.ts'
import { stepperOf } from '../../durable/env.ts'
import { judgeAndUserOf } from '../../evaluations/plan.ts'
import { unpack } from '../../stepping/errors.ts'
import { rpcSchema } from '../../stepping/openenv.ts'
import { type Grant, lapsedError } from '../../stepping/session.ts'
import { agreeTerms, lifetimeSchema, optionsSchema } from '../../stepping/setup.ts'
import { originOf, route } from '../http/route.ts'

/** JSON-RPC's code for a fault that the server defines. */
const SERVER_ERROR = -32000

const addressSchema = z.object({
  url: z.string().describe("The `base_url` for OpenEnv's client. Whoever has it can play these episodes."),
  expiresAt: z.iso.datetime(),
})
export type AddressView = z.infer<typeof addressSchema>

const create = route({
  method: 'post',
  path: '/v1/openenv',
  summary: "Make a short-lived address at which OpenEnv's client plays episodes of one suite",
  scopes: ['evaluate'],
  body: optionsSchema.extend({
    split: z.string().max(200).optional().describe('The tasks that a reset picks from.'),
    expiresInSeconds: lifetimeSchema.describe('After this it opens no more connections or episodes.'),
  }),
  status: 201,
  response: addressSchema,
  async handle({ c, env, services, caller, body: { split, expiresInSeconds, ...options } }) {
    const terms = await agreeTerms(services, caller, options, { split })
    const grant: Grant = { terms, split, models: [...options.experts, ...judgeAndUserOf(options)] }
    const token = newToken()
    const hash = await sha256(token)
    const expiresAt = Date.now() + expiresInSeconds * 1000
    await stepperOf(env, hash).grant(hash, JSON.stringify(grant), expiresAt)
    return { url: `${originOf(c)}/openenv/${token}`, expiresAt: new Date(expiresAt).toISOString() }
  },
})

const sessionQuery = z.object({ session_id: rpcSchema.shape.params.unwrap().shape.session_id })

async function requireGrant(env: Env, hash: string): Promise<void> {
  if (!(await stepperOf(env, hash).isGranted(hash))) throw lapsedError()
}

const connect = route({
  method: 'get',
  path: '/openenv/:token/ws',
  summary: "OpenEnv's WebSocket",
  scopes: 'public',
  query: sessionQuery,
  status: 101,
  async handle({ c, env, params: { token }, query }) {
    const hash = await sha256(token)
    await requireGrant(env, hash)
    if (c.req.header('upgrade')?.toLowerCase() !== 'websocket') {
      throw new ApiError(426, 'upgrade_required', "This is a WebSocket. Give OpenEnv's client the address without /ws.")
    }
    const search = new URLSearchParams({ grant: hash, session: query.session_id })
    const response = await stepperOf(env, hash).fetch(`https://stepper/?${search}`, {
      headers: { upgrade: 'websocket' },
    })
    if (!response.webSocket) throw lapsedError()
    return response
  },
})

async function resultOf(env: Env, hash: string, request: z.infer<typeof rpcSchema>): Promise<unknown> {
  if (request.method === 'openenv/session/close') return { closed: true }
  if (request.method !== 'openenv/session/create') {
    return unpack(await stepperOf(env, hash).rpc(hash, request.params.session_id, JSON.stringify(request)))
  }
  await requireGrant(env, hash)
  // A session is only a name, under which a socket can be found again.
  return { session_id: newToken() }
}

const rpc = route({
  method: 'post',
  path: '/openenv/:token/mcp',
  summary: "The JSON-RPC with which OpenEnv's MCP client lists and calls the tools of its socket's episode",
  scopes: 'public',
  body: rpcSchema,
  response: z.unknown(),
  async handle({ env, params: { token }, body }) {
    const head = { jsonrpc: '2.0', id: body.id ?? null }
    try {
      return { ...head, result: await resultOf(env, await sha256(token), body) }
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      // The client shows the message of a JSON-RPC error, and of an HTTP error only the status.
      return { ...head, error: { code: SERVER_ERROR, message: error.message } }
    }
  },
})

export const openEnvRoutes = [create, connect, rpc]
