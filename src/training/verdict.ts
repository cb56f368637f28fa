// Says what a training has shown, and what the router will do because of it.

import { formatUsd } from '../core/money.ts'
import { differenceInPoints, formatRate } from '../core/rates.ts'
import { BALANCED_MARGIN, type HeldOut, type KnownTasks, showsGain } from '../routing/router/summary.ts'
import { cheapestFrom, topScore } from '../scoring/frontier.ts'
import type { TrainingResult } from './types.ts'

/** A result on fewer tasks or draws than this is called provisional. */
const MIN_FIRM_UNITS = 20

type SingleModelPoint = HeldOut['models'][number]

const signedPoints = (difference: number): string =>
  (Math.sign(difference) * differenceInPoints(difference, 1)).toFixed(1)
const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`

function describe({ score, costUsd }: { score: number; costUsd: number }): string {
  return `${formatRate(score, 1)}% at ${formatUsd(costUsd)} a task`
}

/** The cheapest single model that scores this close to the best. */
function singleWithin(models: readonly SingleModelPoint[], margin: number): SingleModelPoint | undefined {
  const singles = models.map((single) => ({ ...single, cost: single.costUsd }))
  return cheapestFrom(singles, topScore(singles) - margin)
}

function describeGain(measured: HeldOut, units: number, counted: string): string {
  const { gain, gainInterval, presets } = measured
  const where = units < MIN_FIRM_UNITS ? `Provisionally, on only ${counted},` : `On ${counted}`
  const lead = `${signedPoints(gain)} points (95% interval ${gainInterval.map((bound) => signedPoints(bound)).join(' to ')})`
  const top = singleWithin(measured.models, 0)
  if (!top || !showsGain(measured)) return `${where} the router shows no gain over a random mix of its models: ${lead}.`
  return (
    `${where} the router gains ${lead} over a random mix of its models. ` +
    `With "balanced" it scores ${describe(presets.balanced)}; ${top.model} alone scores ${describe(top)}.`
  )
}

function describeKnownTasks(known: KnownTasks): string {
  const counted = `${count(known.draws, 'new draw')} of ${count(known.tasks, 'task')} that it learnt from`
  return describeGain(known, known.draws, counted)
}

function describeRouting({ heldOut, knownTasks, singles, policy }: TrainingResult, model: string): string {
  if (policy.coverage?.examples) {
    return `Rows without ids may be variants of fewer tasks, so that holds only for requests like them: one unlike any in training goes to ${model}.`
  }
  if (showsGain(heldOut)) return `A request whose words are unlike any in training goes to ${model}.`
  if (showsGain(knownTasks)) {
    return `That holds for those tasks only: the policy routes requests like them, and any other goes to ${model}.`
  }
  const measured = (heldOut ?? knownTasks)?.models ?? []
  const alone = measured.flatMap((one) =>
    singles.filter(({ model }) => model === one.model).map((own) => ({ ...one, ...own })),
  )
  const cheaper = singleWithin(alone, BALANCED_MARGIN)
  const named = alone.find((single) => single.model === model)
  const otherwise =
    cheaper && named && cheaper.costUsd < named.costUsd
      ? ` To spend less, {"within": ${BALANCED_MARGIN}} picks ${cheaper.model} (${describe(cheaper)}).`
      : ''
  return `Use ${model} alone${named ? ` (${describe(named)})` : ''}: the router sends every request to it.${otherwise}`
}

/** `singleModel` gets the requests that the policy is not used for. */
export function trainingVerdict(trained: TrainingResult, singleModel: string | null): string {
  const { heldOut, knownTasks, policy } = trained
  const sentences = [
    heldOut
      ? describeGain(
          heldOut,
          heldOut.tasks,
          count(heldOut.tasks, policy.coverage?.examples ? 'held-out prompt' : 'held-out task'),
        )
      : 'Nothing was measured on held-out tasks, so its gain there is unknown.',
    knownTasks && describeKnownTasks(knownTasks),
    singleModel && describeRouting(trained, singleModel),
  ]
  return sentences.filter(Boolean).join(' ')
}
