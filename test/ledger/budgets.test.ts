import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startRostrum, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'
import { CALLS_A_RUN, travelAgent } from '../support/travel-agent.ts'

const suite = 'viaggi-long'
const price = { input: 1, output: 4 }

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>
let waiting = 0

/** The first calls to `crowded` are held until 50 are in flight together. */
async function answer(body) {
  if (body.model.startsWith('crowded')) {
    waiting += 1
    await until(() => waiting >= 50)
  }
  const message = body.tools ? travelAgent(body) : say('word '.repeat(200))
  return body.model === 'greedy' ? { message, usage: { prompt_tokens: 100, completion_tokens: 50_000 } } : message
}

beforeAll(async () => {
  rostrum = await startRostrum()
  standIn = await startStandIn(answer)
  for (const id of ['plain', 'resumed', 'crowded-evaluation', 'crowded-proxy', 'greedy']) {
    await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price })
  }
  await rostrum.call('POST', '/v1/models', { id: 'unpriced', baseUrl: standIn.url })
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

const exchangesOf = (model) => standIn.exchanges.filter(({ body }) => body.model === model)

/** What the far side would charge, from its own records. */
const billOf = (model) =>
  exchangesOf(model).reduce((sum, { usage }) => sum + usage.prompt_tokens + 4 * usage.completion_tokens, 0) / 1e6

const makeKey = (fields) => rostrum.call('POST', '/v1/keys', { name: 'app', scopes: ['chat'], ...fields })

const chat = (key, fields = {}) =>
  rostrum.request(
    'POST',
    '/v1/chat/completions',
    { model: 'plain', messages: [{ role: 'user', content: 'Hi' }], ...fields },
    { key },
  )

describe("an evaluation's budget", () => {
  test('is never passed with 50 calls in flight, and nine tenths of it are usable', async () => {
    waiting = 0
    const request = {
      suite,
      models: ['crowded-evaluation'],
      repetitions: 100,
      concurrency: 50,
      maxOutputTokens: 100,
      budgetUsd: 0.3,
    }
    const evaluation = await rostrum.evaluate(request)
    expect(evaluation).toMatchObject({ status: 'stopped', reason: expect.stringContaining('budget of $0.30') })
    expect(evaluation.costUsd).toBe(billOf('crowded-evaluation'))
    expect(evaluation.costUsd).toBeLessThanOrEqual(0.3)
    expect(evaluation.costUsd).toBeGreaterThan(0.27)
    expect(evaluation.leaderboard).toMatchObject([
      { mean: 1, errors: 0, rank: null, graded: evaluation.progress.finished },
    ])
  })

  test('raised, lets cut-off episodes go on without paying for any call twice', async () => {
    const stopped = await rostrum.evaluate({ suite, models: ['resumed'], maxOutputTokens: 100, budgetUsd: 0.02 })
    expect(stopped.status).toBe('stopped')
    const paidTurns = (await rostrum.episodes(stopped.id)).reduce((sum, { turns }) => sum + turns, 0)
    expect(exchangesOf('resumed').length).toBeGreaterThan(paidTurns)

    await rostrum.call('POST', `/v1/evaluations/${stopped.id}/extend`, { budgetUsd: 1 })
    const done = await rostrum.finished(stopped.id)
    expect(done).toMatchObject({ status: 'done', reason: null, budgetUsd: 1, leaderboard: [{ mean: 1, graded: 12 }] })
    expect(exchangesOf('resumed')).toHaveLength(2 * CALLS_A_RUN)
    expect(done.leaderboard[0].costPerRunUsd * 2).toBeCloseTo(billOf('resumed'), 9)
  })

  test('that is added in mid-run holds for the episodes that are running', async () => {
    waiting = 0
    await rostrum.call('POST', '/v1/models', { id: 'crowded-late', baseUrl: standIn.url, price })
    const { id } = await rostrum.call('POST', '/v1/evaluations', { suite, models: ['crowded-late'], repetitions: 1 })
    await until(() => waiting === 6)
    await rostrum.call('POST', `/v1/evaluations/${id}/extend`, { budgetUsd: 0.01 })
    waiting = 50
    expect(await rostrum.finished(id)).toMatchObject({ status: 'stopped', costUsd: billOf('crowded-late') })
    expect(exchangesOf('crowded-late')).toHaveLength(6)
  })

  test('that cannot cover one worst case sends nothing, and does not lower the output cap to fit', async () => {
    const before = standIn.exchanges.length
    const evaluation = await rostrum.evaluate({ suite, models: ['plain'], budgetUsd: 0.02 })
    expect(evaluation).toMatchObject({
      status: 'stopped',
      costUsd: 0,
      reason: expect.stringMatching(/"plain" could cost \$0\.03/),
    })
    expect(standIn.exchanges).toHaveLength(before)
  })

  test('stops when a provider bills past the worst case, and records what it billed', async () => {
    const evaluation = await rostrum.evaluate({
      suite,
      models: ['greedy'],
      maxOutputTokens: 100,
      concurrency: 1,
      budgetUsd: 100,
    })
    expect(evaluation).toMatchObject({
      status: 'stopped',
      costUsd: 0.2001,
      reason: expect.stringContaining("more than a call's worst case"),
    })
  })

  test('is not what maxCostUsd is: that ends one episode, which is then graded', async () => {
    const limited = (maxCostUsd) =>
      rostrum.evaluate({
        suite,
        models: ['plain'],
        tasks: ['L2'],
        repetitions: 1,
        maxOutputTokens: 100,
        constraints: { maxCostUsd },
      })
    const [cutShort] = await rostrum.episodes((await limited(0.005)).id)
    expect(cutShort).toMatchObject({ status: 'failed', diagnosis: { kind: 'cost_limit' } })
    expect(cutShort.costUsd).toBeLessThanOrEqual(0.005)
    expect(await rostrum.episodes((await limited(0.0001)).id)).toMatchObject([{ status: 'error', turns: 0 }])
  })
})

describe("a key's budget", () => {
  test('is never passed with 50 calls in flight, and nine tenths of it are usable', async () => {
    waiting = 0
    const { id, key } = await makeKey({ budgetUsd: 0.06 })
    const refusals = await Promise.all(
      Array.from({ length: 50 }, async () => {
        for (;;) {
          const answered = await chat(key, { model: 'crowded-proxy', max_tokens: 100 })
          if (answered.status !== 200) return answered
        }
      }),
    )
    expect(refusals).toMatchObject(Array(50).fill({ status: 402, body: { error: { code: 'budget_spent' } } }))
    const { spentUsd } = await rostrum.call('GET', `/v1/keys/${id}`)
    expect(spentUsd).toBe(billOf('crowded-proxy'))
    expect(spentUsd).toBeLessThanOrEqual(0.06)
    expect(spentUsd).toBeGreaterThan(0.054)
    expect(await rostrum.all(`/v1/usage?by=key&key=${id}`)).toMatchObject([{ group: id, costUsd: spentUsd }])

    await rostrum.call('PATCH', `/v1/keys/${id}`, { budgetUsd: 1 })
    expect((await chat(key)).status).toBe(200)
  })

  test('counts what the key spent before it had one', async () => {
    const { id, key } = await makeKey({})
    const { cost } = (await chat(key)).body.usage
    await rostrum.call('PATCH', `/v1/keys/${id}`, { budgetUsd: cost })
    expect((await chat(key, { max_tokens: 1 })).status).toBe(402)
  })

  test('covers the evaluations that the key starts or extends', async () => {
    const { key } = await makeKey({ scopes: ['evaluate'], budgetUsd: 0.01 })
    const own = await rostrum.evaluate({ suite, models: ['plain'], maxOutputTokens: 100 }, { key })
    expect(own).toMatchObject({ status: 'stopped', reason: expect.stringContaining("key's budget") })
    expect(own.costUsd).toBeLessThanOrEqual(0.01)

    const free = await rostrum.evaluate({ suite, models: ['baseline/idle'] }, { key })
    await rostrum.call('POST', `/v1/evaluations/${free.id}/extend`, { models: ['plain'] }, { key })
    expect(await rostrum.finished(free.id)).toMatchObject({ status: 'stopped', costUsd: 0 })
  })

  test('refuses a model with no price', async () => {
    const { key } = await makeKey({ budgetUsd: 1 })
    expect(await chat(key, { model: 'unpriced' })).toMatchObject({
      status: 422,
      body: { error: { code: 'unpriced_model' } },
    })
    expect(exchangesOf('unpriced')).toEqual([])
  })
})

describe('the ledger', () => {
  test('holds a call as soon as it is answered, and a later price rewrites no history', async () => {
    await rostrum.call('POST', '/v1/models', { id: 'repriced', baseUrl: standIn.url, price })
    const answered = await chat(rostrum.key, { model: 'repriced' })
    await rostrum.call('PATCH', '/v1/models/repriced', { price: { input: 100, output: 100 } })
    const rows = await rostrum.all(`/v1/calls?request=${answered.headers.get('x-request-id')}`)
    expect(rows).toMatchObject([
      { model: 'repriced', role: 'agent', costUsd: billOf('repriced'), costSource: 'price', price },
    ])
  })

  test('sums by day, and counts calls of unknown cost apart', async () => {
    await chat(rostrum.key, { model: 'unpriced' })
    const calls = await rostrum.all('/v1/calls')
    const days = await rostrum.all('/v1/usage?by=day')
    const sum = (rows, field) => rows.reduce((total, row) => total + row[field], 0)
    expect([sum(days, 'calls'), sum(days, 'unknownCalls')]).toEqual([calls.length, 1])
    expect(sum(days, 'costUsd')).toBeCloseTo(sum(calls, 'costUsd'), 9)
    expect(days.at(-1).group).toBe(calls.at(-1).createdAt.slice(0, 10))
    expect(await rostrum.all('/v1/usage?model=unpriced')).toMatchObject([
      { group: 'unpriced', calls: 1, costUsd: null },
    ])
    expect(await rostrum.all('/v1/usage?since=2999-01-01')).toEqual([])
  })
})
