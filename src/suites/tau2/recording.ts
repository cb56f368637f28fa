// A recorded conversation, as one line of JSONL holds it.
import { z } from 'zod'
import { numberOf } from './python/numbers.ts'
import { listOrEmpty } from './schema-fields.ts'
import { argumentsSchema, tau2TaskSchema } from './task.ts'

const text = z.string()
const number = z.preprocess((value) => numberOf(value) ?? value, z.number().nonnegative().nullish())

const messageSchema = z.object({
  role: z.enum(['system', 'assistant', 'user', 'tool']),
  content: text.nullish(),
  tool_calls: listOrEmpty(z.object({ id: text.nullish(), name: text, arguments: argumentsSchema })),
  error: z.boolean().nullish(),
  timestamp: text.nullish(),
})

export const recordingSchema = z.object({
  id: text,
  domain: text.optional(),
  mode: z.enum(['default', 'solo']).default('default'),
  model: text.min(1).max(200).nullish(),
  task: tau2TaskSchema,
  messages: listOrEmpty(messageSchema),
  termination: text,
  reward: number,
  reward_breakdown: z
    .object({
      nl_assertions: listOrEmpty(
        z.object({ assertion: text.default(''), met: z.boolean(), reasoning: text.nullish() }),
      ),
    })
    .nullish(),
  /** From 0. */
  trial: z.int().min(0).max(999).nullish(),
  agent_cost: number,
  user_cost: number,
})

export type Recording = z.output<typeof recordingSchema>
export type RecordedMessage = z.output<typeof messageSchema>
