import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { sumCosts, toUsd } from '../../core/money.ts'
import { requireEvaluation } from '../../evaluations/access.ts'
import { hasBudget, requireModels } from '../../ledger/keys.ts'
import type { CallContext } from '../../models/model.ts'
import { type ModelSpec, modelIdSchema } from '../../models/spec.ts'
import { createContext } from '../../routing/context.ts'
import { cardByRule, type Showing, sampleEpisodes, writerPrompt } from '../../routing/orchestrator/card.ts'
import { anonymous } from '../../routing/orchestrator/experts.ts'
import { findModel, specOf } from '../../routing/registry.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { type Graded, getTranscript, latestGraded } from '../../store/episodes.ts'
import { getModelRow, insertModel, updateModel } from '../../store/models.ts'
import type { Store } from '../../store/store.ts'
import { isPrivateSince } from '../../store/suites.ts'
import { loadSuite } from '../../suites/catalog.ts'
import { route } from '../http/route.ts'

const MAX_SUITES = 6
const CARD_LENGTH = 4000

const cardSchema = z.object({
  id: z.string(),
  card: z.string(),
  writer: z.string().nullable().describe('Null for a card that was written by rule.'),
  episodes: z.int().describe('The graded episodes behind it.'),
  costUsd: z.number().nullable(),
})

export type CardView = z.infer<typeof cardSchema>

/** `open` are the episodes whose transcripts a writer may be sent. */
type Evidence = Showing & { open: Graded[] }

/** What was run on a private version stays private when a later one is not, as it does in reports. */
async function openAmong(store: Store, suite: string, episodes: Graded[]): Promise<Graded[]> {
  const open: Graded[] = []
  for (const [version, some] of Map.groupBy(episodes, ({ suiteVersion }) => suiteVersion)) {
    if (version !== null && !(await isPrivateSince(store, suite, version))) open.push(...some)
  }
  return open
}

/** The model's results on the suites that it has run most. */
async function evidenceOf(store: Store, id: string, evaluations: string[] | undefined): Promise<Evidence[]> {
  const bySuite = [...Map.groupBy(await latestGraded(store, id, evaluations), ({ suite }) => suite)]
  const evidence: Evidence[] = []
  for (const [suite, episodes] of bySuite.sort(([, a], [, b]) => b.length - a.length).slice(0, MAX_SUITES)) {
    // A suite that has been removed still has its results, but can no longer say whether it was private.
    const loaded = await loadSuite(store, suite).catch(() => undefined)
    const open = !loaded || loaded.private ? [] : await openAmong(store, suite, episodes)
    evidence.push({ suite, episodes, open, about: loaded?.description ?? '' })
  }
  if (evidence.length > 0) return evidence
  const message = `${quote(id)} has no graded episodes to write a card from. Evaluate it first, or set its "card" yourself.`
  throw new ApiError(422, 'no_results', message, 'id')
}

async function cardByWriter(writer: string, evidence: Evidence[], context: CallContext): Promise<string> {
  const episodes = sampleEpisodes(evidence.map((showing) => ({ ...showing, episodes: showing.open })))
  if (episodes.length === 0) {
    const message =
      'All of its results are on private or removed suites, whose transcripts go to no writer. Drop "writer".'
    throw new ApiError(422, 'no_results', message, 'writer')
  }
  const samples = await Promise.all(
    episodes.map(async (episode) => ({ episode, transcript: await getTranscript(context.host.store, episode.id) })),
  )
  const model = await context.host.resolve(writer)
  const { message, finishReason } = await model.complete(
    { messages: [{ role: 'user', content: writerPrompt(evidence, samples) }] },
    context,
  )
  const card = message.content?.trim()
  if (card && finishReason === 'stop') return card
  const problem = `${quote(writer)} wrote ${card ? 'an unfinished' : 'no'} card, so the old one stays. Raise its output cap, or name another writer.`
  throw new ApiError(502, 'no_card', problem, 'writer')
}

/** A provider's model that needed no registration gets one now, to hold its card. */
async function saveCard(store: Store, spec: ModelSpec, card: string): Promise<void> {
  const { id } = spec
  // A writer takes a while, and the settings may have changed meanwhile.
  const row = await getModelRow(store, id)
  if (row) await updateModel(store, id, { spec: { ...specOf(row), card } })
  else await insertModel(store, { id, spec: { ...spec, card }, createdAt: Date.now() })
}

const writeCard = route({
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
    const evidence = await evidenceOf(store, id, evaluations)
    const payer = { request: c.get('requestId'), key: caller.key?.id }
    const context = createContext(services, { payer, reserves: hasBudget(caller), role: 'author', interactive: true })
    const written = writer ? await cardByWriter(writer, evidence, context) : cardByRule(evidence)
    const card = anonymous(written, spec).slice(0, CARD_LENGTH)
    await saveCard(store, spec, card)
    const episodes = evidence.reduce((sum, showing) => sum + showing.episodes.length, 0)
    return {
      id,
      card,
      writer: writer ?? null,
      episodes,
      costUsd: toUsd(sumCosts(context.meter.calls.map(({ cost }) => cost))),
    }
  },
})

export const cardRoutes = [writeCard]
