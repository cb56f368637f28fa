import type { Report, Section } from '../analysis.ts'
import { diagnosisList, modelOf } from '../components/diagnosis-list.ts'
import { count, percent } from '../components/format.ts'
import { html } from '../components/html.ts'

export function errorsSection(report: Report): Section | null {
  const errored = report.snapshot.episodes.filter(({ status }) => status === 'error')
  if (errored.length === 0) return null
  const remedy = html` <code>rostrum extend ${report.snapshot.id}${report.snapshot.suite.isProgram && ' --run COMMAND'}${report.snapshot.settings.verifies && ' --verify COMMAND'}</code> runs ${errored.length === 1 ? 'it' : 'them'} again.`
  const body = html`<p>${count(errored.length, 'episode')} (${percent(errored.length / report.snapshot.episodes.length)}) could not be graded, because of a fault
    outside the model such as a refused key or a timeout.${!report.snapshot.importedFrom && !report.race?.decided && remedy}</p>
    ${diagnosisList(report, errored, modelOf, 10)}`
  return { id: 'errors', title: 'Errors', body }
}
