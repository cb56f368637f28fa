import { expect, test } from 'vitest'
import { periodOf } from '../../src/scoring/trial/periods.ts'
import { trialResults } from '../../src/scoring/trial/results.ts'
import { totalsOf, verdictRate } from '../support/simulated-trials.ts'

/** An arm's episodes, of which `graded` have an outcome, at one cost each. */
const arm = (name, episodes, passed, { graded = episodes, each = 0, ...fields } = {}) =>
  totalsOf(name, {
    ...{ episodes, graded, passed, draws: episodes, drawsGraded: graded, drawsPassed: passed },
    ...{
      starts: episodes,
      measuredStarts: episodes,
      cost: each * episodes,
      costSquares: each ** 2 * episodes,
      ...fields,
    },
  })

/** An ordinary one-sided test at 5%, of the graded episodes of all shares together. */
function pooledTest(totals, within) {
  const [control, candidate] = ['control', 'candidate'].map((name) => {
    const own = totals.filter((row) => row.arm === name)
    const graded = own.reduce((sum, row) => sum + row.drawsGraded, 0)
    const rate = own.reduce((sum, row) => sum + row.drawsPassed, 0) / graded
    return { graded, rate, variance: (rate * (1 - rate)) / graded }
  })
  const z = (candidate.rate - control.rate + within) / Math.sqrt(candidate.variance + control.variance)
  return candidate.graded >= 20 && control.graded >= 20 && z > 1.645 ? 'safe' : 'undecided'
}

const steady = [{ episodes: 600, share: 0.5, rate: 0.8 }]
const justOutside = { within: 0.05, difference: -0.0501 }

test.for([
  ['steady traffic', { phases: steady }],
  [
    'a larger share at a time of easier work',
    {
      phases: [
        { episodes: 300, share: 0.1, rate: 0.5 },
        { episodes: 300, share: 0.8, rate: 0.95 },
      ],
    },
  ],
  [
    "half of the candidate's failures unreported",
    { phases: steady, missing: (name, passed) => (name === 'candidate' && !passed ? 0.5 : 0) },
  ],
])('with a look after every outcome and %s, a candidate outside the margin is seldom safe', ([, scenario]) => {
  expect(verdictRate('safe', { ...justOutside, ...scenario }, 100)).toBeLessThanOrEqual(0.05)
  expect(verdictRate('safe', { ...justOutside, ...scenario }, 100, pooledTest)).toBeGreaterThan(0.15)
})

test('an equal candidate is found safe and not worse, and a weak one worse', () => {
  const phases = [{ episodes: 2000, share: 0.5, rate: 0.9 }]
  expect(verdictRate('safe', { within: 0.1, difference: 0, phases }, 50)).toBeGreaterThan(0.9)
  expect(verdictRate('worse', { within: 0, difference: 0, phases: steady }, 100)).toBeLessThanOrEqual(0.05)
  expect(verdictRate('worse', { within: 0.02, difference: -0.3, phases }, 50)).toBe(1)
})

test('a lopsided start makes no verdict', () => {
  expect(trialResults([arm('control', 12, 12), arm('candidate', 1, 0)], 0.05).verdict).toBe('undecided')
})

test('no verdict is given that missing outcomes could explain, unless an earlier period has the evidence whole', () => {
  const whole = [arm('control', 2000, 1800), arm('candidate', 2000, 1800)]
  expect(trialResults(whole, 0.05)).toMatchObject({ verdict: 'safe', withheld: null, difference: 0 })
  const gaps = [whole[0], arm('candidate', 2200, 1800, { graded: 2000 })]
  expect(trialResults(gaps, 0.05)).toMatchObject({ verdict: 'undecided', withheld: 'safe' })
  const waiting = ['control', 'candidate'].map((name) => arm(name, 5000, 0, { graded: 0, period: 1 }))
  expect(trialResults([...whole, ...waiting], 0.05).verdict).toBe('safe')
  const weak = [arm('control', 300, 270), arm('candidate', 300, 30, { graded: 60 })]
  expect(trialResults(weak, 0.05)).toMatchObject({ verdict: 'undecided', withheld: 'worse' })
})

test('a candidate that was safe is no longer so once its record has fallen below the margin', () => {
  const early = [arm('control', 2000, 1800), arm('candidate', 2000, 1800)]
  const late = [arm('control', 500, 450, { period: 1 }), arm('candidate', 500, 300, { period: 1 })]
  const { verdict, difference, interval } = trialResults([...early, ...late], 0.05)
  expect(verdict).toBe('undecided')
  expect(difference).toBeCloseTo(-0.06)
  expect(interval[0]).toBeLessThanOrEqual(difference)
})

test('the saving is measured within each share, and counts promoted episodes', () => {
  const totals = [
    arm('control', 90, 90, { share: 0.1, each: 100 }),
    arm('candidate', 10, 10, { share: 0.1, each: 40 }),
    arm('control', 50, 50, { share: 0.5, period: 1, each: 1000 }),
    arm('candidate', 50, 50, { share: 0.5, period: 1, each: 400 }),
  ]
  const saved = 10 * 60 + 50 * 600
  expect(trialResults(totals, 0.02).saving.total).toBeCloseTo(saved)
  const promoted = arm('candidate', 60, 60, { share: 1, period: 2, each: 9000 })
  expect(trialResults([...totals, promoted], 0.02).saving.total).toBeCloseTo(2 * saved)
  expect(trialResults([promoted], 0.02)).toMatchObject({ verdict: 'undecided', saving: null, difference: null })
})

test('a few episodes of unmeasured cost are left out of the means, and many make the saving unknown', () => {
  const control = arm('control', 100, 100, { each: 100 })
  const candidate = (unmeasured) =>
    arm('candidate', 100, 100, { unmeasured, measuredStarts: 100 - unmeasured, cost: 40 * (100 - unmeasured) })
  expect(trialResults([control, candidate(5)], 0.02)).toMatchObject({
    saving: { total: 6000 },
    arms: [{}, { costPerEpisode: 40 }],
  })
  expect(trialResults([control, candidate(11)], 0.02)).toMatchObject({
    saving: null,
    arms: [{}, { costPerEpisode: null }],
  })
})

test('a fall in the pass rate after a promotion is reported, and chance is not', () => {
  const trial = [arm('control', 2000, 1800), arm('candidate', 2000, 1800)]
  const after = (passed) =>
    trialResults([...trial, arm('candidate', 100, passed, { share: 1, period: 1 })], 0.05).promoted
  expect([after(85).hasFallen, after(60).hasFallen]).toEqual([false, true])
})

test('periods never go back, and a year has under 700', () => {
  const starts = []
  for (let age = 1; age < 365 * 86_400_000; age = age * 1.001 + 100) starts.push(periodOf(5000, 5000 + age))
  expect(starts).toEqual(starts.toSorted((a, b) => a - b))
  expect(new Set(starts).size).toBeLessThan(700)
})
