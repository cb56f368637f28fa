import { NOTHING } from '../../src/core/rates.ts'
import { sum } from '../../src/scoring/statistics.ts'
import type { Report, Section } from '../analysis.ts'
import { html } from '../components/html.ts'
import { modelColumn } from '../components/labels.ts'
import { paragraph } from '../components/prose.ts'
import { type Column, dataTable, numberColumn } from '../components/table.ts'
import type { CheckCounts } from '../snapshot.ts'

type Row = CheckCounts & { model: string }

function shareCells(
  { format }: Report,
  part: keyof CheckCounts,
  whole: keyof CheckCounts,
): Pick<Column<Row>, 'cell' | 'sort'> {
  return {
    cell: (row) =>
      row[whole] > 0 ? `${format.integer(row[part])} (${format.percent(row[part] / row[whole])})` : NOTHING,
    sort: (row) => (row[whole] > 0 ? row[part] / row[whole] : null),
  }
}

/** The user's own check against the grader. Its false accepts decide whether a cascade can rely on it. */
export function checkSection(report: Report): Section | null {
  const { snapshot, leaderboard, format } = report
  const words = report.text.check
  const rows = leaderboard.flatMap(({ model }): Row[] => {
    const counts = snapshot.totals.get(model)?.check
    return counts && counts.accepted + counts.rejected > 0 ? [{ model, ...counts }] : []
  })
  if (rows.length === 0) return null
  const total = (name: keyof CheckCounts): number => sum(rows.map((row) => row[name]))
  const summary = words.summary({
    accepted: total('accepted'),
    acceptedWrong: total('acceptedWrong'),
    rejected: total('rejected'),
    rejectedRight: total('rejectedRight'),
  })
  const hasAttempts = rows.some(({ model }) => report.facts.get(model)?.accept === 'verify')
  const body = html`${paragraph(summary, words.stakes, hasAttempts && words.attempts)}
    ${dataTable(words.tableLabel, rows, [
      modelColumn(report),
      numberColumn(words.accepted, (row: Row) => row.accepted, format.integer),
      { title: words.butWrong, hint: words.butWrongHint, ...shareCells(report, 'acceptedWrong', 'accepted') },
      numberColumn(words.rejected, (row: Row) => row.rejected, format.integer),
      { title: words.butRight, hint: words.butRightHint, ...shareCells(report, 'rejectedRight', 'rejected') },
    ])}`
  return { id: 'check', title: words.title, body }
}
