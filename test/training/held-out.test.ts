// Whole tasks are held out, whatever a router is trained from, and it acts on no more than was shown.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { mean } from '../../src/scoring/statistics.ts'
import { startRostrum } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'
import { drawOf, madeUpWords, PRICES, passes, range, rowOf, suiteOf, topicOf } from '../support/task-families.ts'

const models = Object.keys(PRICES)

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>
let routers = 0

beforeAll(async () => {
  rostrum = await startRostrum()
  standIn = await startStandIn(({ model, messages }) => say(passes(model, messages.at(-1).content) ? 'done' : 'no'), {
    record: false,
  })
  for (const [id, price] of Object.entries(PRICES)) {
    await rostrum.call('POST', '/v1/models', { id, price, baseUrl: standIn.url, params: { max_tokens: 50 } })
  }
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

async function train(body: object) {
  const id = `router-${++routers}`
  await rostrum.call('POST', '/v1/models', { id, kind: 'router', models })
  const { result, error } = await rostrum.job((await rostrum.call('POST', `/v1/models/${id}/train`, body)).id)
  expect(error).toBeNull()
  return { id, ...result }
}

async function choices(model: string, prompts: string[]): Promise<string[]> {
  const { data } = await rostrum.call('POST', '/v1/route', { model, prompts, preferences: 'balanced' })
  return data.map((decision) => decision.model)
}

const drawsOf = (seed: number, tasks: number[], variants: number[]): string[] =>
  tasks.flatMap((task) => variants.map((variant) => drawOf(seed, task, variant)))

/** For a router that learnt from draws of the 12 tasks of this seed. */
async function expectGainOnKnownTasksOnly(seed: number, trained): Promise<void> {
  expect(await choices(trained.id, drawsOf(seed, range(100, 12), [0]))).toEqual(Array(100).fill('large'))
  expect(trained).toMatchObject({ tasks: 12, heldOut: { tasks: 12 }, knownTasks: { tasks: 12 }, useInstead: 'large' })
  expect(trained.verdict).toMatch(
    /12 held-out tasks, the router shows no gain.*new draws of 12 tasks.* gains.*any other goes to large/,
  )

  const redrawn = drawsOf(seed, range(12), range(5, 100))
  const chosen = await choices(trained.id, redrawn)
  const scoreOf = (modelAt: (index: number) => string): number =>
    mean(redrawn.map((prompt, index) => Number(passes(modelAt(index), prompt))))
  expect(scoreOf((index) => chosen[index])).toBeGreaterThanOrEqual(scoreOf(() => 'large') - 1 / 12)
  expect(mean(chosen.map((model) => Number(model === 'small')))).toBeGreaterThan(0.2)
}

test.each([1, 2, 3, 4, 5])('a table of 12 tasks × 10 near-identical prompts, seed %i', async (seed) => {
  const outcomes = drawsOf(seed, range(12), range(10)).map((prompt, id) => ({
    ...rowOf(prompt),
    ...(seed % 2 && { id }),
  }))
  await expectGainOnKnownTasksOnly(seed, await train({ outcomes, seed }))
})

test.each([6, 7])('an evaluation of 12 tasks × 10 variants, seed %i', async (seed) => {
  const suite = `evaluated-${seed}`
  await rostrum.call('POST', '/v1/suites', { id: suite, source: suiteOf(range(12).map((task) => topicOf(seed, task))) })
  const { id } = await rostrum.evaluate({ suite, models, variants: 10, repetitions: 1, seed })
  await expectGainOnKnownTasksOnly(seed, await train({ evaluations: [id], seed }))
})

test.each([8, 9])('live rollouts on 12 tasks × 10 variants, seed %i', async (seed) => {
  const suite = `live-${seed}`
  await rostrum.call('POST', '/v1/suites', { id: suite, source: suiteOf(range(12).map((task) => topicOf(seed, task))) })
  await expectGainOnKnownTasksOnly(seed, await train({ suite, variants: 10, groups: 36, budgetUsd: 20, seed }))
})

test('a suite that lists near-identical tasks under ids of their own has fewer tasks, evaluated or live', async () => {
  const source = suiteOf(drawsOf(1, range(6), range(4)), { variants: false })
  await rostrum.call('POST', '/v1/suites', { id: 'listed', source })
  const { id } = await rostrum.evaluate({ suite: 'listed', models, repetitions: 1 })
  expect(await train({ evaluations: [id] })).toMatchObject({ tasks: 6, heldOut: { tasks: 6 } })
  const live = await train({ suite: 'listed', groups: 16, budgetUsd: 20 })
  expect(live).toMatchObject({ tasks: 6, knownTasks: { draws: 8, tasks: live.heldOut.tasks } })
})

test('rows with one id are one task however they are worded, and so are rows with one prompt', async () => {
  const worded = range(60).map((row) => ({ ...rowOf(madeUpWords(9, row)), id: row % 6, source: row < 30 ? 'a' : 'b' }))
  expect(await train({ outcomes: worded })).toMatchObject({ tasks: 12, heldOut: { tasks: 12 } })
  const repeated = await train({ outcomes: range(120).map((id) => ({ ...rowOf(topicOf(1, id % 12)), id })) })
  expect(repeated).toMatchObject({ tasks: 12, useInstead: 'large' })
  expect(repeated.knownTasks).toBeUndefined()
})

test('text that all tasks share does not make a new task a known one', async () => {
  const promptOf = (task: number, variant: number): string =>
    `${madeUpWords(20, 'rules')} ${madeUpWords(4, task)} for order ${variant}`
  for (const labelled of [true, false]) {
    const outcomes = range(120).map((row) => ({ ...rowOf(promptOf(row % 12, row)), ...(labelled && { id: row % 12 }) }))
    const { id } = await train({ outcomes })
    expect(
      await choices(
        id,
        range(20, 12).map((task) => promptOf(task, 1)),
      ),
    ).toEqual(Array(20).fill('large'))
    expect(
      await choices(
        id,
        range(12).map((task) => promptOf(task, 500)),
      ),
    ).toContain('small')
  }
})

test('distinct questions under shared instructions are tasks, and a gain on them is used for new ones', async () => {
  const promptOf = (row: number): string => `${madeUpWords(60, row % 2 ? 'easy' : 'hard')} ${madeUpWords(12, row)}`
  const outcomes = range(120).map((row) => rowOf(promptOf(row), (model) => model === 'large' || row % 2 === 1))
  const trained = await train({ outcomes })
  expect(trained).toMatchObject({
    tasks: 120,
    useInstead: null,
    heldOut: { tasks: 120, gain: expect.closeTo(0.125, 2) },
  })
  expect(await choices(trained.id, [promptOf(1001), promptOf(1002)])).toEqual(['small', 'large'])
})

test('a task with many rows counts once in a score', async () => {
  const many = range(91).map((variant) => rowOf(drawOf(1, 0, variant), () => true))
  const { heldOut } = await train({
    outcomes: [...many, ...range(9, 1).map((task) => rowOf(drawOf(1, task, 0), () => false))],
  })
  expect(heldOut.models[0]).toMatchObject({ score: expect.closeTo(0.1) })
  expect(heldOut.models[0].interval[1]).toBeGreaterThan(0.4)
})
