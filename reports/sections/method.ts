import type { DownloadFormat, Report, Section } from '../analysis.ts'
import { repeatCommand, repeatRequest } from '../commands.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { modelName } from '../components/labels.ts'
import { commandBlock, note, paragraph, recorded, sentences } from '../components/prose.ts'
import { disclosure } from '../components/table.ts'
import { prices } from './method/prices.ts'
import { settingsOf } from './method/settings.ts'

/** A command that lists many tasks is collapsed. */
const MAX_EXPANDED_COMMAND = 2000

/** A list item for each model that has any repairs, or any warnings. */
function countItems(report: Report, field: 'repairs' | 'warnings', describe: (name: string) => Content): Html[] {
  const { models, totals } = report.snapshot
  return models.flatMap((model) => {
    const counts = Object.entries(totals.get(model)?.[field] ?? {})
    const texts = counts.map(([name, times]) => html`${describe(name)} (${report.format.integer(times)}×)`)
    return texts.length > 0 ? [html`<li>${modelName(report, model)}: ${report.format.list(texts, 8)}</li>`] : []
  })
}

function repairs(report: Report): Html {
  const words = report.text.method
  const repaired = countItems(report, 'repairs', words.repair)
  const warned = countItems(report, 'warnings', (warning) => recorded(report, warning))
  return html`<h3>${words.repairs}</h3>
    ${repaired.length === 0 ? paragraph(words.noRepairs) : html`${paragraph(words.someRepairs)}<ul>${repaired}</ul>`}
    ${warned.length > 0 && html`<h3>${words.warnings}</h3><ul>${warned}</ul>`}`
}

function howToRepeat(report: Report): Html {
  const words = report.text.method
  const { suite, hasInlineSuite, takesBudget, fromClone } = report.snapshot
  const command = repeatCommand(report)
  const ownFiles = suite.isProgram ? words.needsProgram : hasInlineSuite && words.needsModule
  return html`<h3>${words.repeat}</h3>${paragraph(ownFiles || words.needsModels, !takesBudget && words.takesNoBudget)}
    ${command.length > MAX_EXPANDED_COMMAND ? disclosure(words.theCommand, commandBlock(command)) : commandBlock(command)}
    ${note(fromClone ? words.installed : words.inClone)}
    ${!ownFiles && disclosure(words.theRequest, [note(words.requestNeeds), commandBlock(repeatRequest(report))])}`
}

function downloads({ links: { download }, text }: Report): Content {
  if (!download) return null
  const link = (format: DownloadFormat): Html =>
    html`<a href="${download(format)}" download>${format.toUpperCase()}</a>`
  const offers = sentences(text.method.downloads(link('csv'), link('jsonl')), text.method.leaderboardAs(link('json')))
  return html`<p class="needs-links">${offers}</p>`
}

export function methodSection(report: Report): Section {
  const words = report.text.method
  const body = html`${settingsOf(report)}
    <h3>${words.statistics}</h3>
    ${paragraph(words.unitOfEvidence, report.race ? words.raceStatistics : words.rankingStatistics, words.byRule)}
    ${prices(report)}${!report.snapshot.importedFrom && [repairs(report), howToRepeat(report)]}${downloads(report)}`
  return { id: 'method', title: words.title, body }
}
