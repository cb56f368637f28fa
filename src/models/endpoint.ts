import { completionsUrl, isBareHost } from './address.ts'
import { leafModel } from './leaf.ts'
import type { Model } from './model.ts'
import type { EndpointSpec, ModelRecord } from './spec.ts'

/** OpenAI's reasoning models refuse `max_tokens`, and all of its models take the newer name. */
const WANTS_NEWER_CAP = /^https:\/\/api\.openai\.com(\/|$)/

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
    address(adaptations) {
      // A query may hold a key.
      const { origin, pathname } = completionsUrl(baseUrl, adaptations.baseUrl)
      return origin + pathname
    },
    send: async (body, adaptations, _context, signal) =>
      fetch(completionsUrl(baseUrl, adaptations.baseUrl), {
        method: 'POST',
        headers,
        body,
        signal,
        redirect: 'manual',
      }),
    reroute: ({ kind }) => (kind === 'address' && isBareHost(baseUrl) ? { baseUrl: '/v1' } : undefined),
  })
}
