// The verdict's first half: which model to use, and how sure that is.

import type { Standing } from '../../../src/scoring/leaderboard.ts'
import type { Comparison } from '../../../src/scoring/paired.ts'
import { EPSILON } from '../../../src/scoring/statistics.ts'
import type { Report } from '../../analysis.ts'
import type { Content, Html } from '../../components/html.ts'
import { modelName, modelNames } from '../../components/labels.ts'
import { paragraph, sentences, strong } from '../../components/prose.ts'
import {
  comparisonOf,
  type Findings,
  hasBaselinePassed,
  isPriced,
  rankingBasis,
  scored,
  scoreOf,
} from '../../findings.ts'

/** A gap this large is not close, even where the test cannot confirm it. */
const WIDE_GAP = 0.15

function withoutWinner(report: Report, [challenger]: Standing[]): Content {
  const { snapshot, contenders, focus, text } = report
  const words = text.verdict
  const [only] = contenders
  if (challenger)
    return text.unranked.headline(modelName(report, challenger.model), scoreOf(challenger), challenger.graded)
  if (contenders.some(({ ownMean }) => ownMean)) return words.noSharedPass(hasBaselinePassed(report))
  if (only && contenders.length === 1) return words.onlyModelFailed(modelName(report, only.model))
  if (only) return words.noPass(hasBaselinePassed(report))
  if (focus.every(({ scripted }) => scripted)) return words.onlyBaselines
  if (snapshot.status === 'running') return words.tooEarly
  return words.noneRanked(report.leaderboard.some(({ rank }) => rank !== null))
}

/** The verdict in a sentence or two. A link's preview shows it too. */
export function headline(report: Report, { leaders, cheapest, challengers }: Findings): Content {
  const words = report.text.verdict
  const [first] = leaders
  if (!first) return withoutWinner(report, challengers)
  const best = scored(report, first)
  const sharedTop = words.sharedTop(leaders.length, best.score)
  if (report.contenders.length === 1) return words.onlyModel(best)
  if (cheapest && !leaders.includes(cheapest)) {
    const runnerUp = words.comesWithin(scored(report, cheapest), best.score - scoreOf(cheapest))
    return sentences(leaders.length === 1 ? words.highest(best) : sharedTop, runnerUp)
  }
  if (leaders.length === 1) return words.highestAtCost(best)
  const atLowestCost = leaders.filter(({ costPerRunUsd }) => costPerRunUsd === cheapest?.costPerRunUsd)
  if (atLowestCost.length !== 1) return words.sharedTopByName(modelNames(report, leaders, 3), best.score)
  const isSurelyCheapest = leaders.every(isPriced) || best.usd === 0
  return sentences(sharedTop, isSurelyCheapest ? words.cheapest(best) : words.cheapestKnown(best))
}

function describeCosts(report: Report, { leaders, nearTop, cheapest }: Findings, best: Standing): Content {
  const words = report.text.verdict
  if (nearTop.length === 1) return words.noneNear
  if (!cheapest) return words.noneNearPriced
  const unpriced = nearTop.filter((row) => !isPriced(row))
  const unknownCost = cheapest.costPerRunUsd > 0 ? words.unknownCostMayBeLower : words.unknownCost
  const unknown = unpriced.length > 0 && unknownCost(modelNames(report, unpriced))
  if (!leaders.includes(cheapest)) {
    const share = best.costPerRunUsd && cheapest.costPerRunUsd ? cheapest.costPerRunUsd / best.costPerRunUsd : null
    return sentences(words.cheapestNear(scored(report, cheapest), share), unknown)
  }
  const [costliest = cheapest] = nearTop.filter(isPriced).sort((a, b) => b.costPerRunUsd - a.costPerRunUsd)
  if (costliest.costPerRunUsd === cheapest.costPerRunUsd) return unknown || words.sameCost
  const range = nearTop.length === leaders.length ? words.costsOfLeaders : words.costsNearTop
  return sentences(range(scored(report, cheapest), scored(report, costliest)), unknown)
}

export function bestModel(report: Report, findings: Findings): Html | null {
  const words = report.text.verdict
  const [best] = findings.leaders
  if (!best?.interval) return null
  if (report.contenders.length === 1) return paragraph(words.alone(best.interval))
  const sharedOnly = rankingBasis(report) && (report.shared.dropsRepetitions ? 'repetitions' : 'tasks')
  const top =
    findings.leaders.length === 1
      ? words.bestPassed(scored(report, best), best.interval, sharedOnly)
      : words.eachScored(modelNames(report, findings.leaders, 5), scoreOf(best))
  return paragraph(strong(words.theBest), top, describeCosts(report, findings, best))
}

export interface DecidingPair {
  best: Standing
  rival: Standing
  comparison: Comparison
}

/** Whether the data supports the choice. */
export function certainty(report: Report, { best, rival, comparison }: DecidingPair): Html {
  const words = report.text.verdict
  const { difference, separated, tasksNeeded } = comparison
  const pair = [modelName(report, best.model), modelName(report, rival.model), comparison] as const
  if (separated) return paragraph(words.leadHolds(...pair))
  return paragraph(
    strong(Math.abs(difference) > WIDE_GAP ? words.tooFewTasks : words.tooClose),
    Math.abs(difference) < EPSILON ? words.uncertainTie(...pair) : words.uncertainLead(...pair),
    words.showsNeither,
    tasksNeeded ? words.tasksNeeded(tasksNeeded) : words.moreTasks,
  )
}

/** The comparison that the choice rests on: the best against the cheaper pick, or else against its nearest rival. */
export function decidingPair(report: Report, { leaders, cheapest }: Findings): DecidingPair | null {
  const [best] = leaders
  const rival = cheapest && !leaders.includes(cheapest) ? cheapest : report.contenders[1]
  const comparison = best && rival && comparisonOf(report, best, rival)
  return best && rival && comparison ? { best, rival, comparison } : null
}
