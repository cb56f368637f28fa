import { z } from 'zod'
import type { EpisodeResult, Tally } from '../core/episode-result.ts'
import { groupBy } from '../core/group-by.ts'
import { sumCosts, toUsd } from '../core/money.ts'
import type { LeftOut } from '../core/plan.ts'
import { findSharedSamples, MIN_COVERAGE, type SharedSamples, sharedSchema } from './shared-samples.ts'
import { allPassChances, EPSILON, extent, mean, quantile, rateInterval, sum } from './statistics.ts'

const MAX_K = 100

const rate = z.number().min(0).max(1)

const standingSchema = z.object({
  model: z.string(),
  scripted: z.boolean().describe('A baseline: a script, not a language model.'),
  rank: z
    .int()
    .nullable()
    .describe(
      'Ties share a rank. Null with under 90% of its episodes graded, or if with it the ranked models would share under half of the samples.',
    ),
  mean: rate
    .nullable()
    .describe(
      "The pass rate, each task weighing the same. A ranked model's is on the `shared` samples, as are its other scores, costs and latency.",
    ),
  ownMean: rate.nullable().describe('The pass rate over all its graded episodes. It does not compare between models.'),
  min: rate.nullable().describe('The score of its worst run.'),
  max: rate.nullable().describe('The score of its best run.'),
  interval: z.tuple([rate, rate]).nullable().describe('A 95% interval for the mean, clustered by task.'),
  passK: z
    .array(rate)
    .describe(
      'The chance that k repetitions all pass, from k = 1 for as long as 90% of the tasks have k graded, and to at most 100.',
    ),
  graded: z.int(),
  errors: z.int(),
  coverage: rate.describe('The share of its planned episodes that are graded.'),
  costPerRunUsd: z.number().nullable().describe('Null when any scored episode has an unknown cost.'),
  costPerPassUsd: z.number().nullable().describe('Also null when nothing passed.'),
  latencyMs: z.object({ p50: z.number().nullable(), p95: z.number().nullable() }),
  delegation: z.record(z.string(), rate).describe("A router's or orchestrator's calls, by who took them."),
})
export type Standing = z.infer<typeof standingSchema>

export const standingsSchema = z.object({
  leaderboard: z.array(standingSchema),
  shared: sharedSchema,
  tasks: z.array(
    z.object({
      task: z.string(),
      passRate: rate.nullable().describe('The mean over the models, without baselines unless there are only those.'),
    }),
  ),
})
export type Standings = z.infer<typeof standingsSchema>

/** What an evaluation plans to run. */
interface Shape {
  models: string[]
  tasks: string[]
  repetitions: number
  variants?: number | undefined
  leftOut?: LeftOut[] | undefined
}

type ScoredField = 'model' | 'task' | 'variant' | 'repetition' | 'status' | 'cost' | 'latencyMs'
export type ScoredEpisode = Pick<EpisodeResult, ScoredField> & { tally?: Pick<Tally, 'callsBy'> }

export function isScripted(model: string): boolean {
  return model.startsWith('baseline/')
}

function countPasses(episodes: ScoredEpisode[]): number {
  return episodes.filter(({ status }) => status === 'passed').length
}

const passRate = (graded: ScoredEpisode[]): number => countPasses(graded) / graded.length

function split<Key>(episodes: ScoredEpisode[], keyOf: (episode: ScoredEpisode) => Key): ScoredEpisode[][] {
  return [...groupBy(episodes, keyOf).values()]
}

const byVariant = (ofTask: ScoredEpisode[]): ScoredEpisode[][] => split(ofTask, ({ variant }) => variant)

export function isGraded({ status }: Pick<ScoredEpisode, 'status'>): boolean {
  return status !== 'error'
}

/** The pass rate on each task that has a graded episode. Each variant weighs the same, whatever its repetitions. */
export function ratesByTask(episodes: ScoredEpisode[]): Map<string, number> {
  const byTask = [...groupBy(episodes.filter(isGraded), ({ task }) => task)]
  return new Map(byTask.map(([task, graded]) => [task, mean(byVariant(graded).map(passRate))]))
}

const taskRates = (graded: ScoredEpisode[]): number[] => [...ratesByTask(graded).values()]

/** Each sample weighs the same here too, so that an error on an expensive one does not make a model look cheap. */
function costs(scored: ScoredEpisode[], shape: Shape): Pick<Standing, 'costPerRunUsd' | 'costPerPassUsd'> {
  let [total, passes] = [0, 0]
  const samples = split(scored, ({ task }) => task).flatMap(byVariant)
  for (const trials of samples) {
    const cost = sumCosts(trials.map(({ cost }) => cost))
    if (cost === null) return { costPerRunUsd: null, costPerPassUsd: null }
    const weight = shape.repetitions / trials.length
    total += weight * cost
    passes += weight * countPasses(trials)
  }
  const slots = samples.length * shape.repetitions
  return {
    costPerRunUsd: slots === 0 ? null : toUsd((total * plannedSamplesOf(shape)) / slots),
    costPerPassUsd: passes === 0 ? null : toUsd(total / passes),
  }
}

function plannedSamplesOf({ tasks, variants = 1 }: Shape): number {
  return tasks.length * variants
}

function leftOutOf({ leftOut }: Shape, model: string): LeftOut | undefined {
  return leftOut?.find((entry) => entry.model === model)
}

/** What a model was left out of was never asked of it, so it does not lower its coverage. */
function coverageOf(model: string, graded: ScoredEpisode[], shape: Shape): number {
  const { tasks, repetitions } = leftOutOf(shape, model) ?? { ...shape, tasks: shape.tasks.length }
  return graded.length > 0 ? Math.min(1, graded.length / (tasks * (shape.variants ?? 1) * repetitions)) : 0
}

function isCovered(coverage: number): boolean {
  return coverage >= MIN_COVERAGE - EPSILON
}

/** The element-wise mean of lists, for as many positions as 90% of them have. Each mean skips the shorter lists. */
function elementwiseMean(lists: number[][]): number[] {
  const longest = extent(lists.map(({ length }) => length))?.[1] ?? 0
  const columns = Array.from({ length: longest }, (_, index) => lists.flatMap((list) => list[index] ?? []))
  return columns.filter((values) => isCovered(values.length / lists.length)).map(mean)
}

/** Repetitions are of one variant, so pass^k is found for each variant and then averaged within its task. */
function passK(graded: ScoredEpisode[]): number[] {
  const ofVariant = (trials: ScoredEpisode[]): number[] => allPassChances(countPasses(trials), trials.length, MAX_K)
  const ofTask = (trials: ScoredEpisode[]): number[] => elementwiseMean(byVariant(trials).map(ofVariant))
  const chances = elementwiseMean(split(graded, ({ task }) => task).map(ofTask))
  // A hard task with too few graded repetitions drops out at a larger k, which must not make pass^k rise with k.
  return chances.map((_, index) => Math.min(...chances.slice(0, index + 1)))
}

function delegation(model: string, episodes: ScoredEpisode[]): Record<string, number> {
  const calls = new Map<string, number>()
  for (const { tally } of episodes) {
    for (const [callee, count] of Object.entries(tally?.callsBy ?? {})) {
      if (callee !== model) calls.set(callee, (calls.get(callee) ?? 0) + count)
    }
  }
  const total = sum(calls.values())
  return Object.fromEntries([...calls].map(([callee, count]) => [callee, count / total]))
}

function standing(model: string, episodes: ScoredEpisode[], shape: Shape, shared: SharedSamples): Standing {
  const graded = episodes.filter(isGraded)
  const scored = shared.models.has(model) ? graded.filter(shared.has) : graded
  const rates = taskRates(scored)
  const runs = extent(split(scored, ({ repetition }) => repetition).map((run) => mean(taskRates(run))))
  // An imported episode with no record of its time has 0, which must not pull down those that have one.
  const timed = scored.filter(({ latencyMs }) => latencyMs > 0)
  const latencies = Float64Array.from(timed.length > 0 ? timed : scored, ({ latencyMs }) => latencyMs).sort()
  const latency = (fraction: number): number | null => {
    const value = quantile(latencies, fraction)
    return value === null ? null : Math.round(value)
  }
  return {
    model,
    scripted: isScripted(model),
    rank: null,
    mean: scored.length > 0 ? mean(rates) : null,
    ownMean: graded.length > 0 ? mean(scored.length === graded.length ? rates : taskRates(graded)) : null,
    min: runs?.[0] ?? null,
    max: runs?.[1] ?? null,
    interval: scored.length > 0 ? rateInterval(rates, scored.length) : null,
    passK: passK(scored),
    graded: graded.length,
    errors: episodes.length - graded.length,
    coverage: coverageOf(model, graded, shape),
    ...costs(scored, shape),
    latencyMs: { p50: latency(0.5), p95: latency(0.95) },
    delegation: delegation(model, episodes),
  }
}

/** Whether it has enough graded episodes for a rank, but too few samples in common with the ranked models. */
export function sharesTooFewSamples({ rank, coverage }: Standing): boolean {
  return rank === null && isCovered(coverage)
}

/** How far `first` leads `second`, and 0 for a tie. */
function lead(first: Standing, second: Standing): number {
  const gap = (first.mean ?? -1) - (second.mean ?? -1)
  return Math.abs(gap) < EPSILON ? 0 : gap
}

/** By score. Among equals, real models come before baselines, and then the cheaper first. */
function byScoreThenCost(first: Standing, second: Standing): number {
  return (
    lead(second, first) ||
    Number(first.scripted) - Number(second.scripted) ||
    (first.costPerRunUsd ?? Number.MAX_VALUE) - (second.costPerRunUsd ?? Number.MAX_VALUE)
  )
}

/** The leaderboard, ranked models first, and the samples that those are scored on. */
export function rankModels(
  shape: Shape,
  episodes: ScoredEpisode[],
): { leaderboard: Standing[]; shared: SharedSamples } {
  const byModel = groupBy(episodes, ({ model }) => model)
  const candidates = shape.models
    .map((model) => ({ model, scripted: isScripted(model), graded: byModel.get(model)?.filter(isGraded) ?? [] }))
    .filter(({ model, graded }) => isCovered(coverageOf(model, graded, shape)))
    .map((candidate) => ({ ...candidate, askedFor: leftOutOf(shape, candidate.model) }))
  const shared = findSharedSamples(shape.tasks, shape.variants ?? 1, candidates, shape.repetitions)
  const rows = shape.models
    .map((model) => standing(model, byModel.get(model) ?? [], shape, shared))
    .sort(byScoreThenCost)
  const ranked = rows.filter(({ model }) => shared.models.has(model))
  for (const row of ranked) row.rank = 1 + ranked.filter((other) => lead(other, row) > 0).length
  return { leaderboard: [...ranked, ...rows.filter(({ rank }) => rank === null)], shared }
}

/**
 * Gives a task's pass rate: the mean of the models' own, over all their graded episodes, shared or not. A baseline
 * passes or fails on purpose, so it counts only where there is no real model.
 */
export function taskPassRates(
  models: string[],
  byModel: Map<string, ScoredEpisode[]>,
): (task: string) => number | null {
  const counted = models.every(isScripted) ? models : models.filter((model) => !isScripted(model))
  const ratesByModel = counted.map((model) => ratesByTask(byModel.get(model) ?? []))
  return (task) => {
    const known = ratesByModel.flatMap((rates) => rates.get(task) ?? [])
    return known.length > 0 ? mean(known) : null
  }
}

/** The leaderboard and each task's pass rate. Errors are counted beside the scores, and never in them. */
export function standings(shape: Shape, episodes: ScoredEpisode[]): Standings {
  const { leaderboard, shared } = rankModels(shape, episodes)
  const rateOf = taskPassRates(
    shape.models,
    groupBy(episodes, ({ model }) => model),
  )
  const tasks = shape.tasks.map((task) => ({ task, passRate: rateOf(task) }))
  const { samples, plannedSamples } = shared
  return { leaderboard, shared: { tasks: shared.tasks, samples, plannedSamples }, tasks }
}
