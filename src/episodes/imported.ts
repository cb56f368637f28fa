// A conversation that was recorded elsewhere, as an episode of ours.

import { type Nano, toNano } from '../core/money.ts'
import { diagnosisOf } from '../scoring/diagnosis-text.ts'
import { EMPTY_TRANSCRIPT } from '../store/episodes.ts'
import type { Recording } from '../suites/tau2/recording.ts'
import type { Replay } from '../suites/tau2/replay.ts'
import { agentTools } from '../suites/tau2/tau2-suite.ts'
import { type ReplayVerdict, replayVerdictOf } from '../suites/tau2/verdict.ts'
import type { FinishedEpisode } from './episode.ts'
import { tallyEpisode } from './tally.ts'

/** Terminations that are no fault of the agent. */
const FAULTS = ['infrastructure_error', 'user_error']

/** τ²-bench writes 0 for a model whose price it does not know. */
function knownCost(usd: number | null | undefined): Nano | null {
  return usd ? toNano(usd) : null
}

/** The time from each message that the agent answered to its answer. */
function latencyOf({ messages }: Recording): number {
  const times = messages.map(({ timestamp }) => Date.parse(timestamp ?? ''))
  const waits = messages.map(({ role }, index) =>
    role === 'assistant' ? (times[index] ?? 0) - (times[index - 1] ?? Number.NaN) : 0,
  )
  return waits.filter((wait) => wait > 0).reduce((sum, wait) => sum + wait, 0)
}

function warningsOf(verdict: ReplayVerdict, { mode }: Recording, solo: boolean): string[] {
  const { outputsMatch, passed, recordedPassed, judgement } = verdict
  return [
    !outputsMatch && "A tool's recorded output differs from its replay, so the run may have used other data.",
    recordedPassed === !passed && 'The verdict here differs from the recorded one.',
    judgement === 'missing' &&
      "The recording holds no judge's verdict, so its assertions in natural language count as met.",
    solo !== (mode === 'solo') &&
      `It was recorded ${solo ? 'with a user' : 'in solo mode'}, unlike this suite's episodes.`,
  ].filter((warning) => warning !== false)
}

export function importedEpisode(replay: Replay, suite: { solo: boolean }): FinishedEpisode {
  const { recording, trace, grade, state: play } = replay
  const { messages, asides, ending, failedCalls, turns } = trace
  const verdict = replayVerdictOf(replay)
  const isFault = FAULTS.includes(recording.termination)
  const fault = diagnosisOf('error', { type: 'ended_as', termination: `"${recording.termination}"` })
  const { tally } = tallyEpisode({ messages, failedCalls: failedCalls.length, replies: [], calls: [] })
  const warnings = warningsOf(verdict, recording, suite.solo)
  const { expected, actual, untold } = grade
  const tools = agentTools(play)
  const graded = grade.passed ? 'passed' : 'failed'
  return {
    outcome: {
      status: isFault ? 'error' : graded,
      turns,
      cost: knownCost(recording.agent_cost),
      latencyMs: latencyOf(recording),
      diagnosis: isFault ? fault : verdict.diagnosis,
      tally: {
        ...tally,
        userCost: play.solo ? undefined : knownCost(recording.user_cost),
        warnings: warnings.length > 0 ? warnings : undefined,
      },
    },
    transcript: {
      ...EMPTY_TRANSCRIPT,
      messages,
      asides,
      ending,
      failedCalls,
      tools,
      expected,
      actual,
      ...(untold.length > 0 && { untold }),
    },
  }
}
