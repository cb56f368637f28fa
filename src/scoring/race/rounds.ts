// A race, replayed round by round from its stored results. A round is counted only once all of it has finished, so the
// state does not depend on the order in which episodes finish, or on where a crash or a budget cut them off.

import { hashSeed } from '../../core/random.ts'
import {
  addResult,
  countAllotted,
  createEntrants,
  type Entrant,
  episodesPerTask,
  hasAllottedResults,
  hasTooManyErrors,
  matchupOf,
  type RacedEpisode,
  type RaceShape,
} from './entrants.ts'
import type { MarginTest, TestRules } from './margin-test.ts'

/** The most that the chance of a wrong verdict on scores can be, over the whole race. */
export const RACE_RISK = 0.05

const FIRST_ROUND_TASKS = 20
const MIN_ROUND_TASKS = 10

/** Later rounds add this share of a pair's tasks, so that a long race takes few rounds. */
const ROUND_GROWTH = 0.05

/** Added to a rival's mean lead, over the root of its tasks, so that one with a bad start still gets its turn. */
const EXPLORATION = 0.5

/** Where the models stand after a round. */
interface Standing {
  /** Those with too many errors ever to be ranked. */
  setAside: Entrant[]
  /** Those that are shown to be more than the margin behind, each with a model that it is behind. */
  out: Map<Entrant, Entrant>
  /** The cheapest of the rest. */
  leader: Entrant | undefined
  /** The models that may yet prove to be more than the margin ahead of the leader. */
  rivals: Entrant[]
}

export interface RaceState extends Standing {
  shape: RaceShape
  rules: TestRules
  entrants: Entrant[]
  taskIndexes: Map<string, number>
  /** The models whose results it is waiting for. */
  round: Entrant[]
  /** It asks for no more episodes. */
  isOver: boolean
}

/** The order in which a race's models take its tasks. It depends on their ids and the seed, and not on their order here. */
export function raceOrder(tasks: string[], seed: number): string[] {
  const keyed = tasks.toSorted().map((task) => ({ task, key: hashSeed('race', seed, task) }))
  return keyed.sort((first, second) => first.key - second.key).map(({ task }) => task)
}

/**
 * A race goes wrong only if the right answer is put out, or the best model is, or a model that is too far behind the
 * best is cleared of it. Each of the three takes a false verdict in one of `models - 1` tests.
 */
function thresholdFor(models: number): number {
  return (3 * (models - 1)) / RACE_RISK
}

/** Errors may hide failures, so no verdict counts for or against a model while it has too many. */
function isReliable(entrant: Entrant): boolean {
  return !hasTooManyErrors(entrant, entrant.graded + entrant.errors)
}

function verdictOn(own: Entrant, rival: Entrant): MarginTest['verdict'] {
  return isReliable(own) && isReliable(rival) ? matchupOf(own, rival).test.verdict : 'open'
}

/** On the tasks that both took. At equal cost, the one that scores higher. */
function cheaperOf(own: Entrant, rival: Entrant): Entrant {
  if (own.graded === 0) return rival
  const { ownCost, rivalCost, rivalLead } = matchupOf(own, rival)
  return (ownCost - rivalCost || rivalLead) > 0 ? rival : own
}

function standingOf(entrants: Entrant[], shape: RaceShape): Standing {
  const planned = shape.tasks.length * episodesPerTask(shape)
  const setAside = entrants.filter((entrant) => hasTooManyErrors(entrant, planned))
  const running = entrants.filter((entrant) => !setAside.includes(entrant))
  const out = new Map<Entrant, Entrant>()
  for (const own of running) {
    const ahead = running.find((rival) => rival !== own && verdictOn(own, rival) === 'behind')
    if (ahead) out.set(own, ahead)
  }
  const left = running.filter((entrant) => !out.has(entrant))
  const leader = left.length > 0 ? left.reduce(cheaperOf) : undefined
  const rivals = left.filter((rival) => leader && rival !== leader && verdictOn(leader, rival) === 'open')
  return { setAside, out, leader, rivals }
}

/** The rival that is likeliest to put the leader out, which would make the leader's other matchups needless. */
function strongestRival(leader: Entrant, rivals: Entrant[]): Entrant {
  const promiseOf = (rival: Entrant): number => {
    const { total, tasks } = matchupOf(leader, rival).test
    return total / tasks + EXPLORATION / Math.sqrt(tasks)
  }
  return rivals.reduce((strongest, rival) => (promiseOf(rival) > promiseOf(strongest) ? rival : strongest))
}

function nextToRun({ out, leader, rivals }: Standing): Entrant[] {
  // Verdicts that put every model out contradict each other, and only more tasks can correct them.
  if (!leader) return [...out.keys()]
  if (!isReliable(leader)) return [leader]
  if (rivals.length === 0) return []
  const rival = strongestRival(leader, rivals)
  return isReliable(rival) ? [leader, rival] : [rival]
}

function allot(race: RaceState, round: Entrant[], tasks: number): void {
  race.round = round
  for (const entrant of round) entrant.allotted = Math.max(entrant.allotted, Math.min(tasks, race.rules.tasks))
}

/** Adds results, and counts every round that they complete. Returns whether there was any. */
export function advanceRace(race: RaceState, episodes: RacedEpisode[]): boolean {
  const { shape, rules, entrants, taskIndexes } = race
  const byModel = new Map(entrants.map((entrant) => [entrant.model, entrant]))
  for (const episode of episodes) {
    const [entrant, task] = [byModel.get(episode.model), taskIndexes.get(episode.task)]
    if (entrant && task !== undefined) addResult(shape, entrant, task, episode)
  }
  let hasAdvanced = false
  while (!race.isOver && race.round.every(hasAllottedResults)) {
    hasAdvanced = true
    for (const entrant of race.round) countAllotted(entrant, entrants, rules)
    Object.assign(race, standingOf(entrants, shape))
    const round = nextToRun(race)
    const shared = Math.min(rules.tasks, ...round.map(({ counted }) => counted))
    race.isOver = shared === rules.tasks
    allot(race, round, shared + Math.max(MIN_ROUND_TASKS, Math.round(shared * ROUND_GROWTH)))
  }
  return hasAdvanced
}

export function replayRace(shape: RaceShape, episodes: RacedEpisode[]): RaceState {
  const rules = { tasks: shape.tasks.length, within: shape.within, threshold: thresholdFor(shape.models.length) }
  const entrants = createEntrants(shape)
  const taskIndexes = new Map(shape.tasks.map((task, index) => [task, index]))
  const standing: Standing = { setAside: [], out: new Map(), leader: undefined, rivals: [] }
  const race: RaceState = { shape, rules, entrants, taskIndexes, ...standing, round: [], isOver: false }
  allot(race, entrants, FIRST_ROUND_TASKS)
  advanceRace(race, episodes)
  return race
}
