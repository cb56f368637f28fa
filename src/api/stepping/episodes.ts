import { newId, sha256 } from '../../core/ids.ts'
import type { Caller } from '../../ledger/keys.ts'
import { abandonStepped, openStepped, takeStep } from '../../stepping/client.ts'
import type { StepCaller } from '../../stepping/open-episodes.ts'
import { openedEpisodeSchema, stepResponseSchema } from '../../stepping/responses.ts'
import { pinOptions, steppingOptionsSchema, taskSelectionSchema } from '../../stepping/setup.ts'
import { stepInputSchema } from '../../stepping/step-input.ts'
import { route } from '../http/route.ts'

const stepCallerOf = ({ key, scopes }: Caller): StepCaller => ({ key: key?.id, isAdmin: scopes.includes('admin') })

/** The same Idempotency-Key gives the same id, so a retry reaches the object that holds the episode. */
async function idempotentIdOf({ key }: Caller, idempotencyKey: string): Promise<string> {
  return `ep_${(await sha256(`${key?.id ?? 'admin'} ${idempotencyKey}`)).slice(0, 24)}`
}

const open = route({
  method: 'post',
  path: '/v1/episodes',
  summary: 'Open an episode, to drive it step by step',
  scopes: ['evaluate'],
  headers: { 'Idempotency-Key': 'The same key and body again return the same episode, while it is open.' },
  body: steppingOptionsSchema.extend(taskSelectionSchema.shape),
  status: 201,
  response: openedEpisodeSchema,
  async handle({ c, services, caller, body: { task, seed, group, ...options } }) {
    const pinned = await pinOptions(services, caller, options, { tasks: [task] })
    const idempotencyKey = c.req.header('idempotency-key')
    const id = idempotencyKey ? await idempotentIdOf(caller, idempotencyKey) : newId('ep')
    return openStepped(services, { ...pinned, id, task, seed, group }, Boolean(idempotencyKey))
  },
})

const step = route({
  method: 'post',
  path: '/v1/episodes/:id/step',
  summary: "Play the policy's turn, and get the messages that answer it",
  scopes: ['evaluate'],
  headers: { 'Idempotency-Key': 'The same key and body again return the same answer, and play nothing.' },
  body: stepInputSchema,
  response: stepResponseSchema,
  handle({ c, services, caller, params: { id }, body: input }) {
    const idempotencyKey = c.req.header('idempotency-key') || undefined
    return takeStep(services, id, { ...stepCallerOf(caller), input, idempotencyKey })
  },
})

const abandon = route({
  method: 'delete',
  path: '/v1/episodes/:id',
  summary: 'Forget an open episode now, instead of when it expires',
  scopes: ['evaluate'],
  handle: ({ services, caller, params: { id } }) => abandonStepped(services, id, stepCallerOf(caller)),
})

export const episodeSteppingRoutes = [open, step, abandon]
