import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { toUsd } from '../../core/money.ts'
import { preferencesSchema, type Weights } from '../../core/preferences.ts'
import { weightsOf } from '../../core/presets.ts'
import { type Rollout, scoreGroup } from '../../scoring/reward.ts'
import { type EpisodeRow, getEpisodes } from '../../store/episodes.ts'
import { route } from '../http/route.ts'

const amount = z.number().min(0).max(1e15)

const givenSchema = z.strictObject({
  passed: z.boolean(),
  costUsd: amount.nullish().describe('Needed if cost has a weight.'),
  latencyMs: amount.nullish().describe('Needed if latency has a weight.'),
  toolCalls: z.record(z.string(), amount).optional().describe('Calls by the name of the tool or model.'),
})
type RolloutInput = z.infer<typeof givenSchema>

export function fromEpisode(id: string, episode: EpisodeRow | undefined, param: string): RolloutInput {
  if (!episode) {
    throw new ApiError(
      404,
      'episode_not_found',
      `There is no finished episode ${quote(id)}. Check the id, or finish it.`,
      param,
    )
  }
  if (episode.status === 'error') {
    const message = `The episode ${quote(id)} ended in an error, which is no model's failure and has no reward. Leave it out.`
    throw new ApiError(422, 'episode_not_graded', message, param)
  }
  const { status, cost, latencyMs, tally } = episode
  return {
    passed: status === 'passed',
    // A trainer's episode may have had a price list of its own.
    costUsd: toUsd(tally.drawnCost === undefined ? cost : tally.drawnCost),
    latencyMs,
    toolCalls: { ...tally.toolCalls, ...tally.callsBy },
  }
}

/** What is unknown may be left out only where it has no weight: as 0 it would earn the most. */
export function rolloutOf(given: RolloutInput, weights: Weights, where: string): Rollout {
  const known = (field: 'costUsd' | 'latencyMs', axis: 'cost' | 'latency'): number => {
    const value = given[field] ?? undefined
    if (value !== undefined || weights[axis] === 0) return value ?? 0
    const message = `${where} has no known ${field}, and ${axis} has a weight. Give it, or set that weight to 0.`
    throw new ApiError(422, `unknown_${axis}`, message, `${where}.${field}`)
  }
  return {
    passed: given.passed,
    cost: known('costUsd', 'cost'),
    latency: known('latencyMs', 'latency'),
    calls: given.toolCalls,
  }
}

export const rewardsRoute = route({
  method: 'post',
  path: '/v1/rewards',
  summary: "Score one group of rollouts: ToolOrchestra's rewards, and their advantages",
  scopes: ['read', 'evaluate'],
  body: z.strictObject({
    preferences: preferencesSchema.optional(),
    rollouts: z
      .array(z.union([givenSchema, z.strictObject({ episode: z.string().max(200) })]))
      .min(1)
      .max(1000),
  }),
  response: z.object({
    rewards: z.array(z.number()),
    advantages: z.array(z.number()),
    keep: z.boolean().describe('False if the rewards differ too little to train on.'),
  }),
  async handle({ store, body }) {
    const weights = weightsOf(body.preferences)
    const named = body.rollouts.flatMap((rollout) => ('episode' in rollout ? [rollout.episode] : []))
    const episodes = new Map((await getEpisodes(store, named)).map((episode) => [episode.id, episode]))
    const group = body.rollouts.map((rollout, index) => {
      const where = `rollouts[${index}]`
      const given =
        'episode' in rollout ? fromEpisode(rollout.episode, episodes.get(rollout.episode), `${where}.episode`) : rollout
      return rolloutOf(given, weights, where)
    })
    return scoreGroup(group, weights)
  },
})
