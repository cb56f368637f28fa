import type { WireProtocol } from '../protocol.ts'
import { adaptationFor } from './adapt.ts'
import { readReply } from './reply.ts'
import { buildBody } from './request.ts'

/** The chat completions URL under a base URL, whose path and query are kept. */
export function completionsUrl(baseUrl: string, prefix = ''): URL {
  const url = new URL(baseUrl)
  const path = url.pathname.replace(/\/+$/, '').replace(/\/chat\/completions$/, '')
  url.pathname = `${path || prefix}/chat/completions`
  return url
}

export const chatCompletions: WireProtocol = { url: completionsUrl, buildBody, readReply, adaptationFor }
