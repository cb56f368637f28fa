import { ApiError } from '../core/errors.ts'

/** A line of the suite's source, in the file that its author wrote. */
export interface SourceLocation {
  file: string
  line: number
}

export function withLocation(message: string, place: SourceLocation | undefined): string {
  return place ? `${place.file}:${place.line}: ${message}` : message
}

/** A fault of a suite's own code or server. It refuses an upload, and ends an episode as an error. */
export class SuiteError extends ApiError {
  constructor(
    readonly problem: string,
    readonly place?: SourceLocation,
  ) {
    super(422, 'invalid_suite', withLocation(problem, place))
  }
}

/** A task has no recorded solution, which only a hosted suite may leave out. */
export class NoReferenceError extends SuiteError {}
