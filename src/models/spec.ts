import { z } from 'zod'
import { priceSchema } from '../core/call.ts'
import { EXAMPLE_MODELS } from '../core/example-models.ts'
import { LIMITS } from '../core/limits.ts'
import { type Constraints, constraintsSchema, preferencesSchema } from '../core/preferences.ts'
import { PROTOCOLS } from './wire/routes.ts'

const MODEL_ID = /^[\p{L}\p{N}][\p{L}\p{N}_.:@+/-]*$/u
const MODEL_ID_RULE = 'letters, digits and _ . : @ + / -, starting with a letter or digit'

// Not `.regex`, which would put in /openapi.json a pattern that Python's and other clients cannot read.
export const modelIdSchema = z
  .string()
  .max(200, { abort: true })
  .refine((id) => MODEL_ID.test(id), `use ${MODEL_ID_RULE}`)
  .describe(`A model's id: ${MODEL_ID_RULE}.`)

/** An address that Rostrum may call. Credentials are refused here because addresses are stored and shown in the clear. */
export const httpUrlSchema = z
  .url({ protocol: /^https?$/, error: 'use a URL that starts with http:// or https://', abort: true })
  .max(2000)
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'leave the user and password out of the URL, and send a key instead')

export const apiKeySchema = z
  .string()
  .trim()
  .max(8000)
  .regex(/^[\x20-\x7e]*$/, 'a key holds only printable ASCII')
  .meta({ writeOnly: true, description: 'Encrypted at rest, and never shown again.' })

const RESERVED_PARAMS = ['model', 'messages', 'tools', 'stream']

/** They are sent with every call, and copied into every evaluation's plan. */
const MAX_PARAMS_LENGTH = 100_000

function fitsParams({ value, issues }: z.core.ParsePayload<Record<string, unknown>>): void {
  const input = JSON.stringify(value)
  if (input.length > MAX_PARAMS_LENGTH)
    issues.push({ code: 'too_big', origin: 'string', maximum: MAX_PARAMS_LENGTH, input })
}

const MAX_LABEL_LENGTH = 100

const labelSchema = z
  .string()
  .trim()
  .min(1)
  .max(MAX_LABEL_LENGTH)
  .refine((label) => !/[\p{Cc}\p{Bidi_Control}]/u.test(label), 'use one line of text, without control characters')

const common = {
  id: modelIdSchema,
  label: labelSchema.optional().describe('Its name in reports. Requests and commands still use the id.'),
  card: z.string().max(4000).optional().describe('Its strengths and weaknesses, for a conductor.'),
  family: z.string().max(200).optional(),
}

const leaf = {
  ...common,
  model: z.string().min(1).max(500).optional().describe('The upstream name. Default: the id.'),
  protocol: z
    .enum(PROTOCOLS)
    .optional()
    .describe('What its server speaks. Default: responses for openai/…, messages for anthropic/…, and else chat.'),
  price: priceSchema.optional(),
  timeoutSeconds: z
    .number()
    .min(0.1)
    .max(86_400)
    .optional()
    .describe('How long its server may stay silent. Default: 600, or 3,600 for a local model.'),
  params: z
    .record(z.string(), z.unknown())
    .refine((params) => RESERVED_PARAMS.every((name) => !(name in params)), `leave out ${RESERVED_PARAMS.join(', ')}`)
    .check(fitsParams)
    .optional()
    .describe('Defaults for each request, such as {"max_tokens": 200}.'),
}

const maxConcurrency = z.int().min(1).max(1000)

const composite = { ...common, preferences: preferencesSchema.optional(), constraints: constraintsSchema.optional() }

const endpointSpecSchema = z.strictObject({
  kind: z.literal('endpoint'),
  ...leaf,
  baseUrl: httpUrlSchema,
  local: z.boolean().default(false),
  maxConcurrency: maxConcurrency.optional(),
})

/** An endpoint as it is registered: with its key, and without what its provider's defaults supply. */
export const endpointRegistrationSchema = endpointSpecSchema.extend({
  kind: z.literal('endpoint').default('endpoint'),
  baseUrl: httpUrlSchema.optional().describe(`Default: the provider's, for an id such as ${EXAMPLE_MODELS.small}.`),
  local: z.boolean().optional().describe('You run it yourself. A deployed server still sees the prompt.'),
  apiKey: apiKeySchema.optional(),
})

export const deviceSpecSchema = z.strictObject({
  kind: z.literal('device'),
  ...leaf,
  local: z.boolean().default(true),
  maxConcurrency: maxConcurrency.default(1),
})

export const routerSpecSchema = z.strictObject({
  kind: z.literal('router'),
  ...composite,
  models: z.array(modelIdSchema).min(1).max(LIMITS.members),
})

export const cascadeSpecSchema = z.strictObject({
  kind: z.literal('cascade'),
  ...common,
  constraints: composite.constraints,
  models: z
    .array(modelIdSchema)
    .min(1)
    .max(LIMITS.members)
    .describe('In the order that they are asked, cheapest first. Training chooses a chain from them.'),
  accept: z
    .enum(['agree', 'verify'])
    .default('agree')
    .describe(
      "It stops at the first answer that two members give, or at the first episode that the user's check accepts.",
    ),
})

export const orchestratorSpecSchema = z.strictObject({
  kind: z.literal('orchestrator'),
  ...composite,
  conductor: modelIdSchema,
  models: z.array(modelIdSchema).max(LIMITS.members).default([]),
  tools: z.array(z.string().max(200)).max(64).default([]),
  maxTurns: z.int().min(1).max(200).default(50),
  format: z.enum(['default', 'orchestrator-8b']).default('default'),
  prompts: z
    .record(z.string(), z.string().max(20_000))
    .optional()
    .describe("Replaces the conductor's prompts, by name."),
})

export const trialSpecSchema = z.strictObject({
  kind: z.literal('trial'),
  ...common,
  control: modelIdSchema.describe('The model that does the job now.'),
  candidate: modelIdSchema.describe('The model to try. If it has an error, the control answers.'),
  share: z.number().min(0).max(1).default(0.1).describe('The share of new episodes that go to the candidate.'),
  within: z
    .number()
    .min(0)
    .max(0.5)
    .default(0.02)
    .describe("How far below the control's pass rate the candidate's may be, and still be safe."),
})

const baselineSpecSchema = z.strictObject({ kind: z.literal('baseline'), ...common })

export type EndpointRegistration = z.infer<typeof endpointRegistrationSchema>
export type EndpointSpec = z.infer<typeof endpointSpecSchema>
export type DeviceSpec = z.infer<typeof deviceSpecSchema>
export type RouterSpec = z.infer<typeof routerSpecSchema>
export type CascadeSpec = z.infer<typeof cascadeSpecSchema>
export type OrchestratorSpec = z.infer<typeof orchestratorSpecSchema>
export type TrialSpec = z.infer<typeof trialSpecSchema>
export type BaselineSpec = z.infer<typeof baselineSpecSchema>

/** A model's settings. It never holds a secret. */
export type ModelSpec =
  EndpointSpec | DeviceSpec | RouterSpec | CascadeSpec | OrchestratorSpec | TrialSpec | BaselineSpec

/** All that it takes to build a model. */
export interface ModelRecord<Spec extends ModelSpec = ModelSpec> {
  spec: Spec
  apiKey?: string
  /** Changes that its server needs in requests, learned from its refusals. */
  adaptations: Record<string, string>
  /** A router's policy or a cascade's chain, or null while it is untrained. */
  policyVersion: number | null
}

export type SpecWithKey<Spec extends ModelSpec = ModelSpec> = Pick<ModelRecord<Spec>, 'spec' | 'apiKey'>

/** The settings of a model that has a server of its own. */
export type LeafSpec = EndpointSpec | DeviceSpec
export type LeafRecord = ModelRecord<LeafSpec>

export function hasServer(spec: ModelSpec): spec is LeafSpec {
  return 'local' in spec
}

export function baseUrlOf(spec: ModelSpec): string | undefined {
  return 'baseUrl' in spec ? spec.baseUrl : undefined
}

/** The name that the model's server knows it by. */
export function upstreamNameOf(spec: ModelSpec): string {
  return ('model' in spec && spec.model) || spec.id
}

export function paramsOf(spec: ModelSpec): Record<string, unknown> {
  return ('params' in spec && spec.params) || {}
}

/** A composite's own constraints, which hold for everything that it calls. */
export function constraintsOf(spec: ModelSpec): Constraints | undefined {
  return 'constraints' in spec ? spec.constraints : undefined
}
