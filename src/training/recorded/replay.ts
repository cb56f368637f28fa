// A member that is a cascade needs no outcomes of its own: they follow from those of its chain's models.

import { ApiError, oneOf } from '../../core/errors.ts'
import { hasEvidence } from '../../scoring/savings/outcomes.ts'
import type { Replay, TrainingInput } from '../types.ts'
import { type ReplayedCascade, type SharedRows, sharedRowsOf, withCascades } from './shared-rows.ts'
import type { TrainingTable } from './table.ts'

function replayable({ matrix }: SharedRows, { candidates }: TrainingInput, { chains }: Replay): ReplayedCascade[] {
  return chains.flatMap(({ id, models }) => {
    const members = models.map((model) => matrix.models.indexOf(model))
    const hasAnswers = members.slice(0, -1).every((member) => hasEvidence(matrix.columns[member], 'agree'))
    const candidate = candidates.find((one) => one.id === id)
    return candidate && hasAnswers && !members.includes(-1) ? { candidate, chain: { accept: 'agree', members } } : []
  })
}

/** `table` has the candidates and the models of their chains. The result has the candidates alone. */
export function replayCascades(table: TrainingTable, input: TrainingInput, replay: Replay): TrainingTable {
  const shared = sharedRowsOf(table, input.seed)
  const cascades = shared ? replayable(shared, input, replay) : []
  const widened = shared && cascades.length > 0 ? withCascades(shared, cascades) : table
  const candidates = widened.candidates.filter(({ id }) => !replay.models.some((model) => model.id === id))
  if (candidates.length === 0) {
    const names = oneOf(replay.chains.map(({ id }) => id))
    const message = `The outcomes of ${names} cannot be worked out, since their models' lack an answer or a cost. Add those, or evaluate the cascades themselves.`
    throw new ApiError(422, 'no_outcomes', message)
  }
  const indices = widened.candidates.map((candidate) => candidates.indexOf(candidate))
  for (const example of widened.examples) {
    for (const outcome of example.outcomes) outcome.model = indices[outcome.model] ?? -1
    example.outcomes = example.outcomes.filter(({ model }) => model >= 0)
  }
  return { ...widened, candidates, examples: widened.examples.filter(({ outcomes }) => outcomes.length > 0) }
}
