import type { Transcript } from '../../../src/core/episode-result.ts'
import { type Message, type ToolCall, textOf } from '../../../src/core/messages.ts'
import { count } from '../../components/format.ts'
import { type Content, type Html, html } from '../../components/html.ts'
import { disclosure } from '../../components/table.ts'
import { readable } from './json.ts'

/** Longer text is folded, so that a policy of ten pages does not bury the conversation. */
const LONGEST_OPEN = 1500

const SPEAKERS: Record<Message['role'], string> = {
  system: 'System',
  developer: 'System',
  user: 'User',
  assistant: 'Model',
  tool: 'Tool',
  function: 'Tool',
}

function folded(text: string, block: Html): Html {
  return text.length > LONGEST_OPEN ? disclosure(`Show ${count(text.length, 'character')}`, block) : block
}

function said(text: string): Html {
  return html`<div class="said" dir="auto">${text}</div>`
}

function call({ id, function: { name, arguments: written } }: ToolCall, { failedCalls }: Transcript): Html {
  const failure = failedCalls.find((failed) => failed.id === id)
  return html`<pre class="${failure ? 'refused' : 'call'}"><strong>${name}</strong> ${readable(written)}</pre>
    ${failure && html`<p class="note">Refused: ${failure.problem}</p>`}`
}

function body(message: Message, transcript: Transcript): Content {
  const text = textOf(message)
  if (message.role === 'tool') return folded(text, html`<pre>${readable(text)}</pre>`)
  if (message.role === 'system' || message.role === 'developer') return folded(text, said(text))
  const thought = message.reasoning_content ?? message.reasoning
  const calls = message.tool_calls ?? []
  return [
    typeof thought === 'string' && thought !== '' && disclosure('Reasoning', said(thought)),
    text.trim() ? said(text) : calls.length === 0 && html`<p class="note">An empty message.</p>`,
    calls.map((each) => call(each, transcript)),
  ]
}

function turn(speaker: string, aside: Content, message: Message, transcript: Transcript): Html {
  return html`<div class="turn from-${message.role}"><p class="speaker">${speaker} ${aside && html`<span class="quiet">${aside}</span>`}</p>
    <div>${body(message, transcript)}</div></div>`
}

/** The messages in order, with what the simulated user did out of the model's sight between them. */
export function conversation(transcript: Transcript): Html {
  const { messages, asides } = transcript
  const toolOf = new Map(
    messages.flatMap(({ tool_calls }) => (tool_calls ?? []).map(({ id, function: { name } }) => [id, name])),
  )
  const asidesAfter = (position: number): Html[] =>
    asides
      .filter(({ after }) => after === position)
      .flatMap((aside) => aside.messages)
      .map((message) =>
        turn(
          message.role === 'tool' ? 'User’s tool' : 'User',
          'unseen by the model',
          { ...message, role: message.role === 'tool' ? 'tool' : 'user' },
          transcript,
        ),
      )
  return html`${asidesAfter(0)}${messages.map((message, index) => [
    turn(SPEAKERS[message.role], toolOf.get(message.tool_call_id ?? ''), message, transcript),
    asidesAfter(index + 1),
  ])}`
}
