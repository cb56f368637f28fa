// What the terminal says about episodes that were copied, and models that were left out.

import type { EvaluationView } from '../../api/evaluations/view.ts'
import type { Reused } from '../../core/plan.ts'
import { count, PROGRAM } from '../output.ts'

export function reusedLines(reused: Reused | null | undefined, verb: 'Reused' | 'Reusing'): string[] {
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
  return [`${verb} ${count(episodes, 'episode')} of ${from}${cost}.`, ...reasons, ...(summaryOnly ? [sharing] : [])]
}

export function leftOutLines({ id, leftOut = [] }: EvaluationView): string[] {
  const lines = leftOut.map(
    ({ model, tasks, repetitions }) =>
      `${model} was left out, and stays at ${count(tasks, 'task')} × ${count(repetitions, 'repetition')}.`,
  )
  return lines.length > 0 ? [...lines, `To catch up: ${PROGRAM} extend ${id}`] : []
}
