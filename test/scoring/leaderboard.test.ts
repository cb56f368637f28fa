import { describe, expect, test } from 'vitest'
import { standings, standingsSchema } from '../../src/scoring/leaderboard.ts'

const TASKS = ['L1', 'L2', 'L3', 'L4', 'L5', 'L6']

function episode(model, task, repetition, status, rest = {}) {
  return { model, task, repetition, status, variant: null, cost: 1e6, latencyMs: 100, tally: {}, ...rest }
}

/** `runs` lists, for each repetition, the tasks that fail. */
function play(model, runs, tasks = TASKS) {
  return runs.flatMap((fails, index) =>
    tasks.map((task) => episode(model, task, index + 1, fails.includes(task) ? 'failed' : 'passed')),
  )
}

const shapeOf = (models, rest = {}) => ({ models, tasks: TASKS, repetitions: 2, ...rest })

describe('standings', () => {
  test("reproduces the travel benchmark's first round", () => {
    const fails = {
      h: [
        ['L2', 'L3', 'L4', 'L5'],
        ['L3', 'L5'],
      ],
      g: [['L5'], ['L5']],
      e: [['L5'], []],
      f: [[], ['L5']],
      ...Object.fromEntries(['a', 'b', 'c', 'd'].map((model) => [model, [[], []]])),
    }
    const results = Object.entries(fails).flatMap(([model, runs]) => play(model, runs))
    const { leaderboard, tasks } = standingsSchema.parse(standings(shapeOf(Object.keys(fails)), results))
    const table = leaderboard.map(({ model, rank, mean, min, max }) =>
      [model, rank, (mean * 100).toFixed(1), Math.round(min * 100), Math.round(max * 100)].join(' '),
    )
    expect(table).toEqual([
      'a 1 100.0 100 100',
      'b 1 100.0 100 100',
      'c 1 100.0 100 100',
      'd 1 100.0 100 100',
      'e 5 91.7 83 100',
      'f 5 91.7 83 100',
      'g 7 83.3 83 83',
      'h 8 50.0 33 67',
    ])
    expect(tasks.map(({ passRate }) => passRate * 100)).toEqual([100, 93.75, 87.5, 93.75, 62.5, 100])
    expect(leaderboard[7]).toMatchObject({ passK: [0.5, 2 / 6], costPerRunUsd: 0.006, costPerPassUsd: 0.002 })
  })

  test('keeps errors out of the score, and gives no rank under 90% graded', () => {
    const flaky = play('flaky', [[], []]).map((result) =>
      result.task === 'L5' ? { ...result, status: 'error' } : result,
    )
    const { leaderboard } = standings(shapeOf(['flaky', 'steady', 'absent']), [
      ...flaky,
      ...play('steady', [['L5'], []]),
    ])
    expect(leaderboard).toMatchObject([
      { model: 'steady', rank: 1 },
      { model: 'flaky', rank: null, mean: 1, graded: 10, errors: 2, coverage: 10 / 12 },
      { model: 'absent', rank: null, mean: null, interval: null, passK: [], costPerRunUsd: null },
    ])
  })

  test('weighs each task the same, however many of its episodes were graded', () => {
    const results = [episode('a', 'L1', 1, 'passed'), episode('a', 'L1', 2, 'passed'), episode('a', 'L2', 1, 'failed')]
    expect(standings(shapeOf(['a']), results).leaderboard[0].mean).toBe(0.5)
  })

  test('one unknown cost makes the costs unknown, never 0', () => {
    const results = play('a', [[], []])
    results[3].cost = null
    expect(standings(shapeOf(['a']), results).leaderboard[0]).toMatchObject({
      costPerRunUsd: null,
      costPerPassUsd: null,
    })
  })

  test('pass^k is not flattered by a hard task that lost a repetition', () => {
    const passKOf = (easy) => {
      const tasks = Array.from({ length: easy }, (_, index) => `T${index}`)
      const passes = tasks.flatMap((task) => [1, 2].map((repetition) => episode('a', task, repetition, 'passed')))
      const hard = [episode('a', 'hard', 1, 'failed'), episode('a', 'hard', 2, 'error')]
      return standings(shapeOf(['a'], { tasks: [...tasks, 'hard'] }), [...passes, ...hard]).leaderboard[0].passK
    }
    expect(passKOf(3)).toEqual([0.75])
    expect(passKOf(19)).toEqual([0.95, 0.95])
  })

  test('variants add no tasks, and pass^k repeats one variant', () => {
    const results = TASKS.flatMap((task) =>
      [1, 2].flatMap((variant) =>
        [1, 2].map((repetition) => episode('a', task, repetition, variant === 1 ? 'passed' : 'failed', { variant })),
      ),
    )
    const [row] = standings(shapeOf(['a'], { variants: 2 }), results).leaderboard
    expect(row).toMatchObject({ coverage: 1, passK: [0.5, 0.5], costPerRunUsd: 0.012 })
    expect(row.interval[1] - row.interval[0]).toBeGreaterThan(0.45)
  })

  test("shares out a router's calls", () => {
    const results = [episode('auto', 'L1', 1, 'passed', { tally: { callsBy: { small: 3, large: 1 } } })]
    expect(standings(shapeOf(['auto']), results).leaderboard[0].delegation).toEqual({ small: 0.75, large: 0.25 })
  })

  test('takes 200,000 repetitions of one task', () => {
    const results = Array.from({ length: 200_000 }, (_, index) =>
      episode('a', 'L1', index + 1, index % 2 ? 'passed' : 'failed'),
    )
    const [row] = standings({ models: ['a'], tasks: ['L1'], repetitions: 200_000 }, results).leaderboard
    expect(row).toMatchObject({ rank: 1, mean: 0.5, min: 0, max: 1 })
  })
})
