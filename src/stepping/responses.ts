// The responses to a trainer's requests.

import { z } from 'zod'
import { DIAGNOSIS_KINDS } from '../core/episode-result.ts'
import type { Message, ToolDefinition } from '../core/messages.ts'
import { toUsd } from '../core/money.ts'
import { type ParsedTurn, trainerIdOf, withTrainerIds } from './step-input.ts'
import type { PlayedTurn } from './stepped-episode.ts'

const messageSchema = z.unknown() as z.ZodType<Message>

export const openedEpisodeSchema = z.object({
  id: z.string(),
  messages: z.array(messageSchema).describe('How the conversation opens.'),
  tools: z.array(z.unknown() as z.ZodType<ToolDefinition>).describe("The suite's tools, then the experts and others."),
})
export type OpenedEpisode = z.infer<typeof openedEpisodeSchema>

export const stepResponseSchema = z.object({
  message: messageSchema.describe('The turn as it was read.'),
  messages: z.array(messageSchema).describe("The new messages: tools' results, an expert's turn, the user's reply."),
  failedCalls: z.array(z.string()).describe('The ids of the calls that were refused.'),
  done: z.boolean(),
  passed: z.boolean().nullable().describe('Null until it is graded, and after an error.'),
  status: z.enum(['running', 'passed', 'failed', 'error']),
  diagnosis: z.object({ kind: z.enum(DIAGNOSIS_KINDS), text: z.string() }).nullish(),
  costUsd: z.number().nullish().describe('Once it is done: what its experts and tools cost.'),
  drawnCostUsd: z.number().nullish().describe('The same at the drawn prices, which its reward uses.'),
})
export type StepResponse = z.infer<typeof stepResponseSchema>

export function stepResponseOf(turn: ParsedTurn, { messages, failedCalls, ended }: PlayedTurn): StepResponse {
  const played = {
    message: withTrainerIds(turn.message, turn),
    messages: messages.map((message) => withTrainerIds(message, turn)),
    failedCalls: failedCalls.map(({ id }) => trainerIdOf(id, turn)),
  }
  if (!ended) return { ...played, done: false, passed: null, status: 'running' }
  const { status, cost, tally } = ended.result
  const diagnosis = ended.result.diagnosis && { kind: ended.result.diagnosis.kind, text: ended.result.diagnosis.text }
  const passed = status === 'error' ? null : status === 'passed'
  const drawnCostUsd = tally.drawnCost === undefined ? undefined : toUsd(tally.drawnCost)
  return { ...played, done: true, passed, status, diagnosis, costUsd: toUsd(cost), drawnCostUsd }
}
