// What an episode that a trainer drives is made of. It is stored, so that the episode can be opened again after a crash.
import { z } from 'zod'
import { type Plan, settingsSchema } from '../../scoring/plan.ts'
import type { Expert } from '../orchestrator/experts.ts'

const HOUR_SECONDS = 3600

const id = z.string().min(1).max(200)

export const trainerSchema = z
  .string()
  .regex(/^[\w.-]{1,100}$/, 'use up to 100 letters, digits, dots, dashes and underscores')

export const lifetimeSchema = z
  .int()
  .min(1)
  .max(24 * HOUR_SECONDS)
  .default(HOUR_SECONDS)

/** What many episodes may share. */
export const optionsSchema = z.strictObject({
  suite: id,
  trainer: trainerSchema.default('default').describe('The name under which its graded episodes are exported.'),
  experts: z.array(id).max(64).default([]).describe('Models that the policy may ask, or hand a turn to.'),
  tools: z.array(id).max(64).default([]).describe("The ids of tools to offer beside the suite's own."),
  randomTools: z.boolean().default(false).describe('Offer each group a subset of the experts, tools and distractors.'),
  randomPrices: z
    .boolean()
    .default(false)
    .describe('Show each group its own prices for the experts, and reward by them.'),
  ...settingsSchema.pick({ judge: true, user: true, preferences: true, constraints: true }).shape,
  maxTurns: settingsSchema.shape.maxTurns.describe("Default: the suite's, and 50 more with experts or tools."),
  idleSeconds: lifetimeSchema.describe('An episode that takes no step for this long is forgotten.'),
})
export type Options = z.infer<typeof optionsSchema>

/** What tells one group from the next. */
export const choiceSchema = z.strictObject({
  task: z.string().min(1).max(1000),
  seed: z.int().min(0).max(0xffffffff).optional().describe("Draws the task's variant, the tools and the prices."),
  group: id
    .optional()
    .describe('Keeps apart groups of the same task and seed, and gives each its own tools and prices.'),
})
export type Choice = z.infer<typeof choiceSchema>

/** Options that have passed their checks, with the suite and the models as they were then. */
export interface Terms {
  format: 1
  options: Options
  suiteVersion: string
  experts: Expert[]
  pins: Plan['pins']
  /** The id of the key that pays. The server's own admin key has none. */
  key: string | undefined
}

export interface Setup extends Terms, Choice {
  id: string
}

/** What a trainer's episodes have in place of a model's id. */
export const modelOfTrainer = (trainer: string): string => `trainer/${trainer}`
