import fc from 'fast-check'
import { expect, test } from 'vitest'
import { scoreGroup } from '../../src/scoring/reward.ts'

const weights = { outcome: 1, cost: 0.8, latency: 0.4, tools: { 'search-3': 0.2, 'answer-2': 0.1 } }
const near = (values: number[]) => values.map((value) => expect.closeTo(value, 6))

test('the worked example holds', () => {
  const group = [
    { calls: { 'search-1': 1, 'answer-1': 1 }, passed: true, cost: 0.2, latency: 100 },
    { calls: { 'search-3': 2, 'answer-2': 1 }, passed: true, cost: 0.04, latency: 60 },
    { calls: { 'search-3': 1, 'answer-1': 1 }, passed: true, cost: 0.12, latency: 80 },
    { calls: { 'answer-2': 1 }, passed: false, cost: 0.02, latency: 20 },
  ]
  expect(scoreGroup(group, weights)).toEqual({
    rewards: near([1, 2.211111, 1.555556, 0]),
    advantages: near([-0.204764, 1.089108, 0.388755, -1.273098]),
    keep: true,
  })
})

test('a group of equals, or of one, teaches nothing', () => {
  const rollout = { passed: true, cost: 1, latency: 1 }
  expect(scoreGroup([rollout, rollout], weights)).toEqual({ rewards: [0, 0], advantages: [0, 0], keep: false })
  expect(scoreGroup([rollout], weights)).toEqual({ rewards: [0], advantages: [0], keep: false })
})

test('an advantage is clipped at 3', () => {
  const group = Array.from({ length: 30 }, (_, index) => ({ passed: index === 0, cost: 1, latency: 1 }))
  expect(scoreGroup(group, weights).advantages[0]).toBe(3)
})

test('a tool may bear the name of a built-in property', () => {
  const group = [
    { passed: true, cost: 1, latency: 1, calls: { constructor: 2 } },
    { passed: true, cost: 1, latency: 1, calls: {} },
  ]
  expect(scoreGroup(group, { ...weights, tools: { constructor: 0.5 } }).rewards).toEqual([0.5, 0])
})

test('rewards do not depend on the units of cost and latency', () => {
  const rollout = fc.record({ passed: fc.boolean(), cost: fc.nat(1000), latency: fc.nat(1000) })
  fc.assert(
    fc.property(fc.array(rollout, { minLength: 1 }), (group) => {
      const rescaled = group.map((one) => ({ ...one, cost: one.cost * 1e9, latency: one.latency / 1000 }))
      expect(scoreGroup(rescaled, weights).rewards).toEqual(near(scoreGroup(group, weights).rewards))
    }),
  )
})
