import { z } from 'zod'

const weight = z.number().min(0).max(1)

export const weightsSchema = z.strictObject({
  outcome: weight.default(1),
  cost: weight.default(0),
  latency: weight.default(0),
  tools: z
    .record(z.string().max(200), weight)
    .refine((tools) => Object.keys(tools).length <= 1000, {
      message: 'give at most 1,000 weights',
      params: { most: '1,000 weights' },
    })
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
