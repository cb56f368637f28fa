// Chooses the simplest design that held-out tasks support, and measures that choice on tasks that had no part in it.

import { EPSILON } from '../statistics.ts'
import { CHAIN_LENGTHS, type ChainSearch, type Shape } from './chains.ts'
import { MAX_COST_SHARE, MIN_CLUSTERS, SLACK } from './margins.ts'
import { emptyValidation, SPLITS, splitRecorder, type Validation } from './nested-folds.ts'
import { type Accept, hasEvidence } from './outcomes.ts'
import { ALL_FOLDS, addSums, costShare, type PairedSums, scoreDifference, sumFold } from './paired-sums.ts'

export type Design =
  | ({ kind: 'chain' } & Shape)
  /** `point` is the index of its weights in the sweep. */
  | { kind: 'router'; overCascades: boolean; point: number }

export interface Trial extends Validation {
  design: Design
}

export interface Choice {
  /** Undefined if no saving is supported, which leaves the best model alone. */
  design: Design | undefined
  /** The results of choosing in this way, on folds that each choice had not seen. */
  heldOut: PairedSums
  /** The results of that design alone, on folds that each of its fits had not seen. */
  ofDesign: PairedSums
}

/** A single model, and then each length of chain that the records allow, shortest first, and of one length the safer. */
export function chainTrials(search: ChainSearch, accepts: readonly Accept[], within: number): Trial[] {
  const { columns } = search.matrix
  const longer = accepts.flatMap((accept) => {
    const usable = columns.filter((column) => hasEvidence(column, accept)).length
    const lengths = CHAIN_LENGTHS[accept].filter((length) => length <= Math.min(usable + 1, columns.length))
    return lengths.flatMap((maxLength) => [true, false].map((endsInBest) => ({ accept, maxLength, endsInBest })))
  })
  const shapes = [{ accept: 'agree' as const, maxLength: 1 }, ...longer.sort((a, b) => a.maxLength - b.maxLength)]
  return shapes.map((shape) => {
    let validation = emptyValidation()
    for (const leftOut of SPLITS) {
      const results = search.totalsOf(search.fit(shape, within, leftOut))
      validation = splitRecorder(search, leftOut)(validation, results)
    }
    return { design: { kind: 'chain', ...shape }, ...validation }
  })
}

function showsSaving(sums: PairedSums, within: number): boolean {
  if (sums.clusters < MIN_CLUSTERS) return false
  return scoreDifference(sums).interval[0] >= -(within + SLACK) && costShare(sums).interval[1] < 1 - EPSILON
}

/**
 * A router's weights are chosen by these results, from a sweep so fine that one point lies at any limit. So it must
 * meet the aim with a standard error to spare, or it would miss it on new tasks more often than not.
 */
function isSupported({ kind }: Design, sums: PairedSums, within: number): boolean {
  const { value, standardError } = scoreDifference(sums)
  return showsSaving(sums, within) && (kind === 'chain' || value - standardError >= -within)
}

/** A router's points are equally simple, and so compete on cost alone. */
function familyOf(design: Design): string {
  return design.kind === 'router' ? `router ${design.overCascades}` : JSON.stringify(design)
}

function simplestSupported(
  trials: readonly Trial[],
  sumsOf: (trial: Trial) => PairedSums,
  within: number,
): Trial | undefined {
  const supported = trials
    .filter((trial) => isSupported(trial.design, sumsOf(trial), within))
    .map((trial) => ({ trial, family: familyOf(trial.design), share: costShare(sumsOf(trial)).value }))
  let chosen: { trial?: Trial; share: number } = { share: 1 }
  for (const family of new Set(supported.map((one) => one.family))) {
    const [cheapest] = supported.filter((one) => one.family === family).sort((a, b) => a.share - b.share)
    if (cheapest && cheapest.share < MAX_COST_SHARE * chosen.share) chosen = cheapest
  }
  return chosen.trial
}

/** `trials` must be in order of simplicity. */
export function choose(search: ChainSearch, trials: readonly Trial[], within: number): Choice {
  const best = search.referenceTotals(search.best([]))
  const byFold = ALL_FOLDS.map((fold) => {
    const trial = simplestSupported(trials, ({ inner }) => addSums([inner[fold]]), within)
    return trial?.outer[fold] ?? sumFold(search.matrix, search.referenceTotals(search.best([fold])), best, fold)
  })
  const heldOut = addSums(byFold)
  const trial = simplestSupported(trials, ({ outer }) => addSums(outer), within)
  return {
    design: showsSaving(heldOut, within) ? trial?.design : undefined,
    heldOut,
    ofDesign: trial ? addSums(trial.outer) : heldOut,
  }
}
