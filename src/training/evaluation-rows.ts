// Reads evaluations as a table. One model played each episode throughout, so a row is a task's opening, and what is
// learnt is which model to give the whole task to.

import type { Plan } from '../core/plan.ts'
import { measurePrompt } from '../models/tokens.ts'
import { costByPrice } from '../routing/router/costs.ts'
import { viewOf } from '../routing/router/features.ts'
import type { Candidate } from '../routing/router/options.ts'
import { fingerprintsOf, taskVariantOf } from '../routing/router/seen.ts'
import { type EpisodeRow, getTranscript, listEpisodes } from '../store/episodes.ts'
import { getPlan } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'
import type { RecordedResult } from './fit-recorded.ts'
import type { OutcomeRow } from './table.ts'

/** More than the models of an evaluation, so that a page always holds a whole row, and fewer than a step's queries. */
const PAGE = 400

/** An episode's outcome, with its cost brought from the price of its day to the present one. */
function outcomeOf(
  episode: EpisodeRow,
  candidates: readonly Candidate[],
  { pins }: Plan,
  inputTokens: number,
): RecordedResult {
  const model = candidates.findIndex(({ id }) => id === episode.model)
  const prices = [pins[episode.model]?.price, candidates[model]?.price]
  const [before, now] = prices.map((price) => price && costByPrice(price, inputTokens))
  const change = before && typeof now === 'number' ? now / before : 1
  const wasFree = before === 0 && Boolean(now)
  const cost = episode.cost === null || wasFree ? null : episode.cost * change
  return { model, passed: episode.status === 'passed', cost, latencyMs: episode.latencyMs / Math.max(1, episode.turns) }
}

async function rowOf(
  store: Store,
  episodes: EpisodeRow[],
  candidates: readonly Candidate[],
  plan: Plan,
): Promise<OutcomeRow[]> {
  const usable = episodes.filter(({ model, status }) => status !== 'error' && candidates.some(({ id }) => id === model))
  const [first] = usable
  if (!first) return []
  const { messages, tools } = await getTranscript(store, first.id)
  const asked = messages.findIndex(({ role }) => role === 'user')
  const opening = { messages: messages.slice(0, asked + 1).filter(({ role }) => role !== 'assistant'), tools }
  const inputTokens = measurePrompt(opening).likely
  const { suite, task, variant } = first
  const fingerprints = fingerprintsOf(suite, taskVariantOf(plan.settings, task, variant))
  const outcomes = usable.map((episode) => outcomeOf(episode, candidates, plan, inputTokens))
  return [{ fingerprints, view: viewOf(opening), inputTokens, outcomes }]
}

const rowKeyOf = ({ task, variant, repetition }: EpisodeRow): string => `${variant} ${repetition} ${task}`

/** The next rows of an evaluation, and the cursor of those after them. */
export async function readRows(
  store: Store,
  evaluation: string,
  candidates: readonly Candidate[],
  after: string | undefined,
): Promise<{ rows: OutcomeRow[]; next: string | undefined }> {
  const plan = await getPlan(store, evaluation)
  const page = await listEpisodes(store, evaluation, { limit: PAGE, after })
  const keys = page.data.map(rowKeyOf)
  // The page's last row may go on in the next. An imported evaluation is in any order, so only its end is held back.
  const end = page.next === null ? keys.length : keys.findLastIndex((key) => key !== keys.at(-1)) + 1
  const read = page.data.slice(0, end)
  const rows: OutcomeRow[] = []
  for (const episodes of Map.groupBy(read, rowKeyOf).values())
    rows.push(...(await rowOf(store, episodes, candidates, plan)))
  return { rows, next: page.next === null ? undefined : read.at(-1)?.id }
}
