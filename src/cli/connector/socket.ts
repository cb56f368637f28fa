import { text } from 'node:stream/consumers'
import { WebSocket } from 'ws'
import { fieldsOf, stringOf, tryParseJson } from '../../core/json.ts'
import {
  type DeviceFrame,
  PING,
  PING_EVERY_MS,
  ROUTES_HEADER,
  type ServerFrame,
  SILENCE_MS,
} from '../../models/device-protocol.ts'
import { ROUTE_PATHS } from '../../models/wire/routes.ts'
import type { Forward } from './upstream.ts'

/** How a connection ended: the server's HTTP status if it refused, else the socket's close code. */
export interface Disconnect {
  status?: number | undefined
  code?: number
  reason: string
}

/** The message in one of the server's error bodies. */
export function errorMessageIn(body: string, status: number | undefined): string {
  return stringOf(fieldsOf(fieldsOf(tryParseJson(body)).error).message) || `The server answered HTTP ${status}.`
}

/** Serves one WebSocket for as long as it lasts. */
export function serveSocket(url: string, key: string, forward: Forward, onOpen: () => void): Promise<Disconnect> {
  const headers = { authorization: `Bearer ${key}`, [ROUTES_HEADER]: Object.keys(ROUTE_PATHS).join(',') }
  const socket = new WebSocket(url, { headers })
  const running = new Map<string, AbortController>()
  let lastMessageAt = performance.now()

  const heartbeat = setInterval(() => {
    if (performance.now() - lastMessageAt > SILENCE_MS) socket.terminate()
    else if (socket.readyState === WebSocket.OPEN) socket.send(PING)
  }, PING_EVERY_MS)

  function send(frame: DeviceFrame): void {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(frame))
  }

  function receive(data: unknown): void {
    lastMessageAt = performance.now()
    const frame = tryParseJson(String(data)) as ServerFrame | undefined
    if (frame?.type === 'cancel') running.get(frame.id)?.abort()
    if (frame?.type !== 'request') return
    const controller = new AbortController()
    running.set(frame.id, controller)
    forward(frame.id, frame, send, controller.signal).finally(() => running.delete(frame.id))
  }

  const ended = new Promise<Disconnect>((resolve) => {
    socket.on('open', onOpen).on('message', receive)
    socket.on('error', (error: NodeJS.ErrnoException) => resolve({ reason: error.message || String(error.code) }))
    socket.on('close', (code, reason) => resolve({ code, reason: String(reason) || 'The connection was lost.' }))
    socket.on('unexpected-response', async (_request, response) => {
      const body = await text(response).catch(() => '')
      resolve({ status: response.statusCode, reason: errorMessageIn(body, response.statusCode) })
    })
  })
  return ended.finally(() => {
    clearInterval(heartbeat)
    // The server repeats these calls, and a small machine should not work on each twice at once.
    for (const controller of running.values()) controller.abort()
    socket.terminate()
  })
}
