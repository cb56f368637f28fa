// OpenEnv's client is given a base URL and nothing more, so a token in the path stands in for the key.

import { z } from 'zod'
import { ApiError } from '../../core/errors.ts'
import { sha256 } from '../../core/ids.ts'
import { stepperOf } from '../../durable/env.ts'
import { respondToRpc, rpcSchema } from '../../stepping/openenv/protocol.ts'
import { createGrant, expiredAddressError, requireGrant } from '../../stepping/openenv/session.ts'
import { lifetimeSchema, pinOptions, steppingOptionsSchema } from '../../stepping/setup.ts'
import { originOf, route } from '../http/route.ts'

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
  body: steppingOptionsSchema.extend({
    split: z.string().max(200).optional().describe('The tasks that a reset picks from.'),
    expiresInSeconds: lifetimeSchema.describe('After this it opens no more connections or episodes.'),
  }),
  status: 201,
  response: addressSchema,
  async handle({ c, services, caller, body: { split, expiresInSeconds, ...options } }) {
    const pinned = await pinOptions(services, caller, options, { split })
    const expiresAt = Date.now() + expiresInSeconds * 1000
    const token = await createGrant(services, pinned, split, expiresAt)
    return { url: `${originOf(c)}/openenv/${token}`, expiresAt: new Date(expiresAt).toISOString() }
  },
})

const sessionQuery = z.object({ session_id: rpcSchema.shape.params.unwrap().shape.session_id })

const connect = route({
  method: 'get',
  path: '/openenv/:token/ws',
  summary: "OpenEnv's WebSocket",
  scopes: 'public',
  query: sessionQuery,
  status: 101,
  async handle({ c, env, services, params: { token }, query }) {
    const hash = await sha256(token)
    await requireGrant(services, hash)
    if (c.req.header('upgrade')?.toLowerCase() !== 'websocket') {
      throw new ApiError(426, 'upgrade_required', "This is a WebSocket. Give OpenEnv's client the address without /ws.")
    }
    const search = new URLSearchParams({ grant: hash, session: query.session_id })
    const headers = { upgrade: 'websocket' }
    const response = await stepperOf(env, hash).fetch(`https://stepper/?${search}`, { headers })
    if (!response.webSocket) throw expiredAddressError()
    return response
  },
})

const rpc = route({
  method: 'post',
  path: '/openenv/:token/mcp',
  summary: "The JSON-RPC with which OpenEnv's MCP client lists and calls the tools of its socket's episode",
  scopes: 'public',
  body: rpcSchema,
  response: z.unknown(),
  handle: ({ services, params: { token }, body }) => respondToRpc(services, token, body),
})

export const openEnvRoutes = [create, connect, rpc]
