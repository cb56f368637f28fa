// What a race has found, for the API, the terminal and the report.

import { z } from 'zod'
import { toUsd } from '../../core/money.ts'
import type { Standing } from '../leaderboard.ts'
import { mean, sum } from '../statistics.ts'
import { type Entrant, episodesPerTask, matchupOf, type RacedEpisode, type RaceShape } from './entrants.ts'
import { type RaceState, replayRace } from './rounds.ts'

const racedModelSchema = z.object({
  model: z.string(),
  state: z
    .enum(['winner', 'leading', 'racing', 'costlier', 'out', 'errors', 'left_out'])
    .describe(
      '`out`: more than the margin behind a model. `costlier`: no cheaper than the leader, and not more than the margin ahead of it. `errors`: too many to be ranked.',
    ),
  behind: z.string().nullable().describe('The model that put it out.'),
  tasks: z.int().describe('The tasks that the race has counted for it.'),
  againstLeader: z
    .object({
      tasks: z.int().describe('The tasks that both have a grade for.'),
      difference: z.number().describe("Its pass rate on those, less the leader's."),
      costRatio: z.number().nullable().describe("Its cost on those, over the leader's. Null if the leader's is 0."),
    })
    .nullable(),
})
export type RacedModel = z.infer<typeof racedModelSchema>

export const raceResultSchema = z.object({
  within: z.number(),
  decided: z.boolean(),
  winner: z.string().nullable().describe('The cheapest model within the margin of the best. Null until it is decided.'),
  leader: z.string().nullable().describe('The cheapest model that is not out. It has no guarantee until it wins.'),
  savedShare: z
    .number()
    .nullable()
    .describe(
      '`savedUsd` over `fullUsd`, or if all models are free the share of episodes not run. Null until it is decided.',
    ),
  savedUsd: z.number().nullable().describe("The episodes that were not run, each at its model's mean cost."),
  fullUsd: z.number().nullable().describe('The estimated cost of a full run, without a judge or a simulated user.'),
  episodes: z.int().describe('How many have finished.'),
  fullEpisodes: z.int().describe('How many a full run has.'),
  extended: z
    .boolean()
    .describe('It was extended to a full run after it was decided, so the leaderboard ranks as usual.'),
  models: z.array(racedModelSchema).describe('The leader first. Empty once it is extended.'),
})
export type RaceResult = z.infer<typeof raceResultSchema>

const STATE_ORDER = racedModelSchema.shape.state.options

const ROUNDING = 1e-9

const NO_SAVING = { savedShare: null, savedUsd: null, fullUsd: null }

function stateOf(entrant: Entrant, race: RaceState, decided: boolean): RacedModel['state'] {
  if (entrant === race.leader) return decided ? 'winner' : 'leading'
  if (race.setAside.includes(entrant)) return 'errors'
  if (race.out.has(entrant)) return 'out'
  return race.isOver ? 'costlier' : 'racing'
}

function compareWithLeader(entrant: Entrant, leader: Entrant | undefined): RacedModel['againstLeader'] {
  if (!leader || leader === entrant) return null
  const { gradedTasks, rivalLead, ownCost, rivalCost } = matchupOf(leader, entrant)
  if (gradedTasks === 0) return null
  const costRatio = ownCost > 0 ? rivalCost / ownCost : null
  return { tasks: gradedTasks, difference: rivalLead / gradedTasks, costRatio }
}

function describeModels({ models }: RaceShape, race: RaceState, decided: boolean): RacedModel[] {
  const rows = models.map((model): RacedModel => {
    const entrant = race.entrants.find((each) => each.model === model)
    if (!entrant) return { model, state: 'left_out', behind: null, tasks: 0, againstLeader: null }
    return {
      model,
      state: stateOf(entrant, race, decided),
      behind: race.out.get(entrant)?.model ?? null,
      tasks: entrant.counted,
      againstLeader: compareWithLeader(entrant, race.leader),
    }
  })
  return rows.sort((first, second) => STATE_ORDER.indexOf(first.state) - STATE_ORDER.indexOf(second.state))
}

function finishedBy({ episodes }: Entrant): RacedEpisode[] {
  return episodes.flat().filter((episode) => episode !== undefined)
}

/** Tasks come in a random order, so a model's graded episodes are a sample of those that it did not run. */
function estimateSaving(
  entrants: Entrant[],
  episodesEach: number,
): Pick<RaceResult, 'savedShare' | 'savedUsd' | 'fullUsd'> {
  let [spent, saved, skipped] = [0, 0, 0]
  for (const finished of entrants.map(finishedBy)) {
    const costs = finished.flatMap(({ status, cost }) => (status === 'error' ? [] : (cost ?? [])))
    if (costs.length === 0) return NO_SAVING
    spent += sum(finished.map(({ cost }) => cost ?? 0))
    saved += Math.round(mean(costs) * (episodesEach - finished.length))
    skipped += episodesEach - finished.length
  }
  const full = spent + saved
  const savedShare = full > 0 ? saved / full : skipped / (entrants.length * episodesEach)
  return { savedShare, savedUsd: toUsd(saved), fullUsd: toUsd(full) }
}

export function raceResult(shape: RaceShape, episodes: RacedEpisode[]): RaceResult {
  const race = replayRace(shape, episodes)
  const leader = race.leader?.model ?? null
  // A model that errors have set aside might have won.
  const decided = race.isOver && leader !== null && race.setAside.length === 0
  const episodesEach = shape.tasks.length * episodesPerTask(shape)
  return {
    within: shape.within,
    decided,
    winner: decided ? leader : null,
    leader,
    ...(decided ? estimateSaving(race.entrants, episodesEach) : NO_SAVING),
    episodes: sum(race.entrants.map((entrant) => finishedBy(entrant).length)),
    fullEpisodes: race.entrants.length * episodesEach,
    extended: false,
    models: describeModels(shape, race, decided),
  }
}

/** A full run's own answer to a race's question, once every model is ranked and has a cost. */
export function cheapestWithin(leaderboard: Standing[], within: number): string | undefined {
  if (leaderboard.some(({ rank, costPerRunUsd }) => rank === null || costPerRunUsd === null)) return undefined
  const lowest = Math.max(...leaderboard.map((row) => row.mean ?? 0)) - within - ROUNDING
  const close = leaderboard.filter((row) => (row.mean ?? 0) >= lowest)
  return close.sort((a, b) => (a.costPerRunUsd ?? 0) - (b.costPerRunUsd ?? 0))[0]?.model
}

/** What remains of a race once it has been extended to a full run. */
export function extendedRaceResult(shape: RaceShape, episodes: RacedEpisode[], winner: string): RaceResult {
  const verdict = { within: shape.within, decided: true, winner, leader: winner }
  const saving = { savedShare: 0, savedUsd: 0, fullUsd: null }
  const fullEpisodes = shape.models.length * shape.tasks.length * episodesPerTask(shape)
  return { ...verdict, ...saving, episodes: episodes.length, fullEpisodes, extended: true, models: [] }
}

/** A race's leaderboard. Its models took different tasks, so it has counts and each one's own score, and nothing to rank by. */
export function withoutRanking(leaderboard: Standing[], race: RaceResult): Standing[] {
  const scores = { rank: null, mean: null, min: null, max: null, interval: null, passK: [] }
  const costs = { costPerRunUsd: null, costPerPassUsd: null, latencyMs: { p50: null, p95: null } }
  return race.models.flatMap(({ model }) =>
    leaderboard.filter((row) => row.model === model).map((row) => ({ ...row, ...scores, ...costs })),
  )
}
