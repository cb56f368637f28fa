// The routes of a model's server. The connector bundles this file, so it imports nothing.

export const PROTOCOLS = ['chat', 'responses', 'messages'] as const
export type ProtocolName = (typeof PROTOCOLS)[number]

export const PROTOCOL_TITLES: Record<ProtocolName, string> = {
  chat: 'chat completions',
  responses: 'Responses',
  messages: 'Messages',
}

export const ROUTE_PATHS = {
  chat: '/chat/completions',
  responses: '/responses',
  messages: '/messages',
  countTokens: '/messages/count_tokens',
  embeddings: '/embeddings',
}
export type RouteName = keyof typeof ROUTE_PATHS

/** A request to a model's server, without its address and its key. */
export interface UpstreamRequest {
  route: RouteName
  body: string
  headers: Record<string, string>
}

/** A route's URL under a base URL, whose path and query are kept. `prefix` stands in for the path if it has none. */
export function routeUrl(baseUrl: string, route: RouteName, prefix = ''): URL {
  const url = new URL(baseUrl)
  const path = url.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '')
  url.pathname = (path || prefix) + ROUTE_PATHS[route]
  return url
}

/** Anthropic documents `x-api-key`, and the gateways that imitate it a bearer token. It accepts the two together. */
export function keyHeaders(route: RouteName, key: string | undefined): Record<string, string> {
  if (!key) return {}
  const isMessages = route === 'messages' || route === 'countTokens'
  return { authorization: `Bearer ${key}`, ...(isMessages && { 'x-api-key': key }) }
}

/** The headers that select a protocol's version and its betas. No other header of a client goes upstream. */
export function isProtocolHeader(name: string): boolean {
  return /^(anthropic-(version|beta)|openai-beta|x-codex-beta-features|x-openai-internal-codex-[\w-]+)$/.test(name)
}
