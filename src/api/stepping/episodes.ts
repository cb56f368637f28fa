import { newId, sha256 } from '../../core/ids.ts'
import type { Caller } from '../../ledger/keys.ts'
import { answerSchema, openedSchema } from '../../stepping/answers.ts'
import { abandonStepped, openStepped, takeStep } from '../../stepping/client.ts'
import type { Asker } from '../../stepping/errors.ts'
import { agreeTerms, optionsSchema, taskSelectionSchema } from '../../stepping/setup.ts'
import { moveSchema } from '../../stepping/turn.ts'
import { route } from '../http/route.ts'

const askerOf = ({ key, scopes }: Caller): Asker => ({ key: key?.id, isAdmin: scopes.includes('admin') })

/** The same key gives the same id, and so leads to the object that has the episode. */
async function idFrom({ key }: Caller, idempotencyKey: string): Promise<string> {
  return `ep_${(await sha256(`${key?.id ?? 'admin'} ${idempotencyKey}`)).slice(0, 24)}`
}

const open = route({
  method: 'post',
  path: '/v1/episodes',
  summary: 'Open an episode, to drive it step by step',
  scopes: ['evaluate'],
  headers: { 'Idempotency-Key': 'The same key and body again return the same episode, while it is open.' },
  body: optionsSchema.extend(taskSelectionSchema.shape),
  status: 201,
  response: openedSchema,
  async handle({ c, services, caller, body: { task, seed, group, ...options } }) {
    const terms = await agreeTerms(services, caller, options, { tasks: [task] })
    const idempotencyKey = c.req.header('idempotency-key')
    const id = idempotencyKey ? await idFrom(caller, idempotencyKey) : newId('ep')
    return openStepped(services, { ...terms, id, task, seed, group }, Boolean(idempotencyKey))
  },
})

const step = route({
  method: 'post',
  path: '/v1/episodes/:id/step',
  summary: "Play the policy's turn, and get the messages that answer it",
  scopes: ['evaluate'],
  headers: { 'Idempotency-Key': 'The same key and body again return the same answer, and play nothing.' },
  body: moveSchema,
  response: answerSchema,
  handle: ({ c, services, caller, params: { id }, body: move }) =>
    takeStep(services, id, { ...askerOf(caller), move, idempotencyKey: c.req.header('idempotency-key') || undefined }),
})

const abandon = route({
  method: 'delete',
  path: '/v1/episodes/:id',
  summary: 'Forget an open episode now, instead of when it expires',
  scopes: ['evaluate'],
  handle: ({ services, caller, params: { id } }) => abandonStepped(services, id, askerOf(caller)),
})

export const episodeSteppingRoutes = [open, step, abandon]
