// Fits a chain to some folds: the cheapest of the short chains that scores close enough to the best model there.

import type { Point } from '../frontier.ts'
import { EPSILON, Z } from '../statistics.ts'
import { MAX_COST_SHARE, SLACK } from './margins.ts'
import { type Accept, type Chain, hasEvidence, type OutcomeMatrix, replayChain } from './outcomes.ts'
import { ALL_FOLDS, type ClusterTotals, FOLDS, totalsByCluster } from './paired-sums.ts'

const SHORTLIST = 8

/** The lengths that are tried beyond a single model. Under `agree`, a chain of two would only ask its last member. */
export const CHAIN_LENGTHS: Record<Accept, number[]> = { agree: [3, 4], verify: [2, 3, 4] }

/** Which chains a fit may choose from. */
export interface Shape {
  accept: Accept
  maxLength: number
  /** Such a chain seldom differs from the best model, so few tasks can confirm it. */
  endsInBest?: boolean
}

const alone = (model: number): Chain => ({ accept: 'agree', members: [model] })

export type ScoredChain = Chain & Point

function combinations(items: readonly number[], size: number): number[][] {
  if (size === 0) return [[]]
  return items.flatMap((item, index) => combinations(items.slice(index + 1), size - 1).map((rest) => [item, ...rest]))
}

const byCost = (a: Point, b: Point): number => a.cost - b.cost || b.score - a.score

/** The points that score more than every cheaper one, cheapest first. */
export function frontierOf<Item extends Point>(points: readonly Item[]): Item[] {
  const frontier: Item[] = []
  for (const point of points.toSorted(byCost)) {
    if (point.score > (frontier.at(-1)?.score ?? -1) + EPSILON) frontier.push(point)
  }
  return frontier
}

/** Peels off the cost-score frontier layer by layer, taking each layer's best first. The result is cheapest first. */
function shortlistOf(singles: readonly ScoredChain[]): number[] {
  const peeled: ScoredChain[] = []
  while (peeled.length < Math.min(SHORTLIST, singles.length)) {
    peeled.push(...frontierOf(singles.filter((single) => !peeled.includes(single))).reverse())
  }
  return peeled
    .slice(0, SHORTLIST)
    .sort(byCost)
    .flatMap(({ members }) => members)
}

const keyOf = ({ accept, members }: Chain): string => `${accept} ${members}`

function sumsByFold(byCluster: Float64Array): number[] {
  const sums = ALL_FOLDS.map(() => 0)
  for (let cluster = 0; cluster < byCluster.length; cluster++) {
    sums[cluster % FOLDS] = (sums[cluster % FOLDS] ?? 0) + (byCluster[cluster] ?? 0)
  }
  return sums
}

function sumWithout(byFold: readonly number[], leftOut: readonly number[]): number {
  return byFold.reduce((total, value, fold) => (leftOut.includes(fold) ? total : total + value), 0)
}

function remembered<Value>(known: Map<string, Value>, key: string, compute: () => Value): Value {
  const value = known.get(key) ?? compute()
  known.set(key, value)
  return value
}

/** Its methods take the folds to leave out. It keeps each chain's sums by fold, so that many fits need one replay. */
export class ChainSearch {
  readonly #totals = new Map<string, Record<keyof Point, number[]>>()
  readonly #squaredDifferences = new Map<string, number[]>()
  readonly #references = new Map<string, ClusterTotals>()
  readonly #tasks: number[]
  readonly #clusters: number[]

  constructor(readonly matrix: OutcomeMatrix) {
    this.#tasks = sumsByFold(matrix.tasksOfCluster)
    this.#clusters = sumsByFold(matrix.tasksOfCluster.map(() => 1))
  }

  totalsOf(chain: Chain): ClusterTotals {
    return totalsByCluster(this.matrix, (row) => replayChain(this.matrix, chain, row))
  }

  /** The totals of a model that others are compared with, which are needed again and again. */
  referenceTotals(best: Chain): ClusterTotals {
    return remembered(this.#references, keyOf(best), () => this.totalsOf(best))
  }

  singles(leftOut: readonly number[]): ScoredChain[] {
    return this.matrix.columns.map((_, model) => this.#score(alone(model), leftOut))
  }

  /** The cheapest of the models with the top score. */
  best(leftOut: readonly number[]): ScoredChain {
    return frontierOf(this.singles(leftOut)).at(-1) ?? { ...alone(0), score: 0, cost: 0 }
  }

  /** The chains of this shape, out of the shortlist, whose earlier members rise in cost. A model alone is one too. */
  candidates({ accept, maxLength, endsInBest }: Shape, leftOut: readonly number[]): ScoredChain[] {
    const singles = this.singles(leftOut)
    const shortlist = shortlistOf(singles)
    const early = shortlist.filter((model) => hasEvidence(this.matrix.columns[model], accept))
    const lengths = CHAIN_LENGTHS[accept].filter((length) => length <= maxLength)
    const lasts = endsInBest ? this.best(leftOut).members : shortlist
    const chains = lengths
      .flatMap((length) => combinations(early, length - 1))
      .flatMap((first) => lasts.filter((last) => !first.includes(last)).map((last) => [...first, last]))
    return [...(endsInBest ? [] : singles), ...chains.map((members) => this.#score({ accept, members }, leftOut))]
  }

  /**
   * The cheapest chain that scores close enough. One that often differs from the best model both ways would take many
   * tasks to confirm, so it gives way to one whose interval rules out a large loss, or else comes nearest to that.
   */
  fit(shape: Shape, within: number, leftOut: readonly number[]): ScoredChain {
    const best = this.best(leftOut)
    const close = this.candidates(shape, leftOut).filter(({ score }) => score >= best.score - within - EPSILON)
    let safest = { chain: best, bound: Number.NEGATIVE_INFINITY }
    for (const chain of close.filter(({ cost }) => cost < MAX_COST_SHARE * best.cost).sort(byCost)) {
      const bound = chain.score - best.score - Z * this.#standardError(chain, best, leftOut)
      if (bound >= -(within + SLACK)) return chain
      if (bound > safest.bound) safest = { chain, bound }
    }
    return safest.chain
  }

  #score(chain: Chain, leftOut: readonly number[]): ScoredChain {
    const byFold = remembered(this.#totals, keyOf(chain), () => {
      const { score, cost } = this.totalsOf(chain)
      return { score: sumsByFold(score), cost: sumsByFold(cost) }
    })
    const tasks = sumWithout(this.#tasks, leftOut) || 1
    const [score, cost] = [sumWithout(byFold.score, leftOut) / tasks, sumWithout(byFold.cost, leftOut) / tasks]
    return { accept: chain.accept, members: chain.members, score, cost }
  }

  /** That of `scoreDifference`, for a difference near 0. */
  #standardError(chain: Chain, best: Chain, leftOut: readonly number[]): number {
    const squares = remembered(this.#squaredDifferences, `${keyOf(chain)} ${best.members}`, () => {
      const reference = this.referenceTotals(best).score
      return sumsByFold(this.totalsOf(chain).score.map((score, cluster) => (score - (reference[cluster] ?? 0)) ** 2))
    })
    const [tasks, clusters] = [sumWithout(this.#tasks, leftOut), sumWithout(this.#clusters, leftOut)]
    return Math.sqrt(sumWithout(squares, leftOut) / tasks ** 2 + 2 / clusters ** 2)
  }
}
