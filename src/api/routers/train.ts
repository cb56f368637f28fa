import { ApiError, quote } from '../../core/errors.ts'
import { newId } from '../../core/ids.ts'
import { parse } from '../../core/validation.ts'
import { requireJob } from '../../jobs/job.ts'
import { requireModels } from '../../ledger/keys.ts'
import type { Host } from '../../models/model.ts'
import type { RouterSpec } from '../../models/spec.ts'
import { createHost } from '../../routing/context.ts'
import { checkSpec } from '../../routing/registration.ts'
import { requireModelRow } from '../../routing/registry.ts'
import { exclusionsOf } from '../../routing/router/decide.ts'
import type { Candidate } from '../../routing/router/options.ts'
import { asRouter } from '../../routing/router/request.ts'
import { resolveMembers } from '../../routing/router/state.ts'
import { deleteBlobs } from '../../store/blobs.ts'
import { getJob } from '../../store/jobs.ts'
import { type ModelRow, updateModel } from '../../store/models.ts'
import { scratchOf } from '../../store/policies.ts'
import type { Store } from '../../store/store.ts'
import { sourceOf, trainingSchema } from '../../training/sources.ts'
import { readUpload } from '../../training/upload.ts'
import { type Route, route } from '../http/route.ts'
import { jobSchema, jobView } from '../jobs.ts'

async function requireIdle(store: Store, id: string): Promise<ModelRow> {
  const row = await requireModelRow(store, id)
  const job = row.trainingJob ? await getJob(store, row.trainingJob) : undefined
  if (job?.status !== 'running') return row
  const message = `${quote(id)} is being trained. Wait for that, or stop it with POST /v1/jobs/${job.id}/cancel.`
  throw new ApiError(409, 'training_running', message, 'id')
}

/** The members that the router may ever call, at their present prices. */
async function candidatesOf(host: Host, { models, constraints }: RouterSpec): Promise<Candidate[]> {
  const members = await resolveMembers(host, models)
  const exclusions = await exclusionsOf(host, members, { constraints: { localOnly: constraints?.localOnly } })
  return members
    .map(({ model, tariff }) => ({ id: model.record.spec.id, price: tariff?.(0) ?? null }))
    .filter((candidate) => !exclusions.some(({ id }) => id === candidate.id))
}

const train = route({
  method: 'post',
  path: '/v1/models/:id/train',
  summary: 'Train a router, from evaluations, a table of outcomes or live rollouts',
  description:
    "The job's `result` is the new policy's version and summary. The router uses it, with any new `models` and `preferences`, as soon as the job is done. A job that fails or is cancelled changes nothing.",
  scopes: ['admin'],
  status: 202,
  response: jobSchema,
  async handle({ c, services, store, caller, params: { id } }) {
    requireModels(caller, [id])
    const host = createHost(services)
    const { spec } = asRouter((await host.resolve(id)).record, 'id')
    const place = { id: newId('run'), router: id }
    try {
      const upload = await readUpload(store, place, c.req.raw)
      const body = parse(trainingSchema, upload.rest)
      const { models, preferences } = body
      const changes = { ...(models && { models }), ...(preferences && { preferences }) }
      await checkSpec(services, { ...spec, ...changes })
      const candidates = await candidatesOf(host, { ...spec, ...changes })
      const source = await sourceOf({
        services,
        caller,
        body,
        upload,
        models: candidates.map((candidate) => candidate.id),
      })
      const { createdAt } = await requireIdle(store, id)
      const budget = source.kind === 'rollouts' ? source.budget : undefined
      const run = { ...place, candidates, changes, routerCreatedAt: createdAt, seed: body.seed, source }
      const job = await services.startJob('training', run, { key: caller.key?.id, budget })
      await updateModel(store, id, { trainingJob: job })
      return jobView(await requireJob(store, job))
    } catch (error) {
      await deleteBlobs(store, scratchOf(id, place.id))
      throw error
    }
  },
})

/** The handler reads the body itself, as it arrives, so its schema is added here for /openapi.json alone. */
export const trainRoute: Route = { ...train, body: trainingSchema }
