import * as Plot from '@observablehq/plot'
import { EPSILON } from '../../src/scoring/statistics.ts'
import type { Report, Section, TaskResult } from '../analysis.ts'
import { COLOURS, figure, marginFor } from '../components/figure.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { taskLabel, taskText } from '../components/labels.ts'
import { paragraph } from '../components/prose.ts'
import { dataTable } from '../components/table.ts'
import type { RateBasis } from '../text/en/tasks.ts'
import { outcomeGrid } from './tasks/grid.ts'

/** With more tasks than this, the chart counts them by difficulty instead of naming each. */
const MAX_BARS = 20

type RatedTask = TaskResult & { rate: number }

const alwaysPassed = ({ rate }: RatedTask): boolean => rate > 1 - EPSILON

function barLabel({ id, name }: RatedTask, narrow: boolean): string {
  return taskText(name && name !== id ? `${id} ${name}` : id, narrow ? 20 : 44)
}

function bars(report: Report, tasks: RatedTask[], basis: RateBasis): Html {
  const { tasks: words, terms } = report.text
  const { percent } = report.format
  const chart = (_width: number, narrow: boolean): Plot.PlotOptions => {
    const labels = tasks.map((task) => barLabel(task, narrow))
    const y = (_: RatedTask, index: number): number => index
    return {
      height: tasks.length * 24 + 8,
      marginTop: 4,
      marginBottom: 4,
      marginLeft: marginFor(labels),
      marginRight: 48,
      x: { domain: [0, 1], axis: null },
      y: { type: 'band', padding: 0.62, tickSize: 0, label: null, tickFormat: (index: number) => labels[index] },
      marks: [
        Plot.barX(tasks, { x: 1, y, fill: COLOURS.rule }),
        Plot.barX(tasks, { x: 'rate', y, fill: COLOURS.good, title: ({ id, summary }: RatedTask) => summary ?? id }),
        Plot.text(tasks, { x: 1, y, dx: 44, textAnchor: 'end', text: ({ rate }: RatedTask) => percent(rate) }),
      ],
    }
  }
  const data = dataTable(words.barsTable, tasks, [
    { title: terms.task, cell: (task) => taskLabel(task) },
    { title: words.passRate, cell: ({ rate }) => percent(rate) },
  ])
  return figure({ label: words.barsLabel, caption: words.barsCaption(basis), chart, data, wording: report })
}

function histogram(report: Report, tasks: RatedTask[], basis: RateBasis): Html {
  const { tasks: words, terms } = report.text
  const { integer } = report.format
  const names = [words.never, '1–20', '21–40', '41–60', '61–80', '81–99', words.always]
  const binOf = (task: RatedTask): number => (alwaysPassed(task) ? 6 : Math.ceil(task.rate * 5 - EPSILON))
  const bins = names.map((name, bin) => ({ name, tasks: tasks.filter((task) => binOf(task) === bin).length }))
  return figure({
    label: words.histogramLabel,
    caption: words.histogramCaption(basis),
    wording: report,
    chart: () => ({
      height: 200,
      marginTop: 24,
      marginLeft: 0,
      marginRight: 0,
      x: { domain: names, tickSize: 0, label: null, padding: 0.15 },
      y: { axis: null },
      marks: [
        Plot.barY(bins, { x: 'name', y: 'tasks', fill: COLOURS.good }),
        Plot.text(bins, { x: 'name', y: 'tasks', dy: -9, text: (bin) => integer(bin.tasks) }),
        Plot.ruleY([0], { stroke: COLOURS.quiet }),
      ],
    }),
    data: dataTable(words.histogramTable, bins, [
      { title: words.passRate, cell: ({ name }) => name },
      { title: terms.tasks, cell: (bin) => integer(bin.tasks) },
    ]),
  })
}

function summary({ text: { tasks: words } }: Report, tasks: RatedTask[]): Content {
  const always = tasks.filter(alwaysPassed).length
  const never = tasks.filter(({ rate }) => rate === 0).length
  const mixed = tasks.length - always - never
  if (always === tasks.length) return words.allPassed
  if (never === tasks.length) return words.allFailed
  return mixed === tasks.length ? words.allMixed : words.split({ always, never, mixed })
}

export function tasksSection(report: Report): Section | null {
  if (report.snapshot.episodes.length === 0) return null
  const rated = report.tasks.filter((task): task is RatedTask => task.rate !== null)
  const withoutBaselines = report.focus.length < report.leaderboard.length
  const words = report.text.tasks
  const basis = { isAveraged: report.focus.length > 1, withoutBaselines }
  const nameable = rated.length <= MAX_BARS && new Set(rated.map((task) => barLabel(task, true))).size === rated.length
  const draw = nameable ? bars : histogram
  const difficulty = rated.length > 0 && [
    paragraph(summary(report, rated), withoutBaselines && words.withoutBaselines),
    draw(report, rated, basis),
  ]
  return {
    id: 'tasks',
    title: words.title,
    body: html`${difficulty}<h3>${words.everyModel}</h3>${outcomeGrid(report)}`,
  }
}
