import { z } from 'zod'
import { ARMS } from '../../core/live-episode.ts'
import { toUsd } from '../../core/money.ts'
import { type AssignmentRow, LIVE_STATUSES, type LiveEpisodeRow } from '../../store/live-episodes.ts'
import { callSchema } from '../ledger.ts'

export const liveEpisodeSchema = z
  .object({
    id: z.string(),
    name: z.string().nullable().describe('Null for one request that had no name.'),
    key: z.string(),
    model: z.string().describe('The id that its first request named.'),
    models: z.array(z.string()).describe('The models and tools that took its calls.'),
    status: z.enum(LIVE_STATUSES).describe('Its latest reported outcome.'),
    reason: z.string().nullable(),
    turns: z.int().describe('Its requests that reached a model.'),
    costUsd: z.number().nullable().describe('Of all its calls, failed attempts included. Null if one is unknown.'),
    latencyMs: z.number().describe('The time in its calls.'),
    trials: z.array(
      z.object({
        id: z.string(),
        arm: z.enum(ARMS),
        share: z.number().describe('The chance that it had of getting the candidate.'),
        fellBack: z.boolean().describe('The candidate had an error, so the trial counts it as failed.'),
      }),
    ),
    startedAt: z.iso.datetime(),
    lastCallAt: z.iso.datetime(),
    gradedAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'LiveEpisode' })

export type LiveEpisodeView = z.infer<typeof liveEpisodeSchema>

export const liveDetailSchema = z.object({
  ...liveEpisodeSchema.shape,
  calls: z.array(callSchema).describe('The first 1,000. `/v1/calls?episode=` has all.'),
  messages: z.array(z.unknown()).optional().describe('Each message once, without images and files.'),
  tools: z.array(z.unknown()).optional(),
  isCut: z.boolean().optional().describe('Whether the recording leaves something out for its length.'),
})

export type LiveEpisodeDetail = z.infer<typeof liveDetailSchema>

export function statusOf({ passed }: LiveEpisodeRow): LiveEpisodeView['status'] {
  if (passed === null) return 'ungraded'
  return passed ? 'passed' : 'failed'
}

export function liveEpisodeView(row: LiveEpisodeRow, assignments: AssignmentRow[] = []): LiveEpisodeView {
  const { id, name, key, model, models, reason, turns, cost, unknownCalls, latencyMs, gradedAt } = row
  const iso = (time: number): string => new Date(time).toISOString()
  return {
    ...{ id, name, key, model, models: Object.keys(models), status: statusOf(row), reason },
    ...{ turns, costUsd: unknownCalls > 0 ? null : toUsd(cost), latencyMs },
    trials: assignments.map(({ trial, arm, share, fellBack }) => ({ id: trial, arm, share, fellBack })),
    startedAt: iso(row.startedAt),
    lastCallAt: iso(row.lastCallAt),
    gradedAt: gradedAt === null ? null : iso(gradedAt),
  }
}
