// The API's result for a replayed conversation.
import { z } from 'zod'
import { DIAGNOSIS_KINDS } from '../../core/episode-result.ts'
import { diagnose } from '../../scoring/diagnose.ts'
import { componentsMet } from './grade.ts'
import type { Replay } from './replay.ts'
import { needsJudge } from './task.ts'

const met = z.array(z.boolean())

export const verdictSchema = z.object({
  id: z.string(),
  task: z.string(),
  model: z.string().nullable(),
  termination: z.string().describe('As recorded. Any but `user_stop` and `agent_stop` fails.'),
  passed: z.boolean(),
  recordedPassed: z.boolean().nullable().describe('The recorded verdict, if there is one.'),
  outputsMatch: z.boolean().describe('Every tool answered as it did in the recording.'),
  firstDifference: z
    .object({
      message: z.int().describe("The place of the tool's result among the recorded messages, from 0."),
      tool: z.string(),
      offset: z.int().describe('The first character that differs, from 0.'),
      recorded: z.string(),
      replayed: z.string(),
    })
    .nullable(),
  components: z.record(z.string(), z.boolean()).describe("Whether each component in the task's `reward_basis` is met."),
  checks: z
    .object({ db: z.boolean(), envAssertions: met, communicate: met, actions: met })
    .describe("Every check that needs no judge, counted or not. Each list runs parallel to the task's own."),
  judgement: z
    .enum(['recorded', 'missing'])
    .nullable()
    .describe("Where a judge counts: a replay calls none, and takes the recorded one's word. With none it passes."),
  diagnosis: z.object({ kind: z.enum(DIAGNOSIS_KINDS), text: z.string() }).nullable(),
})
export type ReplayVerdict = z.infer<typeof verdictSchema>

export function replayVerdictOf({ recording, trace, checks, grade, difference }: Replay): ReplayVerdict {
  const { id, task, model = null, termination, reward } = recording
  const isJudged = needsJudge(task) && trace.ending === 'stop'
  const judgement = checks.judgements.length > 0 ? 'recorded' : 'missing'
  return {
    id,
    task: task.id,
    model,
    termination,
    passed: grade.passed,
    recordedPassed: typeof reward === 'number' ? Math.abs(reward - 1) <= 1e-6 : null,
    outputsMatch: difference === null,
    firstDifference: difference,
    components: componentsMet(task, checks),
    checks: { db: checks.db, envAssertions: checks.assertions, communicate: checks.facts, actions: checks.actions },
    judgement: isJudged ? judgement : null,
    diagnosis: grade.passed ? null : diagnose(grade, trace),
  }
}
