// What is kept and shown of a training run.
import { z } from 'zod'
import { type Preferences, type Weights, weightsSchema } from '../../scoring/preferences.ts'
import { weightsOf } from '../../scoring/presets.ts'
import { cheapestFrom, topScore } from './training/frontier.ts'

const interval = z.tuple([z.number(), z.number()]).describe('A 95% interval.')
const measured = { score: z.number(), interval, costUsd: z.number().describe('The mean for one task.') }

const pointSchema = z.object({
  preferences: weightsSchema,
  ...measured,
  mixScore: z.number().describe('What the best random mix of single models scores at the same cost.'),
})
export type CurvePoint = z.infer<typeof pointSchema>

const heldOutSchema = z.object({
  tasks: z.int(),
  curve: z.array(pointSchema).describe('From no weight on cost to all of it.'),
  models: z.array(z.object({ model: z.string(), ...measured })),
  presets: z.object({ best: pointSchema, balanced: pointSchema, cheapest: pointSchema }),
  gain: z.number().describe('The mean lead over the random mix, between the cheapest model and the best.'),
  gainInterval: interval,
})
export type HeldOut = z.infer<typeof heldOutSchema>

export const policySummarySchema = z.object({
  job: z.string(),
  source: z.enum(['outcomes', 'evaluations', 'rollouts']),
  seed: z.int(),
  tasks: z.int().describe('How many tasks it learnt from.'),
  models: z.array(z.string()).describe('The candidates that it has met.'),
  verdict: z.string(),
  useInstead: z.string().nullable().describe('The single model to use, if the router showed no gain.'),
  heldOut: heldOutSchema.nullable(),
  warnings: z.array(z.string()),
})
export type PolicySummary = z.infer<typeof policySummarySchema>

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
export function weightsOn(heldOut: HeldOut | null | undefined, preferences: Preferences | undefined): Weights {
  if (!heldOut || preferences === undefined || preferences === 'fastest') return weightsOf(preferences)
  if (typeof preferences === 'string') return heldOut.presets[preferences].preferences
  return ('within' in preferences && pointWithin(heldOut, preferences.within)?.preferences) || weightsOf(preferences)
}
