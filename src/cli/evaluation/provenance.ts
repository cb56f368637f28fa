// What the terminal says about episodes that were copied, and models that were left out.

import type { EvaluationView } from '../../api/evaluations/view.ts'
import type { Reused } from '../../core/plan.ts'
import { sharesTooFewSamples } from '../../scoring/leaderboard.ts'
import { count } from '../output.ts'
import { extendCommand } from './extend-command.ts'

/** `isSummary` is false once the report has no link, or has been shared in full after all. */
export function reusedLines(
  reused: Reused | null | undefined,
  verb: 'Reused' | 'Reusing',
  isSummary: boolean,
): string[] {
  if (!reused) return []
  const { from, episodes, models, summaryOnly } = reused
  const reasons = models
    .filter(({ reason }) => reason !== null)
    .map(
      ({ model, episodes: copied, reason }) =>
        `  ${model}: ${copied > 0 ? `only ${copied}` : 'none'}, because ${reason}.`,
    )
  const sharing = `The transcripts of ${from} are not shared, so a link to this report shows only a summary.`
  const cost = episodes > 0 ? ', at no cost' : ''
  return [
    `${verb} ${count(episodes, 'episode')} of ${from}${cost}.`,
    ...reasons,
    ...(summaryOnly && isSummary ? [sharing] : []),
  ]
}

export function leftOutLines(evaluation: EvaluationView): string[] {
  const { leaderboard, leftOut = [] } = evaluation
  const lines = leftOut.map(
    ({ model, tasks, repetitions }) =>
      `${model} was left out, and stays at ${count(tasks, 'task')} × ${count(repetitions, 'repetition')}.`,
  )
  const unranked = leaderboard
    .filter((row) => sharesTooFewSamples(row) && leftOut.some(({ model }) => model === row.model))
    .map(({ model }) => `Until it catches up, ${model} has too few of the tasks for a rank.`)
  return lines.length > 0 ? [...lines, ...unranked, `To catch up: ${extendCommand(evaluation, [])}`] : []
}
