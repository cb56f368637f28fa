// What was found on the way, as text. A history of calls would need the tools that made them to be offered again.

import type { Message } from '../../core/messages.ts'
import type { ChatRequest } from '../../models/model.ts'
import { clip, type ToolOutput } from '../../tools/tool.ts'
import type { Prompts } from './prompts.ts'

/** About 24,000 tokens, which is what the released conductor was trained on. */
export const NOTES_LENGTH = 96_000

export interface Note extends ToolOutput {
  /** The id of the model or tool. */
  source: string
  /** What was asked, in the conductor's names. */
  asked: string
}

/** Cuts the longest texts until all fit in `length` together, so that a short one is never lost to a long one. */
export function fitTogether(texts: string[], length: number): string[] {
  const lengths = texts.map((text) => text.length).sort((a, b) => a - b)
  let left = length
  for (const [index, size] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index))
    if (size > share) return texts.map((text) => clip(text, share))
    left -= size
  }
  return texts
}

function appended(message: Message, text: string): Message {
  const { content } = message
  if (Array.isArray(content)) return { ...message, content: [...content, { type: 'text', text }] }
  return { ...message, content: content ? `${content}\n\n${text}` : text }
}

/** Adds to the last message where it can, since many chat templates refuse a user who speaks out of turn. */
export function withRemark(messages: readonly Message[], text: string): Message[] {
  const last = messages.at(-1)
  if (last?.role === 'user' || last?.role === 'tool') return [...messages.slice(0, -1), appended(last, text)]
  return [...messages, { role: 'user', content: text }]
}

/** Adds to the caller's system message if there is one, since many chat templates take only one. */
export function withSystem(messages: readonly Message[], text: string): Message[] {
  const [first, ...rest] = messages
  if (first?.role === 'system' || first?.role === 'developer') return [appended(first, text), ...rest]
  return [{ role: 'system', content: text }, ...messages]
}

/** The caller's request, with the findings in at most about `length` characters. */
export function withNotes(
  request: ChatRequest,
  findings: Note[],
  prompts: Prompts,
  length = NOTES_LENGTH,
): ChatRequest {
  const texts = findings.filter(({ failed }) => !failed).map(({ asked, content }) => `${clip(asked, 500)}\n${content}`)
  if (texts.length === 0 || length === 0) return request
  const notes = [prompts.notes, ...fitTogether([...new Set(texts)], length)].join('\n\n')
  return { ...request, messages: withRemark(request.messages, notes) }
}
