// What a server and a connector say to each other, as JSON over one WebSocket. Connectors are installed by hand and
// rarely updated, so a frame may gain fields and each side skips the types that it does not know.

import type { UpstreamRequest } from './wire/routes.ts'

/** A request names a route and no address, so that a server cannot aim a connector at anything else on its network. */
export type ServerFrame = ({ type: 'request'; id: string } & UpstreamRequest) | { type: 'cancel'; id: string }

/** The header in which a connector lists the routes that it knows. One that sends none takes every request for chat. */
export const ROUTES_HEADER = 'x-rostrum-routes'

/** A response is one `head`, any number of `data`, and one `end`. */
export type DeviceFrame =
  | { type: 'head'; id: string; status: number; retryAfter?: string | undefined }
  | { type: 'data'; id: string; text: string }
  | { type: 'end'; id: string }

/** Plain text, which the runtime answers without waking the Durable Object. */
export const PING = 'ping'
export const PONG = 'pong'
export const PING_EVERY_MS = 10_000

/** A machine that loses power closes no socket, so silence has to end it. */
export const SILENCE_MS = 35_000

/** The close code after which a connector does not come back. The reason says why. */
export const CLOSE_DISMISSED = 4000

export function socketPath(id: string): string {
  return `/v1/devices/${encodeURIComponent(id)}/socket`
}
