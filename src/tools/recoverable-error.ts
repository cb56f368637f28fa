import { ApiError, ConstraintError, ModelError, PinError } from '../core/errors.ts'
import type { CallContext } from '../models/model.ts'
import type { LoggingContext } from './tool.ts'

/** Why a call gave nothing, where the work can go on without it. */
export interface RecoverableError {
  /** `cost` and `local` are constraints that kept it from leaving. */
  cause: 'cost' | 'local' | 'fault'
  message: string
}

export type Tried<Value, Why = RecoverableError> = { value: Value } | { setback: Why }

export function recoverableIfConstraint(error: unknown): RecoverableError | undefined {
  if (!(error instanceof ConstraintError)) return undefined
  return { cause: error.constraint === 'maxCostUsd' ? 'cost' : 'local', message: error.message }
}

export function recoverableIfModelFault(error: unknown): RecoverableError | undefined {
  if (error instanceof PinError) return undefined
  // A key with a budget may call nothing that has no price.
  const unusable = error instanceof ModelError || (error instanceof ApiError && error.code === 'unpriced_model')
  return unusable ? { cause: 'fault', message: error.message } : recoverableIfConstraint(error)
}

/**
 * Does work that journals its own results, and journals its setback too. A replay would otherwise try again what once
 * failed, and if that went better, the replies kept after it would answer a conversation that no longer exists.
 */
export async function tryOnce<Value, Why>(
  context: LoggingContext,
  work: () => Promise<Value>,
  setbackOf: (error: unknown) => Why | undefined,
): Promise<Tried<Value, Why>> {
  const calls = context.toolLog?.calls
  const start = calls?.length ?? 0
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
  if (setback && calls) {
    // A replay skips work that failed, but the tools that it called on the way have still been called.
    const made = await context.journal.once(`${context.path}#toolCalls`, async () => calls.slice(start))
    calls.splice(start, calls.length, ...made)
  }
  return setback ? { setback } : (done ?? { value: await work() })
}

/** The same for work that may stream. What a client has been sent cannot be taken back, so nobody can answer after it. */
export function tryStreaming<Value, Why>(
  context: CallContext,
  work: (context: CallContext) => Promise<Value>,
  setbackOf: (error: unknown) => Why | undefined,
): Promise<Tried<Value, Why>> {
  const { onDelta } = context
  let streamed = false
  const watch: CallContext['onDelta'] = (delta, model) => {
    streamed = true
    onDelta?.(delta, model)
  }
  const watched = { ...context, onDelta: onDelta && watch }
  return tryOnce(
    context,
    () => work(watched),
    (error) => (streamed ? undefined : setbackOf(error)),
  )
}
