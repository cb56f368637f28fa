import type { CallContext } from './model.ts'

export interface JobProgress {
  finished: number
  total: number
  stage?: string
}

export interface JobServices {
  id: string
  /**
   * A context that pays from the job's budget, with a meter and a journal of its own. A step that is run again after
   * a crash finds them under the same `name`. They are dropped when the step returns.
   */
  contextFor(name: string): CallContext
  /** For what is slow to rebuild, such as parsed data. It outlives a step but not a restart. */
  cache: Map<string, unknown>
}

export type JobOutcome<State> = { state: State; progress: JobProgress } | { result: unknown }

/**
 * A slice of long work: seconds of CPU, and at most ten minutes in all. `state` is what the last slice returned, as
 * JSON. A slice may be run again, so its effects must bear repeating. An `ApiError` fails the job with its message.
 */
export type JobStep<Input, State> = (
  input: Input,
  state: State | undefined,
  services: JobServices,
) => Promise<JobOutcome<State>>
