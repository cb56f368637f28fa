// A race's models, with their results in the order of its tasks, and each pair's comparison on the tasks that both took.

import type { LeftOut } from '../../core/plan.ts'
import type { ScoredEpisode } from '../leaderboard.ts'
import { MIN_COVERAGE } from '../shared-samples.ts'
import { EPSILON } from '../statistics.ts'
import { createMarginTest, type MarginTest, observeLead, type TestRules } from './margin-test.ts'

export interface RaceShape {
  models: string[]
  /** In the order that every model takes them. */
  tasks: string[]
  repetitions: number
  variants?: number | undefined
  leftOut?: LeftOut[] | undefined
  within: number
}

export type RacedEpisode = Pick<ScoredEpisode, 'model' | 'task' | 'variant' | 'repetition' | 'status' | 'cost'>

/** A model against one rival, on the episodes that both have a grade for. */
export interface Matchup {
  test: MarginTest
  gradedTasks: number
  /** The sum, over those tasks, of the rival's pass rate less the model's. */
  rivalLead: number
  ownCost: number
  rivalCost: number
}

export interface Entrant {
  model: string
  /** By task, and then by repetition and variant. It may hold results that the race has not asked for. */
  episodes: (RacedEpisode | undefined)[][]
  /** How many tasks it has been given, and how many of those the race has counted. */
  allotted: number
  counted: number
  /** Among the episodes of the counted tasks. */
  graded: number
  errors: number
  matchups: Map<Entrant, Matchup>
}

export function episodesPerTask({ repetitions, variants = 1 }: RaceShape): number {
  return repetitions * variants
}

/** Sorted by name, so that the order in which a request lists its models decides nothing. */
export function createEntrants({ models, leftOut = [] }: RaceShape): Entrant[] {
  return models
    .filter((model) => !leftOut.some((entry) => entry.model === model))
    .sort()
    .map((model) => ({ model, episodes: [], allotted: 0, counted: 0, graded: 0, errors: 0, matchups: new Map() }))
}

export function addResult(shape: RaceShape, entrant: Entrant, task: number, episode: RacedEpisode): void {
  const ofTask = entrant.episodes[task] ?? Array(episodesPerTask(shape)).fill(undefined)
  ofTask[(episode.repetition - 1) * (shape.variants ?? 1) + (episode.variant ?? 1) - 1] = episode
  entrant.episodes[task] = ofTask
}

export function matchupOf(own: Entrant, rival: Entrant): Matchup {
  const known = own.matchups.get(rival)
  if (known) return known
  const matchup = { test: createMarginTest(), gradedTasks: 0, rivalLead: 0, ownCost: 0, rivalCost: 0 }
  own.matchups.set(rival, matchup)
  return matchup
}

export function hasAllottedResults({ episodes, counted, allotted }: Entrant): boolean {
  for (let task = counted; task < allotted; task++) if (!episodes[task]?.every(Boolean)) return false
  return true
}

/** Whether its errors are more of so many episodes than a ranked model may have. */
export function hasTooManyErrors({ errors }: Entrant, episodes: number): boolean {
  return errors > episodes * (1 - MIN_COVERAGE) + EPSILON
}

function compareOnTask(own: Entrant, rival: Entrant, task: number, rules: TestRules): void {
  const matchup = matchupOf(own, rival)
  let [lead, paired] = [0, 0]
  for (const [index, ours] of (own.episodes[task] ?? []).entries()) {
    const theirs = rival.episodes[task]?.[index]
    if (!ours || !theirs || ours.status === 'error' || theirs.status === 'error') continue
    paired += 1
    lead += Number(theirs.status === 'passed') - Number(ours.status === 'passed')
    if (ours.cost === null || theirs.cost === null) continue
    matchup.ownCost += ours.cost
    matchup.rivalCost += theirs.cost
  }
  // A lead of exactly the margin favours neither verdict, so the test is about the tasks that both have a grade for.
  observeLead(matchup.test, rules, paired > 0 ? lead / paired : rules.within)
  if (paired === 0) return
  matchup.gradedTasks += 1
  matchup.rivalLead += lead / paired
}

/** Counts the entrant's allotted tasks, and compares it on each with the rivals that have counted it. */
export function countAllotted(entrant: Entrant, entrants: Entrant[], rules: TestRules): void {
  for (; entrant.counted < entrant.allotted; entrant.counted++) {
    const task = entrant.counted
    for (const episode of entrant.episodes[task] ?? []) entrant[episode?.status === 'error' ? 'errors' : 'graded'] += 1
    for (const rival of entrants) {
      if (rival.counted <= task) continue
      compareOnTask(entrant, rival, task, rules)
      compareOnTask(rival, entrant, task, rules)
    }
  }
}
