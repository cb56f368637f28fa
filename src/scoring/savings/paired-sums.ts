// Sums of a design's results beside a reference model's. They add up across folds, and give cluster-robust intervals.

import { EPSILON, type Interval, rateInterval, sum, Z } from '../statistics.ts'
import type { OutcomeMatrix, Result } from './outcomes.ts'

export const FOLDS = 5
export const ALL_FOLDS = Array.from({ length: FOLDS }, (_, fold) => fold)

/** By cluster, the tasks passed and their cost. */
export interface ClusterTotals {
  score: Float64Array
  cost: Float64Array
}

/** A linear combination of a cluster's terms: its tasks, the design's score and cost, and the reference's. */
type Quantity = readonly [number, number, number, number, number]

const TERMS = 5
const TASKS: Quantity = [1, 0, 0, 0, 0]
const DIFFERENCE: Quantity = [0, 1, 0, -1, 0]
export const OWN = { score: [0, 1, 0, 0, 0], cost: [0, 0, 1, 0, 0] } as const
export const REFERENCE = { score: [0, 0, 0, 1, 0], cost: [0, 0, 0, 0, 1] } as const

export interface PairedSums {
  clusters: number
  /** Of each term, and of the product of each two. */
  totals: number[]
  products: number[]
}

/** Rows that `resultOf` has no result for count as 0, so their folds must not be summed. */
export function totalsByCluster(matrix: OutcomeMatrix, resultOf: (row: number) => Result | undefined): ClusterTotals {
  const { clusterOfRow, weightOfRow, tasksOfCluster } = matrix
  const [score, cost] = [new Float64Array(tasksOfCluster.length), new Float64Array(tasksOfCluster.length)]
  for (let row = 0; row < clusterOfRow.length; row++) {
    const result = resultOf(row)
    if (!result) continue
    const cluster = clusterOfRow[row] ?? 0
    const weight = weightOfRow[row] ?? 0
    if (result.passed) score[cluster] = (score[cluster] ?? 0) + weight
    cost[cluster] = (cost[cluster] ?? 0) + weight * result.cost
  }
  return { score, cost }
}

/** Cluster n is in fold n modulo `FOLDS`. */
function inFold(byCluster: Float64Array, fold: number): Float64Array {
  const own = new Float64Array(Math.ceil((byCluster.length - fold) / FOLDS))
  for (let index = 0; index < own.length; index++) own[index] = byCluster[fold + index * FOLDS] ?? 0
  return own
}

function dot(first: ArrayLike<number>, second: ArrayLike<number>): number {
  let total = 0
  for (let index = 0; index < first.length; index++) total += (first[index] ?? 0) * (second[index] ?? 0)
  return total
}

export function sumFold(matrix: OutcomeMatrix, own: ClusterTotals, reference: ClusterTotals, fold: number): PairedSums {
  const all = [matrix.tasksOfCluster, own.score, own.cost, reference.score, reference.cost]
  const terms = all.map((term) => inFold(term, fold))
  const products = terms.flatMap((first) => terms.map((second) => dot(first, second)))
  return { clusters: terms[0]?.length ?? 0, totals: terms.map(sum), products }
}

export function addSums(parts: readonly (PairedSums | undefined)[]): PairedSums {
  const added = (field: 'totals' | 'products', length: number): number[] =>
    Array.from({ length }, (_, index) => sum(parts.map((part) => part?.[field][index] ?? 0)))
  const clusters = sum(parts.map((part) => part?.clusters ?? 0))
  return { clusters, totals: added('totals', TERMS), products: added('products', TERMS ** 2) }
}

export const tasksIn = ({ totals }: PairedSums): number => dot(totals, TASKS)

interface Estimate {
  value: number
  variance: number
}

/** The ratio of two totals, with its variance by the delta method. */
function ratioOf({ totals, products }: PairedSums, numerator: Quantity, denominator: Quantity): Estimate {
  const below = dot(totals, denominator)
  const value = dot(totals, numerator) / below
  const residual = numerator.map((coefficient, term) => coefficient - value * (denominator[term] ?? 0))
  const pairs = residual.flatMap((first) => residual.map((second) => first * second))
  return { value, variance: Math.max(0, dot(products, pairs)) / below ** 2 }
}

export interface Measured {
  value: number
  interval: Interval
}

function nonNegative({ value, variance }: Estimate): Measured {
  const margin = Z * Math.sqrt(variance)
  return { value, interval: [Math.max(0, value - margin), value + margin] }
}

/** Its interval is a leaderboard's, on as many trials as the clusters are worth. */
export function scoreOf(sums: PairedSums, { score }: { score: Quantity }): Measured {
  const { value, variance } = ratioOf(sums, score, TASKS)
  const worth = variance < EPSILON ** 2 ? sums.clusters : (value * (1 - value)) / variance
  const trials = Math.max(1, Math.min(sums.clusters, Math.round(worth)))
  return { value, interval: rateInterval(new Array(trials).fill(value), trials) }
}

export function costPerTask(sums: PairedSums, { cost }: { cost: Quantity }): Measured {
  return nonNegative(ratioOf(sums, cost, TASKS))
}

/** The design's cost as a share of the reference's. */
export function costShare(sums: PairedSums): Measured {
  return nonNegative(ratioOf(sums, OWN.cost, REFERENCE.cost))
}

/** The design's score less the reference's. As in Bonett and Price's interval, one win and one loss widen a run of ties. */
export function scoreDifference(sums: PairedSums): Measured & { standardError: number } {
  const { value, variance } = ratioOf(sums, DIFFERENCE, TASKS)
  const standardError = Math.sqrt(variance + 2 / sums.clusters ** 2)
  const margin = Z * standardError
  return { value, standardError, interval: [Math.max(-1, value - margin), Math.min(1, value + margin)] }
}
