import { abandonStepped, openStepped, takeStep } from '../../durable/stepping/client.ts'
import type { Asker } from '../../durable/stepping/refusals.ts'
import { newId, sha256 } from '../../ids.ts'
import { answerSchema, openedSchema } from '../../routing/training/answers.ts'
import { choiceSchema, optionsSchema } from '../../routing/training/setup.ts'
import { moveSchema } from '../../routing/training/turn.ts'
import type { Caller } from '../framework/caller.ts'
import { route } from '../framework/route.ts'
import { agreeTerms } from './terms.ts'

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
  body: optionsSchema.extend(choiceSchema.shape),
  status: 201,
  response: openedSchema,
  async handle({ c, env, caller, body: { task, seed, group, ...options } }) {
    const terms = await agreeTerms(env, caller, options, { tasks: [task] })
    const idempotencyKey = c.req.header('idempotency-key')
    const id = idempotencyKey ? await idFrom(caller, idempotencyKey) : newId('ep')
    return openStepped(env, { ...terms, id, task, seed, group }, Boolean(idempotencyKey))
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
  handle: ({ c, env, caller, params: { id }, body: move }) =>
    takeStep(env, id, { ...askerOf(caller), move, idempotencyKey: c.req.header('idempotency-key') || undefined }),
})

const abandon = route({
  method: 'delete',
  path: '/v1/episodes/:id',
  summary: 'Forget an open episode now, instead of when it expires',
  scopes: ['evaluate'],
  handle: ({ env, caller, params: { id } }) => abandonStepped(env, id, askerOf(caller)),
})

export const episodeSteppingRoutes = [open, step, abandon]
