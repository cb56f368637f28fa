// Failed calls that a router or a conductor can go on without, and how they are journaled.

import { ApiError, ConstraintError, ModelError, PinError } from '../core/errors.ts'
import { type CallContext, lookUp } from '../models/model.ts'
import type { LoggingContext } from './tool.ts'

/** A failed call that the work can continue without. Plain data, because it is journaled. */
export interface RecoverableError {
  /** `cost` and `local` mean that a constraint kept it from being sent. */
  cause: 'cost' | 'local' | 'fault'
  message: string
}

export type TryResult<Value, Failure = RecoverableError> = { value: Value } | { failure: Failure }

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

const failurePath = ({ path }: CallContext): string => `${path}#setback`

/**
 * Runs work that journals its own results, and journals its failure too. A replay would otherwise retry what once
 * failed, and if that succeeded, the replies journaled after it would answer a conversation that no longer exists.
 */
export async function tryJournaled<Value, Failure>(
  context: LoggingContext,
  work: () => Promise<Value>,
  failureOf: (error: unknown) => Failure | undefined,
): Promise<TryResult<Value, Failure>> {
  const calls = context.toolLog?.calls
  const start = calls?.length ?? 0
  let done: { value: Value } | undefined
  const failure = await context.journal.once(failurePath(context), async () => {
    try {
      done = { value: await work() }
      return null
    } catch (error) {
      const found = context.signal.aborted ? undefined : failureOf(error)
      if (!found) throw error
      return found
    }
  })
  if (failure && calls) {
    // A replay skips work that failed, but the tools that it called on the way have still been called.
    const made = await context.journal.once(`${context.path}#toolCalls`, async () => calls.slice(start))
    calls.splice(start, calls.length, ...made)
  }
  return failure ? { failure } : (done ?? { value: await work() })
}

/** Whether the journal holds an outcome of `tryJournaled` at this path. Asking writes nothing. */
export async function wasTried(context: CallContext): Promise<boolean> {
  return (await lookUp(context.journal, failurePath(context))) !== undefined
}

/** `tryJournaled` for work that may stream. Once a delta has reached the client, no failure is recoverable. */
export function tryStreaming<Value, Failure>(
  context: CallContext,
  work: (context: CallContext) => Promise<Value>,
  failureOf: (error: unknown) => Failure | undefined,
): Promise<TryResult<Value, Failure>> {
  const { onDelta } = context
  let streamed = false
  const watch: CallContext['onDelta'] = (delta, model) => {
    streamed = true
    onDelta?.(delta, model)
  }
  const recoverable = (error: unknown): Failure | undefined => (streamed ? undefined : failureOf(error))
  return tryJournaled(context, () => work({ ...context, onDelta: onDelta && watch }), recoverable)
}
