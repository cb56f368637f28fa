import { setTimeout as sleep } from 'node:timers/promises'
import { EventSourceParserStream } from 'eventsource-parser/stream'
import type { EvaluationSummary, EvaluationView } from '../api/evaluations/view.ts'
import type { JobView } from '../api/jobs.ts'
import { messageOf } from '../core/errors.ts'
import { formatUsd } from '../core/money.ts'
import type { RetryOptions } from '../core/retry.ts'
import { retry } from '../core/retry.ts'
import { evaluationPath, jobPath } from './api-paths.ts'
import type { Client } from './client.ts'
import { EXIT_INTERRUPTED, onInterrupts } from './interrupts.ts'
import { CliError, note, progressBar, suggestedCommand } from './output.ts'

/** A server that does not answer must not delay the exit after a second Ctrl-C. */
const ABORT_TIMEOUT_MS = 5000

/**
 * Runs `follow` for the evaluation or job at `path`. Meanwhile Ctrl-C cancels it, which lets its calls in flight end.
 * A second Ctrl-C cuts them off, and exits.
 */
export function withCancelOnInterrupt<Result>(
  client: Client,
  path: () => Promise<string>,
  follow: () => Promise<Result>,
): Promise<Result> {
  async function send(action: 'cancel' | 'abort'): Promise<void> {
    try {
      await client.call('POST', `${await path()}/${action}`)
    } catch (error) {
      note(`Could not ${action}: ${messageOf(error)}`)
    }
  }
  function cancel(): void {
    process.exitCode = EXIT_INTERRUPTED
    note('\nCancelling. Calls in flight are paid for, so they may end. Ctrl-C again cuts them off.')
    void send('cancel')
  }
  function abort(): void {
    note('\nCutting off the calls in flight. Each is charged the most that it could cost.')
    void Promise.race([send('abort'), sleep(ABORT_TIMEOUT_MS)]).then(() => process.exit(EXIT_INTERRUPTED))
  }
  const stopListening = onInterrupts(cancel, abort)
  return follow().finally(stopListening)
}

const POLL_MS = 250

/** The job, once it is done or has failed. */
export async function waitForJob(client: Client, id: string, onProgress?: (job: JobView) => void): Promise<JobView> {
  for (;;) {
    const job = await client.call<JobView>('GET', jobPath(id))
    if (job.status !== 'running') return job
    onProgress?.(job)
    await sleep(POLL_MS)
  }
}

/** Shows the progress of this command's job until it ends. Ctrl-C cancels it, and a failure throws. */
export async function followJob(client: Client, id: string): Promise<JobView> {
  const bar = progressBar('steps')
  function show({ progress, costUsd }: JobView): void {
    const spent = costUsd ? `, ${formatUsd(costUsd)} spent` : ''
    if (progress) bar.show(progress.finished, progress.total, `${progress.stage}${spent}`)
  }
  client.claim(id)
  const follow = (): Promise<JobView> => waitForJob(client, id, show).finally(bar.stop)
  const job = await withCancelOnInterrupt(client, async () => jobPath(id), follow)
  if (job.status === 'failed') throw new CliError(job.error ?? 'The job failed.')
  return job
}

const TRANSIENT_CODES = [undefined, 'unreachable', 'rate_limit_exceeded', 'internal_error']

const isTransient = (error: unknown): boolean => !(error instanceof CliError) || TRANSIENT_CODES.includes(error.code)
/** A deploy or a restart interrupts the stream while the evaluation goes on, so this waits up to a minute for the server. */
export const RECONNECT = { waitsMs: Array<number>(30).fill(2000), shouldRetry: isTransient } satisfies RetryOptions

/** Reads one event stream to its end. Returns the finished evaluation, unless the stream closed first. */
async function readEvents(
  client: Client,
  id: string,
  onProgress: (summary: EvaluationSummary) => void,
): Promise<EvaluationView | undefined> {
  const { body } = await client.send('GET', `${evaluationPath(id)}/events`)
  const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())
  let hasEvents = false
  try {
    for await (const { event, data } of events ?? []) {
      hasEvents = true
      onProgress(JSON.parse(data))
      if (event === 'end') return JSON.parse(data)
    }
  } catch (error) {
    // A stream that worked before it broke does not count as a failed attempt.
    if (!hasEvents) throw error
  }
  return undefined
}

/** Shows the progress and running cost of this command's evaluation until it ends. */
export async function followEvaluation(client: Client, evaluation: EvaluationView): Promise<EvaluationView> {
  const { id } = evaluation
  const bar = progressBar('episodes')
  function show({ progress, costUsd }: EvaluationSummary): void {
    const errors = progress.errors > 0 ? `, errors ${progress.errors}` : ''
    bar.show(progress.finished, progress.total, `cost ${formatUsd(costUsd)}${errors}`)
  }
  client.claim(id)
  show(evaluation)
  try {
    for (;;) {
      const ended = await retry(() => readEvents(client, id, show), RECONNECT)
      if (ended) return ended
    }
  } catch (error) {
    if (!isTransient(error)) throw error
    const remedy = `The evaluation goes on when it is back; \`${suggestedCommand(`evaluations cancel ${id}`)}\` stops it.`
    throw new CliError(`Lost the server at ${client.url}. ${remedy}`)
  } finally {
    bar.stop()
  }
}
