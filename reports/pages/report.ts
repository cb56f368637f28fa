import type { Report } from '../analysis.ts'
import { plainText } from '../components/dom.ts'
import { count, formatCost, formatDate, formatInteger } from '../components/format.ts'
import { attributes, type Content, type Html, html } from '../components/html.ts'
import { titleOf } from '../components/labels.ts'
import { caution } from '../components/table.ts'
import { computeFindings } from '../findings.ts'
import { RACE_SECTIONS, SECTIONS } from '../sections/index.ts'
import { raceHeadline } from '../sections/race.ts'
import { headline } from '../sections/verdict/recommendation.ts'
import { type Head, renderDocument } from './document.ts'
import { notebook } from './notebook.ts'

function scopeLine(report: Report): string {
  const { models, tasks, repetitions, settings, spent, importedFrom, episodes } = report.snapshot
  const factors = [
    count(models.length, 'model'),
    count(tasks.length, 'task'),
    settings.variants && count(settings.variants, 'variant'),
    count(repetitions, 'repetition'),
  ]
  const shape = factors.filter(Boolean).join(' × ')
  if (importedFrom) return `${shape} · ${count(episodes.length, 'imported episode')}`
  const known = `${spent.unknownCalls > 0 ? 'at least ' : ''}${formatCost(spent.cost)} spent`
  const cost = spent.unknownCalls > 0 && spent.cost === 0 ? 'cost unknown' : known
  const planned = count(report.plannedEpisodes, 'episode')
  return `${shape} · ${report.race ? `a race, ${formatInteger(episodes.length)} of ${planned}` : planned} · ${cost}`
}

function statusBanner(report: Report): Content {
  const { status, reason } = report.snapshot
  const [finished, total] = [report.snapshot.episodes.length, report.plannedEpisodes]
  const done = `${formatInteger(finished)} of ${report.race ? 'at most ' : ''}${count(total, 'episode')}`
  if (status === 'done') return null
  if (status === 'running') {
    const live = report.links.download !== undefined
    return html`<div class="running"${attributes({ 'data-live': live })}><progress value="${finished}" max="${total}" aria-label="Episodes finished"></progress>
      <p><strong>Still running:</strong> ${done} have finished, so every figure may change.</p></div>`
  }
  const ending = status === 'stopped' ? 'Stopped by its budget' : 'Cancelled'
  return caution(html`<strong>${ending}</strong> after ${done}. ${status === 'stopped' && reason}`)
}

export function headOf(report: Report): Head {
  const finding = report.race ? raceHeadline(report.race) : headline(report, computeFindings(report))
  return {
    title: titleOf(report.snapshot, report.snapshot.suite.id),
    description: `${plainText(finding)} ${scopeLine(report)}`,
  }
}

/** The report without the document around it. `footnote` says what this copy leaves out. */
export function reportBody(report: Report, footnote: Content = null): Html {
  const { suite, createdAt, finishedAt } = report.snapshot
  const sections = (report.race ? RACE_SECTIONS : SECTIONS).flatMap((section) => section(report) ?? [])
  return notebook({
    kicker: `Evaluation · ${suite.id} · ${formatDate(finishedAt ?? createdAt)}`,
    title: titleOf(report.snapshot, suite.id),
    scope: scopeLine(report),
    banner: statusBanner(report),
    sections,
    footnote,
  })
}

export function renderPage(report: Report): Promise<string> {
  return renderDocument(headOf(report), reportBody(report))
}
