import type { Report, Section } from '../analysis.ts'
import { causes, modelOf } from '../components/diagnosis-list.ts'
import { count, percent } from '../components/format.ts'
import { html } from '../components/html.ts'

export function errors(report: Report): Section | null {
  const lost = report.snapshot.episodes.filter(({ status }) => status === 'error')
  if (lost.length === 0) return null
  const remedy = html` <code>rostrum extend ${report.snapshot.id}</code> runs ${lost.length === 1 ? 'it' : 'them'} again.`
  const body = html`<p>${count(lost.length, 'episode')} (${percent(lost.length / report.snapshot.episodes.length)}) could not be graded, because of a fault
    outside the model such as a refused key or a timeout.${!report.snapshot.importedFrom && remedy}</p>
    ${causes(report, lost, modelOf, 10)}`
  return { id: 'errors', title: 'Errors', body }
}
