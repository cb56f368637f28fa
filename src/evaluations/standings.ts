import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import { reusedSchema } from '../core/plan.ts'
import { standings, standingsSchema } from '../scoring/leaderboard.ts'
import {
  cheapestWithin,
  extendedRaceResult,
  raceResult,
  raceResultSchema,
  withoutRanking,
} from '../scoring/race/result.ts'
import { type EvaluationRow, getPlan } from '../store/evaluations.ts'
import { countUnjudged, readScores } from '../store/scores.ts'
import type { Store } from '../store/store.ts'
import { takesBudget } from './plan.ts'
import type { EvaluationProgress } from './queue.ts'
import type { EvaluationServices } from './services.ts'

export const resultsSchema = standingsSchema.extend({
  importedFrom: z.string().nullable().describe('Where its episodes were run, if not here.'),
  runsProgram: z.boolean().describe('Its episodes wait for a runner, such as `rostrum eval --run`.'),
  verifies: z.boolean().describe("Its runner also runs the user's check, as with `--verify`."),
  takesBudget: z.boolean().describe('Every model has a price and a bounded cost, so `extend` accepts `budgetUsd`.'),
  commandDigest: z.string().optional(),
  reused: reusedSchema.nullable().describe('What `reuse` copied, if it was given.'),
  race: raceResultSchema.nullable().describe('Until a race is extended to a full run, its leaderboard has no ranks.'),
  leftOut: z
    .array(z.object({ model: z.string(), tasks: z.int(), repetitions: z.int() }))
    .describe('The models that the last extension left out, each with the tasks and repetitions that it had reached.'),
  unjudged: z
    .record(z.string(), z.int())
    .describe('By model, the failed answers that a judge might have passed, where none was named.'),
})

type Results = z.infer<typeof resultsSchema>

/** A running evaluation's counts come from its coordinator, since its row may be behind. */
export async function progressOf(services: EvaluationServices, row: EvaluationRow): Promise<EvaluationProgress> {
  const { id, status } = row
  const { total, finished, errors } = status === 'running' ? await services.coordinator(id).progress(id) : row
  return { total, finished, errors }
}

async function computeStandings(store: Store, { id, models, repetitions }: EvaluationRow): Promise<Results> {
  const plan = await getPlan(store, id)
  const {
    tasks,
    settings,
    gradingVersion,
    importedFrom = null,
    runsProgram = false,
    reused = null,
    leftOut = [],
  } = plan
  const results = await readScores(store, id)
  const mayLackJudge = gradingVersion !== undefined && settings.judge === undefined
  const unjudged = mayLackJudge ? await countUnjudged(store, id) : {}
  const shape = { models, tasks, repetitions, variants: settings.variants, leftOut }
  const full = {
    importedFrom,
    runsProgram,
    verifies: settings.verifies ?? false,
    takesBudget: takesBudget(plan.pins),
    commandDigest: settings.commandDigest,
    reused,
    leftOut,
    unjudged,
    race: null,
    ...standings(shape, results),
  }
  if (!plan.race) return full
  const { within, extendedAfterWinner: winner } = plan.race
  if (winner !== undefined) {
    const latest = cheapestWithin(full.leaderboard, within) ?? winner
    return { ...full, race: extendedRaceResult({ ...shape, within }, results, latest) }
  }
  const race = raceResult({ ...shape, within }, results)
  const shared = { ...full.shared, tasks: 0, samples: 0 }
  return { ...full, race, shared, leaderboard: withoutRanking(full.leaderboard, race) }
}

const cache = new LRUCache<string, { revision: number; finished: number; at: number; standings: Results }>({ max: 8 })

/**
 * The leaderboard. It reads every result, so it is cached while an evaluation runs: for about a second per 1,000
 * finished episodes.
 */
export async function standingsOf(store: Store, row: EvaluationRow, finished: number): Promise<Results> {
  const last = cache.get(row.id)
  if (last?.revision === row.revision && (last.finished === finished || Date.now() - last.at < last.finished)) {
    return last.standings
  }
  const fresh = await computeStandings(store, row)
  cache.set(row.id, { revision: row.revision, finished, at: Date.now(), standings: fresh })
  return fresh
}
