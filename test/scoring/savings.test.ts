import { expect, test } from 'vitest'
import { ChainSearch } from '../../src/scoring/savings/chains.ts'
import { chainTrials } from '../../src/scoring/savings/choose.ts'
import { tasksNeeded } from '../../src/scoring/savings/margins.ts'
import { replayChain, toColumn, toMatrix } from '../../src/scoring/savings/outcomes.ts'
import { createWords } from '../../src/scoring/savings/wording.ts'
import { INDEPENDENT, matrixOf, savingOn, simulateTable, tableOfNoise, withAll } from '../support/simulated-answers.ts'

const seeds = (count: number): number[] => [...Array(count).keys()]

test.each([
  ['agree', [1, 1, 2, 2], { passed: true, cost: 11, asked: 2 }],
  ['agree', [2, 1, 2, 1], { passed: false, cost: 111, asked: 3 }],
  ['agree', [null, null, 2, 1], { passed: true, cost: 1111, asked: 4 }],
  ['verify', [2, 1, 2, 2], { passed: true, cost: 11, asked: 2 }],
  ['verify', [3, 1, 1, 1], { passed: false, cost: 1, asked: 1 }],
  ['verify', [2, 2, 2, 2], { passed: false, cost: 1111, asked: 4 }],
] as const)(
  'a replay under %s of the answers %j, of which 1 is right and odd ones pass the check',
  (accept, answers, result) => {
    const columns = answers.map((answer, place) =>
      toColumn([{ passed: answer === 1, cost: 10 ** place, answer, verified: answer % 2 === 1 }]),
    )
    const matrix = toMatrix(['a', 'b', 'c', 'd'], columns, [{ task: 0, cluster: 0 }])
    expect(replayChain(matrix, { accept, members: [0, 1, 2, 3] }, 0)).toEqual(result)
  },
)

test('a real saving is found, and its intervals cover what the chain does on new tasks', () => {
  const savings = seeds(20).map((seed) => savingOn(simulateTable(INDEPENDENT, 300, seed), ['agree']).chosen)
  const found = savings.filter((chosen) => chosen?.models.join() === 'a,b,large')
  expect(found.length).toBeGreaterThanOrEqual(17)
  const agree = 0.85 ** 2
  const covering = (field: string, truth: number): number =>
    found.filter((chosen) => chosen[field][0] <= truth && truth <= chosen[field][1]).length / found.length
  expect(covering('differenceInterval', agree * 0.05)).toBeGreaterThanOrEqual(0.85)
  expect(covering('costShareInterval', 0.03 + 1 - agree)).toBeGreaterThanOrEqual(0.85)
})

test('noise gives no claimed saving, though a cheap model often looks as good on the tasks at hand', () => {
  const savings = seeds(24).map((seed) => savingOn(tableOfNoise(0.04, 150, seed)))
  const fooled = savings.filter(({ status, best }) => status !== 'none' || best.model !== 'large')
  expect(fooled.length).toBeGreaterThan(8)
  expect(savings.filter(({ chosen, best }) => chosen && best.model === 'large')).toEqual([])
})

test('models that share their mistakes, and a check that passes them, give no saving', () => {
  const { large, a, b } = withAll(INDEPENDENT, { commonMistakes: 1, falseAccepts: 0.7 })
  const world = { large: { ...large, accuracy: 0.99 }, a: { ...a, accuracy: 0.7 }, b: { ...b, accuracy: 0.7 } }
  expect(seeds(10).map((seed) => savingOn(simulateTable(world, 400, seed)).status)).toEqual(Array(10).fill('none'))
})

test('a single model that does as well is preferred to any cascade', () => {
  const world = { ...INDEPENDENT, large: { accuracy: 1, costUsd: 0.01 }, a: { accuracy: 0.998, costUsd: 0.0001 } }
  expect(savingOn(simulateTable(world, 2000)).chosen).toMatchObject({ kind: 'single', models: ['a'] })
})

test('ties show a saving from the stated number of tasks, and repetitions add nothing', () => {
  const world = { large: { accuracy: 1, costUsd: 0.01 }, a: { accuracy: 0.7, costUsd: 0.0001 } }
  const enough = simulateTable(world, tasksNeeded(0.01))
  expect(savingOn(enough).chosen).toMatchObject({ kind: 'verify', difference: 0 })
  const repeated = seeds(10).flatMap((seed) => simulateTable(world, 100, seed))
  expect(savingOn(repeated)).toMatchObject({ status: 'too_few_tasks', tasks: 100, chosen: null })
})

test("a fold's outcomes have no part in the choice that is measured on it", () => {
  const table = simulateTable(INDEPENDENT, 200)
  const trialsOn = (): ReturnType<typeof chainTrials> => chainTrials(new ChainSearch(matrixOf(table)), ['agree'], 0.01)
  const before = trialsOn()
  for (const { outcomes } of table.filter((_, task) => task % 5 === 2)) outcomes.large.correct = false
  const after = trialsOn()
  expect(after.map(({ inner }) => inner[2])).toEqual(before.map(({ inner }) => inner[2]))
  expect(after.map(({ inner }) => inner[1])).not.toEqual(before.map(({ inner }) => inner[1]))
})

test("a command quotes an imported model's name", () => {
  expect(createWords({ kind: 'agree', models: ['openai/gpt-6', "it's $(big)"] })).toBe(
    `models add thrifty --accept agree --models openai/gpt-6 'it'\\''s $(big)'`,
  )
})

test("a check's own cost is paid by a chain that verifies, and by no model alone", () => {
  const columns = [false, true].map((verified) => toColumn([{ passed: verified, cost: 1, verified, checkCost: 10 }]))
  const matrix = toMatrix(['a', 'b'], columns, [{ task: 0, cluster: 0 }])
  expect([[0, 1], [1]].map((members) => replayChain(matrix, { accept: 'verify', members }, 0).cost)).toEqual([22, 1])
})

test("the cost that is stated is the named chain's, also where some folds chose nothing", () => {
  const found = seeds(30).flatMap((seed) => savingOn(simulateTable(INDEPENDENT, 125, seed), ['agree']).chosen ?? [])
  const named = found.filter(({ models }) => models.join() === 'a,b,large')
  expect(named.length).toBeGreaterThan(10)
  for (const { costShare, asked } of named) expect(Math.abs(costShare - 0.03 - asked[2])).toBeLessThan(0.1)
})
