// An evaluation's score is of one model and one set of documents, whatever changes on the server meanwhile.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { asPinned, pinOf } from '../../src/routing/pins.ts'
import { startRostrum, until } from '../support/server.ts'
import { callTool, say, startStandIn } from '../support/stand-in.ts'

const PRICE = { input: 1, output: 4 }
const FERRY = { id: 'ferry', text: 'The ferry is called Marigold.' }

type StandIn = Awaited<ReturnType<typeof startStandIn>>

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let first: StandIn
let second: StandIn
let gate: Promise<void> | undefined

/** Searches if it can, and answers with the ferry's name. */
async function answer({ tools = [], messages }) {
  await gate
  const canSearch = tools.some((tool) => tool.function.name === 'local_search')
  return canSearch && messages.at(-1).role !== 'tool' ? callTool('local_search', { query: 'ferry' }) : say('Marigold')
}

beforeAll(async () => {
  ;[rostrum, first, second] = await Promise.all([startRostrum(), startStandIn(answer), startStandIn(answer)])
  const questions = ['a', 'b', 'c'].map((id) => ({ id, question: `What is ferry ${id} called?`, answer: 'Marigold' }))
  await rostrum.call('POST', '/v1/suites', { id: 'ferries', questions })
  await rostrum.call('POST', '/v1/documents', FERRY)
})

afterAll(async () => {
  first?.close()
  second?.close()
  await rostrum?.stop()
})

const request = (fields: object): object => ({ suite: 'ferries', repetitions: 1, concurrency: 1, ...fields })
const register = (id: string, fields = {}) =>
  rostrum.call('POST', '/v1/models', { id, baseUrl: first.url, apiKey: 'key-of-first', price: PRICE, ...fields })
const change = (id: string, fields: object) => rostrum.call('PATCH', `/v1/models/${id}`, fields)
const tryExtend = (id: string, fields = {}) => rostrum.request('POST', `/v1/evaluations/${id}/extend`, fields)

async function extend(id: string, fields = {}) {
  await rostrum.call('POST', `/v1/evaluations/${id}/extend`, fields)
  return rostrum.finished(id)
}

/** Runs an evaluation, and makes a change while its first call is in flight. */
async function changedMidRun(fields: object, makeChange: () => Promise<unknown>) {
  let release = (): void => undefined
  gate = new Promise((resolve) => {
    release = resolve
  })
  first.exchanges.length = 0
  second.exchanges.length = 0
  const { id } = await rostrum.call('POST', '/v1/evaluations', request(fields))
  await until(() => first.exchanges.length === 1)
  await makeChange().finally(release)
  return rostrum.finished(id)
}

const keysSentTo = ({ exchanges }: StandIn): string[] => exchanges.map(({ headers }) => headers.authorization)
const errorsOf = async (id: string): Promise<string[]> =>
  (await rostrum.episodes(id)).filter(({ status }) => status === 'error').map(({ diagnosis }) => diagnosis.text)

describe('a model that changes in mid-run', () => {
  const becomeAnother = (id: string) =>
    change(id, { baseUrl: second.url, apiKey: 'key-of-second', model: 'another', price: { input: 9, output: 9 } })

  test('adds no episode once it is another, and goes on when it is changed back', async () => {
    await register('swapped')
    const { id, progress } = await changedMidRun({ models: ['swapped'] }, () => becomeAnother('swapped'))
    expect(progress).toEqual({ total: 3, finished: 3, errors: 2 })
    expect(await errorsOf(id)).toEqual(Array(2).fill(expect.stringMatching(/"swapped" has changed.*baseUrl.*model/)))
    expect([keysSentTo(first), keysSentTo(second)]).toEqual([['Bearer key-of-first'], []])
    expect((await tryExtend(id)).body.error.code).toBe('model_changed')

    await change('swapped', { baseUrl: first.url, apiKey: 'key-of-first', model: null, price: PRICE })
    expect((await extend(id)).leaderboard).toMatchObject([{ graded: 3, errors: 0 }])
  })

  test.each([
    ['router', { models: ['member-of-router', 'baseline/idle'], preferences: 'best' }],
    ['orchestrator', { conductor: 'member-of-orchestrator', tools: ['code_interpreter'] }],
  ])('adds none to the %s that uses it', async (kind, fields) => {
    await register(`member-of-${kind}`)
    await rostrum.call('POST', '/v1/models', { id: kind, kind, ...fields })
    const { progress } = await changedMidRun({ models: [kind] }, () => becomeAnother(`member-of-${kind}`))
    expect([progress.errors, second.exchanges.length]).toEqual([2, 0])
  })

  test('is not passed over by a router that could fall back', async () => {
    await register('preferred')
    await register('spare', { price: { input: 900, output: 900 } })
    const router = { id: 'fallback', kind: 'router', models: ['preferred', 'spare'], preferences: 'cheapest' }
    await rostrum.call('POST', '/v1/models', router)
    const { progress } = await changedMidRun({ models: ['fallback'] }, () => becomeAnother('preferred'))
    expect([progress.errors, first.exchanges.length]).toEqual([2, 1])
  })

  test('adds none once it is made anew as another kind', async () => {
    await register('remade')
    const { id } = await changedMidRun({ models: ['remade'] }, async () => {
      await rostrum.call('DELETE', '/v1/models/remade')
      await rostrum.call('POST', '/v1/models', { id: 'remade', kind: 'router', models: ['baseline/idle'] })
    })
    expect(await errorsOf(id)).toEqual(Array(2).fill(expect.stringContaining('kind)')))
  })

  test('is followed to a new address if it is otherwise the same', async () => {
    await register('moved')
    const move = () => change('moved', { baseUrl: second.url, apiKey: 'key-of-second' })
    expect((await changedMidRun({ models: ['moved'] }, move)).progress.errors).toBe(0)
    expect([keysSentTo(first), keysSentTo(second)]).toEqual([
      ['Bearer key-of-first'],
      Array(2).fill('Bearer key-of-second'),
    ])
  })

  test('adds none under a new name at its old address', async () => {
    await register('renamed')
    const { progress } = await changedMidRun({ models: ['renamed'] }, () => change('renamed', { model: 'another' }))
    expect([progress.errors, first.exchanges.length]).toEqual([2, 1])
  })

  test('is run with its pinned params while its name and address stay', async () => {
    await register('tuned', { params: { temperature: 0 } })
    await changedMidRun({ models: ['tuned'] }, () => change('tuned', { params: { temperature: 1 } }))
    expect(first.exchanges.map(({ body }) => body.temperature)).toEqual([0, 0, 0])
  })

  test('has changed its price when it leaves the provider whose list price it had', async () => {
    const spec = { kind: 'endpoint', id: 'gpt-5-mini', baseUrl: 'https://api.openai.com/v1', local: false } as const
    const record = { spec, adaptations: {}, policyVersion: null }
    const pin = await pinOf(record)
    expect(() => asPinned(pin, { ...record, spec: { ...spec, baseUrl: second.url } })).toThrow('(baseUrl, price)')
  })
})

describe('a model that is given its first price', () => {
  test('can be extended under a budget, and its earlier calls stay of unknown cost', async () => {
    await register('late', { price: undefined })
    const { id, reportUrl } = await rostrum.evaluate(request({ models: ['late'] }))
    await change('late', { price: PRICE })
    const extended = await extend(id, { repetitions: 2, budgetUsd: 1 })
    expect(extended).toMatchObject({
      status: 'done',
      unknownCalls: 3,
      leaderboard: [{ graded: 6, costPerRunUsd: null }],
    })
    const costs = (await rostrum.episodes(id)).map(({ costUsd }) => costUsd && 'known')
    expect(costs).toEqual([null, null, null, 'known', 'known', 'known'])
    expect(await rostrum.call('GET', reportUrl)).toMatch(/At least \$.*The cost of 3 of them is unknown/)
  })

  test("keeps that price, and a router's report does not pass its partial cost off as whole", async () => {
    await register('later', { price: undefined })
    await rostrum.call('POST', '/v1/models', { id: 'over-later', kind: 'router', models: ['later'] })
    const { id, reportUrl } = await rostrum.evaluate(request({ models: ['over-later'] }))
    await change('later', { price: PRICE })
    await extend(id, { repetitions: 2 })
    expect(await rostrum.call('GET', reportUrl)).toMatch(/Share of calls.*at least \$/s)
    await change('later', { price: { input: 5, output: 5 } })
    expect((await tryExtend(id, { repetitions: 3 })).body.error.code).toBe('model_changed')
  })
})

describe('the documents that an evaluation searched', () => {
  beforeAll(async () => {
    await register('searcher')
    const librarian = { id: 'librarian', kind: 'orchestrator', conductor: 'searcher', tools: ['local_search'] }
    await rostrum.call('POST', '/v1/models', librarian)
  })

  const WAYS = [
    ['as an added tool', { models: ['searcher'], tools: ['local_search'] }],
    ['through an orchestrator', { models: ['librarian'] }],
  ] as const

  test.each(WAYS)('%s must be the same for it to be extended', async (_way, fields) => {
    const { id } = await rostrum.evaluate(request(fields))
    const changes = [
      () => rostrum.call('POST', '/v1/documents', { ...FERRY, text: 'The ferry is called Daisy.' }),
      () => rostrum.call('DELETE', '/v1/documents/ferry'),
    ]
    for (const makeChange of changes) {
      await makeChange()
      expect(await tryExtend(id, { repetitions: 2 })).toMatchObject({
        status: 409,
        body: { error: { code: 'documents_changed', message: expect.stringContaining('changed or been lost') } },
      })
    }
    expect((await extend(id, { models: ['baseline/idle'] })).progress.finished).toBe(6)
    await rostrum.call('POST', '/v1/documents', FERRY)
    expect((await extend(id, { repetitions: 2 })).progress).toEqual({ total: 12, finished: 12, errors: 0 })
  })

  test.each(WAYS)('%s must stay the same while it runs', async (_way, fields) => {
    const rename = () => rostrum.call('POST', '/v1/documents', { ...FERRY, text: 'The ferry is called Daisy.' })
    const { id } = await changedMidRun(fields, rename)
    await rostrum.call('POST', '/v1/documents', FERRY)
    expect(await errorsOf(id)).toEqual(Array(3).fill(expect.stringContaining('changed or been lost')))
  })

  test('do not bind one that cannot search them', async () => {
    const { id } = await rostrum.evaluate(request({ models: ['searcher'] }))
    await rostrum.call('POST', '/v1/documents', { id: 'other', text: 'The bus leaves at ten.' })
    expect((await extend(id, { repetitions: 2 })).progress.finished).toBe(6)
  })
})
