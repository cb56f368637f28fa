import { NOTHING } from '../../src/core/rates.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import { type Comparison, MIN_DECISIVE } from '../../src/scoring/paired.ts'
import type { Report, Section } from '../analysis.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { intervalBar } from '../components/interval-bar.ts'
import { modelName, modelNames, modelText, nameOf } from '../components/labels.ts'
import { note, paragraph, strong } from '../components/prose.ts'
import { dataTable, disclosure, numberColumn, scroller } from '../components/table.ts'
import { comparisonOf } from '../findings.ts'

const MAX_IN_MATRIX = 16

type Matchup = Comparison & { rival: Standing }

function whoIsSeparated(report: Report, best: Standing, matchups: Matchup[]): Html {
  const words = report.text.headToHead
  const name = modelName(report, best.model)
  const rivals = (separated: boolean): Standing[] =>
    matchups.filter((one) => one.separated === separated).map(({ rival }) => rival)
  const [separable, close] = [rivals(true), rivals(false)]
  if (close.length === 0) return words.separatesAll(name, modelNames(report, separable))
  if (separable.length > 0) return words.separatesSome(name, modelNames(report, separable), modelNames(report, close))
  return close.length > 3
    ? words.separatesNoneOfMany(name, close.length)
    : words.separatesNone(name, modelNames(report, close))
}

function limitOfTest({ text, shared: { tasks } }: Report): string {
  if (tasks < MIN_DECISIVE) return text.headToHead.neverCould(tasks)
  return tasks === MIN_DECISIVE ? text.headToHead.needsEveryTask : text.headToHead.needsTasks
}

function separatedCell({ text }: Report, { separated, tasksNeeded }: Matchup): Content {
  if (separated) return strong(text.terms.yes)
  return tasksNeeded === null ? text.headToHead.level : text.headToHead.needs(tasksNeeded)
}

function matchupTable(report: Report, best: Standing, matchups: Matchup[]): Html {
  const { headToHead: words, terms } = report.text
  const { signedPoints, integer, between, p: formatP } = report.format
  const limit = Math.max(0.1, ...matchups.flatMap(({ interval }) => interval.map(Math.abs)))
  const range = ({ difference, interval, separated }: Matchup): Html => {
    const bar = intervalBar({ value: difference, interval, domain: [-limit, limit], guides: [0], muted: !separated })
    return html`<span class="ranged wordy">${bar}<span>${between(signedPoints(interval[0], 1), signedPoints(interval[1], 1))}</span></span>`
  }
  const lead = (difference: number): string => signedPoints(difference, 1)
  return dataTable(words.tableLabel(nameOf(report, best.model)), matchups, [
    { title: words.against, cell: ({ rival }) => modelName(report, rival.model) },
    numberColumn(words.lead, ({ difference }) => difference, lead, words.leadHint),
    { title: terms.interval, kind: 'graphic', cell: range, sort: ({ interval }) => interval[0] },
    { title: words.won, hint: words.wonHint, cell: ({ wins }) => integer(wins) },
    { title: words.lost, cell: ({ losses }) => integer(losses) },
    { title: words.tied, cell: ({ tasks, wins, losses }) => integer(tasks - wins - losses) },
    numberColumn('p', ({ p }) => p, formatP, words.pHint),
    { title: words.separated, kind: 'text', cell: (matchup) => separatedCell(report, matchup) },
  ])
}

function matrix(report: Report, models: Standing[]): Html {
  const { headToHead: words, terms } = report.text
  const cell = (row: Standing, column: Standing): Html => {
    const pair = row === column ? null : comparisonOf(report, row, column)
    if (!pair) return html`<td class="quiet">${NOTHING}</td>`
    const lead = report.format.signedPoints(pair.difference, 1)
    return html`<td title="${words.pairTip(pair)}">${pair.separated ? strong(`${lead}*`) : lead}</td>`
  }
  const head = models.map(
    ({ model }) => html`<th scope="col"><span class="upright">${modelText(model, 30, report)}</span></th>`,
  )
  const rows = models.map(
    (row) =>
      html`<tr><th scope="row">${modelName(report, row.model)}</th>${models.map((column) => cell(row, column))}</tr>`,
  )
  return html`${note(words.matrixNote)}
    ${scroller(words.matrixLabel, html`<table class="pairs"><thead><tr><th scope="col">${terms.model}</th>${head}</tr></thead><tbody>${rows}</tbody></table>`)}`
}

export function headToHeadSection(report: Report): Section | null {
  const words = report.text.headToHead
  const models = report.leaderboard.filter(({ graded }) => graded > 0)
  const best = report.contenders[0] ?? report.focus.find(({ rank }) => rank !== null)
  if (!best) return null
  const matchups = models.flatMap((rival) => {
    const comparison = rival === best ? null : comparisonOf(report, best, rival)
    return comparison ? [{ ...comparison, rival }] : []
  })
  if (matchups.length === 0) return null
  const limits = matchups.every(({ separated }) => separated) ? [] : [limitOfTest(report), words.moreTasks]
  const top = models.slice(0, MAX_IN_MATRIX)
  const body = html`${paragraph(whoIsSeparated(report, best, matchups), ...limits)}
    <h3>${words.againstRest(modelName(report, best.model))}</h3>
    ${matchupTable(report, best, matchups)}
    ${note(words.note, matchups.length > 1 && words.manyTests)}
    ${top.length > 2 && disclosure(top.length < models.length ? words.topPairs(top.length) : words.everyPair, matrix(report, top))}`
  return { id: 'head-to-head', title: words.title, body }
}
