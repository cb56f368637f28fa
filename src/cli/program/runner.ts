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

/** False if the episode is no longer ours. */
async function report(client: Client, evaluation: string, outcome: ReportedOutcome): Promise<boolean> {
  try {
    await retry(() => client.call('POST', `${evaluationPath(evaluation)}/outcome`, outcome), RECONNECT)
    return true
  } catch (error) {
    if (error instanceof CliError && error.code === 'episode_ended') return false
    throw error
  }
}

async function runEpisode(
  client: Client,
  evaluation: string,
  commands: Commands,
  handout: Handout,
  stop: AbortSignal,
): Promise<void> {
  const unwanted = new AbortController()
  const abort = (): void => unwanted.abort()
  const renew = (): Promise<void> =>
    report(client, evaluation, { token: handout.token, running: true }).then(
      (isOurs) => (isOurs ? undefined : abort()),
      abort,
    )
  const renewal = setInterval(renew, RENEW_MS)
  stop.addEventListener('abort', abort)
  const outcome = await runOnce(commands, handout, client, unwanted.signal).finally(() => {
    clearInterval(renewal)
    stop.removeEventListener('abort', abort)
  })
  if (outcome) await report(client, evaluation, outcome)
}

/** Runs `follow`, and meanwhile the evaluation's episodes. Ctrl-C ends the programs, and so does the evaluation's end. */
export async function withRunner<Result>(
  client: Client,
  evaluation: string,
  commands: Commands,
  follow: () => Promise<Result>,
): Promise<Result> {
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
    const ask = (): Promise<Next> =>
      client.call('POST', `${evaluationPath(evaluation)}/next`, { leaseSeconds: LEASE_SECONDS }, stop.signal)
    while (!stop.signal.aborted) {
      const { status, episode } = await retry(ask, {
        ...RECONNECT,
        shouldRetry: (error) => !stop.signal.aborted && RECONNECT.shouldRetry(error),
      })
      if (status !== 'running' || stop.signal.aborted) return
      if (!episode) {
        await sleep(PAUSE_MS)
        continue
      }
      const done: Promise<void> = runEpisode(client, evaluation, commands, episode, stop.signal)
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
