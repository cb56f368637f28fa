// The parts of a transcript's page below the conversation: tools, graded state, routing decisions and calls.

import type { Call } from '../../../src/core/call.ts'
import type { Transcript } from '../../../src/core/episode-result.ts'
import { groupBy } from '../../../src/core/group-by.ts'
import { NOTHING } from '../../../src/core/rates.ts'
import { type Content, type Html, html, join } from '../../components/html.ts'
import { modelName } from '../../components/labels.ts'
import { note, paragraph, recorded } from '../../components/prose.ts'
import { type Column, dataTable, disclosure, numberColumn } from '../../components/table.ts'
import { ENGLISH, type Wording } from '../../text/index.ts'
import { formatJson } from './json.ts'

/** Narrow enough to give each field of a record a line, so that a mark falls on the field that differs. */
const STATE_LINE_WIDTH = 40

/** Marks the lines that the other state lacks, or has fewer of. */
function stateBlock(own: unknown, other: unknown, marked: boolean): Html {
  const linesOf = (state: unknown): string[] => formatJson(state, STATE_LINE_WIDTH).split('\n')
  const bare = (line: string): string => line.trim().replace(/,$/, '')
  const unmatched = groupBy(linesOf(other), bare)
  const lines = linesOf(own).map((line) => {
    const matched = unmatched.get(bare(line))?.pop() !== undefined || /^[[\]{}]+$/.test(bare(line))
    return marked && !matched ? html`<mark>${line}</mark>` : line
  })
  return html`<pre>${join(lines, '\n')}</pre>`
}

function isEmpty(state: unknown): boolean {
  return typeof state === 'object' && state !== null && Object.keys(state).length === 0
}

/** The records that were expected beside those that were left, and the facts that no reply held. */
export function gradedStates(
  { expected, actual, untold = [] }: Transcript,
  failed: boolean,
  wording = ENGLISH,
): Content {
  if ((expected ?? actual ?? null) === null) return null
  const words = wording.text.transcript
  const facts =
    untold.length > 0 &&
    html`${paragraph(words.untold(untold.length))}<ul class="untold">${untold.map((fact) => html`<li><mark>${fact}</mark></li>`)}</ul>`
  const side = (title: string, own: unknown, other: unknown): Html =>
    html`<div><h3>${title}</h3>${isEmpty(own) ? note(words.noRecords) : stateBlock(own, other, failed)}</div>`
  const states =
    isEmpty(expected) && isEmpty(actual)
      ? paragraph(words.noRecordsEitherWay)
      : html`<div class="states">${side(words.expected, expected, actual)}${side(words.actual, actual, expected)}</div>`
  return html`<h2>${words.graded}</h2>${facts}${states}`
}

export function programOutput({ output }: Transcript, wording = ENGLISH): Content {
  return output ? html`<h2>${wording.text.transcript.programOutput}</h2><pre>${output}</pre>` : null
}

function modelAndRole({ model, role }: Call, wording: Wording): Html {
  const tag = role !== 'agent' && html` <span class="tag">${wording.text.terms.role(role)}</span>`
  return html`${modelName(wording, model)}${tag}`
}

function remarks({ status, costSource, repairs }: Call, { text }: Wording): Content[] {
  const { callStatus, estimatedCost } = text.transcript
  const notes = [status !== 'ok' && callStatus(status), costSource === 'estimate' && estimatedCost]
  return [...notes.filter(Boolean), ...repairs.map(text.method.repair)]
}

export function callsTable({ calls: rows }: Transcript, wording = ENGLISH): Content {
  if (rows.length === 0) return null
  const { format } = wording
  const { terms, transcript: words } = wording.text
  const tokenColumn = (title: string, name: keyof NonNullable<Call['usage']>): Column<Call> => ({
    title,
    cell: ({ usage }) => (usage ? format.integer(usage[name] ?? 0) : NOTHING),
  })
  const hasRemarks = rows.some((call) => remarks(call, wording).length > 0)
  return html`<h2>${terms.calls}</h2>${dataTable(terms.calls, rows, [
    { title: words.step, cell: ({ path }) => path },
    { title: terms.model, kind: 'text', cell: (call) => modelAndRole(call, wording) },
    tokenColumn(words.inputTokens, 'inputTokens'),
    tokenColumn(words.cachedTokens, 'cachedInputTokens'),
    tokenColumn(words.outputTokens, 'outputTokens'),
    tokenColumn(words.reasoning, 'reasoningTokens'),
    numberColumn(terms.cost, ({ cost }) => cost, format.cost),
    numberColumn(words.latency, ({ latencyMs }) => latencyMs, format.duration),
    hasRemarks && { title: words.remarks, kind: 'text', cell: (call) => join(remarks(call, wording), ', ') },
  ])}`
}

export function decisionsTable({ decisions: rows }: Transcript, wording = ENGLISH): Content {
  if (rows.length === 0) return null
  const words = wording.text.transcript
  return html`<h2>${words.decisions}</h2>${dataTable(words.decisions, rows, [
    { title: words.step, cell: ({ path }) => path },
    { title: words.by, kind: 'text', cell: ({ by }) => modelName(wording, by) },
    { title: words.chose, kind: 'text', cell: ({ chose }) => modelName(wording, chose) },
    {
      title: words.why,
      kind: 'text',
      cell: ({ reason }) => html`<div class="reason">${recorded(wording, reason)}</div>`,
    },
  ])}`
}

export function offeredTools({ tools: offered }: Transcript, wording = ENGLISH): Content {
  if (offered.length === 0) return null
  const entries = offered.map(
    ({ function: { name, description, parameters } }) =>
      html`<p class="note"><code>${name}</code> ${description}</p>${parameters && html`<pre>${formatJson(parameters)}</pre>`}`,
  )
  return disclosure(wording.text.transcript.offeredTools(offered.length), entries)
}
