import { combineConstraints } from '../../core/preferences.ts'
import type { CallContext, ChatRequest, Model, Reply } from '../../models/model.ts'
import type { CascadeSpec, ModelRecord } from '../../models/spec.ts'
import { exclusionsOf, type Limits } from '../constraints.ts'
import { takeTurn } from '../handover.ts'
import { askUntilAgreed } from './agree.ts'
import { chainOf } from './chain.ts'

/** The chain, less the members that the constraints rule out. It is journaled, since the room under a limit shrinks. */
function allowedChain(record: ModelRecord<CascadeSpec>, context: CallContext, limits: Limits): Promise<string[]> {
  const { host, journal, path } = context
  return journal.once(`${path}/chain`, async () => {
    const chain = await chainOf(host.store, record)
    const exclusions = await exclusionsOf(host, chain, limits)
    return chain.filter((member) => !exclusions.some(({ id }) => id === member))
  })
}

/** Whoever runs the episode has the check, and says which attempt this is. A caller that does not runs no check. */
async function askForAttempt(id: string, chain: string[], request: ChatRequest, context: CallContext): Promise<Reply> {
  const attempt = Math.min(context.attempt ?? chain.length, chain.length)
  const member = chain[attempt - 1] ?? ''
  const reason = context.attempt
    ? `Attempt ${attempt} of ${chain.length} goes to ${member}.`
    : `Without x-rostrum-attempt no check is run, so its last member, ${member}, answers.`
  context.explain({ path: context.path, by: id, chose: member, reason, attemptsLeft: chain.length - attempt })
  return takeTurn(await context.host.resolve(member), request, { ...context, path: `${context.path}/member` })
}

/** A model that tries cheap members first, and goes on only if their result is not accepted. */
export function cascadeModel(record: ModelRecord<CascadeSpec>): Model {
  const { id, accept } = record.spec
  return {
    record,
    async complete(request, given) {
      const constraints = combineConstraints(record.spec.constraints, given.constraints)
      const context = { ...given, constraints }
      if (accept === 'verify') {
        // One member plays a whole attempt, so the chain must not depend on the size of a request.
        return askForAttempt(id, await allowedChain(record, context, { constraints }), request, context)
      }
      const chain = await allowedChain(record, context, { constraints, call: { request, room: context.meter.room } })
      return askUntilAgreed(id, chain, request, context)
    },
  }
}
