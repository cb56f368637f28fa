// Recorded outcomes on their way from an upload or an evaluation to a fit. They wait in blobs, a shard at a time.

import { yieldPeriodically } from '../core/concurrency.ts'
import { seededRandom, shuffled } from '../core/random.ts'
import type { View } from '../routing/router/features.ts'
import { isKnownTask, type Templates, templatesOf } from '../routing/router/templates.ts'
import { encode, FeatureCount, featuresIn, MAX_FEATURES_HELD } from '../routing/router/vocabulary.ts'
import { sum } from '../scoring/statistics.ts'
import { getJson, putJson } from '../store/blobs.ts'
import { scratchOf } from '../store/policies.ts'
import type { Store } from '../store/store.ts'
import { type Dataset, dropPlaceholderCosts, type Example, type RecordedResult } from './fit-recorded.ts'
import { mostFeaturesFor } from './learner.ts'
import type { RecordedSource, Stock, TrainingInput } from './run.ts'
import { groupIntoTasks, type Prompt, promptOf } from './task-groups.ts'

/** What fits in a Worker's memory. A table with more is thinned evenly. */
const MAX_ROWS = 60_000
const MAX_OUTCOMES = 300_000

export interface OutcomeRow {
  /** First the fingerprint of its draw, then that of its task, if its source names one. */
  fingerprints: [number, ...number[]]
  view: View
  inputTokens: number
  outcomes: RecordedResult[]
}

export type RunLocation = Pick<TrainingInput, 'id' | 'router'>

const shardKey = ({ router, id }: RunLocation, shard: number): string => `${scratchOf(router, id)}shard/${shard}`

export function emptyStock({ candidates }: Pick<TrainingInput, 'candidates'>): Stock {
  return { shards: 0, rows: 0, features: 0, outcomes: candidates.map(() => 0) }
}

/** The stock with one more shard, of these rows. */
export function restocked(stock: Stock, rows: readonly OutcomeRow[]): Stock {
  const outcomes = [...stock.outcomes]
  for (const { model } of rows.flatMap((row) => row.outcomes)) outcomes[model] = (outcomes[model] ?? 0) + 1
  const features = (stock.features ?? 0) + featuresIn(rows.map(({ view }) => view))
  return { shards: stock.shards + 1, rows: stock.rows + rows.length, features, outcomes }
}

export async function addShard(
  store: Store,
  run: RunLocation,
  stock: Stock,
  rows: readonly OutcomeRow[],
): Promise<Stock> {
  if (rows.length === 0) return stock
  await putJson(store, shardKey(run, stock.shards), { format: 1, rows })
  return restocked(stock, rows)
}

export function shareKept({ rows, outcomes, features = 0 }: Stock): number {
  return Math.min(1, MAX_ROWS / rows, MAX_OUTCOMES / sum(outcomes), MAX_FEATURES_HELD / features)
}

/** The rows that are kept, with only the candidates' outcomes. */
async function* rowsOf(store: Store, run: TrainingInput<RecordedSource>, stock: Stock): AsyncGenerator<OutcomeRow> {
  const { source, candidates } = run
  const ids = candidates.map(({ id }) => id)
  const places = ((source.kind === 'outcomes' && source.columns) || ids).map((id) => ids.indexOf(id))
  const share = shareKept(stock)
  const random = seededRandom(run.seed)
  for (let shard = 0; shard < stock.shards; shard++) {
    const stored = await getJson<{ rows: OutcomeRow[] }>(store, shardKey(run, shard))
    if (!stored) throw new Error('The table is gone, because a later training of this router has finished.')
    for (const [index, row] of stored.rows.entries()) {
      await yieldPeriodically(index)
      for (const outcome of row.outcomes) outcome.model = places[outcome.model] ?? -1
      row.outcomes = row.outcomes.filter(({ model }) => model >= 0)
      if (row.outcomes.length > 0 && random() < share) yield row
    }
  }
}

export interface TrainingSet extends Dataset {
  tasks: number
  templates: Templates
  seen: number[]
}

interface Numbering extends Pick<TrainingSet, 'tasks' | 'templates'> {
  rows: Pick<Example, 'task' | 'draw'>[]
}

/** Numbers the tasks in a random order, and the draws task by task, so that each task's are spread over the folds. */
async function numberRows(prompts: readonly (Prompt & { draw: number })[], seed: number): Promise<Numbering> {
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
  const templates = templatesOf(tasks.map((draws) => draws.map(({ words }) => words)))

  const numbered: Numbering['rows'] = new Array(prompts.length)
  let recognised = 0
  for (const [task, draws] of tasks.entries()) {
    for (const { words, rows } of draws) {
      const draw = draws.length > 1 && isKnownTask(templates, words) ? recognised++ : undefined
      if (draw !== undefined) await yieldPeriodically(draw)
      for (const row of rows) numbered[row] = { task, draw }
    }
  }
  return { tasks: tasks.length, templates, rows: numbered }
}

interface Survey extends Numbering, Pick<TrainingSet, 'vocabulary' | 'seen'> {
  /** The places of the candidates that have an outcome. */
  covered: number[]
}

/** The first reading of the shards. The prompts' words are dropped when it returns, to make room for the inputs. */
async function survey(store: Store, run: TrainingInput<RecordedSource>, stock: Stock): Promise<Survey> {
  const count = new FeatureCount()
  const prompts: (Prompt & { draw: number })[] = []
  const seen = new Set<number>()
  const models = new Set<number>()
  for await (const { view, fingerprints, outcomes } of rowsOf(store, run, stock)) {
    count.add(view)
    const { label, text, words } = promptOf(view.request, fingerprints[1])
    prompts.push({ label, text, words, draw: fingerprints[0] })
    for (const fingerprint of fingerprints) seen.add(fingerprint)
    for (const { model } of outcomes) models.add(model)
  }
  const covered = [...run.candidates.keys()].filter((model) => models.has(model))
  const vocabulary = count.toVocabulary(mostFeaturesFor(covered.length))
  return { ...(await numberRows(prompts, run.seed)), covered, vocabulary, seen: [...seen] }
}

/** Reads the shards twice, since the text of them all would not fit in memory: for the vocabulary, then to encode. */
export async function loadTable(store: Store, run: TrainingInput<RecordedSource>, stock: Stock): Promise<TrainingSet> {
  const { rows, covered, vocabulary, ...found } = await survey(store, run, stock)
  const examples: Example[] = []
  for await (const { view, inputTokens, outcomes } of rowsOf(store, run, stock)) {
    for (const outcome of outcomes) outcome.model = covered.indexOf(outcome.model)
    const { task = 0, draw } = rows[examples.length] ?? {}
    examples.push({ task, draw, input: encode(vocabulary, view), inputTokens, outcomes })
  }
  const candidates = run.candidates.filter((_, model) => covered.includes(model))
  dropPlaceholderCosts({ candidates, vocabulary, examples })
  return { ...found, candidates, vocabulary, examples }
}
