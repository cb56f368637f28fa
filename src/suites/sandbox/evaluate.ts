import type { QuickJSContext, QuickJSHandle } from 'quickjs-emscripten-core'
import { isJsonObject } from '../../core/json.ts'

/** An exception that sandboxed code threw. */
export class GuestError extends Error {
  constructor(
    message: string,
    readonly trace: string,
  ) {
    super(message)
  }
}

type CodeType = 'global' | 'module'
type EvalResult = { value: QuickJSHandle; error?: undefined } | { error: QuickJSHandle }

export function unwrap(context: QuickJSContext, outcome: EvalResult): QuickJSHandle {
  if (!outcome.error) return outcome.value
  const thrown: unknown = context.dump(outcome.error)
  if (!isJsonObject(thrown) || thrown.message === undefined)
    throw new GuestError(`Thrown: ${JSON.stringify(thrown)}`, '')
  throw new GuestError(`${thrown.name ?? 'Error'}: ${thrown.message}`, String(thrown.stack ?? ''))
}

/** Runs code to its end, promises included, and returns its last value or, for a module, its exports. */
export function evaluate(context: QuickJSContext, code: string, name: string, type: CodeType): QuickJSHandle {
  const result = unwrap(context, context.evalCode(code, name, { type }))
  const { error } = context.runtime.executePendingJobs()
  if (error) unwrap(context, { error })
  const state = context.getPromiseState(result)
  if (state.type === 'pending') throw new GuestError('It waits for a promise that nothing will resolve.', '')
  return unwrap(context, state)
}

/** Returns a global and unsets it, so that the code that runs next cannot reach it. */
export function takeGlobal(context: QuickJSContext, name: string): QuickJSHandle {
  const handle = context.getProp(context.global, name)
  context.setProp(context.global, name, context.undefined)
  return handle
}
