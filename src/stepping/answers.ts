// What a trainer is told. Answers are kept as they were given, for a step that is sent again.
import { z } from 'zod'
import { DIAGNOSIS_KINDS } from '../core/episode-result.ts'
import { ApiError, quote } from '../core/errors.ts'
import type { Message, ToolDefinition } from '../core/messages.ts'
import { toUsd } from '../core/money.ts'
import type { Stepped } from './driven.ts'
import { type ReadTurn, withTheirIds } from './turn.ts'

const messageSchema = z.unknown() as z.ZodType<Message>

export const openedSchema = z.object({
  id: z.string(),
  messages: z.array(messageSchema).describe('How the conversation opens.'),
  tools: z.array(z.unknown() as z.ZodType<ToolDefinition>).describe("The suite's tools, then the experts and others."),
})
export type Opened = z.infer<typeof openedSchema>

export const answerSchema = z.object({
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
export type Answer = z.infer<typeof answerSchema>

export function answerOf(turn: ReadTurn, { messages, failedCalls, ended }: Stepped): Answer {
  const said = { message: withTheirIds(turn.message, turn), messages, failedCalls }
  if (!ended) return { ...said, done: false, passed: null, status: 'running' }
  const { status, diagnosis, cost, tally } = ended.result
  const passed = status === 'error' ? null : status === 'passed'
  const drawnCostUsd = tally.drawnCost === undefined ? undefined : toUsd(tally.drawnCost)
  return { ...said, done: true, passed, status, diagnosis, costUsd: toUsd(cost), drawnCostUsd }
}

/** A step's request, by its hash, and the Idempotency-Key that came with it. */
export interface Sent {
  hash: string
  idempotencyKey?: string | undefined
}

export interface Receipt extends Sent {
  answer?: Answer
}

/** The answer that this Idempotency-Key has already had, if it has had one. */
export function answeredBefore(receipts: Receipt[], { hash, idempotencyKey }: Sent): Answer | undefined {
  if (idempotencyKey === undefined) return undefined
  const receipt = receipts.find((earlier) => earlier.idempotencyKey === idempotencyKey)
  if (!receipt || receipt.hash === hash) return receipt?.answer
  const message = `The Idempotency-Key ${quote(idempotencyKey)} came with another step of this episode. Use a new key.`
  throw new ApiError(409, 'idempotency_conflict', message, 'Idempotency-Key')
}
