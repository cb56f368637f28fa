import { z } from 'zod'
import { groupBy } from './group.ts'
import { sumCosts, toUsd } from './money.ts'
import type { EpisodeResult, Tally } from './result.ts'
import { allPassChances, EPSILON, extent, mean, quantile, rateInterval, sum } from './statistics.ts'

/** A model with less of its episodes graded has no rank, since errors may have hidden its failures. */
const MIN_COVERAGE = 0.9
const MOST_K = 100

const rate = z.number().min(0).max(1)

const standingSchema = z.object({
  model: z.string(),
  scripted: z.boolean().describe('A baseline: a script, not a language model.'),
  rank: z.int().nullable().describe('Ties share a rank. Null with under 90% of its episodes graded.'),
  mean: rate.nullable().describe('The pass rate over graded episodes, each task weighing the same.'),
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
  costPerRunUsd: z.number().nullable().describe('Null when any graded episode has an unknown cost.'),
  costPerPassUsd: z.number().nullable().describe('Also null when nothing passed.'),
  latencyMs: z.object({ p50: z.number().nullable(), p95: z.number().nullable() }),
  delegation: z.record(z.string(), rate).describe("A router's or orchestrator's calls, by who took them."),
})
export type Standing = z.infer<typeof standingSchema>

export const standingsSchema = z.object({
  leaderboard: z.array(standingSchema),
  tasks: z.array(z.object({ task: z.string(), passRate: rate.nullable() })),
})
export type Standings = z.infer<typeof standingsSchema>

/** What an evaluation plans to run. */
export interface Shape {
  models: string[]
  tasks: string[]
  repetitions: number
  variants?: number | undefined
}

export type Scored = Pick<
  EpisodeResult,
  'model' | 'task' | 'variant' | 'repetition' | 'status' | 'cost' | 'latencyMs'
> & {
  tally?: Pick<Tally, 'callsBy'>
}

export function isScripted(model: string): boolean {
  return model.startsWith('baseline/')
}

export function passRate(graded: readonly Pick<Scored, 'status'>[]): number {
  return graded.filter(({ status }) => status === 'passed').length / graded.length
}

function split<Key>(episodes: Scored[], keyOf: (episode: Scored) => Key): Scored[][] {
  return [...groupBy(episodes, keyOf).values()]
}

function taskRates(graded: Scored[]): number[] {
  return split(graded, ({ task }) => task).map(passRate)
}

/** Averages lists place by place, as far as nearly all of them reach. The few that fall short have no say there. */
function meanByPlace(lists: number[][]): number[] {
  const places: number[][] = []
  for (const list of lists) {
    for (const [place, value] of list.entries()) {
      places[place] ??= []
      places[place].push(value)
    }
  }
  return places.filter((values) => values.length / lists.length >= MIN_COVERAGE - EPSILON).map(mean)
}

/** Repetitions are of one variant, so pass^k is found for each variant and then averaged within its task. */
function passK(graded: Scored[]): number[] {
  const ofVariant = (trials: Scored[]): number[] =>
    allPassChances(trials.filter(({ status }) => status === 'passed').length, trials.length, MOST_K)
  const ofTask = (trials: Scored[]): number[] => meanByPlace(split(trials, ({ variant }) => variant).map(ofVariant))
  const chances = meanByPlace(split(graded, ({ task }) => task).map(ofTask))
  // A hard task that drops out for want of repetitions must not make more tries look easier than fewer.
  return chances.map((_, place) => Math.min(...chances.slice(0, place + 1)))
}

function delegation(model: string, episodes: Scored[]): Record<string, number> {
  const calls = new Map<string, number>()
  for (const { tally } of episodes) {
    for (const [callee, count] of Object.entries(tally?.callsBy ?? {})) {
      if (callee !== model) calls.set(callee, (calls.get(callee) ?? 0) + count)
    }
  }
  const total = sum(calls.values())
  return Object.fromEntries([...calls].map(([callee, count]) => [callee, count / total]))
}

function standing(model: string, episodes: Scored[], shape: Shape): Standing {
  const graded = episodes.filter(({ status }) => status !== 'error')
  const rates = taskRates(graded)
  const runs = extent(split(graded, ({ repetition }) => repetition).map((run) => mean(taskRates(run))))
  const perRun = shape.tasks.length * (shape.variants ?? 1)
  const cost = graded.length > 0 ? sumCosts(graded.map(({ cost }) => cost)) : null
  const passes = graded.filter(({ status }) => status === 'passed').length
  // An imported episode with no record of its time has 0, which must not pull down those that have one.
  const timed = graded.filter(({ latencyMs }) => latencyMs > 0)
  const latencies = Float64Array.from(timed.length > 0 ? timed : graded, ({ latencyMs }) => latencyMs).sort()
  const latency = (fraction: number): number | null => {
    const value = quantile(latencies, fraction)
    return value === null ? null : Math.round(value)
  }
  return {
    model,
    scripted: isScripted(model),
    rank: null,
    mean: graded.length > 0 ? mean(rates) : null,
    min: runs?.[0] ?? null,
    max: runs?.[1] ?? null,
    interval: graded.length > 0 ? rateInterval(rates, graded.length) : null,
    passK: passK(graded),
    graded: graded.length,
    errors: episodes.length - graded.length,
    coverage: graded.length > 0 ? graded.length / (perRun * shape.repetitions) : 0,
    costPerRunUsd: cost === null ? null : toUsd((cost * perRun) / graded.length),
    costPerPassUsd: cost === null || passes === 0 ? null : toUsd(cost / passes),
    latencyMs: { p50: latency(0.5), p95: latency(0.95) },
    delegation: delegation(model, episodes),
  }
}

function isRankable({ coverage }: Standing): boolean {
  return coverage >= MIN_COVERAGE - EPSILON
}

/** How far `first` leads `second`, and 0 for a tie. */
function lead(first: Standing, second: Standing): number {
  const gap = (first.mean ?? -1) - (second.mean ?? -1)
  return Math.abs(gap) < EPSILON ? 0 : gap
}

/** Ranked models first, by score. Among equals, real models come before scripts and cheap ones before dear ones. */
function byMerit(first: Standing, second: Standing): number {
  return (
    Number(isRankable(second)) - Number(isRankable(first)) ||
    lead(second, first) ||
    Number(first.scripted) - Number(second.scripted) ||
    (first.costPerRunUsd ?? Number.MAX_VALUE) - (second.costPerRunUsd ?? Number.MAX_VALUE)
  )
}

/** The leaderboard and each task's pass rate. Errors are counted beside the scores, and never in them. */
export function standings(shape: Shape, results: Iterable<Scored>): Standings {
  const episodes = [...results]
  const byModel = groupBy(episodes, ({ model }) => model)
  const rows = shape.models.map((model) => standing(model, byModel.get(model) ?? [], shape)).sort(byMerit)
  const ranked = rows.filter(isRankable)
  for (const row of ranked) row.rank = 1 + ranked.filter((other) => lead(other, row) > 0).length

  const graded = episodes.filter(({ status }) => status !== 'error')
  const byTask = groupBy(graded, ({ task }) => task)
  const tasks = shape.tasks.map((task) => {
    const trials = byTask.get(task)
    return { task, passRate: trials ? passRate(trials) : null }
  })
  return { leaderboard: rows, tasks }
}
