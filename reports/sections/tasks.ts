import * as Plot from '@observablehq/plot'
import { EPSILON } from '../../src/scoring/statistics.ts'
import type { Report, Section, TaskResult } from '../analysis.ts'
import { COLOURS, figure, marginFor } from '../components/figure.ts'
import { count, integer, list, percent } from '../components/format.ts'
import { type Html, html } from '../components/html.ts'
import { taskLabel, taskText } from '../components/labels.ts'
import { table } from '../components/table.ts'
import { grid } from './tasks/grid.ts'

/** With more tasks than this, the chart counts them by difficulty instead of naming each. */
const MAX_BARS = 20

type Rated = TaskResult & { rate: number }

const isAlways = ({ rate }: Rated): boolean => rate > 1 - EPSILON

function barLabel({ id, name }: Rated, narrow: boolean): string {
  return taskText(name && name !== id ? `${id} ${name}` : id, narrow ? 20 : 44)
}

function bars(tasks: Rated[], caption: string): Html {
  const chart = (_width: number, narrow: boolean): Plot.PlotOptions => {
    const labels = tasks.map((task) => barLabel(task, narrow))
    const y = (_: Rated, index: number): number => index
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
        Plot.barX(tasks, { x: 'rate', y, fill: COLOURS.good, title: ({ id, summary }: Rated) => summary ?? id }),
        Plot.text(tasks, { x: 1, y, dx: 44, textAnchor: 'end', text: ({ rate }: Rated) => percent(rate) }),
      ],
    }
  }
  const data = table({
    label: 'Pass rate by task',
    rows: tasks,
    columns: [
      { title: 'Task', cell: (task) => taskLabel(task) },
      { title: 'Pass rate', cell: ({ rate }) => percent(rate) },
    ],
  })
  return figure({ label: 'The pass rate of each task', caption: `${caption}, the hardest first.`, chart, data })
}

function histogram(tasks: Rated[], caption: string): Html {
  const names = ['never', '1–20', '21–40', '41–60', '61–80', '81–99', 'always']
  const binOf = (task: Rated): number => (isAlways(task) ? 6 : Math.ceil(task.rate * 5 - EPSILON))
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
        Plot.text(bins, { x: 'name', y: 'tasks', dy: -9, text: (bin) => integer(bin.tasks) }),
        Plot.ruleY([0], { stroke: COLOURS.quiet }),
      ],
    }),
    data: table({
      label: 'Tasks by pass rate',
      rows: bins,
      columns: [
        { title: 'Pass rate', cell: ({ name }) => name },
        { title: 'Tasks', cell: (bin) => integer(bin.tasks) },
      ],
    }),
  })
}

function summary(tasks: Rated[]): Html {
  const always = tasks.filter(isAlways).length
  const never = tasks.filter(({ rate }) => rate === 0).length
  const mixed = tasks.length - always - never
  if (always === tasks.length) return html`Every graded episode passed.`
  if (never === tasks.length) return html`Every graded episode failed.`
  if (mixed === tasks.length) return html`Every task was passed in some episodes and failed in others.`
  const were = (number: number): string => `${integer(number)} ${number === 1 ? 'was' : 'were'}`
  const parts = [
    always > 0 && `${were(always)} always passed`,
    never > 0 && `${were(never)} never passed`,
    mixed > 0 && `${integer(mixed)} went both ways`,
  ].filter(Boolean)
  return html`Of ${count(tasks.length, 'graded task')}, ${list(parts)}.`
}

export function tasks(report: Report): Section | null {
  if (report.snapshot.episodes.length === 0) return null
  const rated = report.tasks.filter((task): task is Rated => task.rate !== null)
  const withoutScripts = report.subjects.length < report.leaderboard.length
  const caption = `Pass rate${report.subjects.length > 1 ? ', averaged over the models' : ''}${withoutScripts ? ' (baselines left out)' : ''}`
  const nameable = rated.length <= MAX_BARS && new Set(rated.map((task) => barLabel(task, true))).size === rated.length
  const draw = nameable ? bars : histogram
  const body = html`${rated.length > 0 && html`<p>${summary(rated)}${withoutScripts && ' Baselines do not count in this.'}</p>${draw(rated, caption)}`}
    <h3>Every model on every task</h3>
    ${grid(report)}`
  return { id: 'tasks', title: 'Task difficulty', body }
}
