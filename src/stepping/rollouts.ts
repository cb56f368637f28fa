// Scores groups of graded episodes, and exports them for a trainer.

import { z } from 'zod'
import { printableJson } from '../core/control-characters.ts'
import type { Transcript } from '../core/episode-result.ts'
import { ApiError, oneOf, quote } from '../core/errors.ts'
import { type Message, textOf } from '../core/messages.ts'
import { toUsd } from '../core/money.ts'
import type { Preferences, Weights } from '../core/preferences.ts'
import { weightsOf } from '../core/preferences.ts'
import { requireEvaluation } from '../evaluations/access.ts'
import { type GroupScore, type Rollout, scoreGroup } from '../scoring/reward.ts'
import { type EpisodeRow, episodePages, getEpisodes, withTranscripts } from '../store/episodes.ts'
import { getPlan } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'
import { EXPERT_FIELD } from './conductor-environment.ts'

const amount = z.number().min(0).max(1e15)

export const rolloutInputSchema = z.strictObject({
  passed: z.boolean(),
  costUsd: amount.nullish().describe('Needed if cost has a weight.'),
  latencyMs: amount.nullish().describe('Needed if latency has a weight.'),
  toolCalls: z.record(z.string(), amount).optional().describe('Calls by the name of the tool or model.'),
})
type RolloutInput = z.infer<typeof rolloutInputSchema>

type ExportedEpisode = Pick<EpisodeRow, 'id' | 'suite' | 'model' | 'task' | 'variant' | 'turns'> & RolloutInput

function inputOf({ status, cost, latencyMs, tally }: EpisodeRow): RolloutInput {
  // A trainer's episode may have had random prices.
  const costUsd = toUsd(tally.drawnCost === undefined ? cost : tally.drawnCost)
  return { passed: status === 'passed', costUsd, latencyMs, toolCalls: { ...tally.toolCalls, ...tally.callsBy } }
}

/** An unknown cost or latency is allowed only where it has no weight: counted as 0, it would earn the most. */
function rolloutOf(input: RolloutInput, weights: Weights, where: string): Rollout {
  const known = (field: 'costUsd' | 'latencyMs', axis: 'cost' | 'latency'): number => {
    const value = input[field] ?? undefined
    if (value !== undefined || weights[axis] === 0) return value ?? 0
    const message = `${where} has no known ${field}, and ${axis} has a weight. Give it, or set that weight to 0.`
    throw new ApiError(422, `unknown_${axis}`, message, `${where}.${field}`)
  }
  const { passed, toolCalls: calls } = input
  return { passed, cost: known('costUsd', 'cost'), latency: known('latencyMs', 'latency'), calls }
}

function requireGraded(id: string, episode: EpisodeRow | undefined, param: string): EpisodeRow {
  if (!episode) {
    const message = `There is no finished episode ${quote(id)}. Check the id, or finish it.`
    throw new ApiError(404, 'episode_not_found', message, param)
  }
  if (episode.status !== 'error') return episode
  const message = `The episode ${quote(id)} ended in an error, which is no model's failure and has no reward. Leave it out.`
  throw new ApiError(422, 'episode_not_graded', message, param)
}

/** Scores one group, whose rollouts are given as figures or as the ids of graded episodes. */
export async function scoreRollouts(
  store: Store,
  rollouts: (RolloutInput | { episode: string })[],
  weights: Weights,
): Promise<GroupScore> {
  const ids = rollouts.flatMap((rollout) => ('episode' in rollout ? [rollout.episode] : []))
  const episodes = new Map((await getEpisodes(store, ids)).map((episode) => [episode.id, episode]))
  const group = rollouts.map((rollout, index) => {
    const where = `rollouts[${index}]`
    if (!('episode' in rollout)) return rolloutOf(rollout, weights, where)
    const episode = requireGraded(rollout.episode, episodes.get(rollout.episode), `${where}.episode`)
    return rolloutOf(inputOf(episode), weights, where)
  })
  return scoreGroup(group, weights)
}

/** Whether the episode ended by itself, and not at a limit or with an empty reply. */
function gaveAnswer({ ending, messages }: Transcript): boolean {
  const last = messages.at(-1)
  return ending === 'stop' || (ending === 'reply' && last !== undefined && textOf(last).trim() !== '')
}

/** The indexes in `messages` of the policy's own well-formed turns. */
function trainableTurns({ messages, tools, failedCalls }: Transcript, turns: number): number[] {
  const names = new Set(tools.map((tool) => tool.function.name))
  const results = new Map(messages.map((message) => [message.tool_call_id, message.content]))
  // A failed call that ran has its result as its `problem`. One that could not be parsed has the parser's error.
  const unparsed = new Set(failedCalls.filter(({ id, problem }) => results.get(id) !== problem).map(({ id }) => id))
  const isWellFormed = ({ tool_calls = [] }: Message): boolean =>
    tool_calls.every((call) => names.has(call.function.name) && !unparsed.has(call.id))
  const assistantTurns = [...messages.entries()].filter(([, { role }]) => role === 'assistant')
  // Any before these are the suite's own greeting.
  const played = assistantTurns.slice(Math.max(0, assistantTurns.length - turns))
  return played.filter(([, message]) => !message[EXPERT_FIELD] && isWellFormed(message)).map(([index]) => index)
}

/** The export's lines. A reward needs its whole group, so all episodes are scored, and can fail, before the first line. */
export async function exportRollouts(
  store: Store,
  pages: AsyncIterable<EpisodeRow[]>,
  preferences: Preferences | undefined,
): Promise<AsyncGenerator<string>> {
  const groups = new Map<string, { weights: Weights; episodes: ExportedEpisode[] }>()
  for await (const page of pages) {
    for (const row of page.filter(({ status }) => status !== 'error')) {
      const { id, suite, model, task, variant, turns, tally } = row
      const name = tally.group ?? JSON.stringify([task, variant])
      const group = groups.get(name) ?? { weights: weightsOf(preferences ?? tally.preferences), episodes: [] }
      group.episodes.push({ id, suite, model, task, variant, turns, ...inputOf(row) })
      groups.set(name, group)
    }
  }
  const scored = [...groups.values()].flatMap(({ weights, episodes }, group) => {
    const rollouts = episodes.map((episode) => rolloutOf(episode, weights, `Episode ${episode.id}`))
    const { rewards, advantages, keep } = scoreGroup(rollouts, weights)
    return episodes.map((episode, at) => ({ ...episode, group, reward: rewards[at], advantage: advantages[at], keep }))
  })

  async function* lines(): AsyncGenerator<string> {
    for await (const [{ turns, keep, ...episode }, transcript] of withTranscripts(store, [scored])) {
      const { messages, tools } = transcript
      const trainOn = trainableTurns(transcript, turns)
      yield `${printableJson({ ...episode, keep: keep && gaveAnswer(transcript), trainOn, messages, tools })}\n`
    }
  }
  return lines()
}

/** An evaluation's episodes, or those of one of its models, by default under the evaluation's preferences. */
export async function exportEvaluationRollouts(
  store: Store,
  id: string,
  model?: string,
  preferences?: Preferences,
): Promise<AsyncGenerator<string>> {
  const { models } = await requireEvaluation(store, id)
  if (model !== undefined && !models.includes(model)) {
    const message = `The evaluation ${id} has no model ${quote(model)}. It has: ${oneOf(models)}.`
    throw new ApiError(404, 'model_not_found', message, 'model')
  }
  const { settings } = await getPlan(store, id)
  return exportRollouts(store, episodePages(store, id, { model }), preferences ?? settings.preferences)
}
