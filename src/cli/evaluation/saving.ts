import type { EvaluationView } from '../../api/evaluations/view.ts'
import { modelIdSchema } from '../../models/spec.ts'
import { MIN_CLUSTERS } from '../../scoring/savings/margins.ts'
import type { ChosenDesign, Saving } from '../../scoring/savings/saving.ts'
import { createWords, describeSaving } from '../../scoring/savings/wording.ts'
import { evaluationPath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { suggestedCommand } from '../output.ts'

function howToCreate(chosen: ChosenDesign): string {
  const words = createWords(chosen)
  if (!words) return ''
  // An imported model may have any name, but only one that is an id can be registered.
  if (chosen.models.every((model) => modelIdSchema.safeParse(model).success)) {
    return `To create it: ${suggestedCommand(words)}`
  }
  return 'To create it, import the results again with valid model ids: letters, digits and _ . : @ + / -'
}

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
  return [`You could spend less. ${describeSaving(answer.saving)}`, howToCreate(answer.saving.chosen)]
}
