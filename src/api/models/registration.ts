import { z } from 'zod'
import { type Env, registryOf, storeOf } from '../../durable/env.ts'
import { ApiError, oneOf, quote } from '../../errors.ts'
import { checkNesting } from '../../models/nesting.ts'
import { PROVIDER_NAMES, providerOf } from '../../models/providers.ts'
import { findModel } from '../../models/registry.ts'
import {
  apiKeySchema,
  deviceSpecSchema,
  endpointSpecSchema,
  httpUrlSchema,
  type ModelSpec,
  orchestratorSpecSchema,
  routerSpecSchema,
} from '../../models/spec.ts'
import { checkOrchestrator } from '../../routing/orchestrator/check.ts'
import { isScripted } from '../../scoring/leaderboard.ts'

const endpointRegistration = endpointSpecSchema.extend({
  kind: z.literal('endpoint').default('endpoint'),
  baseUrl: httpUrlSchema.optional().describe("Default: the provider's, for an id such as openai/gpt-5-mini."),
  local: z.boolean().optional().describe('You run it yourself. A deployed server still sees the prompt.'),
  apiKey: apiKeySchema.optional(),
})

export const registrationSchema = z.discriminatedUnion(
  'kind',
  [endpointRegistration, deviceSpecSchema, routerSpecSchema, orchestratorSpecSchema],
  { error: 'use an object whose kind is endpoint, device, router or orchestrator' },
)

export type Registration = z.infer<typeof registrationSchema>

/** A registration's settings with a provider's defaults filled in, and its key apart. */
export function splitRegistration(registration: Registration): { spec: ModelSpec; apiKey?: string } {
  if (registration.kind !== 'endpoint') return { spec: registration }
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

/** Refuses settings that name what does not exist, or that would make models nest too deep or contain themselves. */
export async function checkSpec(env: Env, spec: ModelSpec): Promise<void> {
  if (isScripted(spec.id)) {
    const message = `Ids that start with "baseline/" are kept for the scripted baselines. Choose another for ${quote(spec.id)}.`
    throw new ApiError(422, 'reserved_id', message, 'id')
  }
  await checkNesting(storeOf(env), (id) => findModel(registryOf(env), id), spec)
  if (spec.kind === 'orchestrator') await checkOrchestrator(storeOf(env), spec)
}
