import { z } from 'zod'
import type { Message, ToolDefinition } from '../core/messages.ts'
import type { Turn } from '../episodes/conversation.ts'
import { createChoice } from '../models/wire/chat-completions/choice.ts'

/** Only what a trainer's own code gets wrong is refused. What its policy gets wrong is part of the episode. */
export const moveSchema = z.strictObject({
  message: z
    .looseObject({
      role: z.literal('assistant').optional(),
      content: z.union([z.string(), z.array(z.unknown())]).nullish(),
      tool_calls: z.array(z.looseObject({})).max(128).nullish(),
    })
    .refine((message) => 'role' in message || 'content' in message || 'tool_calls' in message, {
      message: 'an assistant message has "content" or "tool_calls"',
    })
    .describe("The policy's turn, as an assistant message. Calls may be left in its text as <tool_call> blocks."),
  finishReason: z.string().max(100).nullish().describe('"length" if the policy ran out of tokens.'),
})
export type Move = z.infer<typeof moveSchema>

/** Plain data: reading may make up ids, so it is done once and kept. */
export interface ReadTurn extends Turn {
  repairs: string[]
  /** The trainer's own ids of calls that were given new ones, such as an id that it had used before. */
  theirIds: [ours: string, theirs: string][]
}

/** Reads a trainer's message as a model's reply is read. */
export function readTurn({ message, finishReason }: Move, history: Message[], tools: ToolDefinition[]): ReadTurn {
  const repairs = new Set<string>()
  const used = new Set(history.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id)))
  const builder = createChoice({
    offered: tools.map((tool) => tool.function.name),
    usedIds: () => used,
    history,
    repairs,
  })
  builder.push({ message, finish_reason: finishReason })
  const { rest: _rest, ...turn } = builder.end()
  const theirIds = (turn.message.tool_calls ?? []).flatMap(({ id }, index): ReadTurn['theirIds'] => {
    const theirs = message.tool_calls?.[index]?.id
    return typeof theirs === 'string' && theirs !== '' && theirs !== id ? [[id, theirs]] : []
  })
  return { ...turn, repairs: [...repairs], theirIds }
}

/** A message with the ids by which the trainer knows this turn's calls. */
export function withTheirIds(message: Message, { theirIds }: ReadTurn): Message {
  const ids = new Map(theirIds)
  const theirs = (id: string): string => ids.get(id) ?? id
  const { tool_calls, tool_call_id } = message
  return {
    ...message,
    ...(tool_calls && { tool_calls: tool_calls.map((call) => ({ ...call, id: theirs(call.id) })) }),
    ...(tool_call_id !== undefined && { tool_call_id: theirs(tool_call_id) }),
  }
}
