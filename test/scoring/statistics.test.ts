import { describe, expect, test } from 'vitest'
import { comparePaired, signFlipTest } from '../../src/scoring/paired.ts'
import { rateInterval } from '../../src/scoring/statistics.ts'
import { falseAlarms, intervalCoverage, pairedCoverage, WORLDS } from '../support/simulated-suites.ts'
import { seededRandom } from '../support/snapshots.ts'

const ratesOf = (values) => new Map(values.map((value, task) => [`T${task}`, value]))

describe('on 6 tasks × 2 repetitions, in seeded simulation', () => {
  const size = { tasks: 6, repetitions: 2, trials: 1500 }

  test('the interval covers the true rate at least 90% of the time, however alike repetitions are', () => {
    for (const world of WORLDS) expect(intervalCoverage(world, size), world.name).toBeGreaterThanOrEqual(0.9)
  })

  test('the paired interval covers the true difference at least 90% of the time', () => {
    for (const world of WORLDS) expect(pairedCoverage(world, size), world.name).toBeGreaterThanOrEqual(0.9)
  })

  test('the paired test calls equal models different at most 5% of the time', () => {
    for (const world of WORLDS) expect(falseAlarms(world, size), world.name).toBeLessThanOrEqual(0.05)
  })
})

describe("a score's interval", () => {
  test('twelve passes of twelve leave doubt, and so do twelve failures', () => {
    expect(rateInterval([1, 1, 1, 1, 1, 1], 12)).toEqual([expect.closeTo(0.557, 3), 1])
    expect(rateInterval([0, 0, 0, 0, 0, 0], 12)).toEqual([0, expect.closeTo(0.443, 3)])
  })

  test('repeating tasks that always end alike adds no certainty', () => {
    expect(rateInterval([1, 1, 1, 0], 4000)).toEqual(rateInterval([1, 1, 1, 0], 4))
  })

  test("with one episode a task it is Agresti and Coull's own", () => {
    const rates = Array.from({ length: 100 }, (_, task) => Number(task < 80))
    expect(rateInterval(rates, 100)).toEqual([expect.closeTo(0.7104, 4), expect.closeTo(0.8674, 4)])
  })
})

describe('the exact test', () => {
  test('agrees with trying every assignment of signs', () => {
    const random = seededRandom(3)
    for (let trial = 0; trial < 200; trial++) {
      const sixths = Array.from({ length: 1 + (trial % 10) }, () => Math.floor(random() * 13) - 6)
      const total = (signs) =>
        Math.abs(sixths.reduce((sum, value, at) => sum + ((signs >> at) & 1 ? -value : value), 0))
      const assignments = Array.from({ length: 2 ** sixths.length }, (_, signs) => total(signs))
      const expected = assignments.filter((sum) => sum >= total(0)).length / assignments.length
      expect(signFlipTest(sixths.map((value) => value / 6))).toBeCloseTo(expected, 10)
    }
  })

  test('holds its precision over 10,000 tasks', () => {
    // Twice the binomial tail beyond 5,100 heads in 10,000 tosses.
    expect(signFlipTest(Array.from({ length: 10_000 }, (_, task) => (task < 5100 ? 1 : -1)))).toBeCloseTo(0.04659, 4)
  })

  test('six wins of six separate two models, and five do not', () => {
    const none = ratesOf([0, 0, 0, 0, 0, 0])
    expect(comparePaired(ratesOf([1, 1, 1, 1, 1, 1]), none)).toMatchObject({
      separated: true,
      p: expect.closeTo(1 / 32),
    })
    expect(comparePaired(ratesOf([1, 1, 1, 1, 1, 0]), none)).toMatchObject({ separated: false, interval: [0, 1] })
  })

  test('level models are not called equal', () => {
    const { interval, tasksNeeded } = comparePaired(ratesOf([1, 1, 1, 1, 1, 1]), ratesOf([1, 1, 1, 1, 1, 1]))
    expect(interval).toEqual([expect.closeTo(-0.346, 3), expect.closeTo(0.346, 3)])
    expect(tasksNeeded).toBeNull()
  })

  test('compares only the tasks that both models have', () => {
    expect(comparePaired(ratesOf([1, 0, 1]), ratesOf([0, 0]))).toMatchObject({ tasks: 2, difference: 0.5 })
    expect(comparePaired(ratesOf([1]), new Map())).toBeNull()
  })

  test('the tasks that it asks for would usually be enough', () => {
    const seen = [1, 0.5, 0, 0, 0, -0.5]
    const { tasksNeeded } = comparePaired(ratesOf(seen), ratesOf([0, 0, 0, 0, 0, 0]))
    const random = seededRandom(5)
    const draw = () => Array.from({ length: tasksNeeded }, () => seen[Math.floor(random() * seen.length)])
    const power = Array.from({ length: 500 }, draw).filter((sample) => signFlipTest(sample) <= 0.05).length / 500
    expect(power).toBeGreaterThan(0.7)
    expect(power).toBeLessThan(0.9)
  })
})
