// What counts as a saving.

import { Z } from '../statistics.ts'
import { FOLDS } from './paired-sums.ts'

/** How far below the best model's score a design may aim. */
export const DEFAULT_WITHIN = 0.01

/** Its held-out interval must rule out a loss of this much more. Ruling out the aim itself would take thousands of tasks. */
export const SLACK = 0.02

/** The intervals are large-sample ones, and would be too narrow on fewer. */
export const MIN_CLUSTERS = 30

/** A design replaces the best model, or a simpler design, only if it costs at most this share of it. */
export const MAX_COST_SHARE = 0.9

/** On fewer tasks, even a tie on every one leaves the interval of an inner fold too wide. */
export function tasksNeeded(within: number): number {
  const inner = Math.max(MIN_CLUSTERS, (Z * Math.SQRT2) / (within + SLACK))
  return Math.ceil((Math.ceil(inner) * FOLDS) / (FOLDS - 1))
}
