import { formatUsd, toUsd } from '../../src/core/money.ts'
import type { Report } from '../analysis.ts'
import { count, day, integer } from '../components/format.ts'
import { attributes, type Content, type Html, html, plainText } from '../components/html.ts'
import { titleOf } from '../components/labels.ts'
import { caution } from '../components/table.ts'
import { findingsOf, progressOf } from '../findings.ts'
import { sectionsOf } from '../sections/index.ts'
import { headline } from '../sections/verdict/recommendation.ts'
import { type Head, wholePage } from './document.ts'

function scope(report: Report): string {
  const { models, tasks, repetitions, settings, spent, importedFrom } = report.snapshot
  const factors = [
    count(models.length, 'model'),
    count(tasks.length, 'task'),
    settings.variants && count(settings.variants, 'variant'),
    count(repetitions, 'repetition'),
  ]
  const shape = factors.filter(Boolean).join(' × ')
  const { finished, total } = progressOf(report)
  if (importedFrom) return `${shape} · ${count(finished, 'imported episode')}`
  const known = `${spent.unknownCalls > 0 ? 'at least ' : ''}${formatUsd(toUsd(spent.cost))} spent`
  const cost = spent.unknownCalls > 0 && spent.cost === 0 ? 'cost unknown' : known
  return `${shape} · ${count(total, 'episode')} · ${cost}`
}

function state(report: Report): Content {
  const { status, reason } = report.snapshot
  const { finished, total } = progressOf(report)
  const done = `${integer(finished)} of ${count(total, 'episode')}`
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
  return {
    title: titleOf(report.snapshot),
    description: `${plainText(headline(report, findingsOf(report)))} ${scope(report)}`,
  }
}

/** The report without the document around it. `footnote` says what this copy leaves out. */
export function article(report: Report, footnote: Content = null): Html {
  const { suite, createdAt, finishedAt } = report.snapshot
  const sections = sectionsOf(report)
  return html`<div class="report">
    <header><p class="kicker">Evaluation · ${suite.id} · ${day(finishedAt ?? createdAt)}</p>
      <h1>${titleOf(report.snapshot)}</h1><p class="scope">${scope(report)}</p>${state(report)}</header>
    <nav aria-label="Contents"><ol>${sections.map(({ id, title }) => html`<li><a href="#${id}">${title}</a></li>`)}</ol></nav>
    <main>${sections.map(({ id, title, body }) => html`<section id="${id}"><h2>${title}</h2>${body}</section>`)}</main>
    <footer><p>Made with Rostrum. ${footnote}</p></footer></div>`
}

export function renderPage(report: Report): Promise<string> {
  return wholePage(headOf(report), article(report))
}
