import { z } from 'zod'
import { trialSpecSchema } from '../../models/spec.ts'
import { requireModelRow, specOf } from '../../routing/registry.ts'
import type { Services } from '../../routing/services.ts'
import { promoteCandidate, replaceLink, restartTrial, stopTrial } from '../../routing/trial/actions.ts'
import { type Route, route } from '../http/route.ts'
import { modelView, modelViewSchema } from './view.ts'

/** A route that acts on a trial, and answers with its model. */
function action<Body extends z.ZodObject>(
  name: string,
  summary: string,
  body: Body,
  act: (services: Services, id: string, body: z.output<Body>) => Promise<void>,
): Route {
  return route({
    method: 'post',
    path: `/v1/models/:id/trial/${name}` as '/v1/models/:id/trial',
    summary,
    scopes: ['admin'],
    body: body as z.ZodObject,
    response: modelViewSchema,
    async handle(input) {
      const { services, store, params } = input
      await act(services, params.id, input.body as z.output<Body>)
      const row = await requireModelRow(store, params.id)
      return modelView(input, specOf(row), row)
    },
  })
}

const { control, candidate, share, within } = trialSpecSchema.shape

export const trialRoutes = [
  action(
    'start',
    'End the stopped or promoted trial behind this id, and begin another. A promoted candidate becomes the control of a new one',
    z.strictObject({ control, candidate, share: share.unwrap(), within: within.unwrap() }).partial(),
    restartTrial,
  ),
  action(
    'promote',
    'Give all new episodes to a candidate that is safe',
    z.strictObject({ force: z.boolean().default(false).describe('Even while the trial is undecided.') }),
    (services, id, { force }) => promoteCandidate(services, id, force),
  ),
  action(
    'stop',
    'Give all new episodes to the control, which also undoes a promotion',
    z.strictObject({ now: z.boolean().default(false).describe('Also those that the candidate has begun.') }),
    (services, id, { now }) => stopTrial(services, id, now),
  ),
  action(
    'link',
    "Replace the link to a trial's report, and withdraw all earlier ones",
    z.strictObject({}),
    replaceLink,
  ),
]
