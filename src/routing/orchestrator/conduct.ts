// The conductor's loop, whatever its format.
import { type CallContext, ModelError, type Reply } from '../../models/model.ts'
import { toNano, toUsd } from '../../scoring/money.ts'
import { takeTurn } from '../handover.ts'
import { constraintSetback, type Setback, tryOnce } from '../tools/setback.ts'
import { inRole } from '../tools/tool.ts'
import { close, closingReserve, FRUITLESS_TURNS, type Stop } from './closing.ts'
import { type Format, type Session, under } from './format.ts'
import type { Finding } from './notes.ts'

async function keepingReserve(session: Session, findings: Finding[], context: CallContext): Promise<CallContext> {
  const { maxCostUsd } = context.constraints
  if (maxCostUsd === undefined) return context
  const left = toNano(maxCostUsd) - (await closingReserve(session, findings, context))
  return { ...context, constraints: { ...context.constraints, maxCostUsd: toUsd(Math.max(0, left)) } }
}

/** The limits that end the work. Any other fault of the conductor is the request's. */
function limitIn(error: unknown, turn: number): Setback | undefined {
  const overflowed = turn > 1 && error instanceof ModelError && error.code === 'context_length_exceeded'
  if (overflowed) return { cause: 'fault', message: error.message }
  const setback = constraintSetback(error)
  return setback?.cause === 'cost' ? setback : undefined
}

/** What to stop for if every turn went like the one that made these findings. */
function futilityOf(findings: Finding[]): Stop | undefined {
  if (findings.length === 0) return 'unusable_replies'
  return findings.at(-1)?.tooDear && findings.every(({ failed }) => failed) ? 'cost_limit' : undefined
}

async function work(session: Session, format: Format, findings: Finding[], outer: CallContext): Promise<Reply> {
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
export async function conduct(session: Session, format: Format, context: CallContext): Promise<Reply> {
  const findings: Finding[] = []
  const { warnings: own = [], ...reply } = await work(session, format, findings, context)
  const warnings = [...new Set([...own, ...findings.flatMap((finding) => finding.warnings ?? [])])]
  return warnings.length > 0 ? { ...reply, warnings } : reply
}
