// The conductor's loop, whatever its format.

import { ModelError } from '../../core/errors.ts'
import { toNano, toUsd } from '../../core/money.ts'
import type { CallContext, Reply } from '../../models/model.ts'
import { type RecoverableError, recoverableIfConstraint, tryOnce } from '../../tools/recoverable-error.ts'
import { inRole } from '../../tools/tool.ts'
import { takeTurn } from '../handover.ts'
import { close, closingReserve, FRUITLESS_TURNS, type Stop } from './closing.ts'
import { type ConductorFormat, type ConductorSession, under } from './format.ts'
import type { Note } from './notes.ts'

async function keepingReserve(session: ConductorSession, findings: Note[], context: CallContext): Promise<CallContext> {
  const { maxCostUsd } = context.constraints
  if (maxCostUsd === undefined) return context
  const left = toNano(maxCostUsd) - (await closingReserve(session, findings, context))
  return { ...context, constraints: { ...context.constraints, maxCostUsd: toUsd(Math.max(0, left)) } }
}

/** The limits that end the work. Any other fault of the conductor is the request's. */
function limitIn(error: unknown, turn: number): RecoverableError | undefined {
  const overflowed = turn > 1 && error instanceof ModelError && error.code === 'context_length_exceeded'
  if (overflowed) return { cause: 'fault', message: error.message }
  const setback = recoverableIfConstraint(error)
  return setback?.cause === 'cost' ? setback : undefined
}

/** What to stop for if every turn went like the one that made these findings. */
function futilityOf(findings: Note[]): Stop | undefined {
  if (findings.length === 0) return 'unusable_replies'
  return findings.at(-1)?.tooDear && findings.every(({ failed }) => failed) ? 'cost_limit' : undefined
}

async function work(
  session: ConductorSession,
  format: ConductorFormat,
  findings: Note[],
  outer: CallContext,
): Promise<Reply> {
  const warnings: string[] = []
  const done = (reply: Reply): Reply => ({ ...reply, warnings: [...warnings, ...(reply.warnings ?? [])] })
  const stop = async (why: Stop): Promise<Reply> => done(await close(session, why, findings, under(outer, 'closing')))
  let fruitless = 0

  for (let turn = 1; turn <= session.maxTurns; turn++) {
    outer.signal.throwIfAborted()
    const last = under(outer, `step/${turn}`)
    // Nobody can tell before its end whether the conductor's reply is for the caller, so it is not streamed.
    const context = { ...(await keepingReserve(session, findings, last)), onDelta: undefined }
    const ask = (): Promise<Reply> =>
      takeTurn(session.conductor, format.prompt(findings), inRole(session.role, context))
    const tried = await tryOnce(context, ask, (error) => limitIn(error, turn))
    if ('setback' in tried) return stop(tried.setback.cause === 'cost' ? 'cost_limit' : 'context_limit')

    warnings.push(...(tried.value.warnings ?? []))
    const known = findings.length
    const reply = await format.act(tried.value, { context, last, findings })
    if (reply) return done(reply)
    const futility = futilityOf(findings.slice(known))
    fruitless = futility ? fruitless + 1 : 0
    if (futility && fruitless === FRUITLESS_TURNS) return stop(futility)
  }
  return stop('turn_limit')
}

/** Lets the conductor work until it has a reply for the caller, or meets a limit and gives the best that it has. */
export async function conduct(
  session: ConductorSession,
  format: ConductorFormat,
  context: CallContext,
): Promise<Reply> {
  const findings: Note[] = []
  const { warnings: own = [], ...reply } = await work(session, format, findings, context)
  const warnings = [...new Set([...own, ...findings.flatMap((finding) => finding.warnings ?? [])])]
  return warnings.length > 0 ? { ...reply, warnings } : reply
}
