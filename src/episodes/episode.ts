import type { Decision, Diagnosis, EpisodeResult, EpisodeStatus, Grade, Transcript } from '../core/episode-result.ts'
import { ApiError, messageOf } from '../core/errors.ts'
import { DIAGNOSIS_LENGTH } from '../core/finding.ts'
import type { Settings } from '../core/plan.ts'
import type { CallContext } from '../models/model.ts'
import { diagnose } from '../scoring/diagnose.ts'
import type { EpisodeStart, Suite } from '../suites/suite.ts'
import type { LoggingContext, ToolLog } from '../tools/tool.ts'
import { Conversation } from './conversation.ts'
import { suiteModelCall } from './suite-models.ts'
import { type TalliedReply, tallyEpisode } from './tally.ts'

export interface EpisodeOptions {
  suite: Suite
  start: EpisodeStart
  settings: Pick<Settings, 'maxTurns' | 'maxOutputTokens' | 'judge' | 'user'>
  /** With a meter and a journal that are this episode's alone. */
  context: CallContext
}

/** An episode's result, less what only its caller knows: its id, its model and its place in an evaluation. */
export type EpisodeOutcome = Pick<EpisodeResult, 'status' | 'turns' | 'cost' | 'latencyMs' | 'diagnosis' | 'tally'>

export interface FinishedEpisode {
  outcome: EpisodeOutcome
  transcript: Transcript
}

/** An episode under way: its conversation, and what is gathered beside it for the result. */
export interface Episode {
  conversation: Conversation
  /** For the agent's calls: it keeps their decisions and added tools' calls, and offers baselines their scripts. */
  context: LoggingContext
  /** The agent's replies. Whoever drives the episode adds them. */
  replies: TalliedReply[]
  /** Grades the conversation, which must have ended. */
  grade(): Promise<FinishedEpisode>
  /** The result of an episode that an infrastructure error ended. */
  fail(error: unknown): FinishedEpisode
  /** The transcript so far. */
  transcript(): Transcript
  close(): void
}

type Verdict = Grade & { verified: boolean | undefined }

export function errorDiagnosis(error: unknown): Diagnosis {
  const text = messageOf(error).slice(0, DIAGNOSIS_LENGTH)
  return { kind: 'error', text, ...(error instanceof ApiError && { code: error.code }) }
}

export async function openEpisode({ suite, start, settings, context }: EpisodeOptions): Promise<Episode> {
  const environment = await suite.open(start)
  const conversation = new Conversation(environment, {
    maxTurns: settings.maxTurns ?? suite.maxTurns,
    journal: context.journal,
    askUser: settings.user === undefined ? undefined : suiteModelCall('user', settings.user, context),
  })
  const replies: Episode['replies'] = []
  const decisions: Decision[] = []
  const toolLog: ToolLog = { calls: [], position: () => conversation.messages.length }
  let scripts: ReturnType<typeof environment.scripts> | undefined

  function transcript(verdict?: Grade): Transcript {
    const { messages, asides, ending, failedCalls } = conversation
    const { expected = null, actual = null } = verdict ?? {}
    const calls = [...context.meter.calls]
    const graded = { expected, actual, ...(verdict?.untold.length && { untold: verdict.untold }) }
    return { messages, asides, ending, failedCalls, tools: environment.tools, calls, decisions, ...graded }
  }

  function finish(status: EpisodeStatus, diagnosis: Diagnosis | null, verdict?: Verdict): FinishedEpisode {
    const { messages, turns, failedCalls } = conversation
    const sums = tallyEpisode({ messages, replies, failedCalls: failedCalls.length, calls: context.meter.calls })
    if (verdict?.unjudged) sums.tally.unjudged = 1
    sums.tally.verified = verdict?.verified
    return { outcome: { status, turns, diagnosis, ...sums }, transcript: transcript(verdict) }
  }

  async function grade(): Promise<FinishedEpisode> {
    const { messages, asides, ending, turns, failedCalls, maxOutputTokens } = conversation
    const trace = { messages, asides, ending: ending ?? 'reply', turns, failedCalls, maxOutputTokens }
    const askJudge = settings.judge === undefined ? undefined : suiteModelCall('judge', settings.judge, context)
    let asked = 0
    const verified = await environment.verify?.(trace)
    const graded = await environment.grade(
      { ...trace, addedToolCalls: toolLog.calls },
      askJudge && ((request) => askJudge(request, `judge/${asked++}`)),
    )
    const verdict = { ...graded, verified }
    if (verdict.passed) return finish('passed', null, verdict)
    return finish('failed', diagnose(verdict, trace), verdict)
  }

  return {
    conversation,
    context: {
      ...context,
      toolLog,
      explain(decision) {
        decisions.push(decision)
        context.explain(decision)
      },
      scripts() {
        scripts ??= environment.scripts()
        return scripts
      },
    },
    replies,
    grade,
    fail: (error) => finish('error', errorDiagnosis(error)),
    transcript,
    close: () => environment.close?.(),
  }
}
