import type { Transcript } from '../../../src/core/episode-result.ts'
import { type Message, type ToolCall, textOf } from '../../../src/core/messages.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { note } from '../../components/prose.ts'
import { disclosure } from '../../components/table.ts'
import { ENGLISH, type Wording } from '../../text/index.ts'
import { formatIfJson } from './json.ts'

/** Longer text is collapsed, so that a policy of ten pages does not bury the conversation. */
const MAX_EXPANDED_LENGTH = 1500

type Words = Wording['text']['transcript']

function collapseIfLong(text: string, block: Html, words: Words): Html {
  return text.length > MAX_EXPANDED_LENGTH ? disclosure(words.show(text.length), block) : block
}

function textBlock(text: string): Html {
  return html`<div class="said" dir="auto">${text}</div>`
}

function toolCallBlock(
  { id, function: { name, arguments: written } }: ToolCall,
  { failedCalls }: Transcript,
  words: Words,
): Html {
  const failure = failedCalls.find((failed) => failed.id === id)
  return html`<pre class="${failure ? 'refused' : 'call'}"><strong>${name}</strong> ${formatIfJson(written)}</pre>
    ${failure && note(words.refused(failure.problem))}`
}

function messageBody(message: Message, transcript: Transcript, words: Words): Content {
  const text = textOf(message)
  if (message.role === 'tool') return collapseIfLong(text, html`<pre>${formatIfJson(text)}</pre>`, words)
  if (message.role === 'system' || message.role === 'developer') return collapseIfLong(text, textBlock(text), words)
  const reasoning = message.reasoning_content ?? message.reasoning
  const calls = message.tool_calls ?? []
  return [
    typeof reasoning === 'string' && reasoning !== '' && disclosure(words.reasoning, textBlock(reasoning)),
    text.trim() ? textBlock(text) : calls.length === 0 && note(words.empty),
    calls.map((each) => toolCallBlock(each, transcript, words)),
  ]
}

/** The messages in order, and between them the simulated user's own tool calls, which the model does not see. */
export function conversation(transcript: Transcript, wording = ENGLISH): Html {
  const { messages, asides } = transcript
  const words = wording.text.transcript
  const toolOf = new Map(
    messages.flatMap(({ tool_calls }) => (tool_calls ?? []).map(({ id, function: { name } }) => [id, name])),
  )
  const messageRow = (speaker: string, remark: Content, message: Message): Html =>
    html`<div class="turn from-${message.role}"><p class="speaker">${speaker} ${remark && html`<span class="quiet">${remark}</span>`}</p>
    <div>${messageBody(message, transcript, words)}</div></div>`
  const asideRow = (message: Message): Html =>
    message.role === 'tool'
      ? messageRow(words.usersTool, words.unseen, message)
      : messageRow(words.speakers.user, words.unseen, { ...message, role: 'user' })
  const asidesAfter = (position: number): Html[] =>
    asides.filter(({ after }) => after === position).flatMap((aside) => aside.messages.map(asideRow))
  return html`${asidesAfter(0)}${messages.map((message, index) => [
    messageRow(words.speakers[message.role], toolOf.get(message.tool_call_id ?? ''), message),
    asidesAfter(index + 1),
  ])}`
}
