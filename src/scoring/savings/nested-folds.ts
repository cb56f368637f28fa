// Nested cross-validation. A design is fitted without each fold, to measure it, and without each pair of folds, so that
// the choice among designs can be made without the fold that the choice is then measured on.

import type { ChainSearch } from './chains.ts'
import { ALL_FOLDS, addSums, type ClusterTotals, type PairedSums, sumFold } from './paired-sums.ts'

/** The folds that each fit leaves out. */
export const SPLITS: number[][] = ALL_FOLDS.flatMap((fold) => [
  [fold],
  ...ALL_FOLDS.slice(fold + 1).map((other) => [fold, other]),
])

/** A design's held-out results, by outer fold. */
export interface Validation {
  /** On that fold, beside the model that is best on all tasks. */
  outer: PairedSums[]
  /** On the other folds, from fits that never saw that one, beside the model that is best without it. */
  inner: PairedSums[]
}

export function emptyValidation(): Validation {
  return { outer: ALL_FOLDS.map(() => addSums([])), inner: ALL_FOLDS.map(() => addSums([])) }
}

/** Returns a function that adds to a validation the results of a fit that left out these folds. */
export function splitRecorder(
  search: ChainSearch,
  leftOut: readonly number[],
): (validation: Validation, results: ClusterTotals) => Validation {
  const { matrix } = search
  const references = leftOut.map((fold) => search.referenceTotals(search.best(leftOut.length === 1 ? [] : [fold])))
  return ({ outer, inner }, results) => {
    const added = (sums: PairedSums, fold: number): PairedSums => {
      const reference = references[leftOut.indexOf(fold)]
      const measuredOn = leftOut.find((other) => other !== fold) ?? fold
      return reference ? addSums([sums, sumFold(matrix, results, reference, measuredOn)]) : sums
    }
    return leftOut.length === 1 ? { outer: outer.map(added), inner } : { outer, inner: inner.map(added) }
  }
}
