// What the verdict concludes, as data. The sentences are in sections/verdict.ts.

import { groupBy } from '../src/core/group-by.ts'
import { isGraded, ratesByTask, type Standing } from '../src/scoring/leaderboard.ts'
import { type Comparison, comparePaired } from '../src/scoring/paired.ts'
import { describeShared, isPartial } from '../src/scoring/shared-samples.ts'
import { EPSILON } from '../src/scoring/statistics.ts'
import { episodesOf, type Report } from './analysis.ts'
import { formatInteger } from './components/format.ts'
import type { ReportedEpisode } from './snapshot.ts'

/** A model that scores within this of the best is good enough to be chosen on price. */
export const NEAR_TOP = 0.05

/** With fewer tasks, one lucky task moves a score by over three points. */
export const FEW_TASKS = 30

export type Priced = Standing & { costPerRunUsd: number }

export interface Findings {
  /** The contenders with the top score, the cheapest first. Empty if there are none, or if none passed anything. */
  leaders: Standing[]
  /** The contenders near the top, leaders included. */
  nearTop: Standing[]
  /** The cheapest of those, if any of them has a price. */
  cheapest: Priced | undefined
}

export function isPriced(row: Standing): row is Priced {
  return row.costPerRunUsd !== null
}

const byCost = (first: Priced, second: Priced): number => first.costPerRunUsd - second.costPerRunUsd

export function scoreOf({ mean }: Standing): number {
  return mean ?? 0
}

export function computeFindings({ contenders }: Report): Findings {
  const top = contenders[0]?.mean ?? 0
  const within = (gap: number): Standing[] =>
    contenders.filter((row) => scoreOf(row) > 0 && scoreOf(row) >= top - gap - EPSILON)
  const nearTop = within(NEAR_TOP)
  const [cheapest] = nearTop.filter(isPriced).sort(byCost)
  return { leaders: within(0), nearTop, cheapest }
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
export function rankingBasis({ shared, snapshot }: Report): string | null {
  const [slots, planned] = [shared.slots, shared.plannedSamples * snapshot.repetitions].map(formatInteger)
  if (shared.dropsRepetitions) return `${slots} of each model’s ${planned} episodes`
  return isPartial(shared) ? describeShared(shared, snapshot.tasks.length) : null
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
