import { z } from 'zod'
import { type Preferences, preferencesSchema, weightsOf } from '../../core/preferences.ts'
import { parse, parseJson } from '../../core/validation.ts'
import { exportEvaluationRollouts, exportRollouts, rolloutInputSchema, scoreRollouts } from '../../stepping/rollouts.ts'
import { modelOfTrainer, trainerSchema } from '../../stepping/setup.ts'
import { deleteTrainerEpisodes, trainerPages } from '../../store/rollouts.ts'
import { route } from '../http/route.ts'
import { fileResponse } from '../reports/responses.ts'

export const rewardsRoute = route({
  method: 'post',
  path: '/v1/rewards',
  summary: "Score one group of rollouts: ToolOrchestra's rewards, and their advantages",
  scopes: ['read', 'evaluate'],
  body: z.strictObject({
    preferences: preferencesSchema.optional(),
    rollouts: z
      .array(z.union([rolloutInputSchema, z.strictObject({ episode: z.string().max(200) })]))
      .min(1)
      .max(1000),
  }),
  response: z.object({
    rewards: z.array(z.number()),
    advantages: z.array(z.number()),
    keep: z.boolean().describe('False if the rewards differ too little to train on.'),
  }),
  handle: ({ store, body }) => scoreRollouts(store, body.rollouts, weightsOf(body.preferences)),
})

function readPreferences(text: string | undefined): Preferences | undefined {
  if (text === undefined) return undefined
  const where = 'The query\'s "preferences"'
  return parse(preferencesSchema, text.trim().startsWith('{') ? parseJson(text, where) : text, where)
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
    const lines =
      evaluation === undefined
        ? await exportRollouts(store, trainerPages(store, modelOfTrainer(trainer)), preferences)
        : await exportEvaluationRollouts(store, evaluation, model, preferences)
    return fileResponse(`rollouts-${evaluation ?? trainer}`, 'jsonl', lines)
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
