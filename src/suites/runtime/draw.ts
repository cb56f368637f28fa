import { quote } from '../../core/errors.ts'
import { hashSeed, seededRandom, shuffled } from '../../core/random.ts'
import type { Random, Scenario, SuiteTask } from '../module.ts'
import { rejectPromise } from './fault.ts'
import { checkVariant } from './shape.ts'

export function randomFrom(seed: number): Random {
  const next = seededRandom(seed)
  const int = (min: number, max: number): number => min + Math.floor(next() * (max - min + 1))
  return Object.assign(next, {
    int,
    pick<Item>(items: readonly Item[]): Item {
      if (items.length === 0) throw new Error('random.pick was given an empty list.')
      return items[int(0, items.length - 1)] as Item
    },
    shuffle: <Item>(items: readonly Item[]): Item[] => shuffled(items, next),
  })
}

/** The task as written, or the variant of it that the seed draws. */
export function drawScenario(task: SuiteTask, seed: number | undefined): Scenario {
  if (seed === undefined || !task.variant) return task
  const variant = rejectPromise(task.variant(randomFrom(hashSeed(task.id, seed))), 'variant', task.variant)
  checkVariant(task.id, variant)
  return { ...task, ...variant, state: { ...task.state, ...variant.state } }
}

export function nameOf(task: string, seed: number | undefined): string {
  return seed === undefined ? `task ${quote(task)}` : `task ${quote(task)} (seed ${seed})`
}
