import { z } from 'zod'
import { printableJson } from '../../core/control-characters.ts'
import { ApiError, oneOf, quote } from '../../core/errors.ts'
import { type Preferences, preferencesSchema, type Weights } from '../../core/preferences.ts'
import { weightsOf } from '../../core/presets.ts'
import { parse, parseJson } from '../../core/validation.ts'
import { requireEvaluation } from '../../evaluations/access.ts'
import { type Rollout, scoreGroup } from '../../scoring/reward.ts'
import { gaveAnswer, trainableTurns } from '../../stepping/graded.ts'
import { modelOfTrainer, trainerSchema } from '../../stepping/setup.ts'
import { type EpisodeRow, episodePages, withTranscripts } from '../../store/episodes.ts'
import { getPlan } from '../../store/evaluations.ts'
import { deleteTrainerEpisodes, trainerPages } from '../../store/rollouts.ts'
import type { Store } from '../../store/store.ts'
import { route } from '../http/route.ts'
import { fileResponse } from '../reports/responses.ts'
import { fromEpisode, rolloutOf } from './rewards.ts'

type Member = Pick<EpisodeRow, 'id' | 'suite' | 'model' | 'task' | 'variant' | 'turns'> &
  Rollout & { costUsd: number | null }
type Groups = Map<string, { weights: Weights; members: Member[] }>

/** A reward needs its whole group, so every result is read, and cut down to what counts, before the first line leaves. */
async function gather(pages: AsyncIterable<EpisodeRow[]>, preferences: Preferences | undefined): Promise<Groups> {
  const groups: Groups = new Map()
  for await (const page of pages) {
    for (const row of page.filter(({ status }) => status !== 'error')) {
      const { id, suite, model, task, variant, turns, tally } = row
      const name = tally.group ?? JSON.stringify([task, variant])
      const group = groups.get(name) ?? { weights: weightsOf(preferences ?? tally.preferences), members: [] }
      const given = fromEpisode(id, row, 'episode')
      const rollout = rolloutOf(given, group.weights, `Episode ${id}`)
      group.members.push({ id, suite, model, task, variant, turns, ...rollout, costUsd: given.costUsd ?? null })
      groups.set(name, group)
    }
  }
  return groups
}

async function* lines(store: Store, groups: Groups): AsyncGenerator<string> {
  const scored = [...groups.values()].flatMap(({ weights, members }, group) => {
    const { rewards, advantages, keep } = scoreGroup(members, weights)
    return members.map((member, at) => ({
      id: member.id,
      member,
      group,
      reward: rewards[at],
      advantage: advantages[at],
      keep,
    }))
  })
  for await (const [{ member, group, reward, advantage, keep }, transcript] of withTranscripts(store, [scored])) {
    const { cost: _weighed, costUsd, latency, calls, turns, ...facts } = member
    const line = {
      ...{ ...facts, group, costUsd, latencyMs: latency, toolCalls: calls, reward, advantage },
      keep: keep && gaveAnswer(transcript),
      trainOn: trainableTurns(transcript, turns),
      messages: transcript.messages,
      tools: transcript.tools,
    }
    yield `${printableJson(line)}\n`
  }
}

function readPreferences(text: string | undefined): Preferences | undefined {
  if (text === undefined) return undefined
  const where = 'The query\'s "preferences"'
  return parse(preferencesSchema, text.trim().startsWith('{') ? parseJson(text, where) : text, where)
}

async function ofEvaluation(store: Store, id: string, model?: string, preferences?: Preferences): Promise<Groups> {
  const { models } = await requireEvaluation(store, id)
  if (model !== undefined && !models.includes(model)) {
    const message = `The evaluation ${id} has no model ${quote(model)}. It has: ${oneOf(models)}.`
    throw new ApiError(404, 'model_not_found', message, 'model')
  }
  const { settings } = await getPlan(store, id)
  return gather(episodePages(store, id, { model }), preferences ?? settings.preferences)
}

const exportAll = route({
  method: 'get',
  path: '/v1/rollouts',
  summary: 'Export graded episodes with their rewards and advantages, a line of JSON each',
  scopes: ['read', 'evaluate'],
  query: z
    .strictObject({
      trainer: trainerSchema.optional().describe('The episodes that this trainer drove. Default: "default".'),
      evaluation: z.string().max(200).optional().describe("An evaluation's episodes instead."),
      model: z.string().max(200).optional().describe('Only this model of the evaluation.'),
      preferences: z
        .string()
        .optional()
        .describe('A preset, or weights as JSON. Default: those that the episodes had.'),
    })
    .refine(({ trainer, evaluation, model }) => (evaluation === undefined ? model : trainer) === undefined, {
      message: 'name a trainer, or else an evaluation and perhaps one of its models',
    }),
  produces: ['application/x-ndjson'],
  async handle({ store, query: { trainer = 'default', evaluation, model, ...query } }) {
    const preferences = readPreferences(query.preferences)
    const groups =
      evaluation === undefined
        ? await gather(trainerPages(store, modelOfTrainer(trainer)), preferences)
        : await ofEvaluation(store, evaluation, model, preferences)
    return fileResponse(`rollouts-${evaluation ?? trainer}`, 'jsonl', lines(store, groups))
  },
})

const remove = route({
  method: 'delete',
  path: '/v1/rollouts',
  summary: "Remove a trainer's finished episodes. Their calls stay in the ledger",
  scopes: ['admin'],
  query: z.strictObject({ trainer: trainerSchema }),
  response: z.object({ removed: z.int() }),
  handle: async ({ store, query }) => ({ removed: await deleteTrainerEpisodes(store, modelOfTrainer(query.trainer)) }),
})

export const rolloutRoutes = [exportAll, remove]
