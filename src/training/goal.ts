// What a request to train asks for: a router's policy, a cascade's chain, or the simplest design that saves money.

import { z } from 'zod'
import { ApiError } from '../core/errors.ts'
import type { TrainableSpec } from '../routing/router/summary.ts'
import { DEFAULT_WITHIN } from '../scoring/savings/margins.ts'
import type { Goal } from './types.ts'

const acceptSchema = z.enum(['agree', 'verify'])

export const goalSchema = z.object({
  kind: z
    .enum(['router', 'cascade', 'auto'])
    .optional()
    .describe(
      'What the new version is. `auto` takes the simplest design that held-out tasks support. Default: as now.',
    ),
  accept: acceptSchema.optional().describe("A cascade's rule. Default: its own, and for `auto` either."),
  within: z
    .number()
    .min(0)
    .max(0.5)
    .optional()
    .describe(`For a cascade or \`auto\`: how far below the best model's score to aim. Default: ${DEFAULT_WITHIN}.`),
})

type GoalFields = z.infer<typeof goalSchema> & { preferences?: unknown; suite?: unknown; live?: unknown }

function refuseFields(body: GoalFields, fields: (keyof GoalFields)[], remedy: string): void {
  const stray = fields.find((field) => body[field] !== undefined)
  if (stray) throw new ApiError(400, 'unknown_field', `"${stray}" ${remedy}`, stray)
}

/** Undefined for a router, whose training has nothing to choose. */
export function goalOf(spec: TrainableSpec, body: GoalFields): Goal | undefined {
  const { kind = spec.kind, accept, within = DEFAULT_WITHIN } = body
  if (kind === 'router') {
    refuseFields(body, ['accept', 'within'], 'is not for a router. Drop it, or set "kind" (--kind) to cascade or auto.')
    return undefined
  }
  const why = "has one model's result on each task, and a cascade needs all its members'."
  refuseFields(
    body,
    ['live'],
    `${why} Train a router (--kind router), or export the episodes as tasks and evaluate those.`,
  )
  refuseFields(body, ['preferences', 'suite'], 'is only for a router. Drop it, or set "kind" (--kind) to router.')
  if (kind === 'auto') return { kind, within, accepts: accept ? [accept] : acceptSchema.options }
  return { kind, within, accepts: [accept ?? ('accept' in spec ? spec.accept : 'agree')] }
}
