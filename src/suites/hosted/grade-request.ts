import { groupBy } from '../../core/group-by.ts'
import type { Message } from '../../core/messages.ts'
import type { GradedTrace, LoggedToolCall } from '../suite.ts'

type IdentifiedCall = LoggedToolCall & { id: string }

function messagesOf({ id, name, arguments: args, result }: IdentifiedCall): Message[] {
  const call = { id, type: 'function' as const, function: { name, arguments: JSON.stringify(args) } }
  return [
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: id, content: result },
  ]
}

/**
 * What `/grade` is told of an episode. Calls of added tools are listed, and are also put into the conversation, so that
 * a grader that only reads `messages` cannot miss them.
 */
export function gradeRequest({ messages, addedToolCalls = [] }: GradedTrace): {
  messages: Message[]
  addedToolCalls: Omit<IdentifiedCall, 'position'>[]
} {
  const calls = addedToolCalls.map((call, index) => ({ id: `added_${index + 1}`, ...call }))
  const byPosition = groupBy(calls, ({ position }) => position)
  const insertedAt = (position: number): Message[] => byPosition.get(position)?.flatMap(messagesOf) ?? []
  return {
    messages: [
      ...messages.flatMap((message, index) => [...insertedAt(index), message]),
      ...insertedAt(messages.length),
    ],
    addedToolCalls: calls.map(({ position: _, ...call }) => call),
  }
}
