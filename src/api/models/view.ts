import { z } from 'zod'
import { isOnline } from '../../durable/device.ts'
import { type Env, storeOf } from '../../durable/env.ts'
import { priceOf } from '../../models/prices.ts'
import type { ModelSpec } from '../../models/spec.ts'
import { priceSchema } from '../../scoring/call.ts'
import { getJob } from '../../store/jobs.ts'
import type { ModelRow } from '../../store/models.ts'
import type { Caller } from '../framework/caller.ts'
import { jobSchema, jobView } from '../jobs.ts'

export const modelViewSchema = z
  .looseObject({
    id: z.string(),
    object: z.literal('model'),
    created: z.int().describe('In seconds since 1970, as OpenAI has it.'),
    owned_by: z.string(),
    kind: z.enum(['endpoint', 'device', 'baseline', 'router', 'orchestrator']),
    scripted: z.boolean().describe('A baseline: a script, not a language model.'),
    price: priceSchema.nullable().describe('The price that applies now, or null if there is none.'),
    priceSource: z.enum(['set', 'list', 'self-hosted']).nullable(),
    hasApiKey: z.boolean().optional().describe('Whether a key is stored with the endpoint.'),
    online: z.boolean().optional().describe("Whether a device's connector is connected."),
    policyVersion: z.int().nullable().optional().describe("A router's policy, or null while it is untrained."),
    training: jobSchema.optional().describe('The job that last trained a router.'),
    connectToken: z.string().optional().describe("A device's token. Only the answer to its registration holds it."),
  })
  .meta({ id: 'Model', description: 'With all the settings that it was registered with, except its key.' })

export type ModelView = z.infer<typeof modelViewSchema>

function priceSourceOf(spec: ModelSpec): ModelView['priceSource'] {
  if (spec.kind !== 'endpoint' && spec.kind !== 'device') return null
  if (spec.price) return 'set'
  return spec.kind === 'device' || spec.local ? 'self-hosted' : 'list'
}

/** A query may hold a key, so only an admin sees it. */
function addressFor({ scopes }: Caller, baseUrl: string): string | undefined {
  if (scopes.includes('admin')) return baseUrl
  return scopes.includes('read') ? baseUrl.replace(/\?.*/s, '') : undefined
}

/** A model as the API shows it. One that needs no registration has no row. */
export async function modelView(env: Env, caller: Caller, spec: ModelSpec, row?: ModelRow): Promise<ModelView> {
  const price = await priceOf(spec)
  const job = row?.trainingJob ? await getJob(storeOf(env), row.trainingJob) : undefined
  return {
    ...spec,
    object: 'model',
    created: Math.floor((row?.createdAt ?? 0) / 1000),
    owned_by: 'rostrum',
    scripted: spec.kind === 'baseline',
    price,
    priceSource: price && priceSourceOf(spec),
    ...(spec.kind === 'endpoint' && {
      baseUrl: addressFor(caller, spec.baseUrl),
      hasApiKey: Boolean(row?.sealedKey),
    }),
    ...(spec.kind === 'device' && { online: await isOnline(env, spec.id) }),
    ...(spec.kind === 'router' && { policyVersion: row?.policyVersion ?? null, training: job && jobView(job) }),
  }
}
