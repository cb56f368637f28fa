import { hashSeed, seededRandom, shuffled } from '../core/random.ts'
import type { TaskVariant } from '../routing/router/seen.ts'
import type { RolloutSource } from './run.ts'

const USUAL_GROUPS = 64
const MAX_GROUPS_FOR_A_DRAW = 8
const MAX_TRIALS = 48
const HELD_OUT_SHARE = 1 / 3

export interface Schedule {
  /** The task of each group to learn from, and the tasks to measure on. */
  groups: TaskVariant[]
  trials: TaskVariant[]
}

/** With variants, new ones are drawn to measure on. Without, some tasks are set aside. */
export function scheduleOf(source: Pick<RolloutSource, 'tasks' | 'variants' | 'groups'>, seed: number): Schedule {
  const tasks = shuffled(source.tasks, seededRandom(seed))
  const { variants } = source
  // An evaluation's seeds have no purpose in them, so it never meets these variants.
  const nth = (purpose: string, index: number, most: number): TaskVariant => {
    const task = tasks[index % tasks.length] ?? ''
    return { task, seed: hashSeed(purpose, seed, task, Math.floor(index / tasks.length) % most) }
  }
  const heldOut = Math.min(MAX_TRIALS, Math.round(tasks.length * HELD_OUT_SHARE))
  const draws = variants ? tasks.length * variants : tasks.length - heldOut
  const length = source.groups ?? Math.min(USUAL_GROUPS, MAX_GROUPS_FOR_A_DRAW * draws)
  if (variants) {
    return {
      groups: Array.from({ length }, (_, index) => nth('learn', index, variants)),
      trials: Array.from({ length: Math.min(MAX_TRIALS, length) }, (_, index) => nth('hold out', index, MAX_TRIALS)),
    }
  }
  return {
    groups: Array.from({ length }, (_, index) => ({ task: tasks[heldOut + (index % draws)] ?? '' })),
    trials: tasks.slice(0, heldOut).map((task) => ({ task })),
  }
}
