// A table of recorded outcomes, from an upload or from evaluations. It is stored in shards, and loaded for a fit.

import { yieldPeriodically, yieldToRequests } from '../../core/concurrency.ts'
import { ApiError } from '../../core/errors.ts'
import { fingerprint } from '../../core/hash.ts'
import { hashSeed, seededRandom, shuffled } from '../../core/random.ts'
import { coverageOf, isKnownTask, templatesOf } from '../../routing/router/familiarity.ts'
import type { ConversationView } from '../../routing/router/features.ts'
import type { Policy } from '../../routing/router/policy.ts'
import { countFeatures, FeatureCounter, MAX_FEATURES_IN_MEMORY, vectorize } from '../../routing/router/vocabulary.ts'
import { findSharedSamples, type RankableModel, type SharedSamples } from '../../scoring/shared-samples.ts'
import { sum } from '../../scoring/statistics.ts'
import { getJson, putJson } from '../../store/blobs.ts'
import type { Store } from '../../store/store.ts'
import { maxFeaturesFor } from '../sgd.ts'
import { groupIntoTasks, type HashedPrompt, hashPrompt } from '../task-groups.ts'
import { type RecordedSource, scratchKey, type TableSize, type TrainingInput, type TrainingRef } from '../types.ts'
import { type Dataset, dropPlaceholderCosts, type Example, type RecordedResult } from './fit.ts'

/** What fits in a Worker's memory. Of a larger table, a random sample is used. */
const MAX_ROWS = 60_000
const MAX_OUTCOMES = 300_000

export interface OutcomeRow {
  /** First the fingerprint of its draw, then that of its task, if its source names one. */
  fingerprints: [number, ...number[]]
  /** Only in an evaluation's rows. */
  repetition?: number
  /** Only in an evaluation's rows: a hash of the suite's version, its grading rules and the settings that scores depend on. */
  conditions?: number
  view: ConversationView
  inputTokens: number
  outcomes: RecordedResult[]
}

type Input = TrainingInput<RecordedSource>
type Rows = AsyncIterable<OutcomeRow>

export const EMPTY_TABLE: TableSize = { shards: 0, rows: 0, features: 0, outcomes: [] }

export function sizeWithShard(size: TableSize, rows: readonly OutcomeRow[]): TableSize {
  const counts = [...size.outcomes]
  for (const { model } of rows.flatMap((row) => row.outcomes)) counts[model] = (counts[model] ?? 0) + 1
  const outcomes = Array.from(counts, (count) => count ?? 0)
  const features = (size.features ?? 0) + countFeatures(rows.map(({ view }) => view))
  return { shards: size.shards + 1, rows: size.rows + rows.length, features, outcomes }
}

export async function addShard(store: Store, at: TrainingRef, size: TableSize, rows: OutcomeRow[]): Promise<TableSize> {
  if (rows.length === 0) return size
  await putJson(store, scratchKey(at, `shard/${size.shards}`), { format: 1, rows })
  await yieldToRequests()
  return sizeWithShard(size, rows)
}

export function samplingRate({ rows, outcomes, features = 0 }: TableSize): number {
  return Math.min(1, MAX_ROWS / rows, MAX_OUTCOMES / sum(outcomes), MAX_FEATURES_IN_MEMORY / features)
}

/** The sampled rows, with only the candidates' outcomes. Evaluations' rows of one draw and repetition stay together. */
async function* sampledRows(store: Store, input: Input, size: TableSize): Rows {
  const { source, candidates, seed } = input
  const ids = candidates.map(({ id }) => id)
  const indices = ((source.kind === 'outcomes' && source.columns) || ids).map((id) => ids.indexOf(id))
  const rate = samplingRate(size)
  for (let shard = 0; shard < size.shards; shard++) {
    const stored = await getJson<{ rows: OutcomeRow[] }>(store, scratchKey(input, `shard/${shard}`))
    if (!stored) throw new Error('The table is gone, because a later training of this router has finished.')
    await yieldToRequests()
    for (const [index, row] of stored.rows.entries()) {
      await yieldPeriodically(index)
      for (const outcome of row.outcomes) outcome.model = indices[outcome.model] ?? -1
      row.outcomes = row.outcomes.filter(({ model }) => model >= 0)
      const hash = hashSeed(seed, row.fingerprints[0], row.repetition ?? `${shard} ${index}`)
      if (row.outcomes.length > 0 && hash < rate * 2 ** 32) yield row
    }
  }
}

function sampleOf({ fingerprints: [draw], repetition, conditions }: OutcomeRow): RankableModel['graded'][number] {
  return { task: `${draw} ${conditions}`, variant: null, repetition }
}

/** Evaluations may be of different tasks, so models are compared on those of the model that has the most. */
function comparableSamples(models: RankableModel[]): string[] {
  const sampleSets = models.map(({ graded }) => new Set(graded.map(({ task }) => task))).filter(({ size }) => size > 0)
  const [largest = new Set<string>(), ...others] = sampleSets.sort((a, b) => b.size - a.size)
  if (others.length === 0 || others.some((samples) => [...samples].some((one) => largest.has(one)))) return [...largest]
  const message =
    "The evaluations have no task on which two of this router's models were graded with the same version of the suite, " +
    'the same grading rules and the same settings. Evaluate the models together, or add one to an evaluation with `rostrum extend`.'
  throw new ApiError(422, 'no_shared_tasks', message)
}

/** The samples that the candidates share, as on a leaderboard. Undefined if every row has every model. */
async function sharedSamplesOf(store: Store, input: Input, size: TableSize): Promise<SharedSamples | undefined> {
  // Each live episode has one model, which was drawn at random.
  if (input.source.kind === 'live') return undefined
  if (size.outcomes.every((count) => count === 0 || count === size.rows)) return undefined
  const models = input.candidates.map(({ id }): RankableModel => ({ model: id, scripted: false, graded: [] }))
  const samples = new Set<string>()
  for await (const row of sampledRows(store, input, size)) {
    const sample = sampleOf(row)
    samples.add(sample.task)
    for (const { model } of row.outcomes) models[model]?.graded.push(sample)
  }
  const shared = findSharedSamples(
    input.source.kind === 'outcomes' ? [...samples] : comparableSamples(models),
    1,
    models,
  )
  return shared.models.size > 0 ? shared : undefined
}

/**
 * Keeps models' outcomes only on the samples that they share, so that errors on hard tasks cannot flatter one. A model
 * with too few of those is left out of evaluations' rows. An uploaded table may be sparse by design, so there it stays.
 */
async function* comparableRows(rows: Rows, { source, candidates }: Input, shared: SharedSamples | undefined): Rows {
  const isRanked = candidates.map(({ id }) => shared?.models.has(id))
  for await (const row of rows) {
    if (shared) {
      const isShared = shared.has(sampleOf(row))
      row.outcomes = row.outcomes.filter(({ model }) => (isRanked[model] ? isShared : source.kind === 'outcomes'))
    }
    if (row.outcomes.length > 0) yield row
  }
}

export interface TrainingTable extends Dataset, Pick<Policy, 'templates' | 'coverage'> {
  tasks: number
  seen: number[]
  shared: SharedSamples | undefined
  /** It has only some of the rows that were loaded. */
  isSample?: boolean
}

type Numbering = Pick<TrainingTable, 'tasks' | 'templates' | 'coverage'> & { units: Pick<Example, 'task' | 'draw'>[] }

/** Numbers the tasks in a random order, and the draws task by task, so that each task's are spread over the folds. */
async function numberRows(prompts: readonly (HashedPrompt & { draw: number })[], seed: number): Promise<Numbering> {
  const groups = await groupIntoTasks(prompts)
  const random = seededRandom(seed)
  const members = Map.groupBy(prompts.entries(), ([index]) => groups[index])
  const tasks = shuffled([...members.values()], random).map((own) => {
    const draws = Map.groupBy(own, ([, { draw }]) => draw)
    return shuffled([...draws.values()], random).map((same) => ({
      words: same[0]?.[1].words ?? [],
      rows: same.map(([index]) => index),
    }))
  })
  const wordsByTask = tasks.map((draws) => draws.map(({ words }) => words))
  const templates = templatesOf(wordsByTask)

  const units: Numbering['units'] = new Array(prompts.length)
  let recognised = 0
  for (const [task, draws] of tasks.entries()) {
    for (const { words, rows } of draws) {
      const draw = draws.length > 1 && isKnownTask(templates, words) ? recognised++ : undefined
      if (draw !== undefined) await yieldPeriodically(draw)
      for (const row of rows) units[row] = { task, draw }
    }
  }
  const haveIds = prompts.every(({ label }) => label !== undefined)
  return { tasks: tasks.length, templates, coverage: coverageOf(wordsByTask, haveIds), units }
}

type Scan = Numbering & Pick<TrainingTable, 'vocabulary' | 'seen'> & { models: number[] }

/** The first pass. It is a function of its own so that the prompts' words are freed before the vectors are made. */
async function scanRows(rows: Rows, seed: number): Promise<Scan> {
  const counter = new FeatureCounter()
  const prompts: (HashedPrompt & { draw: number })[] = []
  const [seen, models] = [new Set<number>(), new Set<number>()]
  for await (const { view, fingerprints, outcomes } of rows) {
    counter.add(view)
    const { label, text, words } = hashPrompt(view.request, fingerprints[1])
    prompts.push({ label, text, words, draw: fingerprints[0] })
    for (const one of fingerprints) seen.add(one)
    for (const { model } of outcomes) models.add(model)
  }
  if (models.size === 0) {
    const message = "The evaluations have no graded episode of this router's models. Evaluate them first."
    throw new ApiError(422, 'no_outcomes', message)
  }
  const vocabulary = counter.toVocabulary(maxFeaturesFor(models.size))
  const numbering = await numberRows(prompts, seed)
  return { ...numbering, vocabulary, seen: [...seen], models: [...models].sort((a, b) => a - b) }
}

/** Reads the shards once for the vocabulary and again for the vectors, since all their text would not fit in memory. */
export async function loadTable(store: Store, input: Input, size: TableSize): Promise<TrainingTable> {
  const shared = await sharedSamplesOf(store, input, size)
  const readRows = (): Rows => comparableRows(sampledRows(store, input, size), input, shared)
  const { units, models, ...scanned } = await scanRows(readRows(), input.seed)
  const examples: Example[] = []
  for await (const { view, inputTokens, outcomes, fingerprints, repetition = 0, conditions = 0 } of readRows()) {
    for (const outcome of outcomes) outcome.model = models.indexOf(outcome.model)
    const { task = 0, draw } = units[examples.length] ?? {}
    const [, label] = fingerprints
    const slot = fingerprint(`${fingerprints} ${repetition} ${conditions}`)
    examples.push({ task, draw, label, slot, input: vectorize(scanned.vocabulary, view), inputTokens, outcomes })
  }
  const candidates = input.candidates.filter((_, model) => models.includes(model))
  const table = { ...scanned, candidates, examples, shared }
  dropPlaceholderCosts(table)
  return table
}
