// Reads evaluations as a table. One model played each episode throughout, so a row is a task's opening, and the policy
// learns which model to give the whole task to.

import { quote } from '../../core/errors.ts'
import { fingerprint } from '../../core/hash.ts'
import type { Plan } from '../../core/plan.ts'
import { requireEvaluation } from '../../evaluations/access.ts'
import { measurePrompt } from '../../models/tokens.ts'
import { changesOfScore } from '../../routing/pins.ts'
import type { Registry } from '../../routing/registry.ts'
import { costByPrice } from '../../routing/router/costs.ts'
import { viewOf } from '../../routing/router/features.ts'
import type { Candidate } from '../../routing/router/ranking.ts'
import { fingerprintsOf, taskVariantOf } from '../../routing/router/seen.ts'
import { hashAnswer } from '../../scoring/savings/outcomes.ts'
import { findCopiedInto } from '../../store/copies.ts'
import { type EpisodeRow, getTranscript, listEpisodes } from '../../store/episodes.ts'
import { getPlan } from '../../store/evaluations.ts'
import type { Store } from '../../store/store.ts'
import type { OutdatedModel } from '../types.ts'
import type { RecordedResult } from './fit.ts'
import type { OutcomeRow } from './table.ts'

/** More than the models of an evaluation, so that a page always holds a whole row, and fewer than a step's queries. */
const PAGE_SIZE = 400

/** Those of these models that have changed since the evaluation, or that call a model which has. */
export async function findOutdatedModels(
  registry: Registry,
  evaluation: string,
  models: string[],
): Promise<OutdatedModel[]> {
  const { pins } = await getPlan(registry.store, evaluation)
  const outdated: OutdatedModel[] = []
  for (const model of models) {
    const changes = await changesOfScore(registry, pins, model)
    const reason = `${quote(model)} has changed since ${quote(evaluation)} (${changes.join(', ')}), so its results there do not count.`
    if (changes.length > 0) outdated.push({ evaluation, model, reason })
  }
  return outdated
}

/** An episode's result, with its cost scaled from the price at that time to the present one. */
function resultOf(episode: EpisodeRow, candidates: Candidate[], { pins }: Plan, inputTokens: number): RecordedResult {
  const model = candidates.findIndex(({ id }) => id === episode.model)
  const prices = [pins[episode.model]?.price, candidates[model]?.price]
  const [before, now] = prices.map((price) => price && costByPrice(price, inputTokens))
  const change = before && typeof now === 'number' ? now / before : 1
  const wasFree = before === 0 && Boolean(now)
  const cost = episode.cost === null || wasFree ? null : episode.cost * change
  const latencyMs = episode.latencyMs / Math.max(1, episode.turns)
  const { answer, verified, checkCost } = episode.tally
  return {
    model,
    passed: episode.status === 'passed',
    cost,
    latencyMs,
    answer: hashAnswer(answer),
    verified,
    checkCost,
  }
}

const rowKeyOf = ({ task, variant, repetition }: EpisodeRow): string => `${variant} ${repetition} ${task}`

/**
 * The next rows of an evaluation, without the episodes of `skipped` models, and the cursor of the rows after them. An
 * episode that is in several of the training's `sources` is read from the newest, beside the models that were run there.
 */
export async function readEvaluationRows(
  store: Store,
  evaluation: string,
  candidates: Candidate[],
  skipped: string[],
  after: string | undefined,
  sources: string[],
): Promise<{ rows: OutcomeRow[]; next: string | undefined }> {
  const plan = await getPlan(store, evaluation)
  const { maxTurns, judge, user, tools: addedTools } = plan.settings
  const { suiteVersion } = await requireEvaluation(store, evaluation)
  // Only some kinds of suite have a version of their grading rules. The others' fingerprints are without it.
  const grading = plan.gradingVersion === undefined ? [] : [plan.gradingVersion]
  const conditions = fingerprint(JSON.stringify([suiteVersion, maxTurns, judge, user, addedTools, ...grading]))
  const page = await listEpisodes(store, evaluation, { limit: PAGE_SIZE, after })
  const keys = page.data.map(rowKeyOf)
  // The page's last row may continue on the next page, so it is left for then.
  const end = page.next === null ? keys.length : keys.findLastIndex((key) => key !== keys.at(-1)) + 1
  const read = page.data.slice(0, end)
  const wanted = candidates.map(({ id }) => id).filter((id) => !skipped.includes(id))
  const copied = await findCopiedInto(
    store,
    read,
    sources.filter((id) => id > evaluation),
  )
  const graded = read.filter(({ id, model, status }) => status !== 'error' && wanted.includes(model) && !copied.has(id))

  const rows: OutcomeRow[] = []
  for (const episodes of Map.groupBy(graded, rowKeyOf).values()) {
    const [{ id, suite, task, variant, repetition }] = episodes as [EpisodeRow]
    const { messages, tools } = await getTranscript(store, id)
    const firstUser = messages.findIndex(({ role }) => role === 'user')
    const opening = { messages: messages.slice(0, firstUser + 1).filter(({ role }) => role !== 'assistant'), tools }
    const inputTokens = measurePrompt(opening).likely
    const fingerprints = fingerprintsOf(suite, taskVariantOf(plan.settings, task, variant))
    const outcomes = episodes.map((episode) => resultOf(episode, candidates, plan, inputTokens))
    rows.push({ fingerprints, repetition, conditions, view: viewOf(opening), inputTokens, outcomes })
  }
  return { rows, next: page.next === null ? undefined : read.at(-1)?.id }
}
