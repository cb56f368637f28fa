import { request as httpRequest, type IncomingMessage } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { text } from 'node:stream/consumers'
import { messageOf } from '../../core/errors.ts'
import { redactSecrets } from '../../core/redact.ts'
import type { DeviceFrame } from '../../models/device-protocol.ts'
import { isProtocolHeader, keyHeaders, ROUTE_PATHS, routeUrl, type UpstreamRequest } from '../../models/wire/routes.ts'

type Send = (frame: DeviceFrame) => void
export type Forward = (id: string, request: Partial<UpstreamRequest>, send: Send, signal: AbortSignal) => Promise<void>

/** Node's `fetch` times out after five minutes without a byte, and a slow model may think for longer. */
function post(url: URL, body: string, own: Record<string, string>, signal: AbortSignal): Promise<IncomingMessage> {
  const request = url.protocol === 'https:' ? httpsRequest : httpRequest
  const headers = { ...own, 'content-type': 'application/json' }
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', headers, signal }, resolve).on('error', reject).end(body)
  })
}

function errorBody(error: unknown, url: URL): string {
  const { code: cause } = error as NodeJS.ErrnoException
  const code = cause === 'ECONNRESET' || cause === 'EPIPE' ? 'device_upstream_reset' : 'device_upstream_unreachable'
  return JSON.stringify({ error: { code, message: `${url.origin}${url.pathname}: ${messageOf(error) || cause}` } })
}

/** Relays requests to the routes of this machine's model server. It never throws. */
export function createForwarder(baseUrl: string, key: string | undefined): Forward {
  return async (id, { route: named, body = '', headers = {} }, send, signal) => {
    const route = named && Object.hasOwn(ROUTE_PATHS, named) ? named : 'chat'
    // A bare host gets /v1, under which Ollama, llama.cpp, vLLM and LM Studio all answer.
    const url = routeUrl(baseUrl, route, '/v1')
    const passed = Object.fromEntries(Object.entries(headers).filter(([name]) => isProtocolHeader(name)))
    let response: IncomingMessage | undefined
    try {
      response = await post(url, body, { ...passed, ...keyHeaders(route, key) }, signal)
      const status = response.statusCode ?? 502
      send({ type: 'head', id, status, retryAfter: response.headers['retry-after'] })
      if (status >= 300) send({ type: 'data', id, text: redactSecrets(await text(response), { apiKey: key }) })
      else for await (const piece of response.setEncoding('utf8')) send({ type: 'data', id, text: piece })
    } catch (error) {
      // Once the head is sent, the server's reader sees for itself that the body stops short.
      if (!response) {
        send({ type: 'head', id, status: 502 })
        send({ type: 'data', id, text: errorBody(error, url) })
      }
    }
    send({ type: 'end', id })
  }
}
