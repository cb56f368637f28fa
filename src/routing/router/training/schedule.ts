import { hashSeed, seededRandom, shuffled } from '../../../scoring/random.ts'
import type { Draw } from '../seen.ts'
import type { RolloutSource } from './run.ts'

const USUAL_GROUPS = 64
const MOST_GROUPS_FOR_A_DRAW = 8
const MOST_TRIALS = 48
const HELD_OUT_SHARE = 1 / 3

export interface Schedule {
  /** The task of each group to learn from, and the tasks to measure on. */
  groups: Draw[]
  trials: Draw[]
}

/** With variants, new ones are drawn to measure on. Without, some tasks are set aside. */
export function scheduleOf(source: Pick<RolloutSource, 'tasks' | 'variants' | 'groups'>, seed: number): Schedule {
  const tasks = shuffled(source.tasks, seededRandom(seed))
  const { variants } = source
  // An evaluation's seeds have no purpose in them, so it never meets these variants.
  const nth = (purpose: string, index: number, most: number): Draw => {
    const task = tasks[index % tasks.length] ?? ''
    return { task, seed: hashSeed(purpose, seed, task, Math.floor(index / tasks.length) % most) }
  }
  const heldOut = Math.min(MOST_TRIALS, Math.round(tasks.length * HELD_OUT_SHARE))
  const draws = variants ? tasks.length * variants : tasks.length - heldOut
  const length = source.groups ?? Math.min(USUAL_GROUPS, MOST_GROUPS_FOR_A_DRAW * draws)
  if (variants) {
    return {
      groups: Array.from({ length }, (_, index) => nth('learn', index, variants)),
      trials: Array.from({ length: Math.min(MOST_TRIALS, length) }, (_, index) => nth('hold out', index, MOST_TRIALS)),
    }
  }
  return {
    groups: Array.from({ length }, (_, index) => ({ task: tasks[heldOut + (index % draws)] ?? '' })),
    trials: tasks.slice(0, heldOut).map((task) => ({ task })),
  }
}
