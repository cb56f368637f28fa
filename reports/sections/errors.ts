import type { Report, Section } from '../analysis.ts'
import { extendCommand } from '../commands.ts'
import { diagnosisList, modelOf } from '../components/diagnosis-list.ts'
import { html } from '../components/html.ts'
import { code, paragraph } from '../components/prose.ts'

export function errorsSection(report: Report): Section | null {
  const { episodes, importedFrom } = report.snapshot
  const { errors: words, terms } = report.text
  const errored = episodes.filter(({ status }) => status === 'error')
  if (errored.length === 0) return null
  const remedy = !importedFrom && !report.race?.decided && words.remedy(code(extendCommand(report)), errored.length)
  const body = html`${paragraph(words.summary(errored.length, errored.length / episodes.length), remedy)}
    ${diagnosisList(report, errored, modelOf, 10)}`
  return { id: 'errors', title: terms.errors, body }
}
