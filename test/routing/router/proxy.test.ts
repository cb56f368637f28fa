import fc from 'fast-check'
import OpenAI from 'openai'
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest'
import { startRostrum } from '../../support/server.ts'
import { callTool, say, startStandIn } from '../../support/stand-in.ts'

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>
/** How each stand-in misbehaves, by its id. */
let faults: Record<string, string>

const LEAVES = {
  'local-free': { local: true, price: { input: 0, output: 0 } },
  'local-dear': { local: true, price: { input: 4, output: 40 } },
  'remote-cheap': { price: { input: 1, output: 5 } },
  'remote-dear': { price: { input: 10, output: 100, cachedInput: 0.1 } },
  'remote-unpriced': {},
}

function answer({ model, tools, max_tokens = 10 }, { response }) {
  if (standIn.exchanges.length > Number(faults.allFailAfter)) faults[model] = 'fails'
  const usage = { prompt_tokens: 10, completion_tokens: max_tokens }
  if (faults[model] === 'breaks off') {
    const chunk = (data) => `data: ${JSON.stringify(data)}\n\n`
    response.setHeader('content-type', 'text/event-stream')
    response.write(chunk({ choices: [{ index: 0, delta: { content: 'Half of an answer that' } }] }))
    return void response.end(chunk({ error: { code: 500, message: 'Crashed.' } }))
  }
  if (faults[model]) {
    const body = { error: { message: 'Bad key.' }, ...(faults[model] === 'fails and bills' && { usage }) }
    return void response.writeHead(401, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  }
  return { message: { ...(tools ? callTool('find', {}) : say('Hello.')), reasoning_content: `${model} thinks` }, usage }
}

const addRouter = (id, models, more = {}) => rostrum.call('POST', '/v1/models', { id, kind: 'router', models, ...more })
const messages = [{ role: 'user', content: 'Hi.' }]
const chat = (model, more = {}, options = {}) =>
  rostrum.request('POST', '/v1/chat/completions', { model, messages, ...more }, options)
const called = () => standIn.exchanges.map(({ body }) => body.model)

beforeAll(async () => {
  ;[rostrum, standIn] = await Promise.all([startRostrum(), startStandIn(answer)])
  for (const [id, settings] of Object.entries(LEAVES)) {
    await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, ...settings })
  }
  await addRouter('auto', ['remote-cheap', 'remote-dear'])
})

beforeEach(() => {
  faults = {}
  standIn.exchanges.length = 0
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

test('an untrained router says so, and follows the preferences', async () => {
  const { data } = await rostrum.call('POST', '/v1/route', { model: 'auto', prompts: ['Hi.'], preferences: 'cheapest' })
  expect(data).toEqual([
    { model: 'remote-cheap', reason: expect.stringContaining('untrained'), fallbacks: ['remote-dear'] },
  ])
  expect(called()).toEqual([])
  expect((await chat('auto')).body.model).toBe('remote-dear')
  expect((await chat('auto', { preferences: 'cheapest' })).body.model).toBe('remote-cheap')
})

test('a failing model falls back to the next, and the error of all names each', async () => {
  faults = { 'remote-dear': 'fails' }
  expect((await chat('auto')).body.model).toBe('remote-cheap')
  faults['remote-cheap'] = 'fails'
  expect((await chat('auto')).body.error.message).toMatch(/No model of "auto".*remote-dear.*remote-cheap/)
})

test('nothing falls back after deltas were sent, or from a spent budget', async () => {
  faults = { 'remote-dear': 'breaks off' }
  expect((await chat('auto', { stream: true })).body).toMatch(/Half of.*"error"/s)
  expect(called()).toEqual(['remote-dear'])

  const { key } = await rostrum.call('POST', '/v1/keys', { name: 'poor', scopes: ['chat'], budgetUsd: 0.005 })
  expect((await chat('auto', { max_tokens: 100 }, { key })).status).toBe(402)
  expect((await chat('auto', { max_tokens: 100, preferences: 'cheapest' }, { key })).status).toBe(200)
})

test.each([false, true])(
  "a stock client's conversation changes hands without its reasoning (streamed: %s)",
  async (streamed) => {
    const { completions } = new OpenAI({ baseURL: `${rostrum.url}/v1`, apiKey: rostrum.key }).chat
    const tools = [{ type: 'function', function: { name: 'find', parameters: { type: 'object' } } }]
    const history = [...messages]
    for (const favourite of ['remote-dear', 'remote-cheap', 'remote-dear']) {
      const request = { model: 'auto', messages: history, tools, preferences: { tools: { [favourite]: 1 } } }
      const completion = await (streamed
        ? completions.stream(request).finalChatCompletion()
        : completions.create(request))
      const { message } = completion.choices[0]
      history.push(message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'ok' })
    }
    const [, toCheap, toDear] = standIn.exchanges.map(({ body }) => body.messages)
    expect(JSON.stringify(toCheap)).not.toMatch(/thinks|rostrum/)
    expect(toDear.map((message) => message.reasoning_content).filter(Boolean)).toEqual(['remote-dear thinks'])
    expect([toDear[2].tool_call_id, toDear[4].tool_call_id]).toEqual([
      toDear[1].tool_calls[0].id,
      toDear[3].tool_calls[0].id,
    ])
  },
)

test('a switch is priced without the cache that it loses', async () => {
  const long = [{ role: 'user', content: 'word '.repeat(40_000) }]
  const { message } = (await chat('auto', { messages: long })).body.choices[0]
  const cheapestAfter = async (turn) => {
    const body = { model: 'auto', messages: [...long, turn, ...messages], preferences: 'cheapest' }
    return (await rostrum.call('POST', '/v1/route', body)).data[0]
  }
  expect(await cheapestAfter(message)).toMatchObject({
    model: 'remote-dear',
    reason: expect.stringContaining('prompt cache'),
  })
  expect((await cheapestAfter(say('Hello.'))).model).toBe('remote-cheap')
})

test('constraints that nothing meets are a 422 that says why', async () => {
  const { status, body } = await chat('auto', { constraints: { localOnly: true } })
  expect([status, body.error.message]).toEqual([
    422,
    expect.stringMatching(/"remote-cheap" is not marked local.*drop localOnly/),
  ])
})

test('localOnly and maxCostUsd survive nesting and fallback', async () => {
  const ids = Object.keys(LEAVES)
  const sometimes = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 })
  const constraints = fc.record({
    localOnly: sometimes(fc.boolean()),
    maxCostUsd: sometimes(fc.constantFrom(0, 0.001, 0.005, 0.0125, 0.015)),
  })
  const layer = fc.record({ leaves: fc.subarray(ids, { minLength: 1 }), constraints: sometimes(constraints) })
  const trouble = fc.dictionary(fc.constantFrom(...ids), fc.constantFrom('fails', 'fails and bills'))
  const preferences = fc.constantFrom('best', 'cheapest', { tools: { 'remote-dear': 1 } })
  const seen = { fallback: 0, nested: 0, refused: 0 }
  let made = 0

  const property = fc.asyncProperty(
    fc.array(layer, { minLength: 1, maxLength: 3 }),
    constraints,
    trouble,
    preferences,
    async (layers, asked, broken, wish) => {
      let router: string | undefined
      for (const { leaves, constraints } of layers.toReversed()) {
        router = (await addRouter(`nest-${made++}`, [...leaves, ...(router ? [router] : [])], { constraints })).id
      }
      faults = broken
      standIn.exchanges.length = 0
      const { status, headers } = await chat(router, { max_tokens: 100, constraints: asked, preferences: wish })
      const calls = await rostrum.all(`/v1/calls?request=${headers.get('x-request-id')}`)

      // A model is bound by the request's constraints, and by those of each router down to the first that holds it.
      const binding = (model) => {
        const depth = layers.findIndex(({ leaves }) => leaves.includes(model))
        return [asked, ...layers.slice(0, depth + 1).map((one) => one.constraints ?? {})]
      }
      const ceilingOf = (model) => Math.min(...binding(model).map(({ maxCostUsd }) => maxCostUsd ?? Infinity))
      for (const model of called()) {
        if (binding(model).some(({ localOnly }) => localOnly)) expect(LEAVES[model].local).toBe(true)
        if (ceilingOf(model) < Infinity) expect(LEAVES[model].price).toBeDefined()
      }
      let spent = 0
      for (const { model, costUsd } of calls.toSorted((a, b) => (a.id < b.id ? -1 : 1))) {
        spent += costUsd ?? 0
        expect(spent).toBeLessThanOrEqual(ceilingOf(model))
      }
      expect(status).not.toBe(500)
      seen.fallback += Number(called().length > 1)
      seen.nested += Number(called().some((model) => !layers[0].leaves.includes(model)))
      seen.refused += Number(status === 422)
    },
  )
  await fc.assert(property, { numRuns: 40, seed: 1 })
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(2)
})

test('when the models give out, live training keeps what it has learnt, and fails if that is nothing', async () => {
  const questions = ['Hi.', 'Hey.', 'Ho.'].map((question) => ({ question, answer: 'Hello.' }))
  await rostrum.call('POST', '/v1/suites', { id: 'greetings', questions })
  await addRouter('unlucky', ['remote-cheap', 'remote-dear'])
  const body = { suite: 'greetings', budgetUsd: 1, maxOutputTokens: 10 }
  const train = async () => rostrum.job((await rostrum.call('POST', '/v1/models/unlucky/train', body)).id)
  faults = { allFailAfter: '64' }
  expect((await train()).result.warnings).toEqual([expect.stringMatching(/stopped after 8 of 16 groups.*Bad key/)])
  expect(await train()).toMatchObject({ status: 'failed', error: expect.stringContaining('Bad key') })
})

test('rewards come for given rollouts and for stored episodes', async () => {
  const preferences = { outcome: 1, cost: 0.8, latency: 0.4, tools: { 'search-3': 0.2, 'answer-2': 0.1 } }
  const rollouts = [
    { toolCalls: { 'search-1': 1, 'answer-1': 1 }, passed: true, costUsd: 0.2, latencyMs: 100_000 },
    { toolCalls: { 'search-3': 2, 'answer-2': 1 }, passed: true, costUsd: 0.04, latencyMs: 60_000 },
    { toolCalls: { 'search-3': 1, 'answer-1': 1 }, passed: true, costUsd: 0.12, latencyMs: 80_000 },
    { toolCalls: { 'answer-2': 1 }, passed: false, costUsd: 0.02, latencyMs: 20_000 },
  ]
  const { advantages } = await rostrum.call('POST', '/v1/rewards', { preferences, rollouts })
  expect(advantages.map((value) => value.toFixed(6))).toEqual(['-0.204764', '1.089108', '0.388755', '-1.273098'])

  const { id } = await rostrum.evaluate({
    suite: 'viaggi-long',
    tasks: ['L1'],
    repetitions: 1,
    models: ['baseline/reference', 'baseline/idle'],
  })
  const stored = (await rostrum.episodes(id)).map((episode) => ({ episode: episode.id }))
  const scored = await rostrum.call('POST', '/v1/rewards', {
    preferences: { tools: { cerca_volo: 0.5 } },
    rollouts: stored,
  })
  expect(scored).toMatchObject({ rewards: [1.5, 0], keep: true })
})

test.each([
  [
    '/v1/rewards',
    { preferences: { cost: 1 }, rollouts: [{ passed: true }] },
    422,
    /rollouts\[0\] has no known costUsd/,
  ],
  ['/v1/rewards', { rollouts: [{ episode: 'nope' }] }, 404, /no finished episode "nope"/],
  ['/v1/route', { model: 'remote-dear', prompts: ['Hi.'] }, 422, /not a router/],
  ['/v1/route', { model: 'auto' }, 400, /either "prompts" or "messages"/],
])('%s refuses %j', async (path, body, status, message) => {
  expect(await rostrum.request('POST', path, body)).toMatchObject({
    status,
    body: { error: { message: expect.stringMatching(message) } },
  })
})
