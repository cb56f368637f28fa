// A policy's summary: what its training measured, as it is stored and shown.
import { z } from 'zod'
import { type Preferences, type Weights, weightsOf, weightsSchema } from '../../core/preferences.ts'
import { type CascadeSpec, cascadeSpecSchema, type RouterSpec, routerSpecSchema } from '../../models/spec.ts'
import { cheapestFrom, topScore } from '../../scoring/frontier.ts'
import { savingSchema } from '../../scoring/savings/saving.ts'

const interval = z.tuple([z.number(), z.number()]).describe('A 95% interval.')
const measured = { score: z.number(), interval, costUsd: z.number().describe('The mean for one task.') }

const pointSchema = z.object({
  preferences: weightsSchema,
  ...measured,
  mixScore: z.number().describe('What the best random mix of single models scores at the same cost.'),
})
export type CurvePoint = z.infer<typeof pointSchema>

const heldOutSchema = z.object({
  tasks: z.int().describe('Whole tasks. All the draws of one count once.'),
  curve: z.array(pointSchema).describe('From no weight on cost to all of it.'),
  models: z.array(z.object({ model: z.string(), ...measured })),
  presets: z.object({ best: pointSchema, balanced: pointSchema, cheapest: pointSchema }),
  gain: z.number().describe('The mean lead over the random mix, between the cheapest model and the best.'),
  gainInterval: interval,
})
export type HeldOut = z.infer<typeof heldOutSchema>

const knownTasksSchema = heldOutSchema.extend({ draws: z.int().describe('The held-out draws of those tasks.') })
export type KnownTasks = z.infer<typeof knownTasksSchema>

const singleSchema = z.object({ model: z.string(), score: z.number() })
export type SingleModelScore = z.infer<typeof singleSchema>

export type TrainableSpec = RouterSpec | CascadeSpec

/** The settings that a version covers. Constraints are left out, so that a rollback never lifts one. */
export const versionedSchema = routerSpecSchema.pick({ models: true, preferences: true }).extend({
  kind: z.literal('cascade').optional().describe('Absent for a router.'),
  accept: cascadeSpecSchema.shape.accept.unwrap().optional(),
})
export type Versioned = z.infer<typeof versionedSchema>

export function versionedOf(spec: TrainableSpec): Versioned {
  const { kind, models } = spec
  return kind === 'cascade' ? { kind, models, accept: spec.accept } : { models, preferences: spec.preferences }
}

/** The model under a version's settings, which may be those of the other kind. */
export function withSettings(
  spec: TrainableSpec,
  { kind, models, preferences, accept = 'agree' }: Versioned,
): TrainableSpec {
  const { id, label, card, family, constraints } = spec
  const kept = { id, label, card, family, constraints, models }
  return kind === 'cascade' ? { kind, ...kept, accept } : { kind: 'router', ...kept, preferences }
}

const USE_INSTEAD =
  'If it showed no gain on held-out tasks, the model that gets every request unless `knownTasks` shows one.'

export const policySummarySchema = z.object({
  job: z.string(),
  source: z.enum(['outcomes', 'evaluations', 'live', 'rollouts']),
  seed: z.int(),
  tasks: z.int().describe('How many tasks it learnt from. All the draws of one count once.'),
  models: z.array(z.string()).describe('The candidates that it has met.'),
  verdict: z.string(),
  useInstead: z.string().nullable().describe(USE_INSTEAD),
  heldOut: heldOutSchema.nullable().describe('How it did on tasks of which it had seen no draw.'),
  knownTasks: knownTasksSchema
    .optional()
    .describe('If `heldOut` shows no gain, how it did on new draws of tasks that it learnt from.'),
  singles: z.array(singleSchema).optional().describe('How each model did alone, on all that was measured.'),
  chain: z.array(z.string()).optional().describe("A cascade's members, in the order that they are asked."),
  saving: savingSchema.optional().describe('For a cascade or `auto`: what was chosen, beside the best model.'),
  settings: versionedSchema.optional().describe('What the model has under this version. A rollback restores it.'),
  replaced: versionedSchema.optional().describe('What the model had before, if it had no policy: version 0.'),
  neverUsed: z
    .literal(true)
    .optional()
    .describe('It was saved without being put to use, so only a rollback that names it takes it.'),
  warnings: z.array(z.string()),
})
export type PolicySummary = z.infer<typeof policySummarySchema>

/** A gain counts only if its whole interval is above 0, even after rounding to a tenth of a point. */
export function showsGain(measured: HeldOut | null | undefined): boolean {
  return (measured?.gainInterval[0] ?? 0) >= 0.0005
}

/** How much score `balanced` may give up: the same margin as in a report's verdict. */
export const BALANCED_MARGIN = 0.05

/** The cheapest point that scores this close to the best routing or single model, or else the best point. */
export function pointWithin(
  { curve, models }: Pick<HeldOut, 'curve' | 'models'>,
  margin: number,
): CurvePoint | undefined {
  const points = curve.map((point) => ({ point, cost: point.costUsd, score: point.score }))
  const top = topScore(points)
  const wanted = Math.max(top, ...models.map(({ score }) => score)) - margin
  return cheapestFrom(points, Math.min(top, wanted))?.point
}

/** Presets and `within` are points on the held-out curve, where there is one. */
export function weightsFromCurve(heldOut: HeldOut | null | undefined, preferences: Preferences | undefined): Weights {
  if (!heldOut || preferences === undefined || preferences === 'fastest') return weightsOf(preferences)
  if (typeof preferences === 'string') return heldOut.presets[preferences].preferences
  return ('within' in preferences && pointWithin(heldOut, preferences.within)?.preferences) || weightsOf(preferences)
}
