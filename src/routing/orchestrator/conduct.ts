// The conductor's turn loop, in any format.

import { ModelError } from '../../core/errors.ts'
import type { CallContext, Reply } from '../../models/model.ts'
import { type RecoverableError, recoverableIfConstraint, tryJournaled } from '../../tools/recovery.ts'
import { inRole } from '../../tools/tool.ts'
import { takeTurn } from '../handover.ts'
import { finalAnswer, MAX_WASTED_TURNS, reserveFinalAnswer, type StopReason } from './final-answer.ts'
import { type ConductorFormat, withSubpath } from './format.ts'
import type { ConductorSession, Note } from './session.ts'

/** Recognises the errors that mean a limit. Any other error of the conductor fails the request. */
function limitErrorOf(error: unknown, turn: number): RecoverableError | undefined {
  const overflowed = turn > 1 && error instanceof ModelError && error.code === 'context_length_exceeded'
  if (overflowed) return { cause: 'fault', message: error.message }
  const recoverable = recoverableIfConstraint(error)
  return recoverable?.cause === 'cost' ? recoverable : undefined
}

/** Why a turn that added these notes was wasted, if it was. */
function wasteReasonOf(notes: Note[]): StopReason | undefined {
  if (notes.length === 0) return 'unusable_replies'
  return notes.at(-1)?.overCostLimit && notes.every(({ failed }) => failed) ? 'cost_limit' : undefined
}

/** Runs the conductor until it has a reply for the caller, or reaches a limit and gives its best answer. */
export async function conduct(session: ConductorSession, format: ConductorFormat, outer: CallContext): Promise<Reply> {
  const { conductor, role, maxTurns, notes } = session
  const turnWarnings: string[] = []

  async function runTurns(): Promise<Reply | StopReason> {
    let wastedTurns = 0
    for (let turn = 1; turn <= maxTurns; turn++) {
      outer.signal.throwIfAborted()
      const finalContext = withSubpath(outer, `step/${turn}`)
      // Only its end shows whether the conductor's reply is for the caller, so it is not streamed.
      const context = { ...(await reserveFinalAnswer(session, finalContext)), onDelta: undefined }
      const ask = (): Promise<Reply> => takeTurn(conductor, format.prompt(), inRole(role, context))
      const tried = await tryJournaled(context, ask, (error) => limitErrorOf(error, turn))
      if (!('value' in tried)) return tried.failure.cause === 'cost' ? 'cost_limit' : 'context_limit'

      turnWarnings.push(...(tried.value.warnings ?? []))
      const notesBefore = notes.length
      const reply = await format.act(tried.value, { context, finalContext })
      if (reply) return reply
      const wasteReason = wasteReasonOf(notes.slice(notesBefore))
      wastedTurns = wasteReason ? wastedTurns + 1 : 0
      if (wasteReason && wastedTurns === MAX_WASTED_TURNS) return wasteReason
    }
    return 'turn_limit'
  }

  const result = await runTurns()
  const { warnings: own = [], ...reply } =
    typeof result === 'string' ? await finalAnswer(session, result, outer) : result
  const warnings = [...new Set([...turnWarnings, ...own, ...notes.flatMap((note) => note.warnings ?? [])])]
  return warnings.length > 0 ? { ...reply, warnings } : reply
}
