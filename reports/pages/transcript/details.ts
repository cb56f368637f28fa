// What stands behind an episode's grade and its cost.
import type { Call } from '../../../src/core/call.ts'
import type { Transcript } from '../../../src/core/episode-result.ts'
import { groupBy } from '../../../src/core/group-by.ts'
import { formatUsd, toUsd } from '../../../src/core/money.ts'
import { count, duration, integer, NOTHING } from '../../components/format.ts'
import { type Content, type Html, html, join } from '../../components/html.ts'
import { modelLabel } from '../../components/labels.ts'
import { type Column, disclosure, table } from '../../components/table.ts'
import { layOut } from './json.ts'

/** Narrow enough to give each field of a record a line, so that a mark falls on the field that differs. */
const WIDEST_LINE = 40

/** Marks the lines that the other state lacks, or has fewer of. */
function state(title: string, own: string[], other: string[], marked: boolean): Html {
  const bare = (line: string): string => line.trim().replace(/,$/, '')
  const unmatched = groupBy(other, bare)
  const lines = own.map((line) => {
    const matched = unmatched.get(bare(line))?.pop() !== undefined || /^[[\]{}]+$/.test(bare(line))
    return marked && !matched ? html`<mark>${line}</mark>` : line
  })
  return html`<div><h3>${title}</h3><pre>${join(lines, '\n')}</pre></div>`
}

export function states({ expected, actual }: Transcript, failed: boolean): Content {
  if ((expected ?? actual ?? null) === null) return null
  const [wanted, found] = [layOut(expected, WIDEST_LINE).split('\n'), layOut(actual, WIDEST_LINE).split('\n')]
  return html`<h2>What was graded</h2><div class="states">${state('Expected', wanted, found, failed)}${state('Actual', found, wanted, failed)}</div>`
}

function tokens(title: string, name: keyof NonNullable<Call['usage']>): Column<Call> {
  return { title, cell: ({ usage }) => (usage ? integer(usage[name]) : NOTHING) }
}

function remarks({ status, costSource, repairs }: Call): string {
  return [status !== 'ok' && status, costSource === 'estimate' && 'estimated cost', ...repairs]
    .filter(Boolean)
    .join(', ')
}

export function calls({ calls: rows }: Transcript): Content {
  if (rows.length === 0) return null
  return html`<h2>Calls</h2>${table({
    label: 'Calls',
    rows,
    columns: [
      { title: 'Step', cell: ({ path }) => path },
      {
        title: 'Model',
        kind: 'text',
        cell: ({ model, role }) =>
          html`${modelLabel(model)}${role !== 'agent' && html` <span class="tag">${role}</span>`}`,
      },
      tokens('Input tokens', 'inputTokens'),
      tokens('Cached', 'cachedInputTokens'),
      tokens('Output tokens', 'outputTokens'),
      tokens('Reasoning', 'reasoningTokens'),
      { title: 'Cost', cell: ({ cost }) => formatUsd(toUsd(cost)), sort: ({ cost }) => cost },
      { title: 'Latency', cell: ({ latencyMs }) => duration(latencyMs), sort: ({ latencyMs }) => latencyMs },
      rows.some(remarks) && { title: 'Remarks', kind: 'text', cell: remarks },
    ],
  })}`
}

export function decisions({ decisions: rows }: Transcript): Content {
  if (rows.length === 0) return null
  return html`<h2>Decisions</h2>${table({
    label: 'Decisions',
    rows,
    columns: [
      { title: 'Step', cell: ({ path }) => path },
      { title: 'By', kind: 'text', cell: ({ by }) => modelLabel(by) },
      { title: 'Chose', kind: 'text', cell: ({ chose }) => modelLabel(chose) },
      { title: 'Why', kind: 'text', cell: ({ reason }) => html`<div class="reason">${reason}</div>` },
    ],
  })}`
}

export function tools({ tools: offered }: Transcript): Content {
  if (offered.length === 0) return null
  const entries = offered.map(
    ({ function: { name, description, parameters } }) =>
      html`<p class="note"><code>${name}</code> ${description}</p>${parameters && html`<pre>${layOut(parameters)}</pre>`}`,
  )
  return disclosure(`The ${count(offered.length, 'tool')} that it was offered`, entries)
}
