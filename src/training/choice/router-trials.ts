// Routers as designs to choose from: over the models, and over the models and a few cascades of them.

import { yieldPeriodically } from '../../core/concurrency.ts'
import { forecast } from '../../routing/router/policy.ts'
import { rankByUtility, scoreCandidates } from '../../routing/router/ranking.ts'
import { cheapestFrom } from '../../scoring/frontier.ts'
import { CHAIN_LENGTHS, type ChainSearch, frontierOf } from '../../scoring/savings/chains.ts'
import type { Trial } from '../../scoring/savings/choose.ts'
import { emptyValidation, splitRecorder } from '../../scoring/savings/nested-folds.ts'
import type { Chain } from '../../scoring/savings/outcomes.ts'
import { FOLDS, totalsByCluster } from '../../scoring/savings/paired-sums.ts'
import { SWEEP } from '../held-out.ts'
import { type Dataset, fitRecorded, outcomeCost } from '../recorded/fit.ts'
import { type SharedRows, withCascades } from '../recorded/shared-rows.ts'

/** The most that `cascadesForRouter` gives. */
export const ROUTER_CASCADES = 3

/** Of the chains on the frontier that cost less than the best model: the cheapest, the cheapest close to it, and the top. */
export function cascadesForRouter(search: ChainSearch, within: number, leftOut: readonly number[]): Chain[] {
  const best = search.best(leftOut)
  const frontier = frontierOf(
    search.candidates({ accept: 'agree', maxLength: Math.max(...CHAIN_LENGTHS.agree) }, leftOut),
  )
  const chains = frontier.filter(({ members, cost }) => members.length > 1 && cost < best.cost)
  const picked = new Set([chains[0], cheapestFrom(chains, best.score - within), chains.at(-1)])
  return [...picked].filter((chain) => chain !== undefined)
}

export function untriedRouters(overCascades: boolean): Trial[] {
  return SWEEP.map((_, point) => ({ design: { kind: 'router', overCascades, point }, ...emptyValidation() }))
}

interface Split {
  shared: SharedRows
  search: ChainSearch
  leftOut: number[]
  within: number
  seed: number
}

/** For each held-out row, the candidate that each point of the sweep picks. */
async function routeHeldOut(dataset: Dataset, { shared, leftOut, seed }: Split): Promise<(Uint8Array | undefined)[]> {
  const { examples } = dataset
  const isHeldOut = (row: number): boolean => leftOut.includes((shared.matrix.clusterOfRow[row] ?? 0) % FOLDS)
  // A router could learn a prompt by heart, so it is not fitted to any that is near-identical to a held-out one.
  const heldOutTasks = new Set(examples.filter((_, row) => isHeldOut(row)).map(({ task }) => task))
  const policy = await fitRecorded(
    { ...dataset, examples: examples.filter(({ task }) => !heldOutTasks.has(task)) },
    seed,
  )
  const picks: (Uint8Array | undefined)[] = []
  for (const [row, example] of examples.entries()) {
    await yieldPeriodically(row)
    if (!isHeldOut(row)) continue
    const scored = scoreCandidates(dataset.candidates, example.inputTokens, forecast(policy, example.input))
    const routed = SWEEP.map((weights) => rankByUtility(scored, weights)[0])
    picks[row] = Uint8Array.from(routed, (first) => (first ? scored.indexOf(first) : 0))
  }
  return picks
}

/** Fits one router without these folds, and adds its results on them to the trials of all its points. */
export async function addSplit(trials: readonly Trial[], split: Split): Promise<Trial[]> {
  const { shared, search, leftOut, within } = split
  const overCascades = trials.some(({ design }) => design.kind === 'router' && design.overCascades)
  const chains = overCascades ? cascadesForRouter(search, within, leftOut) : []
  // No model's id has a space, and without a price a candidate goes by its recorded cost.
  const cascades = chains.map((chain) => ({ chain, candidate: { id: `chain ${chain.members}`, price: null } }))
  const dataset = withCascades(shared, cascades)
  const picks = await routeHeldOut(dataset, split)
  const record = splitRecorder(search, leftOut)
  return trials.map((trial, point) => {
    const results = totalsByCluster(shared.matrix, (row) => {
      const example = dataset.examples[row]
      const outcome = example?.outcomes[picks[row]?.[point] ?? -1]
      return example && outcome && { passed: outcome.passed, cost: outcomeCost(outcome, example, dataset) ?? 0 }
    })
    return { ...trial, ...record(trial, results) }
  })
}
