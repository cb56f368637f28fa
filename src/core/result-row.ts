// A plain row of results from someone's own harness. The command line and the server hold it to the same limits.

import { z } from 'zod'
import { LIMITS } from './limits.ts'
import { usdSchema } from './preferences.ts'

/** With their transcripts, these take under half of the 1,000 queries that a request may make. */
export const MAX_ROWS_PER_REQUEST = 5000

const MAX_TEXT_LENGTH = 500_000
const MAX_LATENCY_MS = 30 * 24 * 60 * 60 * 1000

export const resultRowSchema = z
  .strictObject({
    task: z.string().min(1).max(1000),
    model: z.string().min(1).max(200),
    passed: z.boolean().nullable().describe('Null for an episode without a verdict: an error, which is in no score.'),
    repetition: z.int().min(1).max(LIMITS.episodesPerEvaluation).default(1),
    costUsd: usdSchema.nullish().describe('Null or absent if it is unknown.'),
    latencyMs: z.number().min(0).max(MAX_LATENCY_MS).nullish(),
    prompt: z.string().max(MAX_TEXT_LENGTH).nullish().describe('For the report, and for training a router.'),
    answer: z.string().max(MAX_TEXT_LENGTH).nullish().describe('What the model answered.'),
  })
  .meta({ id: 'ResultRow' })
export type ResultRow = z.infer<typeof resultRowSchema>

/** Two rows with the same key are the same episode. */
export function keyOfRow({ model, task, repetition }: ResultRow): string {
  return JSON.stringify([model, task, repetition])
}
