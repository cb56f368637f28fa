import { expect, test } from 'vitest'
import { episodesPerRun, type Plan, settingsSchema, slotAt } from '../../src/core/plan.ts'
import { extendPlan } from '../../src/evaluations/extended-plan.ts'

const slotsOf = (plan: Plan, repetitions: number): string[] =>
  Array.from({ length: repetitions * episodesPerRun(plan) }, (_, position) => {
    const { task, variant, repetition } = slotAt(plan, position)
    return `${task} ${variant} ${repetition}`
  })

test.each([undefined, 3])('added tasks move no episode, and every slot has one position (variants: %s)', (variants) => {
  let plan: Plan = {
    format: 1,
    settings: settingsSchema.parse({ variants }),
    tasks: ['a', 'b'],
    selection: {},
    pins: {},
  }
  let repetitions = 2
  const steps: [tasks: string[], repetitions: number][] = [
    [['c'], 2],
    [['d', 'e', 'a'], 2],
    [[], 3],
    [['f'], 5],
    [[], 6],
  ]
  for (const [tasks, total] of steps) {
    const before = slotsOf(plan, repetitions)
    plan = extendPlan(plan, repetitions, { tasks, pins: {}, leftOut: [], toolDigests: {}, gradingVersion: undefined })
    repetitions = total
    const after = slotsOf(plan, repetitions)
    expect(after.slice(0, before.length)).toEqual(before)
    expect(after.toSorted()).toEqual(slotsOf({ ...plan, earlierSizes: [] }, repetitions).toSorted())
  }
  expect(plan.tasks).toEqual([...'abcdef'])
})
