import { expect, test } from 'vitest'
import { seededRandom, shuffled } from '../../src/core/random.ts'
import { createMarginTest, observeLead } from '../../src/scoring/race/margin-test.ts'
import { raceResult } from '../../src/scoring/race/result.ts'
import { raceOrder, replayRace } from '../../src/scoring/race/rounds.ts'
import { episodesIn, fullRunOn, type OutcomeRow, raceOn, raceShapeOf } from '../support/races.ts'

type Script = (task: number) => boolean | null

/** Each model costs more than the one before it. */
function tableOf(tasks: number, scripts: Record<string, Script>): [OutcomeRow[], string[]] {
  const rows = Array.from({ length: tasks }, (_, task) => {
    const outcomes = Object.entries(scripts).map(([model, script], index) => [
      model,
      { correct: script(task), costUsd: index + 1 },
    ])
    return { id: `t${task}`, outcomes: Object.fromEntries(outcomes) }
  })
  return [rows, Object.keys(scripts)]
}

const statesOf = ({ models }) => Object.fromEntries(models.map(({ model, state }) => [model, state]))

test.each([
  ['behind', 4],
  ['within', 5],
])('at the edge of the margin, a test finds %s no more often than its threshold allows', (wrong, netLead) => {
  const rules = { tasks: 200, within: 0.02, threshold: 10 }
  const leads = Array.from({ length: 200 }, (_, task) => (task < 30 + netLead ? 1 : task < 60 + netLead ? -1 : 0))
  const random = seededRandom(1)
  let errors = 0
  for (let trial = 0; trial < 1000; trial++) {
    const margin = createMarginTest()
    const verdicts = shuffled(leads, random).map((lead) => {
      observeLead(margin, rules, lead)
      return margin.verdict
    })
    errors += Number(verdicts.some((verdict) => verdict === wrong))
    expect(margin.verdict).not.toBe(wrong)
  }
  expect(errors).toBeGreaterThan(10)
  expect(errors).toBeLessThanOrEqual(100)
})

test('with rivals just inside and outside the margin, and a file sorted by outcome, 95% of races are right', () => {
  // Each fails a block of tasks of its own, so that their differences are noisy, and the file's start favours the cheap.
  const fails = (from: number, count: number) => (task: number) => task < from || task >= from + count
  const scripts = { a: fails(250, 47), b: fails(200, 47), c: fails(150, 47), d: fails(60, 46), e: fails(0, 40) }
  const [rows, models] = tableOf(300, scripts)
  expect(fullRunOn(rows, models).within).toEqual(['d', 'e'])
  const all = episodesIn(rows, models)
  const winners = Array.from({ length: 100 }, (_, seed) => raceResult(raceShapeOf(rows, models, seed), all).winner)
  expect(winners.filter((winner) => winner === 'd').length).toBeGreaterThanOrEqual(95)
})

test('the order of tasks follows the seed, and not the file', () => {
  const tasks = Array.from({ length: 50 }, (_, task) => `t${task}`)
  expect(raceOrder(tasks.toReversed(), 1)).toEqual(raceOrder(tasks, 1))
  expect(raceOrder(tasks, 2)).not.toEqual(raceOrder(tasks, 1))
})

test('results that are early or out of turn change nothing, and a missing one holds its round', () => {
  const [rows, models] = tableOf(200, { weak: (task) => task % 2 === 0, good: () => true, dear: () => true })
  const [shape, all] = [raceShapeOf(rows, models), episodesIn(rows, models)]
  const { race } = raceOn(rows, models)
  const jumbled = raceResult({ ...shape, models: models.toReversed() }, shuffled(all, seededRandom(0)))
  expect([race.winner, jumbled.models]).toEqual(['good', race.models])

  const withGap = all.filter(({ model, task }) => model !== 'dear' || task !== shape.tasks[3])
  expect(replayRace(shape, withGap)).toMatchObject({ isOver: false, entrants: Array(3).fill({ allotted: 20 }) })
})

test('errors count neither for a model nor against it, and too many leave the race undecided', () => {
  const strong: Script = () => true
  const withErrors = (every: number, script: Script) => (task: number) => (task % every === 0 ? null : script(task))
  const raceOf = (cheap: Script) => raceOn(...tableOf(400, { cheap, strong })).race
  expect(raceOf(withErrors(15, strong)).winner).toBe('cheap')
  expect(raceOf(withErrors(15, (task) => task % 10 !== 1)).winner).toBe('strong')
  for (const every of [1, 3]) {
    const race = raceOf(withErrors(every, strong))
    expect(race).toMatchObject({ decided: false, winner: null, leader: 'strong', savedShare: null })
    expect(statesOf(race).cheap).toBe('errors')
  }
})

test('costs are compared on the tasks that both took, and at equal cost the higher score leads', () => {
  const [rows, models] = tableOf(300, { a: (task) => task % 100 !== 0, b: () => true })
  const [first] = raceShapeOf(rows, models).tasks
  for (const { outcomes } of rows) outcomes.b.costUsd = outcomes.a.costUsd
  expect(raceOn(rows, models).race.winner).toBe('b')

  // An error on a costly task would make "b" the cheaper on average.
  for (const { outcomes } of rows) outcomes.b.costUsd = 1.1
  rows.find(({ id }) => id === first).outcomes = {
    a: { correct: true, costUsd: 500 },
    b: { correct: null, costUsd: 0 },
  }
  expect(raceOn(rows, models).race.winner).toBe('a')
})
