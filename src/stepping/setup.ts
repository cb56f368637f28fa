// The options of an episode that a trainer steps. They are stored, so that it can be reopened after a crash.

import { z } from 'zod'
import { ApiError, checkDistinct, quote } from '../core/errors.ts'
import { type Plan, settingsSchema } from '../core/plan.ts'
import { planEvaluation } from '../evaluations/plan.ts'
import type { Caller } from '../ledger/keys.ts'
import { createHost } from '../routing/context.ts'
import { type Expert, findExperts } from '../routing/orchestrator/experts.ts'
import type { Services } from '../routing/services.ts'
import { isScripted } from '../scoring/leaderboard.ts'
import { loadSuite } from '../suites/catalog.ts'

const HOUR_SECONDS = 3600
const DAY_SECONDS = 24 * HOUR_SECONDS

const id = z.string().min(1).max(200)

export const trainerSchema = z
  .string()
  .regex(/^[\w.-]{1,100}$/, 'use up to 100 letters, digits, dots, dashes and underscores')

export const lifetimeSchema = z.int().min(1).max(DAY_SECONDS).default(HOUR_SECONDS)

/** The options that do not depend on the task. */
export const steppingOptionsSchema = z.strictObject({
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
export type SteppingOptions = z.infer<typeof steppingOptionsSchema>

/** The fields that distinguish one group of rollouts from another. */
export const taskSelectionSchema = z.strictObject({
  task: z.string().min(1).max(1000),
  seed: z.int().min(0).max(0xffffffff).optional().describe("Draws the task's variant, the tools and the prices."),
  group: id
    .optional()
    .describe('Keeps apart groups of the same task and seed, and gives each its own tools and prices.'),
})
export type TaskSelection = z.infer<typeof taskSelectionSchema>

/** Options that have passed their checks, with the suite and the models as they were then. */
export interface PinnedOptions {
  /** Release 0.1.0 stored 1, and its episodes keep the dispatch of tool calls that they were played under. */
  format: 1 | 2
  options: SteppingOptions
  suiteVersion: string
  experts: Expert[]
  pins: Plan['pins']
  /** The id of the key that pays. The server's own admin key has none. */
  key: string | undefined
}

export interface EpisodeSetup extends PinnedOptions, TaskSelection {
  id: string
}

/** What a trainer's episodes have in place of a model's id. */
export const modelOfTrainer = (trainer: string): string => `trainer/${trainer}`

/** Applies an evaluation's checks, with the experts as its models, before anything is stored or spent. */
export async function pinOptions(
  services: Services,
  caller: Caller,
  options: SteppingOptions,
  selection: Plan['selection'],
): Promise<PinnedOptions> {
  const { experts: models, judge, user, tools, constraints } = options
  checkDistinct(models, 'experts')
  checkDistinct(tools, 'tools')
  const suite = await loadSuite(services.store, options.suite)
  const settings = settingsSchema.parse({ judge, user, tools, constraints })
  const { pins } = await planEvaluation(services, caller, { suite, models, selection, settings, budgeted: false })
  const scripted = models.find(isScripted)
  if (scripted) {
    const message = `${quote(scripted)} plays recorded solutions, so it cannot be an expert. Name a real model.`
    throw new ApiError(422, 'scripted_model', message, 'experts')
  }
  const experts = await findExperts(createHost(services, pins), models, constraints)
  return { format: 2, options, suiteVersion: suite.version, experts, pins, key: caller.key?.id }
}
