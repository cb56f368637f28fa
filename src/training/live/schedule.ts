// Which draws a live training learns from, and which it holds out.
import { hashSeed, seededRandom, shuffled } from '../../core/random.ts'
import type { TaskVariant } from '../../routing/router/seen.ts'
import type { RolloutSource } from '../types.ts'

const DEFAULT_GROUPS = 64
const MAX_GROUPS_FOR_A_DRAW = 8
const MAX_HELD_OUT = 48
const HELD_OUT_SHARE = 1 / 3

export interface Schedule {
  /** The draw of each group to learn from, and the held-out draws. */
  groups: TaskVariant[]
  heldOut: TaskVariant[]
}

/** With variants, new ones are drawn to measure on. Without, some tasks are set aside. */
export function scheduleOf(source: Pick<RolloutSource, 'tasks' | 'variants' | 'groups'>, seed: number): Schedule {
  const tasks = shuffled(source.tasks, seededRandom(seed))
  const { variants } = source
  // The purpose is hashed into the seed, so that learning, holding out and evaluations all get different variants.
  const drawVariants = (purpose: string, length: number, perTask: number): TaskVariant[] =>
    Array.from({ length }, (_, index) => {
      const task = tasks[index % tasks.length] ?? ''
      return { task, seed: hashSeed(purpose, seed, task, Math.floor(index / tasks.length) % perTask) }
    })
  const heldOut = Math.min(MAX_HELD_OUT, Math.round(tasks.length * HELD_OUT_SHARE))
  const draws = variants ? tasks.length * variants : tasks.length - heldOut
  const length = source.groups ?? Math.min(DEFAULT_GROUPS, MAX_GROUPS_FOR_A_DRAW * draws)
  if (!variants) {
    const groups = Array.from({ length }, (_, index) => ({ task: tasks[heldOut + (index % draws)] ?? '' }))
    return { groups, heldOut: tasks.slice(0, heldOut).map((task) => ({ task })) }
  }
  return {
    groups: drawVariants('learn', length, variants),
    heldOut: drawVariants('hold out', Math.min(MAX_HELD_OUT, length), MAX_HELD_OUT),
  }
}
