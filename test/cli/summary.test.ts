import { expect, test } from 'vitest'
import { describeEvaluation } from '../../src/cli/evaluation/summary.ts'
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
  expect(text).toMatch(/sharp +99\.9 +99–99 /)
  expect(text).toContain('sums 99%')
})
