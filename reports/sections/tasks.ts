import * as Plot from '@observablehq/plot'
import { EPSILON } from '../../src/scoring/statistics.ts'
import type { Report, Section, TaskResult } from '../analysis.ts'
import { COLOURS, figure, marginFor } from '../components/figure.ts'
import { count, formatInteger, percent, proseList } from '../components/format.ts'
import { type Html, html } from '../components/html.ts'
import { taskLabel, taskText } from '../components/labels.ts'
import { dataTable } from '../components/table.ts'
import { outcomeGrid } from './tasks/grid.ts'

/** With more tasks than this, the chart counts them by difficulty instead of naming each. */
const MAX_BARS = 20

type RatedTask = TaskResult & { rate: number }

const alwaysPassed = ({ rate }: RatedTask): boolean => rate > 1 - EPSILON

function barLabel({ id, name }: RatedTask, narrow: boolean): string {
  return taskText(name && name !== id ? `${id} ${name}` : id, narrow ? 20 : 44)
}

function bars(tasks: RatedTask[], caption: string): Html {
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
  const data = dataTable('Pass rate by task', tasks, [
    { title: 'Task', cell: (task) => taskLabel(task) },
    { title: 'Pass rate', cell: ({ rate }) => percent(rate) },
  ])
  return figure({ label: 'The pass rate of each task', caption: `${caption}, the hardest first.`, chart, data })
}

function histogram(tasks: RatedTask[], caption: string): Html {
  const names = ['never', '1–20', '21–40', '41–60', '61–80', '81–99', 'always']
  const binOf = (task: RatedTask): number => (alwaysPassed(task) ? 6 : Math.ceil(task.rate * 5 - EPSILON))
  const bins = names.map((name, bin) => ({ name, tasks: tasks.filter((task) => binOf(task) === bin).length }))
  return figure({
    label: 'How many tasks have each pass rate',
    caption: `${caption}: how many tasks fall in each band, in percent.`,
    chart: () => ({
      height: 200,
      marginTop: 24,
      marginLeft: 0,
      marginRight: 0,
      x: { domain: names, tickSize: 0, label: null, padding: 0.15 },
      y: { axis: null },
      marks: [
        Plot.barY(bins, { x: 'name', y: 'tasks', fill: COLOURS.good }),
        Plot.text(bins, { x: 'name', y: 'tasks', dy: -9, text: (bin) => formatInteger(bin.tasks) }),
        Plot.ruleY([0], { stroke: COLOURS.quiet }),
      ],
    }),
    data: dataTable('Tasks by pass rate', bins, [
      { title: 'Pass rate', cell: ({ name }) => name },
      { title: 'Tasks', cell: (bin) => formatInteger(bin.tasks) },
    ]),
  })
}

function summary(tasks: RatedTask[]): Html {
  const always = tasks.filter(alwaysPassed).length
  const never = tasks.filter(({ rate }) => rate === 0).length
  const mixed = tasks.length - always - never
  if (always === tasks.length) return html`Every graded episode passed.`
  if (never === tasks.length) return html`Every graded episode failed.`
  if (mixed === tasks.length) return html`Every task was passed in some episodes and failed in others.`
  const were = (number: number): string => `${formatInteger(number)} ${number === 1 ? 'was' : 'were'}`
  const parts = [
    always > 0 && `${were(always)} always passed`,
    never > 0 && `${were(never)} never passed`,
    mixed > 0 && `${formatInteger(mixed)} went both ways`,
  ].filter(Boolean)
  return html`Of ${count(tasks.length, 'graded task')}, ${proseList(parts)}.`
}

export function tasksSection(report: Report): Section | null {
  if (report.snapshot.episodes.length === 0) return null
  const rated = report.tasks.filter((task): task is RatedTask => task.rate !== null)
  const withoutBaselines = report.focus.length < report.leaderboard.length
  const caption = `Pass rate${report.focus.length > 1 ? ', averaged over the models' : ''}${withoutBaselines ? ' (baselines left out)' : ''}`
  const nameable = rated.length <= MAX_BARS && new Set(rated.map((task) => barLabel(task, true))).size === rated.length
  const draw = nameable ? bars : histogram
  const body = html`${rated.length > 0 && html`<p>${summary(rated)}${withoutBaselines && ' Baselines do not count in this.'}</p>${draw(rated, caption)}`}
    <h3>Every model on every task</h3>
    ${outcomeGrid(report)}`
  return { id: 'tasks', title: 'Task difficulty', body }
}
