import type { Standing } from '../../src/scoring/leaderboard.ts'
import type { Report, Section } from '../analysis.ts'
import { figure } from '../components/figure.ts'
import { type Content, html } from '../components/html.ts'
import { modelColumn } from '../components/labels.ts'
import { paragraph, sentences } from '../components/prose.ts'
import { dataTable, numberColumn } from '../components/table.ts'
import { frontierOf, hasBaselinePassed, isPriced, type Priced, scored, scoreOf } from '../findings.ts'
import { costChart } from './cost/chart.ts'

function summary(report: Report, frontier: Priced[]): Content {
  const words = report.text.cost
  const models = frontier.map((row) => scored(report, row))
  const [cheapest, costliest] = [models[0], models.at(-1)]
  if (!cheapest || !costliest) return words.noFrontier(hasBaselinePassed(report))
  if (cheapest === costliest) return words.frontierOfOne(cheapest)
  // A model that passes nothing is never on the frontier, though it may be the cheapest of all.
  const priced = report.contenders.filter(isPriced)
  const passing = priced.filter((row) => scoreOf(row) > 0).length
  const beaten = passing - frontier.length
  return sentences(
    models.length <= 3 ? words.frontierOfFew(models) : words.frontierOfMany(models.length, cheapest, costliest),
    beaten > 0 && words.beaten(beaten, passing < priced.length),
  )
}

export function costSection(report: Report): Section | null {
  const { format } = report
  const { cost: words, terms } = report.text
  const graded = report.leaderboard.filter(({ mean }) => mean !== null)
  if (graded.filter(({ scripted }) => !scripted).length < 2) return null
  const section = { id: 'cost', title: words.title }
  if (!graded.some((row) => !row.scripted && isPriced(row))) {
    return { ...section, body: paragraph(words.noCosts, !report.snapshot.importedFrom && words.givePrices) }
  }
  const frontier = frontierOf(report)
  const onFrontier = new Set<Standing>(frontier)
  const rows = [...frontier.toReversed(), ...graded.filter((row) => !onFrontier.has(row))]
  const caption = sentences(
    frontier.length > 0 && words.blueDots,
    graded.some(({ costPerRunUsd }) => costPerRunUsd) && words.logarithmic,
    graded.some(({ scripted, rank }) => scripted || rank === null) && words.hollowDots,
    graded.some(({ costPerRunUsd, scripted }) => costPerRunUsd === 0 && !scripted) && words.freeMeans,
    !graded.every(isPriced) && words.unknownLane,
    graded.length > 8 && words.crowded,
  )
  const data = dataTable(words.tableLabel, graded, [
    modelColumn(report),
    { title: terms.score, cell: ({ mean }) => format.rate(mean, 1) },
    numberColumn(terms.costPerRun, ({ costPerRunUsd }) => costPerRunUsd, format.usd),
    { title: words.onFrontier, kind: 'text', cell: (row) => (onFrontier.has(row) ? terms.yes : terms.no) },
  ])
  const chart = figure({
    label: words.chartLabel,
    caption,
    chart: (width, narrow) => costChart(report, rows, frontier, width, narrow),
    data,
    wording: report,
  })
  return { ...section, body: html`${paragraph(summary(report, frontier))}${chart}` }
}
