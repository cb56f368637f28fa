import { formatUsd } from '../../src/core/money.ts'
import { formatRate } from '../../src/core/rates.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import type { Report, Section } from '../analysis.ts'
import { figure } from '../components/figure.ts'
import { count, percent, proseList } from '../components/format.ts'
import { type Content, html } from '../components/html.ts'
import { MODEL_COLUMN, modelLabel } from '../components/labels.ts'
import { dataTable, numberColumn } from '../components/table.ts'
import { frontierOf, isPriced, type Priced, scoreOf } from '../findings.ts'
import { costChart } from './cost/chart.ts'

function scoreAndCost({ model, mean, costPerRunUsd }: Priced): Content {
  return html`${modelLabel(model)} (${percent(mean)}, ${costPerRunUsd === 0 ? 'free' : formatUsd(costPerRunUsd)})`
}

function summary({ contenders }: Report, frontier: Priced[]): Content {
  const [cheapest, costliest] = [frontier[0], frontier.at(-1)]
  if (!cheapest || !costliest)
    return 'No ranked model has both a known cost and a pass, so there is no frontier to draw.'
  // A model that passes nothing is never on the frontier, though it may be the cheapest of all.
  const beaten = contenders.filter((row) => isPriced(row) && scoreOf(row) > 0).length - frontier.length
  const scoring = contenders.some((row) => isPriced(row) && scoreOf(row) === 0) ? ' with a pass' : ''
  const rest =
    beaten > 0 &&
    ` For ${beaten === 1 ? 'the one other priced model' : `each of the other ${count(beaten, 'priced model')}`}${scoring}, one on the frontier scores at least as well for no more money.`
  if (cheapest === costliest)
    return html`${scoreAndCost(cheapest)} is alone on the frontier: among ranked models with a known cost, none scores higher, and none that passes anything is cheaper.`
  if (frontier.length <= 3)
    return html`The frontier, the best score that each price buys, is ${proseList(frontier.map(scoreAndCost))}.${rest}`
  return html`The frontier, the best score that each price buys, runs through ${count(frontier.length, 'model')} from ${scoreAndCost(cheapest)} to ${scoreAndCost(costliest)}.${rest}`
}

export function costSection(report: Report): Section | null {
  const scored = report.leaderboard.filter(({ mean }) => mean !== null)
  if (scored.filter(({ scripted }) => !scripted).length < 2) return null
  const section = { id: 'cost', title: 'Cost against score' }
  if (!scored.some((row) => !row.scripted && isPriced(row))) {
    const remedy = html` Give the models a <code>price</code>, and the next evaluation will show which is the best value.`
    const body = html`<p>No model’s cost is known, so there is nothing to set against the scores.${!report.snapshot.importedFrom && remedy}</p>`
    return { ...section, body }
  }
  const frontier = frontierOf(report)
  const onFrontier = new Set<Standing>(frontier)
  const rows = [...frontier.toReversed(), ...scored.filter((row) => !onFrontier.has(row))]
  const notes = [
    frontier.length > 0 && 'The large blue dots are the frontier: up and to the left is better.',
    scored.some(({ costPerRunUsd }) => costPerRunUsd) && 'The cost scale is logarithmic.',
    scored.some(({ scripted, rank }) => scripted || rank === null) && 'Hollow dots are scripted or unranked.',
    scored.some(({ costPerRunUsd, scripted }) => costPerRunUsd === 0 && !scripted) &&
      '“Free” counts no hardware or power.',
    !scored.every(isPriced) && 'A model of unknown cost has a lane of its own, and cannot be on the frontier.',
    scored.length > 8 && 'Where a name has no room, it is in the data below.',
  ]
  const data = dataTable('Cost and score', scored, [
    MODEL_COLUMN,
    { title: 'Score', cell: ({ mean }) => formatRate(mean, 1) },
    numberColumn('Cost per run', ({ costPerRunUsd }) => costPerRunUsd, formatUsd),
    { title: 'On the frontier', kind: 'text', cell: (row) => (onFrontier.has(row) ? 'yes' : 'no') },
  ])
  const chart = figure({
    label: 'Each model’s score against its cost per run',
    caption: notes.filter(Boolean).join(' '),
    chart: (width, narrow) => costChart(rows, frontier, width, narrow),
    data,
  })
  return { ...section, body: html`<p>${summary(report, frontier)}</p>${chart}` }
}
