import { type CallContext, ConstraintError, ModelError } from '../../models/model.ts'

/** Why a call gave nothing, where the work can go on without it. */
export interface Setback {
  /** `cost` and `local` are constraints that kept it from leaving. */
  cause: 'cost' | 'local' | 'fault'
  message: string
}

export type Tried<Value> = { value: Value } | { setback: Setback }

export function constraintSetback(error: unknown): Setback | undefined {
  if (!(error instanceof ConstraintError)) return undefined
  return { cause: error.constraint === 'maxCostUsd' ? 'cost' : 'local', message: error.message }
}

export function anySetback(error: unknown): Setback | undefined {
  return error instanceof ModelError ? { cause: 'fault', message: error.message } : constraintSetback(error)
}

/**
 * Does work that journals its own results, and journals its setback too. A replay would otherwise try again what once
 * failed, and if that went better, the replies kept after it would answer a conversation that no longer exists.
 */
export async function tryOnce<Value>(
  context: CallContext,
  work: () => Promise<Value>,
  setbackOf: (error: unknown) => Setback | undefined = anySetback,
): Promise<Tried<Value>> {
  let done: { value: Value } | undefined
  const setback = await context.journal.once(`${context.path}#setback`, async () => {
    try {
      done = { value: await work() }
      return null
    } catch (error) {
      const found = context.signal.aborted ? undefined : setbackOf(error)
      if (!found) throw error
      return found
    }
  })
  return setback ? { setback } : (done ?? { value: await work() })
}
