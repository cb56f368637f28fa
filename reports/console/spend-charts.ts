import * as Plot from '@observablehq/plot'
import { formatUsd } from '../../src/core/money.ts'
import { sum } from '../../src/scoring/statistics.ts'
import { COLOURS, figure, marginFor } from '../components/figure.ts'
import { count, formatInteger } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { dataTable, numberColumn } from '../components/table.ts'
import type { UsageView } from './api-types.ts'
import type { Period } from './period.ts'

const BUDGET_COLOUR = 'var(--bad)'

const dayFormat = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' })
const formatDay = (day: string): string => dayFormat.format(new Date(day))

const knownCost = (rows: UsageView[]): number => sum(rows.map(({ costUsd }) => costUsd ?? 0))

/** The sum of the known costs. Where there are calls and none has one, that is "unknown" and not $0. */
export function formatTotal(rows: UsageView[]): string {
  const isUnknown = rows.length > 0 && rows.every(({ costUsd }) => costUsd === null)
  return formatUsd(isUnknown ? null : knownCost(rows))
}

interface DayChart {
  period: Period
  rows: UsageView[]
  /** Each bar then holds all days up to its own. */
  isCumulative?: boolean
  budgetUsd?: number | undefined
}

interface Bar {
  day: string
  usd: number
  cost: string
  calls: number
}

function barsOf({ period, rows, isCumulative }: DayChart): Bar[] {
  return period.days.map((day) => {
    const counted = rows.filter(({ group }) => (isCumulative ? group <= day : group === day))
    return { day, usd: knownCost(counted), cost: formatTotal(counted), calls: sum(counted.map(({ calls }) => calls)) }
  })
}

/** Three to five round amounts, from 0 to at least `highest`. */
function ticksUpTo(highest: number): number[] {
  const magnitude = 10 ** Math.floor(Math.log10(highest / 4))
  const step = magnitude * ([1, 2, 2.5, 5].find((factor) => 4 * factor * magnitude >= highest) ?? 10)
  return Array.from({ length: Math.ceil(highest / step) + 1 }, (_, index) => index * step)
}

function plotOptions(bars: Bar[], budgetUsd: number | undefined, narrow: boolean): Plot.PlotOptions {
  const ticks = ticksUpTo(Math.max(budgetUsd ?? 0, ...bars.map(({ usd }) => usd)) || 1)
  const days = bars.map(({ day }) => day)
  const stride = Math.ceil(days.length / (narrow ? 4 : 8))
  const labelledDays = days.filter((_, index) => (days.length - 1 - index) % stride === 0)
  const tip = ({ day, cost, calls }: Bar): string => `${formatDay(day)}: ${cost}, ${count(calls, 'call')}`
  const budget = budgetUsd === undefined ? [] : [budgetUsd]
  return {
    height: 210,
    marginTop: 22,
    marginLeft: marginFor(ticks.map(formatUsd)),
    marginRight: 20,
    x: { type: 'band', domain: days, axis: null, label: null, padding: 0.2, round: false },
    y: { domain: [0, ticks.at(-1)], axis: null, label: null },
    marks: [
      Plot.ruleY(ticks, { stroke: COLOURS.rule }),
      Plot.axisY(ticks, { tickFormat: formatUsd, tickSize: 0, fill: COLOURS.quiet }),
      Plot.axisX(labelledDays, { tickFormat: formatDay, color: COLOURS.quiet }),
      Plot.barY(bars, { x: 'day', y: 'usd', title: tip, fill: COLOURS.good }),
      Plot.ruleY(budget, { stroke: BUDGET_COLOUR, strokeDasharray: '5 3' }),
      Plot.text(budget, {
        y: (usd) => usd,
        text: (usd) => `Budget: ${formatUsd(usd)}`,
        frameAnchor: 'left',
        dy: -9,
        dx: 2,
        fill: BUDGET_COLOUR,
      }),
    ],
  }
}

export function dayChart(chart: DayChart, caption: Content): Html {
  const bars = barsOf(chart)
  const label = chart.isCumulative ? 'Spend so far, by day' : 'Spend by day'
  const data = dataTable(label, bars.filter(({ calls }) => calls > 0).toReversed(), [
    { title: 'Day', cell: ({ day }) => day },
    { title: 'Cost', cell: ({ cost }) => cost, sort: ({ usd }) => usd },
    numberColumn('Calls', ({ calls }) => calls, formatInteger),
  ])
  return figure({ label, caption, data, chart: (_, narrow) => plotOptions(bars, chart.budgetUsd, narrow) })
}

/** From this share of a budget on, it is drawn as a warning. */
export const NEARLY_SPENT = 0.8

/** A bar in a table's cell. The numbers are beside it, so screen readers skip it. */
export function shareBar(share: number, isBudget = false): Html {
  const width = `${(100 * Math.min(1, share)).toFixed(1)}%`
  const look = isBudget && (share >= NEARLY_SPENT ? ' of-budget warning' : ' of-budget')
  return html`<svg class="share${look}" aria-hidden="true"><rect width="${width}" height="100%"/></svg>`
}

/** A budget of 0 is used up from the start. */
export function shareSpent(spentUsd: number | null, budgetUsd: number): number {
  return budgetUsd === 0 ? 1 : (spentUsd ?? 0) / budgetUsd
}
