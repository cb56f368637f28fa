import { NOTHING } from '../../src/core/rates.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import type { Report, Section } from '../analysis.ts'
import { type Content, html } from '../components/html.ts'
import { intervalBar } from '../components/interval-bar.ts'
import { modelColumn } from '../components/labels.ts'
import { note, strong } from '../components/prose.ts'
import { type Column, dataTable, disclosure, numberColumn } from '../components/table.ts'
import { rankingBasis } from '../findings.ts'

/** Beyond this many repetitions, pass^k for the largest k says little. */
const MAX_SHOWN_K = 8

/** Where the drawn intervals' scale starts, so that narrow ones near the top are not all squeezed into a dot. */
function scaleStart({ leaderboard }: Report): number {
  return Math.floor(Math.min(0.8, ...leaderboard.map(({ interval }) => interval?.[0] ?? 1)) * 5) / 5
}

/** Rows that the report is not about, or cannot rank, are set in grey. */
function isMuted({ focus }: Report, row: Standing): boolean {
  return row.rank === null || !focus.includes(row)
}

function intervalCell(report: Report, row: Standing, start: number): Content {
  const muted = isMuted(report, row)
  const { mean, interval } = row
  if (mean === null || interval === null) return NOTHING
  return html`<span class="ranged">${intervalBar({ value: mean, interval, domain: [start, 1], guides: [start, 1], muted })}<span>${report.format.scoreRange(...interval)}</span></span>`
}

function columnsOf(report: Report, k: number): (Column<Standing> | false)[] {
  const { snapshot, leaderboard } = report
  const start = scaleStart(report)
  // Baselines take no time, and imported episodes may have no record of theirs.
  const timed = leaderboard.some(({ latencyMs }) => latencyMs.p95)
  const incomplete = leaderboard.some(({ coverage }) => coverage < 1)
  const repeated = snapshot.repetitions > 1
  const { leaderboard: words, terms } = report.text
  const { rate, scoreRange, usd, duration, integer, percent } = report.format
  return [
    { title: words.rank, kind: 'number', cell: ({ rank }) => rank ?? NOTHING, sort: ({ rank }) => rank },
    { ...modelColumn(report), kind: 'name' },
    { title: terms.score, cell: ({ mean }) => strong(rate(mean, 1)), sort: ({ mean }) => mean },
    {
      title: terms.interval,
      kind: 'graphic',
      hint: words.scaleHint(start),
      cell: (row) => intervalCell(report, row, start),
      sort: ({ interval }) => interval?.[0] ?? null,
    },
    {
      title: terms.costPerRun,
      hint: words.costPerRunHint,
      cell: ({ graded, costPerRunUsd }) => (graded === 0 ? NOTHING : usd(costPerRunUsd)),
      sort: ({ costPerRunUsd }) => costPerRunUsd,
    },
    {
      title: words.costPerSuccess,
      hint: words.costPerSuccessHint,
      cell: ({ costPerPassUsd, mean }) => (mean ? usd(costPerPassUsd) : NOTHING),
      sort: ({ costPerPassUsd }) => costPerPassUsd,
    },
    repeated && {
      title: words.range,
      hint: words.rangeHint,
      cell: ({ min, max }) => (min === null || max === null ? NOTHING : scoreRange(min, max)),
      sort: ({ min }) => min,
    },
    repeated &&
      numberColumn(
        `pass^${k}`,
        ({ passK }) => passK[k - 1] ?? null,
        (share) => rate(share, 1),
        words.passKHint(k),
      ),
    timed && numberColumn(words.medianLatency, (row) => row.latencyMs.p50 || null, duration, words.latencyHint),
    timed && numberColumn('p95', (row) => row.latencyMs.p95 || null, duration, words.p95Hint),
    { title: terms.errors, hint: words.errorsHint, cell: ({ errors }) => integer(errors) },
    incomplete && { title: words.graded, hint: words.gradedHint, cell: ({ coverage }) => percent(coverage) },
  ]
}

/** With more columns than this, the table is set tighter so that it still fits the page. */
const MAX_ROOMY_COLUMNS = 9

export function leaderboardSection(report: Report): Section {
  const words = report.text.leaderboard
  const k = Math.min(report.snapshot.repetitions, MAX_SHOWN_K)
  const basis = rankingBasis(report)
  const hasUnranked = report.leaderboard.some(({ rank, mean }) => rank === null && mean !== null)
  const rowClass = (row: Standing): string | undefined => (isMuted(report, row) ? 'aside' : undefined)
  const columns = columnsOf(report, k).filter(Boolean)
  const className = columns.length > MAX_ROOMY_COLUMNS ? 'leaderboard tight' : 'leaderboard'
  const body = html`${dataTable(words.title, report.leaderboard, columns, { className, rowClass })}
    ${note(words.note, k > 1 && words.reliability(k), basis && words.scoredOn(basis), hasUnranked && words.unranked)}
    ${basis && ownScores(report)}${k > 2 && passKTable(report, k)}`
  return { id: 'leaderboard', title: words.title, body }
}

function ownScores(report: Report): Content {
  const { leaderboard: words, terms } = report.text
  const { rate, integer } = report.format
  const scores = dataTable(words.ownScores, report.leaderboard, [
    modelColumn(report),
    { title: terms.score, cell: ({ mean }) => rate(mean, 1) },
    { title: words.ownScore, hint: words.ownScoreHint, cell: ({ ownMean }) => rate(ownMean, 1) },
    { title: words.gradedEpisodes, cell: ({ graded }) => integer(graded) },
  ])
  return disclosure(words.ownScores, scores)
}

function passKTable(report: Report, largest: number): Content {
  const columns = Array.from({ length: largest }, (_, index) => ({
    title: `pass^${index + 1}`,
    cell: ({ passK }: Standing) => report.format.rate(passK[index] ?? null, 1),
  }))
  const table = dataTable('pass^k', report.leaderboard, [modelColumn(report), ...columns])
  return disclosure(report.text.leaderboard.everyK, table)
}
