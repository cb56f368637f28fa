// The small parts that the console's pages share.

import { formatUsd } from '../../src/core/money.ts'
import { formatInteger } from '../components/format.ts'
import { attributes, type Content, type Html, html } from '../components/html.ts'
import { type Column, dataTable } from '../components/table.ts'
import { withQuery } from './paths.ts'

export const link = (text: Content, href: string): Html => html`<a href="${href}">${text}</a>`

export function linkButton(text: string, href: string, look: 'primary' | 'plain' = 'plain'): Html {
  return html`<a class="button ${look}" href="${href}">${text}</a>`
}

export const section = (title: string, content: Content): Html => html`<section><h2>${title}</h2>${content}</section>`

/** A message from the API, with its `commands` set as code. */
export function withCode(message: string): Content {
  return message.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part))
}

/** In place of a list that has no rows: what belongs there, and what to do next. */
export function emptyState(title: string, explanation: Content, next?: Content): Html {
  return html`<section class="empty"><h2>${title}</h2><p>${explanation}</p>${next}</section>`
}

const TONES = {
  active: ['running'],
  good: ['done', 'passed', 'online', 'safe', 'better', 'promoted'],
  bad: ['stopped', 'failed', 'error', 'offline', 'worse'],
}

/** A status. Its word carries the meaning, and its colour only repeats that. */
export function badge(status: string, text = status): Html {
  const tone = Object.entries(TONES).find(([, statuses]) => statuses.includes(status))?.[0] ?? 'neutral'
  return html`<span class="badge ${tone}">${text}</span>`
}

const times = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short', timeZone: 'UTC' })

export function moment(iso: string): Html {
  return html`<time datetime="${iso}">${times.format(new Date(iso))} UTC</time>`
}

export function progressBar({ finished, total }: { finished: number; total: number }, unit: string): Html {
  const text = `${formatInteger(finished)} of ${formatInteger(total)} ${unit}`
  return html`<span class="progress"><progress${attributes({ value: finished, max: Math.max(1, total), 'aria-label': text })}></progress><span aria-hidden="true">${text}</span></span>`
}

/** "$0.42 of $5.00". */
export function costAgainst(costUsd: number | null, budgetUsd: number | null | undefined): string {
  return typeof budgetUsd === 'number' ? `${formatUsd(costUsd)} of ${formatUsd(budgetUsd)}` : formatUsd(costUsd)
}

/** A page's few main figures. */
export function statistics(figures: ([label: string, value: Content, detail?: Content] | false)[]): Html {
  const items = figures
    .filter((figure) => figure !== false)
    .map(
      ([label, value, detail]) =>
        html`<div><dt>${label}</dt><dd>${value}</dd>${detail && html`<dd class="note">${detail}</dd>`}</div>`,
    )
  return html`<dl class="statistics">${items}</dl>`
}

/** A name with a quieter line under it. */
export function titled(title: Content, detail: Content): Html {
  return html`<span class="title">${title}</span>${detail && html` <span class="detail">${detail}</span>`}`
}

/** A table of things. On a phone each row becomes a block, in which every value has its column's title. */
export function recordTable<Row>(label: string, rows: readonly Row[], columns: (Column<NoInfer<Row>> | false)[]): Html {
  const labelled = columns
    .filter((column) => column !== false)
    .map((column, index) => {
      const cell = (row: Row): Html => html`<div data-label="${column.title}">${column.cell(row)}</div>`
      return index === 0 ? column : { ...column, cell }
    })
  return dataTable(label, rows, labelled, { className: 'records' })
}

/** Links to the next page of a list and back to its first, which keep its filters. */
export function pager(path: string, query: URLSearchParams, next: string | null): Content {
  const filters = { ...Object.fromEntries(query), done: undefined }
  const links = [
    query.has('after') && linkButton('First page', withQuery(path, { ...filters, after: undefined })),
    next !== null && linkButton('Next page', withQuery(path, { ...filters, after: next })),
  ]
  return links.some(Boolean) && html`<div class="buttons">${links}</div>`
}

/** Whether a list's address narrows it, so that no rows does not mean that there are none. */
export function isFiltered(query: URLSearchParams): boolean {
  return [...query].some(([name, value]) => name !== 'done' && value !== '')
}

export function noMatches(things: string, path: string): Html {
  return emptyState(`No ${things} match`, html`Change the filter, or ${link('show all', path)}.`)
}
