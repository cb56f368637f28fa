import { z } from 'zod'
import { priceSchema } from '../../core/call.ts'
import { type Caller, hasScope } from '../../ledger/keys.ts'
import { modelCheckSchema } from '../../models/check.ts'
import { publicParams } from '../../models/params.ts'
import { priceSourceOf } from '../../models/prices.ts'
import type { ModelSpec } from '../../models/spec.ts'
import { KINDS, type KindName, kindOf, priceOf } from '../../routing/kinds.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { getJob } from '../../store/jobs.ts'
import { getChecks, type StoredCheck } from '../../store/model-checks.ts'
import type { ModelRow } from '../../store/models.ts'
import type { Store } from '../../store/store.ts'
import { originOf, type RouteInput } from '../http/route.ts'
import { jobSchema, jobView } from '../jobs.ts'
import { trialSchema, trialView } from './trial-view.ts'

export const modelViewSchema = z
  .looseObject({
    id: z.string(),
    label: z.string().optional().describe('Its name in reports.'),
    object: z.literal('model'),
    created: z.int().describe('In seconds since 1970, as OpenAI has it.'),
    owned_by: z.string(),
    kind: z.enum(Object.keys(KINDS) as KindName[]),
    scripted: z.boolean().describe('A baseline: a script, not a language model.'),
    price: priceSchema.nullable().describe('The price that applies now, or null if there is none.'),
    priceSource: z.enum(['set', 'list', 'self-hosted']).nullable(),
    hasApiKey: z.boolean().optional().describe('Whether a key is stored with the endpoint.'),
    online: z.boolean().optional().describe("Whether a device's connector is connected."),
    policyVersion: z
      .int()
      .nullable()
      .optional()
      .describe("A router's or a cascade's version, or null while it is untrained."),
    chain: z.array(z.string()).optional().describe('The members that a cascade asks, in order.'),
    training: jobSchema.optional().describe('The job that last trained it, for keys that may read jobs.'),
    trial: trialSchema.optional().describe("A trial's results, for keys that may read."),
    lastCheck: modelCheckSchema
      .extend({ checkedAt: z.iso.datetime() })
      .optional()
      .describe('Its last check since it was changed, for keys that may read.'),
    connectToken: z.string().optional().describe("A device's token. Only the answer to its registration holds it."),
  })
  .meta({
    id: 'Model',
    description: 'An admin sees all its settings except its key. Other keys see none that may hold a secret.',
  })

export type ModelView = z.infer<typeof modelViewSchema>

/** Ids, numbers and switches. They are listed, so that a new setting is private until it is named here. */
const PUBLIC_SETTINGS = new Set([
  ...['id', 'label', 'kind', 'family', 'protocol', 'local', 'maxConcurrency', 'timeoutSeconds'],
  ...['models', 'accept', 'conductor', 'tools', 'maxTurns', 'format', 'preferences', 'constraints'],
  ...['control', 'candidate', 'share', 'within'],
])

/** A `read` key also sees which model it is upstream, and where, without the query, which may hold a key. */
function settingsFor({ scopes }: Caller, spec: ModelSpec): Record<string, unknown> {
  if (scopes.includes('admin')) return spec
  const reads = scopes.includes('read')
  return {
    ...Object.fromEntries(Object.entries(spec).filter(([name]) => PUBLIC_SETTINGS.has(name))),
    ...('params' in spec && { params: publicParams(spec.params) }),
    ...(reads && 'model' in spec && { model: spec.model }),
    ...(reads && 'baseUrl' in spec && { baseUrl: spec.baseUrl.replace(/[?#].*/s, '') }),
  }
}

/** The last checks of these models that the caller may see. */
export async function checksFor(store: Store, caller: Caller, rows: ModelRow[]): Promise<Map<string, StoredCheck>> {
  if (rows.length === 0 || !hasScope(caller, ['read'])) return new Map()
  return getChecks(
    store,
    rows.map(({ id }) => id),
  )
}

/** A model as the API shows it. One that needs no registration has no row. A list reads all its `checks` at once. */
export async function modelView(
  { c, services, caller }: Pick<RouteInput<string, unknown, unknown>, 'c' | 'services' | 'caller'>,
  spec: ModelSpec,
  row?: ModelRow,
  checks?: Map<string, StoredCheck>,
): Promise<ModelView> {
  const price = await priceOf(spec)
  const reads = hasScope(caller, ['read'])
  const job = reads && row?.trainingJob ? await getJob(services.store, row.trainingJob) : undefined
  const trial = reads ? await kindOf(spec).trial?.(services, spec) : undefined
  const lastCheck = (checks ?? (await checksFor(services.store, caller, row ? [row] : []))).get(spec.id)
  return {
    id: spec.id,
    kind: spec.kind,
    ...settingsFor(caller, spec),
    object: 'model',
    created: Math.floor((row?.createdAt ?? 0) / 1000),
    owned_by: 'rostrum',
    scripted: isScripted(spec.id),
    price,
    priceSource: price && priceSourceOf(spec),
    ...(await kindOf(spec).status?.(services, spec.id, row)),
    lastCheck,
    training: job && jobView(job),
    ...(trial && { share: trial.share, trial: trialView(trial, originOf(c)) }),
  }
}
