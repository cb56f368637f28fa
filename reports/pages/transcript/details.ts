// The parts of a transcript's page below the conversation: tools, graded state, routing decisions and calls.

import type { Call } from '../../../src/core/call.ts'
import type { Transcript } from '../../../src/core/episode-result.ts'
import { groupBy } from '../../../src/core/group-by.ts'
import { NOTHING } from '../../../src/core/rates.ts'
import { count, duration, formatCost, formatInteger } from '../../components/format.ts'
import { type Content, type Html, html, join } from '../../components/html.ts'
import { modelLabel } from '../../components/labels.ts'
import { type Column, dataTable, disclosure, numberColumn } from '../../components/table.ts'
import { formatJson } from './json.ts'

/** Narrow enough to give each field of a record a line, so that a mark falls on the field that differs. */
const STATE_LINE_WIDTH = 40

/** Marks the lines that the other state lacks, or has fewer of. */
function stateBlock(title: string, own: string[], other: string[], marked: boolean): Html {
  const bare = (line: string): string => line.trim().replace(/,$/, '')
  const unmatched = groupBy(other, bare)
  const lines = own.map((line) => {
    const matched = unmatched.get(bare(line))?.pop() !== undefined || /^[[\]{}]+$/.test(bare(line))
    return marked && !matched ? html`<mark>${line}</mark>` : line
  })
  return html`<div><h3>${title}</h3><pre>${join(lines, '\n')}</pre></div>`
}

export function gradedStates({ expected, actual }: Transcript, failed: boolean): Content {
  if ((expected ?? actual ?? null) === null) return null
  const linesOf = (state: unknown): string[] => formatJson(state, STATE_LINE_WIDTH).split('\n')
  const [wanted, found] = [linesOf(expected), linesOf(actual)]
  return html`<h2>What was graded</h2><div class="states">${stateBlock('Expected', wanted, found, failed)}${stateBlock('Actual', found, wanted, failed)}</div>`
}

export function programOutput({ output }: Transcript): Content {
  return output ? html`<h2>The end of the program’s output</h2><pre>${output}</pre>` : null
}

function tokenColumn(title: string, name: keyof NonNullable<Call['usage']>): Column<Call> {
  return { title, cell: ({ usage }) => (usage ? formatInteger(usage[name] ?? 0) : NOTHING) }
}

function modelAndRole({ model, role }: Call): Html {
  return html`${modelLabel(model)}${role !== 'agent' && html` <span class="tag">${role}</span>`}`
}

function remarks({ status, costSource, repairs }: Call): string {
  const notes = [status !== 'ok' && status, costSource === 'estimate' && 'estimated cost', ...repairs]
  return notes.filter(Boolean).join(', ')
}

export function callsTable({ calls: rows }: Transcript): Content {
  if (rows.length === 0) return null
  return html`<h2>Calls</h2>${dataTable('Calls', rows, [
    { title: 'Step', cell: ({ path }) => path },
    { title: 'Model', kind: 'text', cell: modelAndRole },
    tokenColumn('Input tokens', 'inputTokens'),
    tokenColumn('Cached', 'cachedInputTokens'),
    tokenColumn('Output tokens', 'outputTokens'),
    tokenColumn('Reasoning', 'reasoningTokens'),
    numberColumn('Cost', ({ cost }) => cost, formatCost),
    numberColumn('Latency', ({ latencyMs }) => latencyMs, duration),
    rows.some(remarks) && { title: 'Remarks', kind: 'text', cell: remarks },
  ])}`
}

export function decisionsTable({ decisions: rows }: Transcript): Content {
  if (rows.length === 0) return null
  return html`<h2>Decisions</h2>${dataTable('Decisions', rows, [
    { title: 'Step', cell: ({ path }) => path },
    { title: 'By', kind: 'text', cell: ({ by }) => modelLabel(by) },
    { title: 'Chose', kind: 'text', cell: ({ chose }) => modelLabel(chose) },
    { title: 'Why', kind: 'text', cell: ({ reason }) => html`<div class="reason">${reason}</div>` },
  ])}`
}

export function offeredTools({ tools: offered }: Transcript): Content {
  if (offered.length === 0) return null
  const entries = offered.map(
    ({ function: { name, description, parameters } }) =>
      html`<p class="note"><code>${name}</code> ${description}</p>${parameters && html`<pre>${formatJson(parameters)}</pre>`}`,
  )
  return disclosure(`The ${count(offered.length, 'tool')} that it was offered`, entries)
}
