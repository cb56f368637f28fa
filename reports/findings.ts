// What the verdict concludes, as data. The sentences are in text/.

import { groupBy } from '../src/core/group-by.ts'
import { isGraded, ratesByTask, type Standing } from '../src/scoring/leaderboard.ts'
import { type Comparison, comparePaired } from '../src/scoring/paired.ts'
import { isPartial } from '../src/scoring/shared-samples.ts'
import { EPSILON } from '../src/scoring/statistics.ts'
import { episodesOf, type Report } from './analysis.ts'
import { modelName } from './components/labels.ts'
import type { ReportedEpisode } from './snapshot.ts'
import type { Basis, Scored } from './text/en/verdict.ts'

/** A model that scores within this of the best is good enough to be chosen on price. */
export const NEAR_TOP = 0.05

/** With fewer tasks, one lucky task moves a score by over three points. */
export const FEW_TASKS = 30

export type Priced = Standing & { costPerRunUsd: number }

export interface Findings {
  /** The contenders with the top score, the cheapest first. Empty if none passed anything, or one is challenged. */
  leaders: Standing[]
  /** The contenders near the top, leaders included. */
  nearTop: Standing[]
  /** The cheapest of those, if any of them has a price. */
  cheapest: Priced | undefined
  /** The models without a rank that may be better than every contender, the highest score first. */
  challengers: Standing[]
}

export function isPriced(row: Standing): row is Priced {
  return row.costPerRunUsd !== null
}

const byCost = (first: Priced, second: Priced): number => first.costPerRunUsd - second.costPerRunUsd

export function scoreOf({ mean }: Standing): number {
  return mean ?? 0
}

export function scored(report: Report, row: Standing): Scored {
  return { name: modelName(report, row.model), score: scoreOf(row), usd: row.costPerRunUsd }
}

/** A model without a rank may be the best if it leads the top contender in score, or on the episodes that both have. */
function findChallengers(report: Report): Standing[] {
  const [top] = report.contenders
  if (!top) return []
  const leads = (row: Standing): boolean =>
    scoreOf(row) > scoreOf(top) + EPSILON || (comparisonOf(report, row, top)?.difference ?? 0) > EPSILON
  return report.focus.filter((row) => row.rank === null && leads(row))
}

export function computeFindings(report: Report): Findings {
  const { contenders } = report
  const challengers = findChallengers(report)
  if (challengers.length > 0) return { leaders: [], nearTop: [], cheapest: undefined, challengers }
  const top = contenders[0]?.mean ?? 0
  const within = (gap: number): Standing[] =>
    contenders.filter((row) => scoreOf(row) > 0 && scoreOf(row) >= top - gap - EPSILON)
  const nearTop = within(NEAR_TOP)
  const [cheapest] = nearTop.filter(isPriced).sort(byCost)
  return { leaders: within(0), nearTop, cheapest, challengers }
}

/** Compares two models on the slots that count in both scores. For ranked models, the lead is the gap in scores. */
export function comparisonOf(report: Report, first: Standing, second: Standing): Comparison | null {
  const { rates, shared } = report
  if (first.rank !== null && second.rank !== null) {
    return comparePaired(rates.get(first.model) ?? new Map(), rates.get(second.model) ?? new Map())
  }
  const ratesAgainst = (own: Standing, rival: Standing): Map<string, number> => {
    const graded = new Set(episodesOf(report, rival).filter(isGraded).map(shared.slotOf))
    const isPaired = (episode: ReportedEpisode): boolean =>
      graded.has(shared.slotOf(episode)) && ((own.rank ?? rival.rank) === null || shared.has(episode))
    return ratesByTask(episodesOf(report, own).filter(isPaired))
  }
  return comparePaired(ratesAgainst(first, second), ratesAgainst(second, first))
}

/** What the ranking rests on, such as "90 of the 100 tasks". Null if it leaves nothing out. */
export function rankingBasis({ shared, snapshot }: Report): Basis | null {
  const { slots, samples, plannedSamples: planned } = shared
  if (shared.dropsRepetitions) return { unit: 'episodes', shared: slots, planned: planned * snapshot.repetitions }
  if (!isPartial(shared)) return null
  return { unit: planned > snapshot.tasks.length ? 'variants' : 'tasks', shared: samples, planned }
}

/** On how many tasks a model both passed and failed the very same input. */
export function countUnstableTasks({ episodes }: Report, model: string): number {
  const isMixed = (trials: ReportedEpisode[]): boolean =>
    trials.some(({ status }) => status === 'passed') && trials.some(({ status }) => status === 'failed')
  const byTask = [...(episodes.get(model)?.values() ?? [])]
  return byTask.filter((ofTask) => [...groupBy(ofTask, ({ variant }) => variant).values()].some(isMixed)).length
}

/** The Pareto frontier of cost and score among the priced contenders, the cheapest first. */
export function frontierOf({ contenders }: Report): Priced[] {
  const priced = contenders.filter(isPriced).filter((row) => scoreOf(row) > 0)
  const dominates = (first: Priced, second: Priced): boolean => {
    const lead = scoreOf(first) - scoreOf(second)
    const saving = second.costPerRunUsd - first.costPerRunUsd
    return lead > -EPSILON && saving >= 0 && (lead > EPSILON || saving > 0)
  }
  return priced.filter((row) => !priced.some((other) => dominates(other, row))).sort(byCost)
}

/** A sentence about the real models must then set the baselines aside, or the leaderboard would contradict it. */
export function hasBaselinePassed({ leaderboard }: Report): boolean {
  return leaderboard.some(({ scripted, rank, mean }) => scripted && rank !== null && mean)
}
