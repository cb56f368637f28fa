// Whose doing a program's result is: the model's, which is scored, or the plumbing's, which is an error.

import { isOverhead } from '../../core/call.ts'
import type { Diagnosis, EpisodeStatus, Grade } from '../../core/episode-result.ts'
import { diagnosisOf } from '../../scoring/diagnosis-text.ts'
import type { ProgramOutcome } from './exchange.ts'
import type { Fault, ProgramRequests } from './requests.ts'
import { MIN_WAIT_MS, TIMED_OUT_WAITING } from './waits.ts'

export const NO_CALL =
  'The program made no call through Rostrum, so it probably ignores OPENAI_BASE_URL and ANTHROPIC_BASE_URL.'

const LINE_LENGTH = 300

/** A timeout is the model's failure only if less of it than this was spent waiting on Rostrum. */
const MAX_WAIT_SHARE = 0.1

export interface Verdict {
  status: EpisodeStatus
  diagnosis: Diagnosis | null
  fault?: Fault
  grade?: Grade | undefined
  verified?: boolean
}

/** A raised error, as Python, Node and pytest print it. */
const RAISED = /^(E\s+)?([\w.]*(Error|Exception)\b|assert )/
const FAILED_TEST = /^(FAILED|FAIL|ERROR|not ok) /

/** A test runner's last line is often a tally, and the one that names the failure says more. */
function tellingLine({ output = '' }: ProgramOutcome): string | undefined {
  const lines = output.split('\n').flatMap((line) => line.trim() || [])
  const lastLike = (pattern: RegExp): string | undefined => lines.findLast((line) => pattern.test(line))
  const line = lastLike(RAISED) ?? lastLike(FAILED_TEST) ?? lines.at(-1)
  return line?.replace(/^E\s+/, '').slice(0, LINE_LENGTH)
}

function withOutput(text: string, outcome: ProgramOutcome): string {
  const line = tellingLine(outcome)
  return line ? `${text}: ${line}` : text
}

function errorOf(text: string, fault?: Fault): Verdict {
  return { status: 'error', diagnosis: { kind: 'error', text }, fault }
}

function failureOf(
  outcome: ProgramOutcome,
  { limit }: ProgramRequests,
  grade: Grade | undefined,
): Diagnosis | undefined {
  if (limit) return diagnosisOf(limit, { type: 'program_limit', limit })
  if ('timedOut' in outcome) return diagnosisOf('timeout', { type: 'program_timeout' })
  if (outcome.exitCode === 1) return diagnosisOf('test_failed', { type: 'program_failed', line: tellingLine(outcome) })
  return grade?.diagnosis
}

/** `gradeOutput` grades the standard output, if the task has an answer. */
export async function verdictOf(
  outcome: ProgramOutcome,
  requests: ProgramRequests,
  { replaces, timeoutSeconds }: { replaces: string[] | undefined; timeoutSeconds: number },
  gradeOutput: () => Promise<Grade | undefined>,
): Promise<Verdict> {
  const { attempts, replies, fault, limit, calls } = requests
  const exitCode = 'exitCode' in outcome ? outcome.exitCode : undefined
  const ending = exitCode === undefined ? 'It ran out of time' : `It exited with ${exitCode}`
  if (attempts === 0 && replaces && (fault || calls.length > 0)) {
    return errorOf(`The program named none of ${replaces.join(', ')}, so the model under test was never asked.`)
  }
  if (attempts === 0 && (exitCode === 126 || exitCode === 127))
    return errorOf(withOutput('The command could not be run', outcome))
  if (attempts === 0 && !fault) return errorOf(withOutput(`${NO_CALL} ${ending}`, outcome))

  const grade = exitCode === 0 && replies.length > 0 ? await gradeOutput() : undefined
  // A program that passes with no reply from the model has shown nothing of it.
  if (exitCode === 0 && replies.length > 0 && grade?.passed !== false)
    return { status: 'passed', diagnosis: null, grade }
  if (fault) return errorOf(fault.message, fault)
  if (limit === 'cost_limit' && replies.length === 0 && requests.attempt.number === 1)
    return errorOf('maxCostUsd has no room for even its first call.')
  if (limit && calls.some((call) => call.status === 'failed' && !isOverhead(call)))
    return errorOf(`Calls that failed used up part of its ${limit.replace('_', ' ')}.`)
  if (exitCode === undefined && requests.waitedMs >= Math.max(MIN_WAIT_MS, timeoutSeconds * 1000 * MAX_WAIT_SHARE))
    return errorOf(TIMED_OUT_WAITING)
  const diagnosis = failureOf(outcome, requests, grade)
  if (diagnosis) return { status: 'failed', diagnosis, grade }
  if (exitCode === 0) return errorOf('The program hung up on every call, and exited with 0.')
  return errorOf(withOutput(`The program exited with ${exitCode}, where 0 is a pass and 1 a failure`, outcome))
}

/** Adds the verdict of the user's check. A program that ran out of time has no result to accept. */
export function withCheck(verdict: Verdict, outcome: ProgramOutcome, { checkFailure }: ProgramRequests): Verdict {
  if (verdict.status === 'error') return verdict
  if ('timedOut' in outcome) return { ...verdict, verified: false }
  if (checkFailure && !outcome.verified) return errorOf(`A call of the check failed. ${checkFailure}`)
  const { verified, verifyError = 'The runner reported no `verified`.' } = outcome
  return verified === undefined
    ? errorOf(`The check gave no verdict. ${verifyError.slice(0, LINE_LENGTH)}`)
    : { ...verdict, verified }
}
