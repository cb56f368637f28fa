import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { sumCosts, toUsd } from '../../core/money.ts'
import { requireEvaluation } from '../../evaluations/access.ts'
import { hasBudget, requireModels } from '../../ledger/keys.ts'
import { modelIdSchema } from '../../models/spec.ts'
import { createContext } from '../../routing/context.ts'
import { writeCard } from '../../routing/orchestrator/card.ts'
import { findModel } from '../../routing/registry.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { route } from '../http/route.ts'

const cardSchema = z.object({
  id: z.string(),
  card: z.string(),
  writer: z.string().nullable().describe('Null for a card that was written by rule.'),
  episodes: z.int().describe('The graded episodes behind it.'),
  costUsd: z.number().nullable(),
})

export type CardView = z.infer<typeof cardSchema>

const write = route({
  method: 'post',
  path: '/v1/models/:id/card',
  summary: "Write a model's card from its results, and save it",
  scopes: ['admin'],
  body: z.strictObject({
    writer: modelIdSchema
      .optional()
      .describe('A model that writes it from ten transcripts, and is billed. Default: by rule.'),
    evaluations: z.array(z.string().max(200)).min(1).max(50).optional().describe('Default: its latest results in any.'),
  }),
  response: cardSchema,
  async handle({ c, services, store, caller, params: { id }, body: { writer, evaluations } }) {
    requireModels(caller, writer ? [id, writer] : [id])
    const { spec } = await findModel(services, id)
    if (isScripted(id))
      throw new ApiError(422, 'scripted_model', `${quote(id)} is a baseline, whose card is fixed.`, 'id')
    for (const evaluation of evaluations ?? []) await requireEvaluation(store, evaluation)
    const payer = { request: c.get('requestId'), key: caller.key?.id }
    const context = createContext(services, { payer, reserves: hasBudget(caller), role: 'author', interactive: true })
    const { card, episodes } = await writeCard(spec, { writer, evaluations }, context)
    const costUsd = toUsd(sumCosts(context.meter.calls.map(({ cost }) => cost)))
    return { id, card, writer: writer ?? null, episodes, costUsd }
  },
})

export const cardRoutes = [write]
