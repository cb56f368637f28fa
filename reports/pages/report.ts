import type { Report } from '../analysis.ts'
import { plainText } from '../components/dom.ts'
import { attributes, type Content, type Html, html } from '../components/html.ts'
import { titleOf } from '../components/labels.ts'
import { paragraph, recorded, sentences } from '../components/prose.ts'
import { caution } from '../components/table.ts'
import { computeFindings } from '../findings.ts'
import { RACE_SECTIONS, SECTIONS } from '../sections/index.ts'
import { raceHeadline } from '../sections/race.ts'
import { headline } from '../sections/verdict/recommendation.ts'
import { type Head, renderDocument } from './document.ts'
import { notebook } from './notebook.ts'

function spending({ snapshot: { spent }, text }: Report): string {
  if (spent.unknownCalls === 0) return text.page.spent(spent.cost)
  return spent.cost === 0 ? text.terms.costUnknown : text.page.spentAtLeast(spent.cost)
}

function scopeLine(report: Report): string {
  const { page } = report.text
  const { models, tasks, repetitions, settings, importedFrom, episodes } = report.snapshot
  const factors = [
    page.models(models.length),
    page.tasks(tasks.length),
    settings.variants && page.variants(settings.variants),
    page.repetitions(repetitions),
  ]
  const shape = factors.filter(Boolean).join(' × ')
  if (importedFrom) return `${shape} · ${page.importedEpisodes(episodes.length)}`
  const planned = report.plannedEpisodes
  return `${shape} · ${report.race ? page.racedEpisodes(episodes.length, planned) : page.episodes(planned)} · ${spending(report)}`
}

function statusBanner(report: Report): Content {
  const { page, terms } = report.text
  const { status, reason, episodes } = report.snapshot
  const progress = { finished: episodes.length, total: report.plannedEpisodes, isRace: report.race !== undefined }
  if (status === 'done') return null
  if (status === 'cancelled') return caution(page.cancelled(progress))
  if (status === 'stopped') {
    return caution(sentences(page.stopped(progress), reason && sentences(terms.untranslated, recorded(report, reason))))
  }
  const live = report.links.download !== undefined
  return html`<div class="running"${attributes({ 'data-live': live })}><progress value="${progress.finished}" max="${progress.total}" aria-label="${page.episodesFinished}"></progress>
    ${paragraph(page.running(progress))}</div>`
}

export function headOf(report: Report): Head {
  const { snapshot, race, language } = report
  const finding = race ? raceHeadline(report, race) : headline(report, computeFindings(report))
  return {
    title: titleOf(snapshot, snapshot.suite.id, report),
    description: `${plainText(html`${finding}`)} ${scopeLine(report)}`,
    language,
    isIndexable: snapshot.isPublic,
  }
}

/** The report without the document around it. `footnote` says what this copy leaves out. */
export function reportBody(report: Report, footnote: Content = null): Html {
  const { suite, createdAt, finishedAt } = report.snapshot
  const sections = (report.race ? RACE_SECTIONS : SECTIONS).flatMap((section) => section(report) ?? [])
  return notebook({
    kicker: `${report.text.page.kicker} · ${suite.id} · ${report.format.date(finishedAt ?? createdAt)}`,
    title: titleOf(report.snapshot, suite.id, report),
    scope: scopeLine(report),
    banner: statusBanner(report),
    sections,
    footnote,
    wording: report,
  })
}

export function renderPage(report: Report): Promise<string> {
  return renderDocument(headOf(report), reportBody(report))
}
