import { DurableObject } from 'cloudflare:workers'
import { newId } from '../core/ids.ts'
import { tryParseJson } from '../core/json.ts'
import { retry } from '../core/retry.ts'
import {
  CLOSE_DISMISSED,
  type DeviceFrame,
  PING,
  PING_EVERY_MS,
  PONG,
  ROUTES_HEADER,
  type ServerFrame,
  SILENCE_MS,
} from '../models/device-protocol.ts'
import type { UpstreamRequest } from '../models/wire/routes.ts'
import type { Env } from './env.ts'

/** A request that a connector is working on. */
interface PendingRequest {
  socket: WebSocket
  /** Only its first call counts. */
  respond(response: Response): void
  body?: WritableStreamDefaultWriter<Uint8Array>
  watchdog: ReturnType<typeof setInterval>
}

/** Tells the object which stored key a connector came with, if it came with one. */
const KEY_HEADER = 'x-rostrum-key'

const encoder = new TextEncoder()

function failure(status: number, code: string, message: string, more: object = {}): Response {
  return Response.json({ error: { code, message, ...more } }, { status })
}

function ignore(): void {}

/** The server's end of one device's socket. It hibernates between calls, and the socket stays open. */
export class Device extends DurableObject<Env> {
  readonly #pending = new Map<string, PendingRequest>()

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env)
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG))
  }

  /** A connector's upgrade, or a request to relay. Both use `fetch`, since RPC cannot carry a socket. */
  override async fetch(request: Request): Promise<Response> {
    if (request.method === 'GET') return this.#accept(request.headers)
    return this.#relay(new URL(request.url).pathname.slice(1), await request.json())
  }

  online(): boolean {
    return this.#socket() !== undefined
  }

  cancel(id: string): void {
    const socket = this.#pending.get(id)?.socket
    if (socket) this.#send(socket, { type: 'cancel', id })
    this.#finish(id)
  }

  /** Disconnects the connector, which then does not reconnect. With a key's id, only one that connected with that key. */
  dismiss(reason: string, key?: string): void {
    for (const socket of this.ctx.getWebSockets(key)) this.#drop(socket, CLOSE_DISMISSED, reason)
  }

  override webSocketMessage(socket: WebSocket, message: string | ArrayBuffer): void {
    const frame = tryParseJson(String(message)) as DeviceFrame | undefined
    const pending = frame && this.#pending.get(frame.id)
    if (!frame || pending?.socket !== socket) return
    if (frame.type === 'head') this.#begin(pending, frame)
    else if (frame.type === 'data') pending.body?.write(encoder.encode(frame.text)).catch(() => this.cancel(frame.id))
    else if (frame.type === 'end') this.#finish(frame.id)
  }

  override webSocketClose(socket: WebSocket): void {
    this.#drop(socket)
  }

  override webSocketError(socket: WebSocket): void {
    this.#drop(socket)
  }

  #accept(headers: Headers): Response {
    const key = headers.get(KEY_HEADER)
    this.dismiss('Another connector has connected as this device. Give each machine an id of its own.')
    const { 0: client, 1: server } = new WebSocketPair()
    this.ctx.acceptWebSocket(server, key ? [key] : [])
    server.serializeAttachment(Date.now())
    this.ctx.storage.kv.delete('awaySince')
    this.ctx.storage.kv.put('routes', headers.get(ROUTES_HEADER) ?? '')
    return new Response(null, { status: 101, webSocket: client })
  }

  /** The connector's socket, if it has been heard from lately. */
  #socket(): WebSocket | undefined {
    const socket = this.ctx.getWebSockets().find(({ readyState }) => readyState === WebSocket.OPEN)
    if (!socket) return undefined
    const heardAt = this.ctx.getWebSocketAutoResponseTimestamp(socket)?.getTime() ?? socket.deserializeAttachment()
    if (Date.now() - heardAt < SILENCE_MS) return socket
    this.#drop(socket)
    return undefined
  }

  #relay(id: string, request: UpstreamRequest): Response | Promise<Response> {
    const socket = this.#socket()
    if (!socket) return this.#offline()
    if (request.route !== 'chat' && !this.ctx.storage.kv.get<string>('routes')?.split(',').includes(request.route)) {
      return failure(404, 'connector_too_old', 'the connector is too old for this route')
    }
    return new Promise((respond) => {
      const watchdog = setInterval(() => this.#socket(), PING_EVERY_MS)
      this.#pending.set(id, { socket, respond, watchdog })
      this.#send(socket, { type: 'request', id, ...request })
    })
  }

  /**
   * The caller waits and retries by its own retry policy. The time away counts from the first call that found the
   * device offline, so that queued calls do not each wait the full time.
   */
  #offline(): Response {
    const { kv } = this.ctx.storage
    const known = kv.get<number>('awaySince')
    if (known === undefined) kv.put('awaySince', Date.now())
    const awayMs = known === undefined ? 0 : Date.now() - known
    const message = `no connector has answered for at least ${Math.round(awayMs / 1000)} s`
    return failure(503, 'device_offline', message, { away_ms: awayMs })
  }

  #begin(pending: PendingRequest, { status, retryAfter }: DeviceFrame & { type: 'head' }): void {
    if (pending.body) return
    const { readable, writable } = new IdentityTransformStream()
    const mayHaveBody = status >= 200 && status < 600 && ![204, 205, 304].includes(status)
    const headers = new Headers(
      typeof retryAfter === 'string' && /^[ -~]+$/.test(retryAfter) ? { 'retry-after': retryAfter } : {},
    )
    pending.body = writable.getWriter()
    pending.respond(new Response(readable, { status: mayHaveBody ? status : 502, headers }))
  }

  #finish(id: string): void {
    const pending = this.#pending.get(id)
    if (!pending) return
    this.#pending.delete(id)
    clearInterval(pending.watchdog)
    if (pending.body) pending.body.close().catch(ignore)
    else pending.respond(failure(502, 'device_disconnected', 'the device went away during the call'))
  }

  #send(socket: WebSocket, frame: ServerFrame): void {
    try {
      socket.send(JSON.stringify(frame))
    } catch {
      this.#drop(socket)
    }
  }

  #drop(socket: WebSocket, code = 1001, reason = ''): void {
    for (const [id, pending] of this.#pending) if (pending.socket === socket) this.#finish(id)
    if (socket.readyState !== WebSocket.CLOSED) socket.close(code, reason)
  }
}

/** Sends a request to a device. Like `fetch`, it gives up on the response and its body when `signal` aborts. */
export async function relay(
  env: Env,
  device: string,
  request: UpstreamRequest,
  signal: AbortSignal,
): Promise<Response> {
  const stub = env.DEVICES.getByName(device)
  const id = newId('relay')
  // A signal does not reach into a Durable Object, so the connector is told to stop by a call of its own.
  signal.addEventListener('abort', () => stub.cancel(id).catch(ignore), { once: true })
  return stub.fetch(`https://device/${id}`, {
    method: 'POST',
    body: JSON.stringify(request),
    signal,
    redirect: 'manual',
  })
}

/** Hands a connector's upgrade to its device. `key` is the id of the stored key that it came with. */
export function acceptConnector(env: Env, device: string, routes = '', key = ''): Promise<Response> {
  const headers = { upgrade: 'websocket', [KEY_HEADER]: key, [ROUTES_HEADER]: routes }
  return env.DEVICES.getByName(device).fetch('https://device/', { headers })
}

export function disconnect(env: Env, device: string): Promise<void> {
  const reason = 'The device was removed or given a new token. Connect with a valid token.'
  return env.DEVICES.getByName(device).dismiss(reason)
}

export function disconnectKey(env: Env, device: string, key: string): Promise<void> {
  const reason = "Its key was revoked, or is no longer an admin key. Connect with the device's token."
  return retry(async () => env.DEVICES.getByName(device).dismiss(reason, key))
}
