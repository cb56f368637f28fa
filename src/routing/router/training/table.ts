// Recorded outcomes on their way from an upload or an evaluation to a fit. They wait in blobs, a shard at a time.
import { seededRandom, shuffled } from '../../../scoring/random.ts'
import { sum } from '../../../scoring/statistics.ts'
import { getJson, putJson } from '../../../store/blobs.ts'
import { scratchOf } from '../../../store/policies.ts'
import type { Store } from '../../../store/store.ts'
import type { View } from '../features.ts'
import { shareThread } from '../share-thread.ts'
import { encode, FeatureCount, featuresIn, MOST_FEATURES_HELD } from '../vocabulary.ts'
import { type Dataset, dropPlaceholderCosts, type Example, type Outcome } from './fit-recorded.ts'
import { mostFeaturesFor } from './learner.ts'
import type { Run, Stock } from './run.ts'

/** What fits in a Worker's memory. A table with more is thinned evenly. */
const MOST_ROWS = 60_000
const MOST_OUTCOMES = 300_000

export interface Row {
  /** First the fingerprint of its task, then any of what that task is a variant of. */
  fingerprints: [number, ...number[]]
  view: View
  inputTokens: number
  outcomes: Outcome[]
}

export type Place = Pick<Run, 'id' | 'router' | 'candidates'>

const shardKey = ({ router, id }: Place, shard: number): string => `${scratchOf(router, id)}shard/${shard}`

export function emptyStock({ candidates }: Place): Stock {
  return { shards: 0, rows: 0, features: 0, outcomes: candidates.map(() => 0) }
}

/** The stock with one more shard, of these rows. */
export function restocked(stock: Stock, rows: readonly Row[]): Stock {
  const outcomes = [...stock.outcomes]
  for (const { model } of rows.flatMap((row) => row.outcomes)) outcomes[model] = (outcomes[model] ?? 0) + 1
  const features = (stock.features ?? 0) + featuresIn(rows.map(({ view }) => view))
  return { shards: stock.shards + 1, rows: stock.rows + rows.length, features, outcomes }
}

export async function addShard(store: Store, run: Place, stock: Stock, rows: readonly Row[]): Promise<Stock> {
  if (rows.length === 0) return stock
  await putJson(store, shardKey(run, stock.shards), { format: 1, rows })
  return restocked(stock, rows)
}

export function shareKept({ rows, outcomes, features = 0 }: Stock): number {
  return Math.min(1, MOST_ROWS / rows, MOST_OUTCOMES / sum(outcomes), MOST_FEATURES_HELD / features)
}

async function* rowsOf(store: Store, run: Run, stock: Stock): AsyncGenerator<Row> {
  const share = shareKept(stock)
  const random = seededRandom(run.seed)
  for (let shard = 0; shard < stock.shards; shard++) {
    const stored = await getJson<{ rows: Row[] }>(store, shardKey(run, shard))
    if (!stored) throw new Error('The table is gone, because a later training of this router has finished.')
    for (const [index, row] of stored.rows.entries()) {
      await shareThread(index)
      if (random() < share) yield row
    }
  }
}

export interface Table extends Dataset {
  tasks: number
  seen: number[]
}

/** Reads the shards twice, since the text of them all would not fit in memory: for the vocabulary, then to encode. */
export async function loadTable(store: Store, run: Run, stock: Stock): Promise<Table> {
  const count = new FeatureCount()
  const tasks = new Set<number>()
  const seen = new Set<number>()
  for await (const { view, fingerprints } of rowsOf(store, run, stock)) {
    count.add(view)
    tasks.add(fingerprints[0])
    for (const fingerprint of fingerprints) seen.add(fingerprint)
  }

  const covered = [...run.candidates.keys()].filter((model) => stock.outcomes[model])
  const vocabulary = count.toVocabulary(mostFeaturesFor(covered.length))
  const numbers = new Map(shuffled([...tasks], seededRandom(run.seed)).map((task, index) => [task, index]))
  const examples: Example[] = []
  for await (const { view, fingerprints, inputTokens, outcomes } of rowsOf(store, run, stock)) {
    for (const outcome of outcomes) outcome.model = covered.indexOf(outcome.model)
    examples.push({ task: numbers.get(fingerprints[0]) ?? 0, input: encode(vocabulary, view), inputTokens, outcomes })
  }
  const candidates = run.candidates.filter((_, model) => covered.includes(model))
  dropPlaceholderCosts({ candidates, vocabulary, examples })
  return { candidates, vocabulary, examples, tasks: tasks.size, seen: [...seen] }
}
