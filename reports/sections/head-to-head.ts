import type { Standing } from '../../src/scoring/leaderboard.ts'
import { type Comparison, MIN_DECISIVE } from '../../src/scoring/paired.ts'
import type { Report, Section } from '../analysis.ts'
import { chance, count, integer, list, NOTHING, pValue, roughly, signed } from '../components/format.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { rangeBar } from '../components/interval-bar.ts'
import { modelLabel, modelText } from '../components/labels.ts'
import { disclosure, scroller, table } from '../components/table.ts'
import { comparisonOf } from '../findings.ts'

const MAX_IN_MATRIX = 16

type Duel = Comparison & { rival: Standing }

function summary(best: Standing, duels: Duel[], tasks: number): Html {
  const names = (some: Duel[]): Html => list(some.map(({ rival }) => modelLabel(rival.model)))
  const apart = duels.filter(({ separated }) => separated)
  const close = duels.filter(({ separated }) => !separated)
  const others = duels.length > 3 ? `any of the other ${integer(duels.length)}` : names(duels)
  const result =
    apart.length === 0
      ? html`The data cannot separate ${modelLabel(best.model)} from ${others}.`
      : html`The data separates ${modelLabel(best.model)} from ${names(apart)}${close.length > 0 && html`, but not from ${names(close)}`}.`
  const limit =
    tasks < MIN_DECISIVE
      ? ` With ${count(tasks, 'task')} it never could: the test needs at least ${MIN_DECISIVE} on which two models differ.`
      : ` The test needs at least ${MIN_DECISIVE} tasks on which two models differ${tasks === MIN_DECISIVE ? ', so here one would have to win every task' : ''}.`
  return html`<p>${result}${close.length > 0 && `${limit} More tasks help far more than more repetitions.`}</p>`
}

function reading({ separated, tasksNeeded }: Duel): Content {
  if (separated) return html`<strong>yes</strong>`
  return tasksNeeded === null ? 'no: level so far' : `no: needs ${roughly(tasksNeeded)} tasks`
}

function duelTable(best: Standing, duels: Duel[]): Html {
  const reach = Math.max(0.1, ...duels.flatMap(({ interval }) => interval.map(Math.abs)))
  const range = ({ difference, interval, separated }: Duel): Html =>
    html`<span class="ranged wordy">${rangeBar({ value: difference, interval, domain: [-reach, reach], guides: [0], muted: !separated })}<span>${signed(interval[0])} to ${signed(interval[1])}</span></span>`
  return table({
    label: `${best.model} against each other model`,
    rows: duels,
    columns: [
      { title: 'Against', cell: ({ rival }) => modelLabel(rival.model) },
      {
        title: 'Lead',
        hint: 'In points, on the tasks that count in both scores',
        cell: ({ difference }) => signed(difference, 1),
        sort: ({ difference }) => difference,
      },
      { title: '95% interval', kind: 'graphic', cell: range, sort: ({ interval }) => interval[0] },
      { title: 'Won', hint: 'Tasks on which it passed more often', cell: ({ wins }) => integer(wins) },
      { title: 'Lost', cell: ({ losses }) => integer(losses) },
      { title: 'Tied', cell: ({ tasks, wins, losses }) => integer(tasks - wins - losses) },
      {
        title: 'p',
        hint: 'How often equal models would differ this much',
        cell: ({ p }) => chance(p),
        sort: ({ p }) => p,
      },
      { title: 'Separated?', kind: 'text', cell: reading },
    ],
  })
}

function matrix(report: Report, models: Standing[]): Html {
  const cell = (row: Standing, column: Standing): Html => {
    const pair = row === column ? null : comparisonOf(report, row, column)
    if (!pair) return html`<td class="quiet">${NOTHING}</td>`
    const tip = `${signed(pair.interval[0])} to ${signed(pair.interval[1])} points, ${pValue(pair.p)}`
    return html`<td title="${tip}">${pair.separated ? html`<strong>${signed(pair.difference)}*</strong>` : signed(pair.difference)}</td>`
  }
  const head = models.map(({ model }) => html`<th scope="col"><span class="upright">${modelText(model)}</span></th>`)
  const rows = models.map(
    (row) => html`<tr><th scope="row">${modelLabel(row.model)}</th>${models.map((column) => cell(row, column))}</tr>`,
  )
  return html`<p class="note">The row’s lead over the column, in points. A star marks a pair that the test separates.</p>
    ${scroller('Every pair of models', html`<table class="pairs"><thead><tr><th scope="col">Model</th>${head}</tr></thead><tbody>${rows}</tbody></table>`)}`
}

export function headToHead(report: Report): Section | null {
  const models = report.leaderboard.filter(({ graded }) => graded > 0)
  const best = report.contenders[0] ?? report.subjects.find(({ rank }) => rank !== null)
  if (!best) return null
  const duels = models.flatMap((rival) => {
    const comparison = rival === best ? null : comparisonOf(report, best, rival)
    return comparison ? [{ ...comparison, rival }] : []
  })
  if (duels.length === 0) return null
  const top = models.slice(0, MAX_IN_MATRIX)
  const body = html`${summary(best, duels, report.shared.tasks)}
    <h3>${modelLabel(best.model)} against the rest</h3>
    ${duelTable(best, duels)}
    <p class="note">Each pair is compared task by task, on the tasks that count in both scores, with an exact test. A pair is separated at p&nbsp;≤&nbsp;0.05.
      ${duels.length > 1 && 'Each test stands alone, so among many equal models up to one pair in twenty is separated by chance.'}</p>
    ${top.length > 2 && disclosure(top.length < models.length ? `Every pair of the top ${top.length}` : 'Every pair', matrix(report, top))}`
  return { id: 'head-to-head', title: 'Head to head', body }
}
