import { requireJob } from '../../jobs/job.ts'
import { requireModels } from '../../ledger/keys.ts'
import { startTraining, trainingSchema } from '../../training/start.ts'
import { type Route, route } from '../http/route.ts'
import { jobSchema, jobView } from '../jobs.ts'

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
    return jobView(await requireJob(store, await startTraining(services, caller, id, c.req.raw)))
  },
})

/** The handler reads the body itself, as it arrives, so its schema is added here for /openapi.json alone. */
export const trainRoute: Route = { ...train, body: trainingSchema }
