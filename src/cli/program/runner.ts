// Takes a program's episodes from the server and runs them, several at a time.

import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { retry } from '../../core/retry.ts'
import type { Handout, ReportedOutcome } from '../../evaluations/program/exchange.ts'
import { evaluationPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { RECONNECT } from '../follow-work.ts'
import { onInterrupts } from '../interrupts.ts'
import { CliError } from '../output.ts'
import { type Commands, runOnce } from './run-once.ts'

/** If this process dies, its episodes are handed out again after this long. A busy machine may miss a few renewals. */
const LEASE_SECONDS = 20
const RENEW_MS = 4000

/** The server answers at once while an evaluation is paused or being stopped. */
const PAUSE_MS = 100

/** Each running program listens for the stop, and so does each request until it is collected. */
const MAX_LISTENERS = 10_000

interface Next {
  status: string
  episode: Handout | null
}

/** An episode whose runs keep losing the server ends as an error after this many. */
const MAX_BROKEN_RUNS = 3

/** The status of a temporary failure, in sysexits.h. */
const EX_TEMPFAIL = 75

/** One evaluation's two routes, and what they have shown of the connection to the server. */
class Connection {
  /** How many requests have found the server unreachable. */
  breaks = 0
  readonly brokenRuns = new Map<string, number>()

  constructor(
    readonly client: Client,
    private readonly evaluation: string,
  ) {}

  post<Answer>(route: 'next' | 'outcome', body: object, signal?: AbortSignal): Promise<Answer> {
    const send = (): Promise<Answer> =>
      this.client.call('POST', `${evaluationPath(this.evaluation)}/${route}`, body, signal)
    const shouldRetry = (error: unknown): boolean => {
      if (signal?.aborted || !RECONNECT.shouldRetry(error)) return false
      this.breaks += 1
      return true
    }
    return retry(send, { ...RECONNECT, shouldRetry })
  }

  /** False if the episode is no longer ours. */
  async report(outcome: ReportedOutcome): Promise<boolean> {
    try {
      await this.post('outcome', outcome)
      return true
    } catch (error) {
      if (error instanceof CliError && error.code === 'episode_ended') return false
      throw error
    }
  }
}

/** A run that failed while the server was out of reach says nothing of the model. Its replies are kept, so the next is free. */
function afterBreak({ brokenRuns }: Connection, { id, token }: Handout): ReportedOutcome {
  const runs = (brokenRuns.get(id) ?? 0) + 1
  brokenRuns.set(id, runs)
  if (runs < MAX_BROKEN_RUNS) return { token, abandoned: true }
  return { token, exitCode: EX_TEMPFAIL, output: `Error: the connection to the server broke in each of ${runs} runs.` }
}

async function runEpisode(
  connection: Connection,
  commands: Commands,
  handout: Handout,
  stop: AbortSignal,
): Promise<void> {
  const { token } = handout
  const breaksBefore = connection.breaks
  const unwanted = new AbortController()
  const abort = (): void => unwanted.abort()
  const renew = (checking?: boolean): Promise<void> =>
    connection.report({ token, running: true, checking }).then((isOurs) => (isOurs ? undefined : abort()), abort)
  const renewal = setInterval(renew, RENEW_MS)
  stop.addEventListener('abort', abort)
  const outcome = await runOnce(commands, handout, connection.client, unwanted.signal, () => renew(true)).finally(
    () => {
      clearInterval(renewal)
      stop.removeEventListener('abort', abort)
    },
  )
  if (!outcome) return
  const wentWell = 'exitCode' in outcome && outcome.exitCode === 0 && outcome.verified !== false
  // A break may have only just begun.
  if (!wentWell) await renew()
  await connection.report(wentWell || connection.breaks === breaksBefore ? outcome : afterBreak(connection, handout))
}

/** Runs `follow`, and meanwhile the evaluation's episodes. Ctrl-C ends the programs, and so does the evaluation's end. */
export async function withRunner<Result>(
  client: Client,
  evaluation: string,
  commands: Commands,
  follow: () => Promise<Result>,
): Promise<Result> {
  const connection = new Connection(client, evaluation)
  const stop = new AbortController()
  let fail: (error: unknown) => void = () => undefined
  const failure = new Promise<never>((_resolve, reject) => {
    fail = reject
  })
  const episodes = new Set<Promise<void>>()
  const end = (): void => stop.abort()
  setMaxListeners(MAX_LISTENERS, stop.signal)

  /** The server hands out no more at a time than the evaluation's `concurrency`. */
  async function takeEpisodes(): Promise<void> {
    while (!stop.signal.aborted) {
      const { status, episode } = await connection.post<Next>('next', { leaseSeconds: LEASE_SECONDS }, stop.signal)
      if (status !== 'running' || stop.signal.aborted) return
      if (!episode) {
        await sleep(PAUSE_MS)
        continue
      }
      const done: Promise<void> = runEpisode(connection, commands, episode, stop.signal)
        .catch(fail)
        .finally(() => episodes.delete(done))
      episodes.add(done)
    }
  }

  const stopListening = onInterrupts(end, end)
  const followed = follow()
  takeEpisodes().catch((error: unknown) => stop.signal.aborted || fail(error))
  try {
    return await Promise.race([followed, failure])
  } finally {
    end()
    await Promise.all(episodes)
    stopListening()
  }
}
