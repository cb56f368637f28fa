import { z } from 'zod'

const weight = z.number().min(0).max(1)
const TOO_MANY_WEIGHTS = { message: 'give at most 1,000 weights', params: { max: '1,000 weights' } }

export const weightsSchema = z.strictObject({
  outcome: weight.default(1),
  cost: weight.default(0),
  latency: weight.default(0),
  tools: z
    .record(z.string().max(200), weight)
    .refine((tools) => Object.keys(tools).length <= 1000, TOO_MANY_WEIGHTS)
    .optional()
    .describe('A weight for each model or tool, by id.'),
  note: z.string().max(2000).optional().describe('A wish in words, for a conductor.'),
})
export type Weights = z.infer<typeof weightsSchema>

export const preferencesSchema = z
  .union([z.enum(['best', 'balanced', 'cheapest', 'fastest']), weightsSchema, z.strictObject({ within: weight })])
  .describe('Weights from 0 to 1, a preset, or {within}: the cheapest routing that scores this close to the best.')
export type Preferences = z.infer<typeof preferencesSchema>

export const usdSchema = z.number().min(0).max(1_000_000)

export const constraintsSchema = z.strictObject({
  localOnly: z.boolean().optional().describe('Call only models that are marked local.'),
  maxCostUsd: usdSchema.optional().describe('The most that one request, or one episode, may cost.'),
})
export type Constraints = z.infer<typeof constraintsSchema>

/** Both sets of constraints at once: neither can loosen the other. */
export function combineConstraints(first: Constraints = {}, second: Constraints = {}): Constraints {
  const ceilings = [first.maxCostUsd, second.maxCostUsd].filter((ceiling) => ceiling !== undefined)
  return {
    ...((first.localOnly || second.localOnly) && { localOnly: true }),
    ...(ceilings.length > 0 && { maxCostUsd: Math.min(...ceilings) }),
  }
}

/** The presets' weights, for a model that has no held-out curve. */
export const PRESET_WEIGHTS: Record<Extract<Preferences, string>, Weights> = {
  best: { outcome: 1, cost: 0, latency: 0 },
  balanced: { outcome: 1, cost: 0.2, latency: 0 },
  cheapest: { outcome: 0, cost: 1, latency: 0 },
  fastest: { outcome: 0, cost: 0, latency: 1 },
}

/**
 * Preferences as weights, for whatever has no held-out curve. `within` becomes a cost weight of the same size: the
 * whole cost of the costliest choice is then worth that much score, so no more than that is expected to be given up.
 */
export function weightsOf(preferences: Preferences = 'best'): Weights {
  if (typeof preferences === 'string') return PRESET_WEIGHTS[preferences]
  return 'within' in preferences ? { outcome: 1, cost: preferences.within, latency: 0 } : preferences
}
