import type { EvaluationView } from '../../api/evaluations/view.ts'
import { extendWords } from '../../core/commands.ts'
import { suggestedCommand } from '../output.ts'

/** The command that runs what an evaluation lacks, under a budget. `without` is by default who is left out now. */
export function extendCommand(
  evaluation: EvaluationView,
  without = (evaluation.leftOut ?? []).map(({ model }) => model),
): string {
  const { id, runsProgram, verifies, takesBudget, budgetUsd, costUsd, status, progress, race } = evaluation
  const words = extendWords({
    ...{ id, runsProgram, verifies, without, takesBudget, budgetUsd },
    isStopped: status === 'stopped',
    spentUsd: costUsd ?? 0,
    graded: progress.finished - progress.errors,
    planned: Math.max(progress.total, race?.fullEpisodes ?? 0),
  })
  return suggestedCommand(words)
}
