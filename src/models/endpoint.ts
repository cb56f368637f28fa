import { LRUCache } from 'lru-cache'
import { ApiError, oneOf, quote } from '../core/errors.ts'
import { leafModel } from './leaf.ts'
import type { Model } from './model.ts'
import { PROVIDER_NAMES, providerOf } from './providers.ts'
import type { EndpointRegistration, EndpointSpec, ModelRecord, SpecWithKey } from './spec.ts'
import { keyHeaders, type RouteName, routeUrl } from './wire/routes.ts'

/** `address` is the URL without its query, which may hold a key. */
type Target = { url: string; address: string }

/** Parsing a URL for each use took a fiftieth of the proxy's time. */
const targets = new LRUCache<string, Target>({ max: 1000 })

function targetOf(baseUrl: string, route: RouteName, prefix = ''): Target {
  const key = `${route} ${prefix} ${baseUrl}`
  const known = targets.get(key)
  if (known) return known
  const { href, origin, pathname } = routeUrl(baseUrl, route, prefix)
  const target = { url: href, address: origin + pathname }
  targets.set(key, target)
  return target
}

/** OpenAI's reasoning models refuse `max_tokens`, and all of its models take the newer name. */
const WANTS_NEWER_CAP = /^https:\/\/api\.openai\.com(\/|$)/

const HEADERS = { 'content-type': 'application/json', 'user-agent': 'rostrum' }

/** Only a base URL with no path at all may have left out the usual `/v1`. */
function isBareHost(baseUrl: string): boolean {
  return /^\/*$/.test(new URL(baseUrl).pathname)
}

/** A model behind a URL. */
export function endpointModel(record: ModelRecord<EndpointSpec>): Model {
  const { baseUrl } = record.spec
  return leafModel(record, {
    capName: WANTS_NEWER_CAP.test(baseUrl) ? 'max_completion_tokens' : undefined,
    address: (route, adaptations) => targetOf(baseUrl, route, adaptations.baseUrl).address,
    async send({ route, body, headers: own }, adaptations, _context, signal) {
      const headers = { ...own, ...HEADERS, ...keyHeaders(route, record.apiKey) }
      return fetch(targetOf(baseUrl, route, adaptations.baseUrl).url, {
        method: 'POST',
        headers,
        body,
        signal,
        redirect: 'manual',
      })
    },
    reroute: ({ kind }) => (kind === 'address' && isBareHost(baseUrl) ? { baseUrl: '/v1' } : undefined),
  })
}

/** Fills in a provider's defaults, and separates the key from the settings. */
export function endpointFromRegistration(registration: EndpointRegistration): SpecWithKey<EndpointSpec> {
  const { apiKey, baseUrl, local, ...rest } = registration
  if (baseUrl !== undefined) return { spec: { ...rest, baseUrl, local: local ?? false }, apiKey }

  const provider = providerOf(rest.id)
  if (!provider) {
    const message =
      `The endpoint ${quote(rest.id)} needs a baseUrl, such as http://localhost:8080/v1. ` +
      `Only an id that starts with a provider's name has one already: ${oneOf(PROVIDER_NAMES, 20)}.`
    throw new ApiError(400, 'missing_field', message, 'baseUrl')
  }
  return { spec: { model: provider.model, ...rest, baseUrl: provider.baseUrl, local: local ?? provider.local }, apiKey }
}
