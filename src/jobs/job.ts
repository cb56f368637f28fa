import { ApiError, quote } from '../core/errors.ts'
import type { Nano } from '../core/money.ts'
import type { CallContext } from '../models/model.ts'
import type { Services } from '../routing/services.ts'
import { getJob, type JobRow } from '../store/jobs.ts'
import type { Store } from '../store/store.ts'

/**
 * A deployed object may await six replies at once, and the platform queues further requests while their timeouts run.
 * An episode awaits one at a time, which leaves two for D1 and for requests that belong to no episode.
 */
export const EPISODES_AT_ONCE = 4

export interface JobProgress {
  finished: number
  total: number
  stage?: string
}

export interface JobContext {
  id: string
  services: Services
  /**
   * A context that pays from the job's budget, with a meter and a journal of its own. A step that is run again after
   * a crash finds them under the same `name`. They are dropped when the step returns.
   */
  contextFor(name: string): CallContext
  /** How many episodes a step may play at a time: `EPISODES_AT_ONCE`, or more on a local server. */
  episodesAtOnce: number
  /** For what is slow to rebuild, such as parsed data. It outlives a step but not a restart. */
  cache: Map<string, unknown>
}

export async function cached<Value>(
  { cache }: JobContext,
  key: string,
  build: () => Promise<Value> | Value,
): Promise<Value> {
  if (!cache.has(key)) cache.set(key, await build())
  return cache.get(key) as Value
}

export type StepResult<State> = { state: State; progress: JobProgress } | { result: unknown }

/**
 * A slice of long work: seconds of CPU, and as long as its calls take. `state` is what the last slice returned, as
 * JSON. A slice may be run again, so its effects must bear repeating. An `ApiError` fails the job with its message.
 */
export type JobStep<Input, State> = (
  input: Input,
  state: State | undefined,
  job: JobContext,
) => Promise<StepResult<State>>

export async function requireJob(store: Store, id: string): Promise<JobRow> {
  const job = await getJob(store, id)
  if (!job) throw new ApiError(404, 'job_not_found', `There is no job ${quote(id)}. Check the id.`, 'id')
  return job
}

export interface JobPayer {
  key: string | undefined
  budget?: Nano
}

/** For the code that starts one kind of job. */
export interface JobStarter<Kind extends string, Input> {
  /** Returns the job's id. Anything large belongs in a blob that the input names. */
  startJob(kind: Kind, input: Input, payer: JobPayer): Promise<string>
}
