import { ApiError } from '../core/errors.ts'

/** A line of the suite's source, in the file that its author wrote. */
export interface SourceLocation {
  file: string
  line: number
}

export function withLocation(message: string, location: SourceLocation | undefined): string {
  return location ? `${location.file}:${location.line}: ${message}` : message
}

/** An error in a suite's own code or server. It fails an upload, and ends an episode as an error. */
export class SuiteError extends ApiError {
  constructor(
    readonly problem: string,
    readonly location?: SourceLocation,
  ) {
    super(422, 'invalid_suite', withLocation(problem, location))
  }
}

/** A task has no reference solution, which only a hosted suite may leave out. */
export class NoReferenceError extends SuiteError {}

/** A bug in a module. Unlike an error that a tool throws to refuse a call, it ends the episode as an error. */
export class ModuleError extends Error {
  constructor(
    message: string,
    /** The error or the function from which the source location is taken. */
    readonly origin?: unknown,
  ) {
    super(message)
  }
}

/** Running out of stack or memory can be caught like any exception, but must not be taken for a tool's refusal. */
export function isOutOfResources(error: unknown): boolean {
  if (!(error instanceof Error)) return false
  return error.name === 'InternalError' || (error.name === 'RangeError' && /call stack/.test(error.message))
}

export function rejectPromise<Value>(value: Value, what: string, origin: unknown): Value {
  if (!(value instanceof Promise)) return value
  const remedy = 'Remove async and await, or host the suite if it needs a network.'
  throw new ModuleError(`${what} returned a promise, but a module's functions are synchronous. ${remedy}`, origin)
}
