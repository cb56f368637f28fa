// Turns what routings and single models did on held-out tasks into a curve, a gain and a verdict.
import { formatUsd, toUsd } from '../../../scoring/money.ts'
import type { Weights } from '../../../scoring/preferences.ts'
import { PRESET_WEIGHTS } from '../../../scoring/presets.ts'
import { seededRandom } from '../../../scoring/random.ts'
import { type Interval, quantile, rateInterval } from '../../../scoring/statistics.ts'
import { BALANCED_MARGIN, type CurvePoint, type HeldOut, type PolicySummary, pointWithin } from '../summary.ts'
import { cheapestFrom, gainOverMix, type Point, randomMix, scoreAt, topScore } from './frontier.ts'

const RESAMPLES = 400

/** Resampling fewer tasks than this gives an interval that is too narrow. */
const FEW_TASKS = 20

const RATIOS = [...Array.from({ length: 26 }, (_, index) => index / 100), 0.5, 1, 2, 4, 8, 16, 32, 64]

/** The preferences that a curve is drawn at, from no weight on cost to all of it. */
export const SWEEP: Weights[] = [
  ...RATIOS.map((ratio) => ({ outcome: Math.min(1, 1 / ratio), cost: Math.min(1, ratio), latency: 0 })),
  PRESET_WEIGHTS.cheapest,
]

/** Sums over some tasks, for one routing or one model. */
export type Sums = [count: number, passed: number, cost: number]

/** Tasks that are resampled together. Its sums follow the sweep, and then the models. */
export type Block = Sums[]

export interface Trial {
  sweep: Weights[]
  models: string[]
  blocks: Block[]
  tasks: number
}

function pointsOf({ sweep, models }: Trial, blocks: readonly Block[]): { routed: Point[]; singles: Point[] } {
  const points = [...sweep, ...models].map((_, column) => {
    let [count, passed, cost] = [0, 0, 0]
    for (const block of blocks) {
      const sums = block[column] ?? [0, 0, 0]
      count += sums[0]
      passed += sums[1]
      cost += sums[2]
    }
    return { score: passed / count, cost: cost / count }
  })
  return { routed: points.slice(0, sweep.length), singles: points.slice(sweep.length) }
}

function isMeasured({ score }: { score: number }): boolean {
  return !Number.isNaN(score)
}

function gainOn(trial: Trial, blocks: readonly Block[]): number {
  const { routed, singles } = pointsOf(trial, blocks)
  return gainOverMix(routed.filter(isMeasured), singles.filter(isMeasured))
}

function gainInterval(trial: Trial): Interval {
  const { blocks } = trial
  const random = seededRandom(0)
  const resample = (): Block[] => blocks.map(() => blocks[Math.floor(random() * blocks.length)] ?? [])
  const gains = Float64Array.from({ length: RESAMPLES }, () => gainOn(trial, resample()))
  const sorted = gains.filter(Number.isFinite).sort()
  return [quantile(sorted, 0.025) ?? 0, quantile(sorted, 0.975) ?? 0]
}

/** The cheapest point with the top score may stand at the edge of a drop, so the one before it is taken if it ties. */
function bestOf(curve: CurvePoint[]): CurvePoint | undefined {
  const edge = pointWithin({ curve, models: [] }, 0)
  const before = edge && curve[curve.indexOf(edge) - 1]
  return before?.score === edge?.score ? before : edge
}

export function heldOutOf(trial: Trial): HeldOut | null {
  const { routed, singles } = pointsOf(trial, trial.blocks)
  const mix = randomMix(singles.filter(isMeasured))
  const shown = ({ score, cost }: Point): { score: number; interval: Interval; costUsd: number } => ({
    score,
    interval: rateInterval(new Array(trial.tasks).fill(score), trial.tasks),
    costUsd: toUsd(Math.round(cost)),
  })
  const curve = trial.sweep.flatMap((preferences, index) => {
    const point = routed[index]
    return point && isMeasured(point) ? [{ preferences, ...shown(point), mixScore: scoreAt(mix, point.cost) }] : []
  })
  const models = trial.models.flatMap((model, index) => {
    const point = singles[index]
    return point && isMeasured(point) ? [{ model, ...shown(point) }] : []
  })
  const [best, balanced] = [bestOf(curve), pointWithin({ curve, models }, BALANCED_MARGIN)]
  const cheapest = curve.at(-1)
  if (!best || !balanced || !cheapest) return null
  const gain = { gain: gainOn(trial, trial.blocks), gainInterval: gainInterval(trial) }
  return { tasks: trial.tasks, curve, models, presets: { best, balanced, cheapest }, ...gain }
}

function inPoints(rate: number): string {
  return (100 * rate).toFixed(1)
}

function describe({ score, costUsd }: { score: number; costUsd: number }): string {
  return `${inPoints(score)}% at ${formatUsd(costUsd)} a task`
}

/** A gain counts only if its whole interval lies above 0. */
export function verdictOn(heldOut: HeldOut | null): Pick<PolicySummary, 'verdict' | 'useInstead'> {
  const singles = heldOut?.models.map((single) => ({ ...single, cost: single.costUsd })) ?? []
  const top = cheapestFrom(singles, topScore(singles))
  if (!heldOut || !top) {
    return { verdict: 'Nothing was measured on held-out tasks, so its gain is unknown.', useInstead: null }
  }

  const { tasks, gain, gainInterval, presets } = heldOut
  const [low, high] = gainInterval
  const lead = `${inPoints(gain)} points (95% interval ${inPoints(low)} to ${inPoints(high)})`
  const counted = `${tasks} held-out ${tasks === 1 ? 'task' : 'tasks'}`
  const where = tasks < FEW_TASKS ? `Provisionally, on only ${counted},` : `On ${counted}`
  if (Number(inPoints(low)) > 0) {
    const verdict =
      `${where} the router gains ${lead} over a random mix of its models. ` +
      `With "balanced" it scores ${describe(presets.balanced)}; ${top.model} alone scores ${describe(top)}.`
    return { verdict, useInstead: null }
  }
  const thrifty = cheapestFrom(singles, top.score - BALANCED_MARGIN)
  const otherwise = thrifty && thrifty !== top ? `, or ${thrifty.model} (${describe(thrifty)}) to spend less` : ''
  const verdict =
    `${where} the router shows no gain over a random mix of its models: ${lead}. ` +
    `Use ${top.model} alone (${describe(top)})${otherwise}.`
  return { verdict, useInstead: top.model }
}
