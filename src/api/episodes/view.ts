import { z } from 'zod'
import { DIAGNOSIS_KINDS, type EpisodeResult, type Transcript } from '../../core/episode-result.ts'
import { findingSchema } from '../../core/finding.ts'
import { toUsd } from '../../core/money.ts'
import { tallyEpisode } from '../../episodes/tally.ts'
import type { RunningEpisode } from '../../evaluations/coordinator.ts'
import { callSchema, callView } from '../ledger.ts'

export const episodeSchema = z
  .object({
    id: z.string(),
    model: z.string(),
    task: z.string(),
    variant: z.int().nullable().describe('From 1, or null for the task as it is written.'),
    repetition: z.int().describe('From 1.'),
    status: z.enum(['passed', 'failed', 'error', 'running']),
    turns: z.int(),
    costUsd: z.number().nullable().describe("The model's own: no judge, simulated user or retried attempt."),
    judgeCostUsd: z.number().nullable(),
    userCostUsd: z.number().nullable(),
    checkCostUsd: z
      .number()
      .nullable()
      .optional()
      .describe("The calls of a program's check, where `costUsd` leaves them out."),
    latencyMs: z.number(),
    diagnosis: z
      .object({
        kind: z.enum(DIAGNOSIS_KINDS),
        text: z.string(),
        code: z.string().optional().describe("An error's, as in the API's own errors."),
        findings: z.array(findingSchema).optional().describe("The text as data. An error's message has none."),
      })
      .nullable(),
    unjudged: z.boolean().describe('Its answer failed for want of a judge, who might have passed it.'),
    answer: z
      .string()
      .nullable()
      .optional()
      .describe('Of an episode of one turn: what a cascade would compare of its reply.'),
    verified: z.boolean().optional().describe("The verdict of the user's own check, where there is one."),
    attempts: z
      .array(z.object({ model: z.string(), status: z.enum(['passed', 'failed', 'error']), verified: z.boolean() }))
      .optional()
      .describe("Under a cascade that verifies: each member's try, with the grader's verdict and the check's."),
    repairs: z.record(z.string(), z.int()).describe('How often each deviation of the server was put right.'),
    warnings: z.array(z.string()),
    copiedFrom: z.string().optional().describe('Of a copy that `reuse` made: the episode that ran, and was paid for.'),
  })
  .meta({ id: 'Episode' })

export type EpisodeView = z.infer<typeof episodeSchema>

export const detailSchema = z.object({
  ...episodeSchema.shape,
  messages: z.array(z.unknown()).describe('The conversation as the agent saw it.'),
  asides: z.array(z.unknown()).describe("The simulated user's own tool calls."),
  tools: z.array(z.unknown()),
  ending: z.string().nullable(),
  failedCalls: z.array(z.object({ id: z.string(), name: z.string(), problem: z.string() })),
  calls: z.array(callSchema),
  decisions: z.array(z.object({ path: z.string(), by: z.string(), chose: z.string(), reason: z.string() })),
  expected: z.unknown().describe('The state that counts, after the reference solution.'),
  actual: z.unknown().describe('The same after this episode.'),
  untold: z.array(z.string()).optional().describe('Facts that a reply had to hold and none did.'),
  output: z.string().optional().describe('The end of what a program printed.'),
})

type ViewedEpisode = Omit<EpisodeResult, 'status'> & Pick<EpisodeView, 'status'>

export function episodeView(result: ViewedEpisode): EpisodeView {
  const { id, model, task, variant, repetition, status, turns, cost, latencyMs, diagnosis, tally } = result
  const { judgeCost = 0, userCost = 0, repairs = {}, warnings = [], copiedFrom, answer, verified, attempts } = tally
  const costs = {
    costUsd: toUsd(cost),
    judgeCostUsd: toUsd(judgeCost),
    userCostUsd: toUsd(userCost),
    ...(tally.checkCost && { checkCostUsd: toUsd(tally.checkCost) }),
  }
  const findings = {
    diagnosis,
    unjudged: Boolean(tally.unjudged),
    repairs,
    warnings,
    copiedFrom,
    answer,
    verified,
    attempts,
  }
  return { id, model, task, variant, repetition, status, turns, ...costs, latencyMs, ...findings }
}

export function episodeDetail(result: ViewedEpisode, transcript: Transcript): z.infer<typeof detailSchema> {
  return { ...episodeView(result), ...transcript, calls: transcript.calls.map(callView) }
}

export function runningEpisodeDetail(id: string, running: RunningEpisode): z.infer<typeof detailSchema> {
  const transcript: Transcript = JSON.parse(running.transcript)
  const turns = transcript.messages.filter(({ role }) => role === 'assistant').length
  const sums = tallyEpisode({ ...transcript, failedCalls: transcript.failedCalls.length, replies: [] })
  return episodeDetail({ ...running, ...sums, id, status: 'running', turns, diagnosis: null }, transcript)
}
