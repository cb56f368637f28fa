import { expect, test } from 'vitest'
import { describeEvaluation } from '../../src/cli/evaluation/summary.ts'
import { describeModel, policyTable } from '../../src/cli/training/summary.ts'
import { standings } from '../../src/scoring/leaderboard.ts'

test('the terminal never rounds a near miss to a perfect score', async () => {
  const results = Array.from({ length: 4000 }, (_, index) => ({
    model: 'sharp',
    task: 'sums',
    variant: index + 1,
    repetition: 1,
    status: index === 0 ? ('failed' as const) : ('passed' as const),
    cost: 0,
    latencyMs: 0,
  }))
  const scores = standings({ models: ['sharp'], tasks: ['sums'], repetitions: 1, variants: 4000 }, results)
  const text = await describeEvaluation(undefined, { ...scores, status: 'done', costUsd: 0, progress: { errors: 0 } })
  expect(text).toMatch(/sharp +99\.9 +99\.9–99\.9 /)
  expect(text).toContain('sums 99.9%')
})

test('a policy with a gain is said to route only familiar requests, unless release 0.1.0 trained it', () => {
  const settings = { models: ['small', 'large'] }
  const old = { version: 1, createdAt: '2027-01-31T12:00:00Z', source: 'outcomes', tasks: 40, useInstead: null }
  const current = { ...old, singles: [{ model: 'large', score: 0.9 }] }
  expect(describeModel('auto', settings, current)).toContain('Any other goes to a single model')
  expect(policyTable([current])).toMatch(/policy on familiar requests, else one model$/)
  expect(describeModel('auto', settings, old)).toContain('The policy chooses a model for each request.')
  expect(policyTable([old])).toMatch(/policy$/)
})
