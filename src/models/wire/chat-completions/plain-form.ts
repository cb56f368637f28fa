import { type Message, type ToolDefinition, textOf } from '../../../core/messages.ts'
import type { ChatRequest } from '../../model.ts'

function withoutMark<Marked extends object>(marked: Marked): Marked {
  if (!('cache_control' in marked)) return marked
  const { cache_control: _, ...rest } = marked
  return rest as Marked
}

function withPlainContent(message: Message): Message {
  const { content } = message
  if (!Array.isArray(content)) return message
  const isText = content.every(({ type }) => type === 'text')
  return { ...message, content: isText ? textOf(message) : content.map(withoutMark) }
}

/**
 * A request that was translated from another protocol, in the form that the most servers take: text as one string, one
 * system message at the start, and none of Claude's cache marks.
 */
export function inPlainestForm(request: ChatRequest): ChatRequest {
  const plain = request.messages.filter(({ role, content }) => role !== 'system' || content).map(withPlainContent)
  const firstTurn = plain.findIndex(({ role }) => role !== 'system')
  const opening = firstTurn < 0 ? plain : plain.slice(0, firstTurn)
  const system: Message[] =
    opening.length > 1 ? [{ role: 'system', content: opening.map(textOf).join('\n\n') }] : opening
  const messages = [...system, ...plain.slice(opening.length)]
  return { ...withoutMark(request), messages, tools: request.tools?.map(withoutMark<ToolDefinition>) }
}
