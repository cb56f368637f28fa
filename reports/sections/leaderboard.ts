import { formatUsd } from '../../src/core/money.ts'
import type { Standing } from '../../src/scoring/leaderboard.ts'
import type { Report, Section } from '../analysis.ts'
import { duration, integer, NOTHING, percent, points, span } from '../components/format.ts'
import { type Content, html } from '../components/html.ts'
import { rangeBar } from '../components/interval-bar.ts'
import { modelLabel } from '../components/labels.ts'
import { type Column, disclosure, table } from '../components/table.ts'
import { rankingBasis } from '../findings.ts'

/** Beyond this many repetitions, pass^k for the largest k says little. */
const LARGEST_K = 8

/** Where the drawn intervals' scale starts, so that narrow ones near the top are not all squeezed into a dot. */
function scaleStart({ leaderboard }: Report): number {
  return Math.floor(Math.min(0.8, ...leaderboard.map(({ interval }) => interval?.[0] ?? 1)) * 5) / 5
}

/** Rows that the report is not about, or cannot rank, are set in grey. */
function isAside({ subjects }: Report, row: Standing): boolean {
  return row.rank === null || !subjects.includes(row)
}

function intervalOf(row: Standing, start: number, muted: boolean): Content {
  const { mean, interval } = row
  if (mean === null || interval === null) return NOTHING
  return html`<span class="ranged">${rangeBar({ value: mean, interval, domain: [start, 1], guides: [start, 1], muted })}<span>${span(...interval)}</span></span>`
}

function costPerPass({ costPerPassUsd, mean }: Standing): string {
  return mean ? formatUsd(costPerPassUsd) : NOTHING
}

function columnsOf(report: Report, k: number): (Column<Standing> | false)[] {
  const { snapshot, leaderboard } = report
  const start = scaleStart(report)
  // Scripts take no time, and imported episodes may have no record of theirs.
  const timed = leaderboard.some(({ latencyMs }) => latencyMs.p95)
  const repeated = snapshot.repetitions > 1
  return [
    { title: 'Rank', kind: 'number', cell: ({ rank }) => rank ?? NOTHING, sort: ({ rank }) => rank },
    { title: 'Model', kind: 'name', cell: ({ model }) => modelLabel(model) },
    { title: 'Score', cell: ({ mean }) => html`<strong>${points(mean, 1)}</strong>`, sort: ({ mean }) => mean },
    {
      title: '95% interval',
      kind: 'graphic',
      hint: `Drawn on a scale from ${points(start)} to 100`,
      cell: (row) => intervalOf(row, start, isAside(report, row)),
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
      cell: costPerPass,
      sort: ({ costPerPassUsd }) => costPerPassUsd,
    },
    repeated && {
      title: 'Range',
      hint: 'The scores of its worst run and its best',
      cell: ({ min, max }) => (min === null || max === null ? NOTHING : span(min, max)),
      sort: ({ min }) => min,
    },
    repeated && {
      title: `pass^${k}`,
      hint: `The chance that ${k} tries at a task all pass`,
      cell: ({ passK }) => points(passK[k - 1] ?? null),
      sort: ({ passK }) => passK[k - 1] ?? null,
    },
    timed && {
      title: 'Median latency',
      hint: 'An episode’s time in the model’s calls',
      cell: ({ latencyMs }) => duration(latencyMs.p50 || null),
      sort: ({ latencyMs }) => latencyMs.p50 || null,
    },
    timed && {
      title: 'p95',
      hint: 'One episode in twenty is slower',
      cell: ({ latencyMs }) => duration(latencyMs.p95 || null),
      sort: ({ latencyMs }) => latencyMs.p95 || null,
    },
    {
      title: 'Errors',
      hint: 'Episodes lost to the plumbing, which count in no score',
      cell: ({ errors }) => integer(errors),
    },
    leaderboard.some(({ coverage }) => coverage < 1) && {
      title: 'Graded',
      hint: 'A rank needs 90%',
      cell: ({ coverage }) => percent(coverage),
    },
  ]
}

export function leaderboard(report: Report): Section {
  const k = Math.min(report.snapshot.repetitions, LARGEST_K)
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
  const body = html`${table({
    label: 'Leaderboard',
    className: 'leaderboard',
    columns: columnsOf(report, k),
    rows: report.leaderboard,
    rowClass: (row) => (isAside(report, row) ? 'aside' : undefined),
  })}
    <p class="note">A score is the percentage of episodes that a model passed, each task weighing the same. The interval is where its score on
    more tasks like these would probably lie. A run is one pass over all tasks.${reliability}${basis}${unranked}</p>
    ${basis && ownScores(report)}${k > 2 && everyK(report, k)}`
  return { id: 'leaderboard', title: 'Leaderboard', body }
}

function ownScores({ leaderboard }: Report): Content {
  const columns: Column<Standing>[] = [
    { title: 'Model', cell: ({ model }) => modelLabel(model) },
    { title: 'Score', cell: ({ mean }) => points(mean, 1) },
    {
      title: 'Own score',
      hint: 'Over all its graded episodes, shared or not',
      cell: ({ ownMean }) => points(ownMean, 1),
    },
    { title: 'Graded episodes', cell: ({ graded }) => integer(graded) },
  ]
  return disclosure('Scores over all graded episodes', table({ label: 'Own scores', columns, rows: leaderboard }))
}

function everyK({ leaderboard }: Report, largest: number): Content {
  const columns = Array.from(
    { length: largest },
    (_, index): Column<Standing> => ({
      title: `pass^${index + 1}`,
      cell: ({ passK }) => points(passK[index] ?? null, 1),
    }),
  )
  const model: Column<Standing> = { title: 'Model', cell: (row) => modelLabel(row.model) }
  return disclosure('pass^k for each k', table({ label: 'pass^k', columns: [model, ...columns], rows: leaderboard }))
}
