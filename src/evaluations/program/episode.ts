// One episode of a program, in its Runner: hands it out, waits for its outcome, and makes the usual result of that.

import type { Transcript } from '../../core/episode-result.ts'
import { BudgetError } from '../../core/errors.ts'
import { fingerprint } from '../../core/hash.ts'
import { DEFAULT_TIMEOUT_SECONDS } from '../../core/plan.ts'
import { rejectAttempt, rejectedAttempts, withAttempts } from '../../episodes/attempts.ts'
import { errorDiagnosis } from '../../episodes/episode.ts'
import { MAX_LOG_LENGTH } from '../../episodes/message-log.ts'
import { suiteModelCall } from '../../episodes/suite-models.ts'
import { tallyEpisode } from '../../episodes/tally.ts'
import type { ModelEpisode } from '../../episodes/turn-loop.ts'
import type { CallContext } from '../../models/model.ts'
import { sum } from '../../scoring/statistics.ts'
import { EMPTY_TRANSCRIPT } from '../../store/episodes.ts'
import type { Judge, ProgramTasks, Suite } from '../../suites/suite.ts'
import type { ActiveAssignment } from '../assignment.ts'
import type { Handout } from './exchange.ts'
import { Lease } from './lease.ts'
import { ProgramRequests } from './requests.ts'
import { newEpisodeToken } from './token.ts'
import { type Verdict, verdictOf, withCheck } from './verdict.ts'

const CUT_LOG = `A transcript holds its first ${MAX_LOG_LENGTH} characters, and a longer one was cut there.`

/** A runner's request for an episode. */
export interface Claim {
  /** The index of the Runner object. */
  runner: number
  leaseSeconds: number | undefined
  onHandout(handout: Handout): void
}

interface ProgramOptions {
  suite: Suite
  program: ProgramTasks
  claim: Claim
  sql: SqlStorage
  /** For the judge. The program's own calls are made by the proxy. */
  context: CallContext
}

/** Undefined if its runner fell silent, it was stopped, or a cascade's next member must try. It is then handed out again. */
export async function playProgram(
  active: ActiveAssignment,
  options: ProgramOptions,
): Promise<ModelEpisode | undefined> {
  const { suite, program, claim, sql, context } = options
  const { id, scope, model, slot } = active.assignment
  const { evaluation, settings } = active.config
  const { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, maxTurns = suite.maxTurns, judge, replaces, verifies } = settings
  const maxCostUsd = settings.constraints?.maxCostUsd
  const rejected = await rejectedAttempts(context.journal)
  const attempt = rejected.length + 1
  // The judge's calls are on the meter, which keeps its own history.
  const earlierCalls =
    rejected.at(-1)?.calls.filter((call) => !context.meter.calls.some(({ id }) => id === call.id)) ?? []
  const requests = new ProgramRequests(sql, scope, { maxTurns, maxCostUsd }, { number: attempt, earlierCalls })
  const token = newEpisodeToken(evaluation, claim.runner)
  const task = program.inputOf(slot.task)
  const terms = {
    timeoutSeconds: timeoutSeconds * (verifies ? 2 : 1),
    leaseSeconds: claim.leaseSeconds,
    isSerial: maxCostUsd !== undefined,
  }
  const lease = new Lease({ token, requests, stop: active.stop, ...terms })

  function transcript(): Transcript {
    const { log, tools, decisions } = requests
    const calls = [...requests.calls, ...context.meter.calls]
    return { ...EMPTY_TRANSCRIPT, messages: log.messages, tools: [...tools.values()], calls, decisions }
  }

  active.lease = lease
  active.episode = { transcript }
  claim.onHandout({ id, model, repetition: slot.repetition, attempt, task, token, timeoutSeconds })
  const outcome = await lease.outcome()
  if (!outcome) return undefined

  const { stdout = '', output = '' } = outcome
  // An earlier run of this episode may have had another output judged.
  const path = `judge/${fingerprint(stdout).toString(36)}`
  const askJudge: Judge | undefined = judge
    ? (request) => suiteModelCall('judge', judge, context)(request, path)
    : undefined
  const gradeOutput = () => program.grade(slot.task, stdout, askJudge)
  const graded = await verdictOf(outcome, requests, { replaces, timeoutSeconds }, gradeOutput).catch(
    (error: unknown): Verdict => {
      if (error instanceof BudgetError || context.signal.aborted) throw error
      return { status: 'error', diagnosis: errorDiagnosis(error) }
    },
  )
  const { status, diagnosis, fault, grade, verified } = verifies ? withCheck(graded, outcome, requests) : graded

  const { expected = null, actual = null } = grade ?? {}
  const kept = { ...transcript(), ending: requests.limit ?? ('reply' as const), expected, actual, output }
  const { replies, attempts, log } = requests
  // Only a cascade that verifies needs the check, so no other model is charged for it.
  const usesCheck = kept.decisions.some(({ attemptsLeft }) => attemptsLeft !== undefined)
  const checks = usesCheck ? [] : kept.calls.filter(({ role }) => role === 'check')
  const sums = tallyEpisode({
    ...kept,
    calls: kept.calls.filter((call) => !checks.includes(call)),
    failedCalls: 0,
    replies,
  })
  sums.tally.checkCost = sum(checks.map(({ cost }) => cost ?? 0)) || undefined
  if (grade?.unjudged) sums.tally.unjudged = 1
  sums.tally.verified = verified
  if (log.isCut) sums.tally.warnings = [...(sums.tally.warnings ?? []), CUT_LOG]
  // A cascade goes on after a reply that the program crashed on, as it would in production.
  const crashed = status === 'error' && replies.length > 0 && 'exitCode' in outcome && outcome.exitCode > 1
  const findings = {
    fatal: fault?.fatal,
    outage: fault?.outage,
    modelFailed: fault ? fault.modelFailed : crashed,
    madeNoCall: attempts === 0,
  }
  const played = { outcome: { status, turns: replies.length, diagnosis, ...sums }, transcript: kept, ...findings }
  return (await rejectAttempt(context.journal, played, attempt)) ? undefined : withAttempts(played, rejected)
}
