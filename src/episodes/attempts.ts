// Under a cascade that verifies, an episode is played again by the next member until its check accepts it.

import type { Attempt, Decision } from '../core/episode-result.ts'
import { type Journal, lookUp } from '../models/model.ts'
import type { ModelEpisode } from './turn-loop.ts'

/** What is journaled of an attempt that was not accepted. A replay starts after it. */
export interface RejectedAttempt extends Pick<ModelEpisode['transcript'], 'calls' | 'decisions'> {
  attempt: Attempt
}

const pathOf = (attempt: number): string => `attempt/${attempt}`

export async function rejectedAttempts(journal: Journal, from = 1): Promise<RejectedAttempt[]> {
  const kept = await lookUp<RejectedAttempt>(journal, pathOf(from))
  return kept ? [kept.value, ...(await rejectedAttempts(journal, from + 1))] : []
}

/** What keeps one attempt's paths apart from the others'. */
export function prefixOf(attempt: number): string {
  return attempt > 1 ? `${pathOf(attempt)}/` : ''
}

export function journalOf(journal: Journal, attempt: number): Journal {
  return attempt > 1 ? { once: (path, produce) => journal.once(prefixOf(attempt) + path, produce) } : journal
}

function cascadeDecisionOf({ transcript }: ModelEpisode): Decision | undefined {
  return transcript.decisions.findLast(({ attemptsLeft }) => attemptsLeft !== undefined)
}

function attemptOf({ outcome }: ModelEpisode, { chose }: Decision): Attempt {
  return { model: chose, status: outcome.status, verified: outcome.tally.verified === true }
}

/**
 * Journals an attempt that the next member must play again, and returns it. The grader has no part in this: only the
 * check has, or a fault of the member.
 */
export async function rejectAttempt(
  journal: Journal,
  played: ModelEpisode,
  number: number,
): Promise<RejectedAttempt | undefined> {
  const { outcome, transcript, modelFailed } = played
  const decision = cascadeDecisionOf(played)
  if (!decision?.attemptsLeft || !(outcome.tally.verified === false || modelFailed)) return undefined
  const attempt = attemptOf(played, decision)
  const grade = outcome.diagnosis ? `The grader failed it: ${outcome.diagnosis.text}` : 'The grader passed it.'
  const reason = modelFailed ? `It ended in an error: ${outcome.diagnosis?.text}` : `The check rejected it. ${grade}`
  const decisions = [{ path: pathOf(number), by: decision.by, chose: attempt.model, reason }]
  return journal.once(pathOf(number), async () => ({ attempt, decisions, calls: transcript.calls }))
}

/** The episode's result is its last attempt's. Its cost is all of theirs, since each one's calls are among the next one's. */
export function withAttempts(played: ModelEpisode, rejected: RejectedAttempt[]): ModelEpisode {
  const { outcome, transcript } = played
  const decision = cascadeDecisionOf(played)
  if (!decision && rejected.length === 0) return played
  const attempts = [...rejected.map(({ attempt }) => attempt), ...(decision ? [attemptOf(played, decision)] : [])]
  const failed = rejected.filter(({ attempt }) => attempt.status === 'error')
  const lost = failed.map(
    ({ attempt, decisions }) =>
      `${decisions[0]?.by} went on without ${attempt.model}, whose attempt ended in an error.`,
  )
  const warnings = [...(outcome.tally.warnings ?? []), ...lost]
  const calls = transcript.calls.map((call) => {
    const index = rejected.findIndex((each) => each.calls.some(({ id }) => id === call.id))
    return index < 0 ? call : { ...call, path: `${pathOf(index + 1)}/${call.path}` }
  })
  const decisions = [...rejected.flatMap((each) => each.decisions), ...transcript.decisions]
  const tally = { ...outcome.tally, attempts, warnings: warnings.length > 0 ? warnings : undefined }
  return { ...played, outcome: { ...outcome, tally }, transcript: { ...transcript, calls, decisions } }
}
