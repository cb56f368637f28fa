// Races as evaluations: what one may be asked to do, and which episodes it wants next.

import { z } from 'zod'
import { ApiError, quote } from '../core/errors.ts'
import { LIMITS } from '../core/limits.ts'
import { isRacing, type Plan, type RacePlan } from '../core/plan.ts'
import { findUnpriced } from '../routing/pins.ts'
import { isScripted } from '../scoring/leaderboard.ts'
import { episodesPerTask, type RacedEpisode, type RaceShape } from '../scoring/race/entrants.ts'
import { raceResult } from '../scoring/race/result.ts'
import { advanceRace, type RaceState, raceOrder, replayRace } from '../scoring/race/rounds.ts'
import { episodeId, getEpisodes } from '../store/episodes.ts'
import type { EvaluationRow } from '../store/evaluations.ts'
import { readScores } from '../store/scores.ts'
import type { Store } from '../store/store.ts'
import type { Allotment } from './queue.ts'
import { pinsCalledBy } from './setup-changes.ts'

/** Reading by id takes a query for each 100 episodes, and an invocation may make only 1,000. */
const MAX_READ_BY_ID = 5000

export const raceRequestSchema = z
  .strictObject({
    within: z.number().min(0).max(LIMITS.raceMargin).describe('The margin, as a share: 0.02 is 2 points.'),
  })
  .describe('Find the cheapest model within a margin of the best, and run no more episodes than that takes.')

export function checkRaceModels(models: string[]): void {
  if (models.length < 2 || models.length > LIMITS.modelsPerRace) {
    const message = `A race takes 2 to ${LIMITS.modelsPerRace} models, not ${models.length}. Change the models, or drop "race".`
    throw new ApiError(422, models.length < 2 ? 'too_few_models' : 'too_many_models', message, 'models')
  }
  const scripted = models.find(isScripted)
  if (scripted === undefined || models.every(isScripted)) return
  const message = `${quote(scripted)} is scripted and free, so a race of it against real models means nothing. Leave it out.`
  throw new ApiError(422, 'scripted_model', message, 'models')
}

/** A judge or a simulated user may be unpriced, since their cost is charged to no model. */
export function checkRacePrices(plan: Plan, models: string[]): void {
  const withoutOverhead = { ...plan, settings: { ...plan.settings, judge: undefined, user: undefined } }
  const pins = models.flatMap((model) => pinsCalledBy(withoutOverhead, model))
  const unpriced = findUnpriced(Object.fromEntries(pins.map((pin) => [pin.spec.id, pin])))
  if (unpriced === undefined) return
  const message = `${quote(unpriced)} has no price, so a race cannot tell which model is cheapest. Set its price, or leave it out.`
  throw new ApiError(422, 'unpriced_model', message, 'models')
}

export function planRace(plan: Plan, models: string[], race: RacePlan): Plan {
  checkRaceModels(models)
  checkRacePrices(plan, models)
  return { ...plan, race, tasks: raceOrder(plan.tasks, plan.settings.seed) }
}

function shapeOf({ models, repetitions }: EvaluationRow, plan: Plan, { within }: RacePlan): RaceShape {
  return { models, repetitions, within, tasks: plan.tasks, variants: plan.settings.variants, leftOut: plan.leftOut }
}

/** The ids of the episodes that a race is waiting for. A task's episodes are a whole run apart: see `slotAt`. */
function idsOfRound({ id, models }: EvaluationRow, { round, shape }: RaceState): string[] {
  const ids: string[] = []
  for (const { model, counted, allotted } of round) {
    for (let run = 0; run < episodesPerTask(shape); run++) {
      const first = run * shape.tasks.length
      for (let task = counted; task < allotted; task++) ids.push(episodeId(id, first + task, models.indexOf(model)))
    }
  }
  return ids
}

function readRound(store: Store, row: EvaluationRow, race: RaceState): Promise<RacedEpisode[]> {
  const ids = idsOfRound(row, race)
  return ids.length > MAX_READ_BY_ID ? readScores(store, row.id) : getEpisodes(store, ids)
}

/** Gives the tasks that each model may run, up to the end of the round under way. */
export type Allotter = () => Promise<Allotment>

/**
 * Undefined unless the evaluation is racing. The first call replays all stored results, and later calls read only the
 * round under way. So an allotter must not outlive an extension, which deletes errors.
 */
export function createAllotter(store: Store, row: EvaluationRow, plan: Plan): Allotter | undefined {
  if (!isRacing(plan)) return undefined
  let race: RaceState | undefined
  return async () => {
    race ??= replayRace(shapeOf(row, plan, plan.race), await readScores(store, row.id))
    let hasAdvanced = true
    while (hasAdvanced) hasAdvanced = advanceRace(race, await readRound(store, row, race))
    const allotted = new Map(race.entrants.map(({ model, allotted }) => [model, allotted]))
    return { tasks: plan.tasks.length, byModel: row.models.map((model) => allotted.get(model) ?? 0) }
  }
}

/** The plan's race after an extension: a decided one becomes a full run, and any other goes on. */
export async function raceAfterExtension(
  store: Store,
  row: EvaluationRow,
  plan: Plan,
  extension: { models: string[]; repetitions: number; addsTasks: boolean },
): Promise<RacePlan | undefined> {
  if (!isRacing(plan)) return plan.race
  const { winner } = raceResult(shapeOf(row, plan, plan.race), await readScores(store, row.id))
  if (winner !== null) return { ...plan.race, extendedAfterWinner: winner }
  checkRaceModels(extension.models)
  if (!extension.addsTasks && extension.repetitions === row.repetitions) return plan.race
  const field = extension.addsTasks ? 'tasks' : 'repetitions'
  const message =
    `This race is not decided, and its guarantee is about the ${field} that it began with. Extend it without more ` +
    `${field} first, or start a new evaluation${plan.runsProgram ? '' : ' with "reuse"'}.`
  throw new ApiError(409, 'race_undecided', message, field)
}
