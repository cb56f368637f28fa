// Whole tasks are held out, whatever a router is trained from, and it acts on no more than was shown.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { hashSeed, seededRandom } from '../../src/core/random.ts'
import { mean } from '../../src/scoring/statistics.ts'
import { viaggiSuites } from '../../src/suites/viaggi/viaggi-suite.ts'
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

const questionOf = (row: number): string => `${madeUpWords(60, row % 2 ? 'easy' : 'hard')} ${madeUpWords(12, row)}`
const questionRow = (row: number) => rowOf(questionOf(row), (model) => model === 'large' || row % 2 === 1)

test('hundreds of questions with ids under shared instructions are tasks, and the gain is used for others like them', async () => {
  const trained = await train({ outcomes: range(240).map((id) => ({ ...questionRow(id), id })) })
  expect(trained).toMatchObject({
    tasks: 240,
    useInstead: null,
    heldOut: { tasks: 240, gain: expect.closeTo(0.125, 2) },
  })
  expect(await choices(trained.id, [questionOf(1001), questionOf(1002)])).toEqual(['small', 'large'])
})

test('without ids those questions are draws of two tasks, and keep their gain', async () => {
  const trained = await train({ outcomes: range(120).map(questionRow) })
  expect(trained).toMatchObject({ tasks: 2, knownTasks: { draws: 120, gain: expect.closeTo(0.125, 2) } })
  expect(await choices(trained.id, [questionOf(1001), questionOf(1002)])).toEqual(['small', 'large'])
})

/** A task's words, and then words that vary: new ones in each row, or drawn from a pool that all tasks share. */
function looseDrawOf(task: number, row: number, varying: number, pool = 2 ** 30): string {
  const words = range(varying).map((place) => madeUpWords(1, 'pool', hashSeed(task, row, place) % pool))
  return `${madeUpWords(8, 'loose', task)} for ${words.join(' ')}`
}

test.each([
  { tasks: 4, rows: 30, varying: 8 },
  { tasks: 4, rows: 150, varying: 8 },
  { tasks: 4, rows: 30, varying: 8, ids: true },
  { tasks: 12, rows: 10, varying: 8 },
  { tasks: 12, rows: 10, varying: 8, ids: true },
  { tasks: 12, rows: 10, varying: 8, pool: 200 },
  { tasks: 12, rows: 10, varying: 40 },
  { tasks: 40, rows: 2, varying: 8 },
])('rows that share only the words of their task are one task: %j', async ({ tasks, rows, varying, pool, ids }) => {
  const prompts = range(tasks).flatMap((task) => range(rows).map((row) => looseDrawOf(task, row, varying, pool)))
  const trained = await train({ outcomes: prompts.map((prompt, id) => ({ ...rowOf(prompt), ...(ids && { id }) })) })
  expect(trained).toMatchObject({ tasks, heldOut: { tasks }, useInstead: 'large' })
  const unseen = range(50, 100).map((task) => looseDrawOf(task, 0, varying, pool))
  expect(await choices(trained.id, unseen)).toEqual(Array(50).fill('large'))
})

test.each([1, 2, 3])(
  'variants without ids that share one vocabulary show no gain for other tasks, seed %i',
  async (seed) => {
    const chance = (...parts) => seededRandom(hashSeed(seed, ...parts))()
    const word = (...parts): string => madeUpWords(1, Math.floor(200 * chance(...parts)))
    const promptOf = (task: number, row: number): string => {
      const own = range(12)
        .filter((place) => chance(task, row, place) < 0.7)
        .map((place) => word(task, place))
      return [...own, ...range(8).map((place) => word('other', task, row, place))].join(' ')
    }
    const outcomes = range(120).map((row) =>
      rowOf(promptOf(row % 12, row), (model) => model === 'large' || row % 2 > 0),
    )
    const trained = await train({ outcomes })
    expect(trained.verdict).not.toContain('held-out tasks the router gains')

    const toSmall = async (prompts: string[]): Promise<number> =>
      mean((await choices(trained.id, prompts)).map((model) => Number(model === 'small')))
    expect(await toSmall(range(400, 100).map((task) => promptOf(task, 0)))).toBeLessThan(0.08)
    expect(await toSmall(range(400, 1000).map((row) => promptOf(row % 12, row)))).toBeGreaterThan(0.3)
  },
)

test('where variants are worded too freely to be grouped, a request unlike them all still gets the best model', async () => {
  const promptOf = (task: number, row: number): string =>
    range(12)
      .map((place) => madeUpWords(1, task, hashSeed(task, row, place) % 60))
      .join(' ')
  const outcomes = range(480).map((row) => rowOf(promptOf(row % 12, row), (model) => model === 'large' || row % 12 > 0))
  const trained = await train({ outcomes })
  const unseen = range(50, 100).map((task) => promptOf(task, 0))
  expect(await choices(trained.id, unseen)).toEqual(Array(50).fill('large'))
  expect(await choices(trained.id, [promptOf(1, 1000)])).toEqual(['small'])
  expect(trained.verdict).toContain('unlike any in training goes to large')
})

test.each([20, 200])(
  "%i variants of each of viaggi-long's tasks are six tasks, with ids or without",
  async (variants) => {
    const suite = viaggiSuites.find(({ id }) => id === 'viaggi-long')
    const outcomes = []
    for (const { id } of suite.tasks) {
      for (const seed of range(variants)) {
        const { messages } = await suite.open({ task: id, seed, episode: 'prompt' })
        outcomes.push({ ...rowOf(messages.at(-1).content), id })
      }
    }
    expect((await train({ outcomes })).tasks).toBe(6)
    expect((await train({ outcomes: outcomes.map(({ id, ...row }) => row) })).tasks).toBe(6)
  },
)

test('near-identical tasks are one even if each has its own id and variants, in a table, evaluated or live', async () => {
  const prompts = range(12).map((task) => `${topicOf(1, task % 4)} ${madeUpWords(1, 'twin', task)}`)
  const outcomes = range(60).map((row) => ({ ...rowOf(`${prompts[row % 12]} for order ${row}`), id: row % 12 }))
  expect((await train({ outcomes })).tasks).toBe(4)
  await rostrum.call('POST', '/v1/suites', { id: 'twins', source: suiteOf(prompts) })
  const { id } = await rostrum.evaluate({ suite: 'twins', models, variants: 3, repetitions: 1 })
  expect((await train({ evaluations: [id] })).tasks).toBe(4)
  expect((await train({ suite: 'twins', variants: 3, groups: 12, budgetUsd: 20 })).tasks).toBe(4)
})

test('a task with many rows counts once in a score', async () => {
  const many = range(91).map((variant) => rowOf(drawOf(1, 0, variant), () => true))
  const { heldOut } = await train({
    outcomes: [...many, ...range(9, 1).map((task) => rowOf(drawOf(1, task, 0), () => false))],
  })
  expect(heldOut.models[0]).toMatchObject({ score: expect.closeTo(0.1) })
  expect(heldOut.models[0].interval[1]).toBeGreaterThan(0.4)
})
