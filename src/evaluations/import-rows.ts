// Plain rows of results from someone's own harness, as an evaluation. It has a name for a suite, and no suite behind it.

import type { EpisodeResult } from '../core/episode-result.ts'
import { ApiError, quote } from '../core/errors.ts'
import { newId } from '../core/ids.ts'
import { type Plan, ROWS_SOURCE, settingsSchema } from '../core/plan.ts'
import { keyOfRow, type ResultRow } from '../core/result-row.ts'
import { comparableAnswer } from '../episodes/comparable-answer.ts'
import { episodeOfRow, type RowEpisode } from '../episodes/imported-row.ts'
import type { Caller } from '../ledger/keys.ts'
import { batchesOf } from '../store/bulk.ts'
import { episodeId, getEpisodes, saveEpisodes } from '../store/episodes.ts'
import { type EvaluationRow, getPlan, updateEvaluation } from '../store/evaluations.ts'
import { countEpisodes, getRowIndexPart, putRowIndex, type RowIndex } from '../store/imported-rows.ts'
import type { Store } from '../store/store.ts'
import { getSuiteRow, isPrivateSince } from '../store/suites.ts'
import { asksForTranscripts, requireOwnEvaluation } from './access.ts'
import { type ImportRequest, insertImported, notImportedError } from './import.ts'
import { checkSize } from './plan.ts'

/** No stored suite has this version, so the rows are never taken for a run of a suite of the same name. */
const SUITE_VERSION = 'imported'
const PREVIEW_LENGTH = 280
/** Keeps a statement under 1 MB, even with the longest ids. */
const ROWS_PER_WRITE = 200

interface Layout extends RowIndex {
  tasks: string[]
  models: string[]
}

async function readLayout(
  store: Store,
  { id, models, suite: importedFor }: EvaluationRow,
  suite: string,
): Promise<Layout> {
  const { tasks, importedFrom } = await getPlan(store, id)
  if (importedFrom !== ROWS_SOURCE || importedFor !== suite) throw notImportedError(id, suite)
  const slots = await getRowIndexPart(store, id, 'slots')
  return { tasks, models, slots, prompts: await getRowIndexPart(store, id, 'prompts') }
}

/** Gives an item's index in the list, to which it first adds one that is new. */
function indexer<Item>(list: Item[]): (item: Item) => number {
  const indexes = new Map(list.map((item, index) => [String(item), index]))
  return (item) => {
    const index = indexes.get(String(item)) ?? list.push(item) - 1
    indexes.set(String(item), index)
    return index
  }
}

/** Adds the rows to the layout, and gives each its episode's id. Training needs all models of a slot to sort together. */
function placeRows(evaluation: string, layout: Layout, rows: ResultRow[]): [id: string, row: ResultRow][] {
  const [taskIndex, modelIndex, slotIndex] = [indexer(layout.tasks), indexer(layout.models), indexer(layout.slots)]
  const described = new Set(layout.prompts.map(([task]) => task))
  return rows.map((row) => {
    const { task, model, repetition, prompt } = row
    if (prompt && !described.has(task)) {
      const isLong = prompt.length > PREVIEW_LENGTH
      layout.prompts.push([task, isLong ? `${prompt.slice(0, PREVIEW_LENGTH).toWellFormed()}…` : prompt])
      described.add(task)
    }
    return [episodeId(evaluation, slotIndex([taskIndex(task), repetition]), modelIndex(model)), row]
  })
}

/** Keeps what a cascade would compare of the row's answer, had it been a model's one reply to the row's prompt. */
function withAnswer(episode: RowEpisode, { model, prompt, answer: content }: ResultRow): RowEpisode {
  if (typeof content !== 'string') return episode
  const request = { messages: [{ role: 'user' as const, content: prompt ?? '' }] }
  const { answer } = comparableAnswer(request, { model, message: { role: 'assistant', content }, finishReason: 'stop' })
  return { ...episode, result: { ...episode.result, tally: { answer } } }
}

function describeEpisode({ model, task, repetition }: Pick<ResultRow, 'model' | 'task' | 'repetition'>): string {
  return `repetition ${repetition} of ${quote(model)} on ${quote(task)}`
}

function checkDistinctRows(rows: ResultRow[]): void {
  const [repeated] = [...Map.groupBy(rows, keyOfRow).values()].find((same) => same.length > 1) ?? []
  if (!repeated) return
  const message = `Two rows are both ${describeEpisode(repeated)}. Drop one, or give each its own "repetition".`
  throw new ApiError(422, 'duplicate_row', message, 'rows')
}

/** A row may be sent again, or take the place of an error. It may not replace a verdict, which would hide a failure. */
async function checkAgainstStored(store: Store, results: EpisodeResult[]): Promise<void> {
  const arriving = new Map(results.map((result) => [result.id, result]))
  for (const stored of await getEpisodes(store, [...arriving.keys()])) {
    const { status, cost, latencyMs } = arriving.get(stored.id) ?? stored
    const isSame = status === stored.status && cost === stored.cost && latencyMs === stored.latencyMs
    if (isSame || stored.status === 'error') continue
    const remedy = 'Give the new row a later "repetition", or import it as a new evaluation.'
    const message = `The evaluation already has another result for ${describeEpisode(stored)}. ${remedy}`
    throw new ApiError(409, 'duplicate_row', message, 'rows')
  }
}

/** Rows under the name of a private suite probably hold its questions. */
async function isPrivateName(store: Store, suite: string): Promise<boolean> {
  const row = await getSuiteRow(store, suite)
  return row !== undefined && isPrivateSince(store, suite, row.version)
}

/** Stores the rows as finished episodes, and returns their evaluation's id. */
export async function importRows(
  store: Store,
  caller: Caller,
  body: ImportRequest,
  rows: ResultRow[],
): Promise<string> {
  const { suite, name, notes, language, fromClone } = body
  checkDistinctRows(rows)
  const existing = body.evaluation ? await requireOwnEvaluation(store, caller, body.evaluation) : undefined
  const id = existing?.id ?? newId('ev')
  const layout: Layout = existing
    ? await readLayout(store, existing, suite)
    : { tasks: [], models: [], slots: [], prompts: [] }
  const episodes = placeRows(id, layout, rows).map(([episode, row]) => withAnswer(episodeOfRow(episode, row), row))

  const { tasks, models, slots } = layout
  const settings = settingsSchema.parse({})
  const plan: Plan = { format: 1, settings, tasks, selection: {}, pins: {}, importedFrom: ROWS_SOURCE, fromClone }
  const repetitions = slots.reduce((most, [, repetition]) => Math.max(most, repetition), 1)
  checkSize(plan, models, repetitions)

  // The layout goes first: after a failure here, the same request again fills the same places.
  if (existing) {
    await checkAgainstStored(
      store,
      episodes.map(({ result }) => result),
    )
    await updateEvaluation(store, id, { models, repetitions }, plan)
  } else {
    const share = asksForTranscripts(body.share) && (await isPrivateName(store, suite)) ? 'summary' : body.share
    await insertImported(store, caller, { id, suite, suiteVersion: SUITE_VERSION, share, models, repetitions }, plan)
  }
  await putRowIndex(store, id, layout)
  for (const some of batchesOf(episodes, ROWS_PER_WRITE)) await saveEpisodes(store, { evaluation: id, suite }, some)
  const counts = await countEpisodes(store, id)
  await updateEvaluation(store, id, {
    ...counts,
    total: counts.finished,
    name,
    notes,
    language,
    finishedAt: Date.now(),
  })
  return id
}
