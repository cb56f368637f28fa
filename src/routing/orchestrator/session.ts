// The state of one request to a conductor, and the messages that are built from it.

import type { Role } from '../../core/call.ts'
import type { Message } from '../../core/messages.ts'
import type { Preferences } from '../../core/preferences.ts'
import type { CallContext, ChatRequest, Model } from '../../models/model.ts'
import { type Tool, type ToolOutput, truncateText } from '../../tools/tool.ts'
import type { Expert } from './experts.ts'
import type { Prompts } from './prompts.ts'

/** About 24,000 tokens, which is what the released conductor was trained on. */
export const NOTES_LENGTH = 96_000

/** How much of a call and of its result the transcript shows. */
const DECISION_LENGTH = 1500

/** The result of an inner call. Notes are passed on as text, since tool messages would need their tools offered again. */
export interface Note extends ToolOutput {
  /** The id of the model or tool. */
  source: string
  /** What was asked, with the names that the conductor uses. */
  asked: string
}

/** The state of one request. */
export interface ConductorSession {
  /** The id of the orchestrator, or of the plain model that was given tools. */
  modelId: string
  conductor: Model
  role: Role
  maxTurns: number
  request: ChatRequest
  preferences?: Preferences
  tools: Tool[]
  experts: Expert[]
  prompts: Prompts
  /** The results of the inner calls so far. */
  notes: Note[]
}

/** Adds a decision to the episode's transcript, whose messages hold none of the inner calls. */
export function logDecision({ modelId }: ConductorSession, context: CallContext, chose: string, reason: string): void {
  context.explain({ path: context.path, by: modelId, chose, reason })
}

/** Returns the note's content. */
export function addNote(session: ConductorSession, context: CallContext, note: Note): string {
  const reason = `${truncateText(note.asked, DECISION_LENGTH)} → ${truncateText(note.content, DECISION_LENGTH)}`
  logDecision(session, context, note.source, reason)
  session.notes.push(note)
  return note.content
}

/** Cuts the longest texts until all fit in `length` together, so that a short one is never lost to a long one. */
export function truncateToFit(texts: string[], length: number): string[] {
  const lengths = texts.map((text) => text.length).sort((a, b) => a - b)
  let left = length
  for (const [index, size] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index))
    if (size > share) return texts.map((text) => truncateText(text, share))
    left -= size
  }
  return texts
}

function appendText(message: Message, text: string): Message {
  const { content } = message
  if (Array.isArray(content)) return { ...message, content: [...content, { type: 'text', text }] }
  return { ...message, content: content ? `${content}\n\n${text}` : text }
}

/** Adds to the last message where it can, since many chat templates require the roles to alternate. */
export function withUserText(messages: readonly Message[], text: string): Message[] {
  const last = messages.at(-1)
  if (last?.role === 'user' || last?.role === 'tool') return [...messages.slice(0, -1), appendText(last, text)]
  return [...messages, { role: 'user', content: text }]
}

/** Adds to the caller's system message if there is one, since many chat templates take only one. */
export function withSystemText(messages: readonly Message[], text: string): Message[] {
  const [first, ...rest] = messages
  if (first?.role === 'system' || first?.role === 'developer') return [appendText(first, text), ...rest]
  return [{ role: 'system', content: text }, ...messages]
}

/** The caller's request, with the notes in at most about `length` characters. */
export function withNotes({ request, notes, prompts }: ConductorSession, length = NOTES_LENGTH): ChatRequest {
  const texts = notes
    .filter(({ failed }) => !failed)
    .map(({ asked, content }) => `${truncateText(asked, 500)}\n${content}`)
  if (texts.length === 0 || length === 0) return request
  const text = [prompts.notes, ...truncateToFit([...new Set(texts)], length)].join('\n\n')
  return { ...request, messages: withUserText(request.messages, text) }
}
