// Fits a chain to some folds: the cheapest of the short chains that scores close enough to the best model there.

import { cheapestFrom, type Point } from '../frontier.ts'
import { EPSILON, sum } from '../statistics.ts'
import { type Accept, type Chain, hasEvidence, type OutcomeMatrix, replayChain } from './outcomes.ts'
import { ALL_FOLDS, type ClusterTotals, FOLDS, totalsByCluster } from './paired-sums.ts'

const SHORTLIST = 8

/** The lengths that are tried beyond a single model. Under `agree`, a chain of two would only ask its last member. */
export const CHAIN_LENGTHS: Record<Accept, number[]> = { agree: [3, 4], verify: [2, 3, 4] }

export const alone = (model: number): Chain => ({ accept: 'agree', members: [model] })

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

/** Its methods take the folds to leave out. Each chain is replayed once, however many fits try it. */
export class ChainSearch {
  readonly #byFold = new Map<string, Point[]>()
  readonly #tasksByFold: number[]

  constructor(readonly matrix: OutcomeMatrix) {
    this.#tasksByFold = sumsByFold(matrix.tasksOfCluster)
  }

  totalsOf(chain: Chain): ClusterTotals {
    return totalsByCluster(this.matrix, (row) => replayChain(this.matrix, chain, row))
  }

  /** The cheapest of the models with the top score. */
  best(leftOut: readonly number[]): ScoredChain {
    return frontierOf(this.#singles(leftOut)).at(-1) ?? { ...alone(0), score: 0, cost: 0 }
  }

  /** Every model alone, and every chain of the shortlist up to this length whose earlier members rise in cost. */
  candidates(accept: Accept, maxLength: number, leftOut: readonly number[]): ScoredChain[] {
    const singles = this.#singles(leftOut)
    const shortlist = shortlistOf(singles)
    const early = shortlist.filter((model) => hasEvidence(this.matrix.columns[model], accept))
    const lengths = CHAIN_LENGTHS[accept].filter((length) => length <= maxLength)
    const chains = lengths
      .flatMap((length) => combinations(early, length - 1))
      .flatMap((first) => shortlist.filter((last) => !first.includes(last)).map((last) => [...first, last]))
    return [...singles, ...chains.map((members) => this.#score({ accept, members }, leftOut))]
  }

  fit(accept: Accept, maxLength: number, within: number, leftOut: readonly number[]): ScoredChain {
    const best = this.best(leftOut)
    return cheapestFrom(this.candidates(accept, maxLength, leftOut), best.score - within) ?? best
  }

  #singles(leftOut: readonly number[]): ScoredChain[] {
    return this.matrix.columns.map((_, model) => this.#score(alone(model), leftOut))
  }

  #score(chain: Chain, leftOut: readonly number[]): ScoredChain {
    const key = `${chain.accept} ${chain.members}`
    const byFold = this.#byFold.get(key) ?? pointsByFold(this.totalsOf(chain))
    this.#byFold.set(key, byFold)
    const folds = ALL_FOLDS.filter((fold) => !leftOut.includes(fold))
    const tasks = sum(folds.map((fold) => this.#tasksByFold[fold] ?? 0)) || 1
    const meanOf = (field: keyof Point): number => sum(folds.map((fold) => byFold[fold]?.[field] ?? 0)) / tasks
    return { ...chain, score: meanOf('score'), cost: meanOf('cost') }
  }
}

function sumsByFold(byCluster: Float64Array): number[] {
  const sums = ALL_FOLDS.map(() => 0)
  for (let cluster = 0; cluster < byCluster.length; cluster++) {
    sums[cluster % FOLDS] = (sums[cluster % FOLDS] ?? 0) + (byCluster[cluster] ?? 0)
  }
  return sums
}

function pointsByFold({ score, cost }: ClusterTotals): Point[] {
  const costs = sumsByFold(cost)
  return sumsByFold(score).map((passed, fold) => ({ score: passed, cost: costs[fold] ?? 0 }))
}
