import { NOTHING } from '../../src/core/rates.ts'
import { sum } from '../../src/scoring/statistics.ts'
import type { Report, Section } from '../analysis.ts'
import { count, formatInteger, percent } from '../components/format.ts'
import { html } from '../components/html.ts'
import { MODEL_COLUMN } from '../components/labels.ts'
import { type Column, dataTable, numberColumn } from '../components/table.ts'
import type { CheckCounts } from '../snapshot.ts'

type Row = CheckCounts & { model: string }

function shareColumn(title: string, hint: string, part: keyof CheckCounts, whole: keyof CheckCounts): Column<Row> {
  const shareOf = (row: Row): number | null => (row[whole] > 0 ? row[part] / row[whole] : null)
  const cell = (row: Row): string =>
    row[whole] > 0 ? `${formatInteger(row[part])} (${percent(row[part] / row[whole])})` : NOTHING
  return { title, hint, cell, sort: shareOf }
}

/** The user's own check against the grader. Its false accepts decide whether a cascade can rely on it. */
export function checkSection({ snapshot, leaderboard }: Report): Section | null {
  const rows = leaderboard.flatMap(({ model }): Row[] => {
    const counts = snapshot.totals.get(model)?.check
    return counts && counts.accepted + counts.rejected > 0 ? [{ model, ...counts }] : []
  })
  if (rows.length === 0) return null
  const total = (name: keyof CheckCounts): number => sum(rows.map((row) => row[name]))
  const share = total('acceptedWrong') > 0 && ` (${percent(total('acceptedWrong') / total('accepted'))})`
  const hasAttempts = rows.some(({ model }) =>
    snapshot.facts.some(({ id, accept }) => id === model && accept === 'verify'),
  )
  const body = html`<p>The check accepted ${count(total('accepted'), 'result')}, and the grader failed ${formatInteger(total('acceptedWrong'))} of them${share}.
      It rejected ${formatInteger(total('rejected'))}, of which the grader passed ${formatInteger(total('rejectedRight'))}.
      In a cascade, a wrong result that is accepted lowers the score, and a right one that is rejected costs another attempt.
      ${hasAttempts && 'A cascade’s row counts each of its attempts.'}</p>
    ${dataTable('The check against the grader', rows, [
      MODEL_COLUMN,
      numberColumn('Accepted', (row: Row) => row.accepted, formatInteger),
      shareColumn('But wrong', 'Accepted results that the grader failed', 'acceptedWrong', 'accepted'),
      numberColumn('Rejected', (row: Row) => row.rejected, formatInteger),
      shareColumn('But right', 'Rejected results that the grader passed', 'rejectedRight', 'rejected'),
    ])}`
  return { id: 'check', title: 'How good the check is', body }
}
