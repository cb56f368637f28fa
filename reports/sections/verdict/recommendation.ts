// The verdict's first half: which model to use, and how sure that is.

import { formatUsd } from '../../../src/core/money.ts'
import { differenceInPoints, formatRate, formatRateRange } from '../../../src/core/rates.ts'
import type { Standing } from '../../../src/scoring/leaderboard.ts'
import type { Comparison } from '../../../src/scoring/paired.ts'
import { EPSILON } from '../../../src/scoring/statistics.ts'
import type { Report } from '../../analysis.ts'
import { count, formatInteger, percent, pValue, roughly, signedPoints, spellNumber } from '../../components/format.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { modelLabel, modelList } from '../../components/labels.ts'
import { comparisonOf, type Findings, isPriced, type Priced, rankingBasis, scoreOf } from '../../findings.ts'

/** A gap this large is not close, even where the test cannot confirm it. */
const WIDE_GAP = 0.15

const name = ({ model }: Standing): Html => modelLabel(model)

function atCost({ costPerRunUsd }: Standing): string {
  if (costPerRunUsd === null) return 'at an unknown cost'
  return costPerRunUsd === 0 ? 'at no cost' : `at ${formatUsd(costPerRunUsd)} a\u00a0run`
}

function pointsApart(difference: number): string {
  const size = differenceInPoints(difference, 1)
  if (size === 0) return 'under 0.1 points'
  return `${size} ${size === 1 ? 'point' : 'points'}`
}

function withoutWinner({ snapshot, contenders, focus }: Report): Html {
  const [only] = contenders
  if (contenders.some(({ ownMean }) => ownMean)) return html`No ranked model passed any of the shared tasks.`
  if (only)
    return contenders.length === 1 ? html`${name(only)} passed no episode.` : html`No ranked model passed an episode.`
  if (focus.every(({ scripted }) => scripted))
    return html`Only scripted baselines ran, so there is no model to choose yet.`
  if (snapshot.status === 'running') return html`It is too early to name a best model.`
  return html`No model has enough graded episodes to be ranked.`
}

/** The verdict in one sentence. A link's preview shows it too. */
export function headline(report: Report, { leaders, cheapest }: Findings): Html {
  const [best] = leaders
  if (!best) return withoutWinner(report)
  const score = percent(best.mean)
  const sharedTop = `${spellNumber(leaders.length)} models share the top score`
  if (report.contenders.length === 1) return html`${name(best)} scored ${score}, ${atCost(best)}.`
  if (cheapest && !leaders.includes(cheapest)) {
    const top = leaders.length === 1 ? html`${name(best)} scored highest` : sharedTop
    const gap = pointsApart(scoreOf(best) - scoreOf(cheapest))
    return html`${top}, ${score}. ${name(cheapest)} comes within ${gap}, ${atCost(cheapest)}.`
  }
  if (leaders.length === 1) return html`${name(best)} scored highest: ${score}, ${atCost(best)}.`
  const atLowestCost = leaders.filter(({ costPerRunUsd }) => costPerRunUsd === cheapest?.costPerRunUsd)
  if (atLowestCost.length !== 1) return html`${modelList(leaders, 3)} share the top score, ${score}.`
  const priced = leaders.every(isPriced) || best.costPerRunUsd === 0 ? '' : ' with a known cost'
  return html`${sharedTop}, ${score}. The cheapest${priced} is ${name(best)}, ${atCost(best)}.`
}

function saving(cheapest: Priced, best: Standing): string {
  if (!best.costPerRunUsd || cheapest.costPerRunUsd === 0) return ''
  const share = cheapest.costPerRunUsd / best.costPerRunUsd
  return `, which is ${share < 0.01 ? 'under 1' : formatRate(share)}% of what the best costs`
}

function describeCosts({ leaders, nearTop, cheapest }: Findings, best: Standing): Content {
  const unpriced = nearTop.filter((row) => !isPriced(row))
  if (nearTop.length === 1) return 'No other model comes within five points.'
  if (!cheapest) return 'No model within five points of the top has a known cost, so none can be called the cheapest.'
  const doubt = cheapest.costPerRunUsd > 0 && ', and may be lower'
  const gap = unpriced.length > 0 && html` The cost of ${modelList(unpriced)} is unknown${doubt}.`
  if (!leaders.includes(cheapest)) {
    return html`The cheapest within five points is ${name(cheapest)}: ${percent(cheapest.mean)} ${atCost(cheapest)}${saving(cheapest, best)}.${gap}`
  }
  const [costliest = cheapest] = nearTop.filter(isPriced).sort((a, b) => b.costPerRunUsd - a.costPerRunUsd)
  if (costliest.costPerRunUsd === cheapest.costPerRunUsd)
    return gap || 'Those within five points of the top all cost the same.'
  const among = nearTop.length === leaders.length ? 'Among them' : 'Within five points of the top'
  return html`${among}, a run over all tasks costs from ${formatUsd(cheapest.costPerRunUsd)} (${name(cheapest)}) to
    ${formatUsd(costliest.costPerRunUsd)} (${name(costliest)}).${gap}`
}

export function bestModel(report: Report, findings: Findings): Html | null {
  const [best] = findings.leaders
  if (!best?.interval) return null
  const interval = `${formatRateRange(...best.interval)}%`
  if (report.contenders.length === 1) {
    return html`<p>On more tasks like these, its pass rate would probably lie within ${interval} (a 95% interval).
      There is no other ranked model to compare it with.</p>`
  }
  const cost = best.costPerRunUsd ? `, and a run over all tasks cost ${formatUsd(best.costPerRunUsd)}` : ''
  const onShared = report.shared.dropsRepetitions ? ' on the shared repetitions' : ' on the shared tasks'
  const top =
    findings.leaders.length === 1
      ? html`${name(best)} passed ${percent(best.mean)} of its episodes${rankingBasis(report) && onShared}, with a 95% interval of ${interval}${cost}.`
      : html`${modelList(findings.leaders, 5)} each scored ${percent(best.mean)}.`
  return html`<p><strong>The best.</strong> ${top} ${describeCosts(findings, best)}</p>`
}

export interface DecidingPair {
  best: Standing
  rival: Standing
  comparison: Comparison
}

/** Whether the data supports the choice. */
export function certainty({ best, rival, comparison }: DecidingPair): Html {
  const { difference, interval, tasks, wins, losses, p, separated, tasksNeeded } = comparison
  const range = `${signedPoints(interval[0])}\u00a0to\u00a0${signedPoints(interval[1])} points`
  const lead = html`${name(best)} is ${pointsApart(difference)} ahead of ${name(rival)}`
  if (separated) {
    return html`<p><strong>The lead holds up.</strong> ${lead}:
      better on ${count(wins, 'task')} and worse on ${formatInteger(losses)} (paired 95% interval ${range}, ${pValue(p)}).</p>`
  }
  const isTied = Math.abs(difference) < EPSILON
  const state = isTied ? html`${name(best)} and ${name(rival)} are level` : lead
  const needed = tasksNeeded && `A gap of this size takes ${roughly(tasksNeeded)} tasks to show.`
  return html`<p><strong>${Math.abs(difference) > WIDE_GAP ? 'Too few tasks to tell.' : 'Too close to call.'}</strong> ${state}, but on ${count(tasks, 'task')} the true difference could be anywhere
    from ${range}. That shows neither that they differ nor that they are equal. ${needed ?? 'Only more tasks can narrow that.'}</p>`
}

/** The comparison that the choice rests on: the best against the cheaper pick, or else against its nearest rival. */
export function decidingPair(report: Report, { leaders, cheapest }: Findings): DecidingPair | null {
  const [best] = leaders
  const rival = cheapest && !leaders.includes(cheapest) ? cheapest : report.contenders[1]
  const comparison = best && rival && comparisonOf(report, best, rival)
  return best && rival && comparison ? { best, rival, comparison } : null
}
