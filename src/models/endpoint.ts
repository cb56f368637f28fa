import { completionsUrl, isBareHost } from './address.ts'
import { leafModel } from './leaf.ts'
import type { Model } from './model.ts'
import type { EndpointSpec, ModelRecord } from './spec.ts'

/** OpenAI's reasoning models refuse `max_tokens`, and all of its models take the newer name. */
const WANTS_NEWER_CAP = /^https:\/\/api\.openai\.com(\/|$)/

const MOST_ADDRESSES = 1000
const addresses = new Map<string, { href: string; shown: string }>()

/** Parsed once, and not for each call. What is `shown` leaves out the query, which may hold a key. */
function addressOf(baseUrl: string, prefix = ''): { href: string; shown: string } {
  const known = addresses.get(prefix + baseUrl)
  if (known) return known
  const { href, origin, pathname } = completionsUrl(baseUrl, prefix)
  const address = { href, shown: origin + pathname }
  if (addresses.size >= MOST_ADDRESSES) addresses.clear()
  addresses.set(prefix + baseUrl, address)
  return address
}

/** A model behind an OpenAI-compatible URL. */
export function endpointModel(record: ModelRecord<EndpointSpec>): Model {
  const { baseUrl } = record.spec
  const headers = {
    'content-type': 'application/json',
    'user-agent': 'rostrum',
    ...(record.apiKey && { authorization: `Bearer ${record.apiKey}` }),
  }
  return leafModel(record, {
    capName: WANTS_NEWER_CAP.test(baseUrl) ? 'max_completion_tokens' : undefined,
    address: (adaptations) => addressOf(baseUrl, adaptations.baseUrl).shown,
    send: async (body, adaptations, _context, signal) =>
      fetch(addressOf(baseUrl, adaptations.baseUrl).href, {
        method: 'POST',
        headers,
        body,
        signal,
        redirect: 'manual',
      }),
    reroute: ({ kind }) => (kind === 'address' && isBareHost(baseUrl) ? { baseUrl: '/v1' } : undefined),
  })
}
