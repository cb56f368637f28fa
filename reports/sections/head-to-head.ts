import { NOTHING } from '../../src/core/rates.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import { type Comparison, MIN_DECISIVE } from '../../src/scoring/paired.ts'
import type { Report, Section } from '../analysis.ts'
import { count, formatInteger, formatP, pValue, roughly, signedPoints } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { intervalBar } from '../components/interval-bar.ts'
import { modelLabel, modelList, modelText } from '../components/labels.ts'
import { dataTable, disclosure, numberColumn, scroller } from '../components/table.ts'
import { comparisonOf } from '../findings.ts'

const MAX_IN_MATRIX = 16

type Matchup = Comparison & { rival: Standing }

function summary(best: Standing, matchups: Matchup[], tasks: number): Html {
  const names = (some: Matchup[]): Html => modelList(some.map(({ rival }) => rival))
  const separable = matchups.filter(({ separated }) => separated)
  const close = matchups.filter(({ separated }) => !separated)
  const others = matchups.length > 3 ? `any of the other ${formatInteger(matchups.length)}` : names(matchups)
  const result =
    separable.length === 0
      ? html`The data cannot separate ${modelLabel(best.model)} from ${others}.`
      : html`The data separates ${modelLabel(best.model)} from ${names(separable)}${close.length > 0 && html`, but not from ${names(close)}`}.`
  const limit =
    tasks < MIN_DECISIVE
      ? ` With ${count(tasks, 'task')} it never could: the test needs at least ${MIN_DECISIVE} on which two models differ.`
      : ` The test needs at least ${MIN_DECISIVE} tasks on which two models differ${tasks === MIN_DECISIVE ? ', so here one would have to win every task' : ''}.`
  return html`<p>${result}${close.length > 0 && `${limit} More tasks help far more than more repetitions.`}</p>`
}

function separatedCell({ separated, tasksNeeded }: Matchup): Content {
  if (separated) return html`<strong>yes</strong>`
  return tasksNeeded === null ? 'no: level so far' : `no: needs ${roughly(tasksNeeded)} tasks`
}

function matchupTable(best: Standing, matchups: Matchup[]): Html {
  const limit = Math.max(0.1, ...matchups.flatMap(({ interval }) => interval.map(Math.abs)))
  const range = ({ difference, interval, separated }: Matchup): Html =>
    html`<span class="ranged wordy">${intervalBar({ value: difference, interval, domain: [-limit, limit], guides: [0], muted: !separated })}<span>${signedPoints(interval[0])} to ${signedPoints(interval[1])}</span></span>`
  const lead = (difference: number): string => signedPoints(difference, 1)
  return dataTable(`${best.model} against each other model`, matchups, [
    { title: 'Against', cell: ({ rival }) => modelLabel(rival.model) },
    numberColumn('Lead', ({ difference }) => difference, lead, 'In points, on the tasks that count in both scores'),
    { title: '95% interval', kind: 'graphic', cell: range, sort: ({ interval }) => interval[0] },
    { title: 'Won', hint: 'Tasks on which it passed more often', cell: ({ wins }) => formatInteger(wins) },
    { title: 'Lost', cell: ({ losses }) => formatInteger(losses) },
    { title: 'Tied', cell: ({ tasks, wins, losses }) => formatInteger(tasks - wins - losses) },
    numberColumn('p', ({ p }) => p, formatP, 'How often equal models would differ this much'),
    { title: 'Separated?', kind: 'text', cell: separatedCell },
  ])
}

function matrix(report: Report, models: Standing[]): Html {
  const cell = (row: Standing, column: Standing): Html => {
    const pair = row === column ? null : comparisonOf(report, row, column)
    if (!pair) return html`<td class="quiet">${NOTHING}</td>`
    const tip = `${signedPoints(pair.interval[0])} to ${signedPoints(pair.interval[1])} points, ${pValue(pair.p)}`
    return html`<td title="${tip}">${pair.separated ? html`<strong>${signedPoints(pair.difference)}*</strong>` : signedPoints(pair.difference)}</td>`
  }
  const head = models.map(({ model }) => html`<th scope="col"><span class="upright">${modelText(model)}</span></th>`)
  const rows = models.map(
    (row) => html`<tr><th scope="row">${modelLabel(row.model)}</th>${models.map((column) => cell(row, column))}</tr>`,
  )
  return html`<p class="note">The row’s lead over the column, in points. A star marks a pair that the test separates.</p>
    ${scroller('Every pair of models', html`<table class="pairs"><thead><tr><th scope="col">Model</th>${head}</tr></thead><tbody>${rows}</tbody></table>`)}`
}

export function headToHeadSection(report: Report): Section | null {
  const models = report.leaderboard.filter(({ graded }) => graded > 0)
  const best = report.contenders[0] ?? report.focus.find(({ rank }) => rank !== null)
  if (!best) return null
  const matchups = models.flatMap((rival) => {
    const comparison = rival === best ? null : comparisonOf(report, best, rival)
    return comparison ? [{ ...comparison, rival }] : []
  })
  if (matchups.length === 0) return null
  const top = models.slice(0, MAX_IN_MATRIX)
  const body = html`${summary(best, matchups, report.shared.tasks)}
    <h3>${modelLabel(best.model)} against the rest</h3>
    ${matchupTable(best, matchups)}
    <p class="note">Each pair is compared task by task, on the tasks that count in both scores, with an exact test. A pair is separated at p&nbsp;≤&nbsp;0.05.
      ${matchups.length > 1 && 'Each test stands alone, so among many equal models up to one pair in twenty is separated by chance.'}</p>
    ${top.length > 2 && disclosure(top.length < models.length ? `Every pair of the top ${top.length}` : 'Every pair', matrix(report, top))}`
  return { id: 'head-to-head', title: 'Head to head', body }
}
