import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { seededRandom } from '../../src/core/random.ts'
import { startRostrum } from '../support/server.ts'

let rostrum: Awaited<ReturnType<typeof startRostrum>>
const PRICES = { small: { input: 0.1, output: 0.4 }, large: { input: 2.5, output: 10 } }
const [EASY, HARD] = ['Say hello to guest 9999.', 'Prove that lemma 9999 holds.']

/** The small model is right only on greetings, and the large one always. */
function table(rows = 120, costs = { small: 0.0001, large: 0.0025 }) {
  return Array.from({ length: rows }, (_, index) => ({
    prompt: index % 2 ? `Say hello to guest ${index}.` : `Prove that lemma ${index} holds.`,
    outcomes: {
      small: { correct: index % 2 === 1, costUsd: costs.small },
      large: { correct: true, costUsd: costs.large },
    },
  }))
}

const addModel = (id, price) => rostrum.call('POST', '/v1/models', { id, price, baseUrl: `${rostrum.url}/unused` })
const reprice = (id, price) => rostrum.call('PATCH', `/v1/models/${id}`, { price })

async function train(id, body) {
  await rostrum.request('POST', '/v1/models', { id, kind: 'router', models: ['small', 'large'] })
  const { result, error } = await rostrum.job((await rostrum.call('POST', `/v1/models/${id}/train`, body)).id)
  expect(error).toBeNull()
  return result
}

const decide = async (model, preferences) =>
  (await rostrum.call('POST', '/v1/route', { model, prompts: [EASY, HARD], preferences })).data
const choices = async (model, preferences) => (await decide(model, preferences)).map((decision) => decision.model)

let first: Awaited<ReturnType<typeof train>>

beforeAll(async () => {
  rostrum = await startRostrum()
  for (const [id, price] of Object.entries(PRICES)) await addModel(id, price)
  first = await train('auto', { outcomes: table() })
})

afterAll(() => rostrum.stop())

test('one policy serves every preference, and the presets are points of its held-out curve', async () => {
  expect(await choices('auto', { cost: 0.2 })).toEqual(['small', 'large'])
  expect(await choices('auto', { within: 0.02 })).toEqual(['small', 'large'])
  expect(await choices('auto', { within: 0.6 })).toEqual(['small', 'small'])
  expect(await choices('auto', 'cheapest')).toEqual(['small', 'small'])
  const knownTasks = { tasks: 2, draws: 120, gain: expect.closeTo(0.125, 2) }
  expect(first).toMatchObject({ version: 1, tasks: 2, useInstead: 'large', heldOut: { tasks: 2 }, knownTasks })
  expect(first.knownTasks.presets.balanced).toMatchObject({ score: 1, costUsd: 0.0013, mixScore: 0.75 })
  expect(await rostrum.call('GET', '/v1/models/auto')).toMatchObject({ policyVersion: 1, training: { status: 'done' } })
})

test('swapping two prices moves the traffic without retraining', async () => {
  await Promise.all([reprice('small', PRICES.large), reprice('large', PRICES.small)])
  const swapped = await choices('auto', 'cheapest')
  await Promise.all([reprice('small', PRICES.small), reprice('large', PRICES.large)])
  expect(swapped).toEqual(['large', 'large'])
})

test('latency is an input, at first as it was recorded', async () => {
  const timed = table(20).map(({ prompt, outcomes: { small, large } }) => ({
    messages: [{ role: 'user', content: prompt }],
    outcomes: { small: { ...small, latencyMs: 9000 }, large: { ...large, latencyMs: 500 } },
  }))
  await train('timed', { outcomes: timed })
  expect(await choices('timed', 'fastest')).toEqual(['large', 'large'])
})

test.each([
  ['no costs', {}, 'small'],
  ['one cost for all', { small: 1, large: 1 }, 'small'],
  ['costs that belie the prices', { small: 5, large: 1 }, 'large'],
])('with %s in the table, the cheapest is known', async (_name, costs, cheapest) => {
  const { heldOut } = await train('costs', { outcomes: table(20, costs) })
  expect(heldOut.models[0].costUsd).not.toBe(heldOut.models[1].costUsd)
  expect(await choices('costs', 'cheapest')).toEqual([cheapest, cheapest])
})

test('a row need not cover every model, and a stranger is named', async () => {
  const sparse = table(200).map(({ prompt, outcomes }, index) => {
    const model = index % 4 < 2 ? 'small' : 'large'
    return { prompt, outcomes: { [model]: outcomes[model], lrage: { correct: true } } }
  })
  const { warnings, knownTasks } = await train('sparse', { outcomes: sparse })
  expect(await choices('sparse', 'balanced')).toEqual(['small', 'large'])
  expect(knownTasks.presets.balanced).toMatchObject({ score: 1, costUsd: 0.0013 })
  expect(warnings).toEqual([expect.stringContaining('lrage'), expect.stringContaining('the 200 rows make 2')])
})

test('where the prompt tells nothing, it says so and names the model to use', async () => {
  const random = seededRandom(1)
  const outcomes = table(300).map(({ prompt }) => ({
    prompt,
    outcomes: { small: { correct: random() < 0.6 }, large: { correct: random() < 0.9 } },
  }))
  expect(await train('futile', { outcomes })).toMatchObject({
    useInstead: 'large',
    verdict: expect.stringMatching(/no gain.*Use large alone/),
  })
})

test('a new candidate starts from its own results', async () => {
  await train('growing', { outcomes: table() })
  await rostrum.call('PATCH', '/v1/models/growing', { models: ['small', 'large', 'baseline/reference'] })
  expect((await choices('growing', { cost: 0.2 }))[1]).toBe('large')
  await rostrum.evaluate({ suite: 'viaggi-long', models: ['baseline/reference'] })
  expect((await decide('growing', { cost: 0.2 }))[1]).toMatchObject({
    model: 'baseline/reference',
    reason: expect.stringContaining('passed 12 of 12'),
  })
})

test('the command line trains from a file, lists the versions and rolls back', async () => {
  const file = join(rostrum.folder, 'outcomes.jsonl')
  const reversed = table().map((row) => ({
    ...row,
    outcomes: { ...row.outcomes, small: { correct: !row.outcomes.small.correct } },
  }))
  writeFileSync(file, reversed.map((row) => JSON.stringify(row)).join('\n'))
  await train('versions', { outcomes: table() })
  expect((await rostrum.cli(['train', 'versions', '--outcomes', file])).stdout).toMatch(
    /large alone.*gains.*version 2/s,
  )
  expect(await choices('versions', 'balanced')).toEqual(['large', 'small'])

  expect((await rostrum.cli(['rollback', 'versions'])).stdout).toContain('version 1')
  expect(await choices('versions', 'balanced')).toEqual(['small', 'large'])
  expect(await rostrum.all('/v1/models/versions/policies')).toMatchObject([
    { version: 2, active: false },
    { version: 1, active: true },
  ])
  expect((await rostrum.request('POST', '/v1/models/versions/rollback', { version: 3 })).status).toBe(404)
  await rostrum.call('POST', '/v1/models/versions/rollback')
  expect((await decide('versions'))[0].reason).toContain('untrained')
})

test('a job that is killed goes on, and the same seed gives the same policy', async () => {
  const body = { outcomes: table(1000), seed: 7 }
  const { heldOut, knownTasks } = await train('calm', body)
  await rostrum.call('POST', '/v1/models', { id: 'killed', kind: 'router', models: ['small', 'large'] })
  const { id } = await rostrum.call('POST', '/v1/models/killed/train', body)
  expect((await rostrum.request('POST', '/v1/models/killed/train', { outcomes: table(2) })).status).toBe(409)
  await rostrum.kill()
  await rostrum.start()
  expect((await rostrum.job(id)).result).toMatchObject({ version: 1, heldOut, knownTasks })
  expect(await decide('killed')).toEqual(await decide('calm'))
})

test.each([
  [{}, 400, /one of "evaluations", "outcomes", "live" and "suite"/],
  [{ outcomes: [] }, 422, /no outcome of this router's models, which are small, large/],
  [
    { outcomes: [...table(1), { prompt: 'x', outcomes: { small: { correct: 1 } } }] },
    400,
    /outcomes\[1\].*outcomes.small.correct/,
  ],
  [{ outcomes: table(1), sede: 1 }, 400, /unknown field, "sede"/],
  [{ outcomes: table(1), variants: 2 }, 400, /only for live rollouts/],
  ['{"outcomes": [{"prompt": "cut', 400, /not valid JSON/],
  [{ evaluations: ['ev_nope'] }, 404, /ev_nope/],
  [{ suite: 'viaggi-long' }, 400, /need "budgetUsd"/],
])('training refuses %j, and keeps the policy', async (body, status, message) => {
  const refusal = await rostrum.request('POST', '/v1/models/auto/train', body)
  expect(refusal).toMatchObject({ status, body: { error: { message: expect.stringMatching(message) } } })
  expect(await rostrum.call('GET', '/v1/models/auto')).toMatchObject({ policyVersion: 1, training: { status: 'done' } })
})
