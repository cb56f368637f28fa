import { z } from 'zod'
import { ApiError, checkDistinct, quote } from '../core/errors.ts'
import { toNano } from '../core/money.ts'
import type { JobStarter } from '../jobs/job.ts'
import { type Caller, requireModels } from '../ledger/keys.ts'
import { findUnpriced, pinModels } from '../routing/pins.ts'
import type { Services } from '../routing/services.ts'
import { isScripted } from '../scoring/leaderboard.ts'
import type { Store } from '../store/store.ts'
import { getSuiteRow } from '../store/suites.ts'
import { refuseBuiltIn } from '../suites/kinds.ts'
import { suiteIdSchema } from '../suites/storage.ts'
import { type SynthesisInput, slugOf } from './draft.ts'

export const synthesisSchema = z.strictObject({
  domain: z.string().trim().min(1).max(4000).describe('A name such as "veterinary clinic", or a few sentences.'),
  model: z.string().describe('The model that writes the suite.'),
  budgetUsd: z.number().positive().max(1_000_000).describe('For the author and the solvers together.'),
  id: suiteIdSchema.optional().describe('Default: made from the domain. An id in use gets a new version.'),
  tasks: z.int().min(1).max(50).default(8).describe('How many to write. Each also gets a harder version.'),
  solvers: z.array(z.string()).min(1).max(8).optional().describe('The models that try the tasks. Default: `model`.'),
  tries: z.int().min(0).max(32).default(8).describe('For each task and solver. 0 keeps tasks without trying them.'),
  maxOutputTokens: z.int().min(1).max(1_000_000).optional(),
})

/** A generated id must not replace an existing suite. */
async function generateId(store: Store, domain: string): Promise<string> {
  const id = slugOf(domain)
  if (id === '') throw new ApiError(422, 'missing_id', `No id can be made from ${quote(domain)}. Give one.`, 'id')
  if (!(await getSuiteRow(store, id))) return id
  const message = `The suite ${quote(id)} exists. Give another id, or give this one to make a new version of it.`
  throw new ApiError(409, 'suite_exists', message, 'id')
}

async function checkModels(services: Services, ids: string[]): Promise<void> {
  const unpriced = findUnpriced(await pinModels(services, ids))
  const scripted = ids.find(isScripted)
  if (scripted) {
    const message = `${quote(scripted)} is scripted, so it can neither write tasks nor prove them. Name a language model.`
    throw new ApiError(422, 'scripted_model', message)
  }
  if (unpriced) {
    const message = `${quote(unpriced)} has no price, so budgetUsd cannot hold. Set its price, to 0 if it is free.`
    throw new ApiError(422, 'unpriced_model', message)
  }
}

/** Validates a request and starts its job. Returns the job's id. */
export async function startSynthesis(
  services: Services & JobStarter<'synthesis', SynthesisInput>,
  caller: Caller,
  { budgetUsd, ...request }: z.infer<typeof synthesisSchema>,
): Promise<string> {
  const { model, solvers = [model] } = request
  const id = request.id ?? (await generateId(services.store, request.domain))
  refuseBuiltIn(id)
  checkDistinct(solvers, 'solvers')
  requireModels(caller, [model, ...solvers], 'model')
  await checkModels(services, [model, ...solvers])
  return services.startJob('synthesis', { ...request, id, solvers }, { key: caller.key?.id, budget: toNano(budgetUsd) })
}
