import type { Transcript } from '../../../src/core/episode-result.ts'
import { type Message, type ToolCall, textOf } from '../../../src/core/messages.ts'
import { count } from '../../components/format.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { disclosure } from '../../components/table.ts'
import { formatIfJson } from './json.ts'

/** Longer text is collapsed, so that a policy of ten pages does not bury the conversation. */
const MAX_EXPANDED_LENGTH = 1500

const SPEAKERS: Record<Message['role'], string> = {
  system: 'System',
  developer: 'System',
  user: 'User',
  assistant: 'Model',
  tool: 'Tool',
  function: 'Tool',
}

function collapseIfLong(text: string, block: Html): Html {
  return text.length > MAX_EXPANDED_LENGTH ? disclosure(`Show ${count(text.length, 'character')}`, block) : block
}

function textBlock(text: string): Html {
  return html`<div class="said" dir="auto">${text}</div>`
}

function toolCallBlock({ id, function: { name, arguments: written } }: ToolCall, { failedCalls }: Transcript): Html {
  const failure = failedCalls.find((failed) => failed.id === id)
  return html`<pre class="${failure ? 'refused' : 'call'}"><strong>${name}</strong> ${formatIfJson(written)}</pre>
    ${failure && html`<p class="note">Refused: ${failure.problem}</p>`}`
}

function messageBody(message: Message, transcript: Transcript): Content {
  const text = textOf(message)
  if (message.role === 'tool') return collapseIfLong(text, html`<pre>${formatIfJson(text)}</pre>`)
  if (message.role === 'system' || message.role === 'developer') return collapseIfLong(text, textBlock(text))
  const reasoning = message.reasoning_content ?? message.reasoning
  const calls = message.tool_calls ?? []
  return [
    typeof reasoning === 'string' && reasoning !== '' && disclosure('Reasoning', textBlock(reasoning)),
    text.trim() ? textBlock(text) : calls.length === 0 && html`<p class="note">An empty message.</p>`,
    calls.map((each) => toolCallBlock(each, transcript)),
  ]
}

function messageRow(speaker: string, note: Content, message: Message, transcript: Transcript): Html {
  return html`<div class="turn from-${message.role}"><p class="speaker">${speaker} ${note && html`<span class="quiet">${note}</span>`}</p>
    <div>${messageBody(message, transcript)}</div></div>`
}

/** The messages in order, and between them the simulated user's own tool calls, which the model does not see. */
export function conversation(transcript: Transcript): Html {
  const { messages, asides } = transcript
  const toolOf = new Map(
    messages.flatMap(({ tool_calls }) => (tool_calls ?? []).map(({ id, function: { name } }) => [id, name])),
  )
  const asideRow = (message: Message): Html => {
    const [speaker, role] = message.role === 'tool' ? (['User’s tool', 'tool'] as const) : (['User', 'user'] as const)
    return messageRow(speaker, 'unseen by the model', { ...message, role }, transcript)
  }
  const asidesAfter = (position: number): Html[] =>
    asides.filter(({ after }) => after === position).flatMap((aside) => aside.messages.map(asideRow))
  return html`${asidesAfter(0)}${messages.map((message, index) => [
    messageRow(SPEAKERS[message.role], toolOf.get(message.tool_call_id ?? ''), message, transcript),
    asidesAfter(index + 1),
  ])}`
}
