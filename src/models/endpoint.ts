import { ApiError, oneOf, quote } from '../core/errors.ts'
import { leafModel } from './leaf.ts'
import type { Model } from './model.ts'
import { PROVIDER_NAMES, providerOf } from './providers.ts'
import type { EndpointRegistration, EndpointSpec, ModelRecord, SpecWithKey } from './spec.ts'
import { chatCompletions } from './wire/chat-completions/protocol.ts'

/** OpenAI's reasoning models refuse `max_tokens`, and all of its models take the newer name. */
const WANTS_NEWER_CAP = /^https:\/\/api\.openai\.com(\/|$)/

/** Only a base URL with no path at all may have left out the usual `/v1`. */
function isBareHost(baseUrl: string): boolean {
  return /^\/*$/.test(new URL(baseUrl).pathname)
}

/** A model behind an OpenAI-compatible URL. */
export function endpointModel(record: ModelRecord<EndpointSpec>): Model {
  const { baseUrl } = record.spec
  const headers = {
    'content-type': 'application/json',
    'user-agent': 'rostrum',
    ...(record.apiKey && { authorization: `Bearer ${record.apiKey}` }),
  }
  const protocol = chatCompletions
  return leafModel(record, {
    protocol,
    capName: WANTS_NEWER_CAP.test(baseUrl) ? 'max_completion_tokens' : undefined,
    address(adaptations) {
      // The query is left out, because it may hold a key.
      const { origin, pathname } = protocol.url(baseUrl, adaptations.baseUrl)
      return origin + pathname
    },
    async send(body, adaptations, _context, signal) {
      const url = protocol.url(baseUrl, adaptations.baseUrl)
      return fetch(url, { method: 'POST', headers, body, signal, redirect: 'manual' })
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
