// Turns what routings and single models did on held-out tasks, or held-out draws, into a curve and a gain.
import { toUsd } from '../core/money.ts'
import type { Weights } from '../core/preferences.ts'
import { PRESET_WEIGHTS } from '../core/presets.ts'
import { seededRandom } from '../core/random.ts'
import { BALANCED_MARGIN, type CurvePoint, type HeldOut, pointWithin } from '../routing/router/summary.ts'
import { gainOverMix, type Point, randomMix, scoreAt } from '../scoring/frontier.ts'
import { MIN_DECISIVE } from '../scoring/paired.ts'
import { type Interval, quantile, rateInterval, Z } from '../scoring/statistics.ts'

const RESAMPLES = 400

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
  /** How many tasks, or draws, were held out. Each has the same weight in the sums. */
  units: number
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

/** A bootstrap of few blocks is too narrow. This is the factor from its normal interval to Student's. */
function smallSampleFactor(blocks: number): number {
  const freedom = Math.max(1, blocks - 1)
  return Math.sqrt(blocks / freedom) * (1 + (Z ** 2 + 1) / (4 * freedom))
}

function gainInterval(trial: Trial, gain: number): Interval {
  const { blocks } = trial
  const random = seededRandom(0)
  const resample = (): Block[] => blocks.map(() => blocks[Math.floor(random() * blocks.length)] ?? [])
  const gains = Float64Array.from({ length: RESAMPLES }, () => gainOn(trial, resample()))
  const sorted = gains.filter(Number.isFinite).sort()
  const bound = (fraction: number): number =>
    gain + ((quantile(sorted, fraction) ?? gain) - gain) * smallSampleFactor(blocks.length)
  const [low, high] = [Math.max(-1, bound(0.025)), Math.min(1, bound(0.975))]
  return trial.units < MIN_DECISIVE ? [Math.min(low, 0), Math.max(high, 0)] : [low, high]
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
    interval: rateInterval(new Array(trial.units).fill(score), trial.units),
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
  const gain = gainOn(trial, trial.blocks)
  const presets = { best, balanced, cheapest }
  return { tasks: trial.units, curve, models, presets, gain, gainInterval: gainInterval(trial, gain) }
}
