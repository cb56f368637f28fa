// The two routes through which a runner plays the episodes of the user's own program.
import { z } from 'zod'
import { ApiError } from '../../core/errors.ts'
import { requireEvaluation, requireOwnEvaluation } from '../../evaluations/access.ts'
import { handoutSchema, outcomeSchema } from '../../evaluations/program/exchange.ts'
import { runnerOf } from '../../evaluations/program/model-access.ts'
import { holderOf } from '../../evaluations/program/token.ts'
import { getPlan } from '../../store/evaluations.ts'
import { cachedRead } from '../../store/read-cache.ts'
import { route } from '../http/route.ts'
import { summarySchema } from './view.ts'

const next = route({
  method: 'post',
  path: '/v1/evaluations/:id/next',
  summary: "Take the next episode of a program's evaluation",
  description: 'It waits up to 20 seconds for one to be free. Ask again for as long as `status` is `running`.',
  scopes: ['evaluate'],
  body: z.strictObject({
    leaseSeconds: z
      .number()
      .min(1)
      .max(86_400)
      .optional()
      .describe(
        'After this long without a word from you, the episode is handed out again. Default: its timeout and a minute.',
      ),
  }),
  response: z.object({ status: summarySchema.shape.status, episode: handoutSchema.nullable() }),
  async handle({ services, store, caller, params: { id }, body }) {
    const { status } = await requireOwnEvaluation(store, caller, id)
    if (!(await cachedRead(`program/${id}`, async () => (await getPlan(store, id)).runsProgram))) {
      throw new ApiError(
        409,
        'not_a_program',
        `The evaluation ${id} is not of a program, so the server plays its episodes.`,
      )
    }
    const handout = status === 'running' && (await services.coordinator(id).handOut(id, body.leaseSeconds))
    if (handout) return { status, episode: JSON.parse(handout) }
    return { status: (await requireEvaluation(store, id)).status, episode: null }
  },
})

const outcome = route({
  method: 'post',
  path: '/v1/evaluations/:id/outcome',
  summary: "Report how a program's episode ended, or that it is still running",
  description: 'A 409 means that the episode was stopped or taken back. End the program: its token no longer works.',
  scopes: ['evaluate'],
  body: outcomeSchema,
  async handle({ services, store, caller, params: { id }, body }) {
    await requireOwnEvaluation(store, caller, id)
    const runner = holderOf(body.token)?.evaluation === id ? await runnerOf(services, body.token) : undefined
    if (await runner?.().report(body)) return
    const message =
      'That episode has ended: it was reported already, or stopped, or its lease ran out. Take the next one.'
    throw new ApiError(409, 'episode_ended', message, 'token')
  },
})

export const programRoutes = [next, outcome]
