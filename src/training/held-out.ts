// Turns the results of routings and single models on held-out tasks, or draws, into a curve of score against cost.

import { toUsd } from '../core/money.ts'
import type { Weights } from '../core/preferences.ts'
import { PRESET_WEIGHTS } from '../core/preferences.ts'
import { seededRandom } from '../core/random.ts'
import { BALANCED_MARGIN, type CurvePoint, type HeldOut, pointWithin } from '../routing/router/summary.ts'
import { gainOverMix, type Point, randomMix, scoreAt } from '../scoring/frontier.ts'
import { MIN_DECISIVE } from '../scoring/paired.ts'
import { type Interval, quantile, rateInterval, sum, Z } from '../scoring/statistics.ts'

const RESAMPLES = 400

const RATIOS = [...Array.from({ length: 26 }, (_, index) => index / 100), 0.5, 1, 2, 4, 8, 16, 32, 64]

/** The preferences that a curve is drawn at, from no weight on cost to all of it. */
export const SWEEP: Weights[] = [
  ...RATIOS.map((ratio) => ({ outcome: Math.min(1, 1 / ratio), cost: Math.min(1, ratio), latency: 0 })),
  PRESET_WEIGHTS.cheapest,
]

/** Sums over some tasks, for one routing or one model. The last is of each count times its inverse propensity. */
export type Sums = [count: number, passed: number, cost: number, weighted?: number]

/** Tasks that the bootstrap resamples together. It has sums for each point of the sweep, and then for each model. */
export type Block = Sums[]

interface HeldOutBlocks {
  sweep: Weights[]
  models: string[]
  blocks: Block[]
  /** How many tasks, or draws, were held out. Each has the same weight in the sums. */
  units: number
}

export function sumColumn(blocks: readonly Block[], column: number): Sums {
  const total = (index: 0 | 1 | 2): number => sum(blocks.map((block) => block[column]?.[index] ?? 0))
  return [total(0), total(1), total(2)]
}

function pointsOf({ sweep, models }: HeldOutBlocks, blocks: readonly Block[]): { routed: Point[]; singles: Point[] } {
  const points = [...sweep, ...models].map((_, column) => {
    const [count, passed, cost] = sumColumn(blocks, column)
    return { score: passed / count, cost: cost / count }
  })
  return { routed: points.slice(0, sweep.length), singles: points.slice(sweep.length) }
}

const hasScore = ({ score }: Point): boolean => !Number.isNaN(score)

function gainOn(heldOut: HeldOutBlocks, blocks: readonly Block[]): number {
  const { routed, singles } = pointsOf(heldOut, blocks)
  return gainOverMix(routed.filter(hasScore), singles.filter(hasScore))
}

/** A bootstrap over few blocks gives too narrow an interval. This factor widens it to Student's t interval. */
function smallSampleFactor(blocks: number): number {
  const degreesOfFreedom = Math.max(1, blocks - 1)
  return Math.sqrt(blocks / degreesOfFreedom) * (1 + (Z ** 2 + 1) / (4 * degreesOfFreedom))
}

function gainInterval(heldOut: HeldOutBlocks, gain: number): Interval {
  const { blocks } = heldOut
  const random = seededRandom(0)
  const resample = (): Block[] => blocks.map(() => blocks[Math.floor(random() * blocks.length)] ?? [])
  const gains = Float64Array.from({ length: RESAMPLES }, () => gainOn(heldOut, resample()))
  const sorted = gains.filter(Number.isFinite).sort()
  const bound = (fraction: number): number =>
    gain + ((quantile(sorted, fraction) ?? gain) - gain) * smallSampleFactor(blocks.length)
  const [low, high] = [Math.max(-1, bound(0.025)), Math.min(1, bound(0.975))]
  return heldOut.units < MIN_DECISIVE ? [Math.min(low, 0), Math.max(high, 0)] : [low, high]
}

/** The score may drop just past the cheapest point that has the top score, so the point before it is taken if it ties. */
function bestPreset(curve: CurvePoint[]): CurvePoint | undefined {
  const edge = pointWithin({ curve, models: [] }, 0)
  const before = edge && curve[curve.indexOf(edge) - 1]
  return before?.score === edge?.score ? before : edge
}

/** Kish's effective sample size: where few rows have the chosen model, its score rests on those few. */
function effectiveUnits({ blocks, units }: HeldOutBlocks, column: number): number {
  const weighted = sum(blocks.map((block) => block[column]?.[3] ?? 0))
  const [count] = sumColumn(blocks, column)
  return weighted > 0 ? Math.max(1, Math.min(units, Math.round(count ** 2 / weighted))) : units
}

export function summariseHeldOut(heldOut: HeldOutBlocks): HeldOut | null {
  const { routed, singles } = pointsOf(heldOut, heldOut.blocks)
  const mix = randomMix(singles.filter(hasScore))
  const toSummary = (
    { score, cost }: Point,
    column: number,
  ): { score: number; interval: Interval; costUsd: number } => {
    const units = effectiveUnits(heldOut, column)
    return { score, interval: rateInterval(new Array(units).fill(score), units), costUsd: toUsd(Math.round(cost)) }
  }
  const curve = heldOut.sweep.flatMap((preferences, index) => {
    const point = routed[index]
    return point && hasScore(point)
      ? [{ preferences, ...toSummary(point, index), mixScore: scoreAt(mix, point.cost) }]
      : []
  })
  const models = heldOut.models.flatMap((model, index) => {
    const point = singles[index]
    return point && hasScore(point) ? [{ model, ...toSummary(point, heldOut.sweep.length + index) }] : []
  })
  const [best, balanced] = [bestPreset(curve), pointWithin({ curve, models }, BALANCED_MARGIN)]
  const cheapest = curve.at(-1)
  if (!best || !balanced || !cheapest) return null
  const gain = gainOn(heldOut, heldOut.blocks)
  const presets = { best, balanced, cheapest }
  return { tasks: heldOut.units, curve, models, presets, gain, gainInterval: gainInterval(heldOut, gain) }
}
