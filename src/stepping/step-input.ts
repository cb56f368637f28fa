import { z } from 'zod'
import type { Message, ToolDefinition } from '../core/messages.ts'
import type { AgentTurn } from '../episodes/conversation.ts'
import { createChoice } from '../models/wire/chat-completions/choice.ts'

/** Only what a trainer's own code gets wrong is refused. What its policy gets wrong is part of the episode. */
export const stepInputSchema = z.strictObject({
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
export type StepInput = z.infer<typeof stepInputSchema>

/** Parsing may generate ids, so it is done once and the result is stored. */
export interface ParsedTurn extends AgentTurn {
  repairs: string[]
  /** The trainer's own ids of calls that were given new ones, such as an id that it had used before. */
  theirIds: [ours: string, theirs: string][]
}

/** Parses a trainer's message in the same way as a model's reply. */
export function parseTurn(input: StepInput, history: Message[], tools: ToolDefinition[]): ParsedTurn {
  const { message, finishReason } = input
  const repairs = new Set<string>()
  const used = new Set(history.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id)))
  const offered = tools.map((tool) => tool.function.name)
  const builder = createChoice({ offered, usedIds: () => used, history, repairs })
  builder.push({ message, finish_reason: finishReason })
  const { rest: _rest, ...turn } = builder.end()
  const theirIds = (turn.message.tool_calls ?? []).flatMap(({ id }, index): ParsedTurn['theirIds'] => {
    const theirs = message.tool_calls?.[index]?.id
    return typeof theirs === 'string' && theirs !== '' && theirs !== id ? [[id, theirs]] : []
  })
  return { ...turn, repairs: [...repairs], theirIds }
}

/** The id by which the trainer knows one of this turn's calls. */
export function trainerIdOf(id: string, { theirIds }: ParsedTurn): string {
  return theirIds.find(([ours]) => ours === id)?.[1] ?? id
}

export function withTrainerIds(message: Message, turn: ParsedTurn): Message {
  const { tool_calls, tool_call_id } = message
  return {
    ...message,
    ...(tool_calls && { tool_calls: tool_calls.map((call) => ({ ...call, id: trainerIdOf(call.id, turn) })) }),
    ...(tool_call_id !== undefined && { tool_call_id: trainerIdOf(tool_call_id, turn) }),
  }
}
