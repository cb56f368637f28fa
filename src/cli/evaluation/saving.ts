import type { EvaluationView } from '../../api/evaluations/view.ts'
import { MIN_CLUSTERS } from '../../scoring/savings/margins.ts'
import type { Saving } from '../../scoring/savings/saving.ts'
import { createWords, describeSaving } from '../../scoring/savings/wording.ts'
import { evaluationPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { suggestedCommand } from '../output.ts'

/** What a cheaper choice would save, if held-out tasks support one. */
export async function savingLines(
  client: Client,
  { id, status, leaderboard, shared }: EvaluationView,
): Promise<string[]> {
  const contenders = leaderboard.filter(({ rank, scripted }) => rank !== null && !scripted)
  if (status === 'running' || contenders.length < 2 || shared.tasks < MIN_CLUSTERS) return []
  // The results are worth showing without it, and an older server has no such route.
  const answer = await client
    .call<{ saving: Saving | null }>('GET', `${evaluationPath(id)}/saving`)
    .catch(() => undefined)
  if (!answer?.saving?.chosen) return []
  const words = createWords(answer.saving.chosen)
  return [
    `You could spend less. ${describeSaving(answer.saving)}`,
    words ? `To create it: ${suggestedCommand(words)}` : '',
  ]
}
