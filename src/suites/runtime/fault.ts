/** Something wrong with a module itself. It ends an episode as an error, where a tool's own throw only refuses a call. */
export class ModuleFault extends Error {
  constructor(
    message: string,
    /** The error or the function that tells where in the module to look. */
    readonly origin?: unknown,
  ) {
    super(message)
  }
}

/** Running out of stack or memory is an ordinary exception in JavaScript, but no tool means it as an answer. */
export function isExhaustion(error: unknown): boolean {
  if (!(error instanceof Error)) return false
  return error.name === 'InternalError' || (error.name === 'RangeError' && /call stack/.test(error.message))
}

export function rejectPromise<Value>(value: Value, what: string, origin: unknown): Value {
  if (!(value instanceof Promise)) return value
  const remedy = 'Remove async and await, or host the suite if it needs a network.'
  throw new ModuleFault(`${what} returned a promise, but a module's functions are synchronous. ${remedy}`, origin)
}
