import { z } from 'zod'
import connector from '../../cli/connector/main.ts?node'
import { ApiError, quote } from '../../core/errors.ts'
import { newToken, sha256 } from '../../core/ids.ts'
import { acceptConnector, disconnect, disconnectKey } from '../../durable/device.ts'
import { authorise } from '../../ledger/keys.ts'
import { TOKEN_PREFIX } from '../../models/device.ts'
import { ROUTES_HEADER } from '../../models/device-protocol.ts'
import { requireKind } from '../../routing/kinds.ts'
import { requireModelRow, specOf } from '../../routing/registry.ts'
import { findKey } from '../../store/keys.ts'
import { isDeviceToken, updateModel } from '../../store/models.ts'
import type { Store } from '../../store/store.ts'
import { keyOf, route } from '../http/route.ts'

async function requireDevice(store: Store, id: string): Promise<void> {
  requireKind(specOf(await requireModelRow(store, id)), 'device', 'id', 'Choose another id.')
}

const socket = route({
  method: 'get',
  path: '/v1/devices/:id/socket',
  summary: 'The WebSocket that `rostrum connect` opens',
  description: "Takes the device's connect token, which opens nothing else, or an admin key.",
  scopes: 'public',
  status: 101,
  async handle({ c, env, services, store, params: { id } }) {
    const token = keyOf(c.req.raw) ?? ''
    let key: string | undefined
    if (!token.startsWith(TOKEN_PREFIX)) {
      key = (await authorise(services, token, ['admin'])).key?.id
      await requireDevice(store, id)
    } else if (!env.ROSTRUM_API_KEY || !(await isDeviceToken(store, id, await sha256(token)))) {
      const message = `That is not the token of a device ${quote(id)}. Check the id, or get a new one: \`rostrum models token ID\`.`
      throw new ApiError(401, 'invalid_api_key', message, null, { 'www-authenticate': 'Bearer' })
    }
    if (c.req.header('upgrade')?.toLowerCase() !== 'websocket') {
      const message = 'This route takes only a WebSocket. Use `rostrum connect`, and let any proxy pass upgrades.'
      throw new ApiError(426, 'upgrade_required', message, null, { upgrade: 'websocket' })
    }
    const upgraded = await acceptConnector(env, id, c.req.header(ROUTES_HEADER)?.slice(0, 1000), key)
    // A key that was revoked a moment ago may still have been let in, after its connectors were sent away.
    if (key && !(await findKey(store, 'id', key))?.scopes.includes('admin')) await disconnectKey(env, id, key)
    return upgraded
  },
})

const token = route({
  method: 'post',
  path: '/v1/devices/:id/token',
  summary: 'Give a device a new connect token in place of the old, and disconnect it. Only this answer shows it',
  scopes: ['admin'],
  response: z.object({ id: z.string(), connectToken: z.string() }),
  async handle({ env, store, params: { id } }) {
    await requireDevice(store, id)
    const connectToken = newToken(TOKEN_PREFIX)
    await updateModel(store, id, { tokenHash: await sha256(connectToken) })
    await disconnect(env, id)
    return { id, connectToken }
  },
})

const file = route({
  method: 'get',
  path: '/connect.mjs',
  summary: 'The connector as one file, for a device that has only Node',
  scopes: 'public',
  produces: ['text/javascript'],
  handle: async () => new Response(connector, { headers: { 'content-type': 'text/javascript; charset=utf-8' } }),
})

export const deviceRoutes = [socket, token, file]
