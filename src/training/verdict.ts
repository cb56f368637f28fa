// Says what a training has shown, and what the router will do because of it.
import { formatUsd } from '../core/money.ts'
import {
  BALANCED_MARGIN,
  type HeldOut,
  type KnownTasks,
  type PolicySummary,
  showsGain,
} from '../routing/router/summary.ts'
import { cheapestFrom, topScore } from '../scoring/frontier.ts'

/** With fewer than this, a few more could overturn the result. */
const FEW = 20

type HeldOutResults = Pick<PolicySummary, 'heldOut' | 'knownTasks' | 'singles' | 'useInstead'>
type Measured = HeldOut['models'][number]

const inPoints = (rate: number): string => (100 * rate).toFixed(1)
const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`

function describe({ score, costUsd }: { score: number; costUsd: number }): string {
  return `${inPoints(score)}% at ${formatUsd(costUsd)} a task`
}

/** The cheapest single model that scores this close to the best. */
function singleWithin(models: readonly Measured[], margin: number): Measured | undefined {
  const singles = models.map((single) => ({ ...single, cost: single.costUsd }))
  return cheapestFrom(singles, topScore(singles) - margin)
}

function finding(measured: HeldOut, units: number, counted: string): string {
  const { gain, gainInterval, presets } = measured
  const where = units < FEW ? `Provisionally, on only ${counted},` : `On ${counted}`
  const lead = `${inPoints(gain)} points (95% interval ${gainInterval.map(inPoints).join(' to ')})`
  const top = singleWithin(measured.models, 0)
  if (!top || !showsGain(measured)) return `${where} the router shows no gain over a random mix of its models: ${lead}.`
  return (
    `${where} the router gains ${lead} over a random mix of its models. ` +
    `With "balanced" it scores ${describe(presets.balanced)}; ${top.model} alone scores ${describe(top)}.`
  )
}

function onKnownTasks(known: KnownTasks): string {
  const counted = `${count(known.draws, 'new draw')} of ${count(known.tasks, 'task')} that it learnt from`
  return finding(known, known.draws, counted)
}

function consequence({ heldOut, knownTasks, singles }: HeldOutResults, model: string): string {
  if (showsGain(knownTasks)) {
    return `That holds for those tasks only: the policy routes requests like them, and any other goes to ${model}.`
  }
  const alone = ((heldOut ?? knownTasks)?.models ?? []).map((one) => ({
    ...one,
    ...singles?.find((single) => single.model === one.model),
  }))
  const thrifty = singleWithin(alone, BALANCED_MARGIN)
  const named = alone.find((single) => single.model === model)
  const otherwise =
    thrifty && named && thrifty.costUsd < named.costUsd
      ? ` To spend less, {"within": ${BALANCED_MARGIN}} picks ${thrifty.model} (${describe(thrifty)}).`
      : ''
  return `Use ${model} alone${named ? ` (${describe(named)})` : ''}: the router sends every request to it.${otherwise}`
}

export function verdictOn(findings: HeldOutResults): string {
  const { heldOut, knownTasks, useInstead } = findings
  const sentences = [
    heldOut
      ? finding(heldOut, heldOut.tasks, count(heldOut.tasks, 'held-out task'))
      : 'Nothing was measured on held-out tasks, so its gain there is unknown.',
    knownTasks && onKnownTasks(knownTasks),
    useInstead && consequence(findings, useInstead),
  ]
  return sentences.filter(Boolean).join(' ')
}
