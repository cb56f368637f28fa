import { formatUsd } from '../../src/core/money.ts'
import { formatRate, formatRateRange, NOTHING } from '../../src/core/rates.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import type { Report, Section } from '../analysis.ts'
import { duration, formatInteger, percent } from '../components/format.ts'
import { type Content, html } from '../components/html.ts'
import { intervalBar } from '../components/interval-bar.ts'
import { MODEL_COLUMN } from '../components/labels.ts'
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

function intervalCell(row: Standing, start: number, muted: boolean): Content {
  const { mean, interval } = row
  if (mean === null || interval === null) return NOTHING
  return html`<span class="ranged">${intervalBar({ value: mean, interval, domain: [start, 1], guides: [start, 1], muted })}<span>${formatRateRange(...interval)}</span></span>`
}

function columnsOf(report: Report, k: number): (Column<Standing> | false)[] {
  const { snapshot, leaderboard } = report
  const start = scaleStart(report)
  // Baselines take no time, and imported episodes may have no record of theirs.
  const timed = leaderboard.some(({ latencyMs }) => latencyMs.p95)
  const incomplete = leaderboard.some(({ coverage }) => coverage < 1)
  const repeated = snapshot.repetitions > 1
  const passKHint = `The chance that ${k} tries at a task all pass`
  const latencyHint = 'An episode’s time in the model’s calls'
  const errorsHint = 'Episodes lost to a fault outside the model, which count in no score'
  return [
    { title: 'Rank', kind: 'number', cell: ({ rank }) => rank ?? NOTHING, sort: ({ rank }) => rank },
    { ...MODEL_COLUMN, kind: 'name' },
    { title: 'Score', cell: ({ mean }) => html`<strong>${formatRate(mean, 1)}</strong>`, sort: ({ mean }) => mean },
    {
      title: '95% interval',
      kind: 'graphic',
      hint: `Drawn on a scale from ${formatRate(start)} to 100`,
      cell: (row) => intervalCell(row, start, isMuted(report, row)),
      sort: ({ interval }) => interval?.[0] ?? null,
    },
    {
      title: 'Cost per run',
      hint: 'One pass over all tasks',
      cell: ({ graded, costPerRunUsd }) => (graded === 0 ? NOTHING : formatUsd(costPerRunUsd)),
      sort: ({ costPerRunUsd }) => costPerRunUsd,
    },
    {
      title: 'Cost per success',
      hint: 'All its cost, over the episodes that passed',
      cell: ({ costPerPassUsd, mean }) => (mean ? formatUsd(costPerPassUsd) : NOTHING),
      sort: ({ costPerPassUsd }) => costPerPassUsd,
    },
    repeated && {
      title: 'Range',
      hint: 'The scores of its worst run and its best',
      cell: ({ min, max }) => (min === null || max === null ? NOTHING : formatRateRange(min, max)),
      sort: ({ min }) => min,
    },
    repeated && numberColumn(`pass^${k}`, ({ passK }) => passK[k - 1] ?? null, formatRate, passKHint),
    timed && numberColumn('Median latency', (row) => row.latencyMs.p50 || null, duration, latencyHint),
    timed && numberColumn('p95', (row) => row.latencyMs.p95 || null, duration, 'One episode in twenty is slower'),
    { title: 'Errors', hint: errorsHint, cell: ({ errors }) => formatInteger(errors) },
    incomplete && { title: 'Graded', hint: 'A rank needs 90%', cell: ({ coverage }) => percent(coverage) },
  ]
}

export function leaderboardSection(report: Report): Section {
  const k = Math.min(report.snapshot.repetitions, MAX_SHOWN_K)
  const reliability =
    k > 1 &&
    html` The range is from its worst run to its best, and pass^${k} is the chance that ${k} tries at one task all pass.`
  const scoredOn = rankingBasis(report)
  const basis =
    scoredOn &&
    ` Ranked models are scored on ${scoredOn}: those that all of them have a grade for. Their cost per run is scaled up from those.`
  const unranked =
    report.leaderboard.some(({ rank, mean }) => rank === null && mean !== null) &&
    ' A model without a rank is scored on whatever it has a grade for, so its figures do not compare with the others’.'
  const rowClass = (row: Standing): string | undefined => (isMuted(report, row) ? 'aside' : undefined)
  const body = html`${dataTable('Leaderboard', report.leaderboard, columnsOf(report, k), { className: 'leaderboard', rowClass })}
    <p class="note">A score is the percentage of episodes that a model passed, each task weighing the same. The interval is where its score on
    more tasks like these would probably lie. A run is one pass over all tasks.${reliability}${basis}${unranked}</p>
    ${basis && ownScores(report)}${k > 2 && passKTable(report, k)}`
  return { id: 'leaderboard', title: 'Leaderboard', body }
}

function ownScores({ leaderboard }: Report): Content {
  const hint = 'Over all its graded episodes, shared or not'
  const scores = dataTable('Own scores', leaderboard, [
    MODEL_COLUMN,
    { title: 'Score', cell: ({ mean }) => formatRate(mean, 1) },
    { title: 'Own score', hint, cell: ({ ownMean }) => formatRate(ownMean, 1) },
    { title: 'Graded episodes', cell: ({ graded }) => formatInteger(graded) },
  ])
  return disclosure('Scores over all graded episodes', scores)
}

function passKTable({ leaderboard }: Report, largest: number): Content {
  const columns = Array.from({ length: largest }, (_, index) => ({
    title: `pass^${index + 1}`,
    cell: ({ passK }: Standing) => formatRate(passK[index] ?? null, 1),
  }))
  return disclosure('pass^k for each k', dataTable('pass^k', leaderboard, [MODEL_COLUMN, ...columns]))
}
