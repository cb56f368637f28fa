// What holds for every pair of a client's protocol and a model's, through the makers' own SDKs.
import { describe, expect, test } from 'vitest'
import { PROTOCOLS, protocolOf, readRequest, speaking, TOKENS, weatherScript } from '../support/protocols.ts'
import { useScriptedServer } from '../support/scripted.ts'
import { CLIENTS, question, runToolLoop } from '../support/stock-clients.ts'

const stage = useScriptedServer({ input: 2, output: 10, cachedInput: 0.2, cacheWrite: 2.5 })
const COST_USD = (30 * 2 + 60 * 0.2 + 10 * 2.5 + 30 * 10) / 1e6
const ANSWER = 'It is sunny in Roma and sunny in Forlì.'

const PAIRS = PROTOCOLS.flatMap((client) => PROTOCOLS.map((protocol) => [client, protocol]))

let models = 0

describe.each(PAIRS)('a %s client and a %s model', (client, protocol) => {
  async function addModel(script) {
    const model = `model-${++models}`
    return { model, seen: await stage.scripted(model, speaking(script), { protocol }) }
  }
  const ask = (fields, server = stage.rostrum) => CLIENTS[client].turn(server, { history: question(), ...fields })
  const failureOf = (fields, server) =>
    ask(fields, server).then(
      () => expect.unreachable(),
      (error) => error,
    )

  describe.each([false, true])('with stream: %s', (stream) => {
    test('finish a tool loop, with its usage, its cost and its reasoning state', async () => {
      const { model, seen } = await addModel(weatherScript)
      const { first, second } = await runToolLoop(client, stage.rostrum, { model, stream })

      expect(first).toMatchObject({ text: 'One moment.', isCut: false, ...TOKENS })
      expect(first.calls.map(({ name, written }) => [name, JSON.parse(written)])).toEqual([
        ['weather', { city: 'Roma' }],
        ['weather', { city: 'Forlì' }],
      ])
      expect(second).toMatchObject({ text: ANSWER, calls: [], reply: { model } })
      expect(seen().map(({ path, body }) => [protocolOf(path), Boolean(body.stream)])).toEqual(
        Array(2).fill([protocol, stream]),
      )
      expect(readRequest(seen()[1]).states).toEqual([`signed by ${model}: I need the weather.`])
      const row = {
        status: 'ok',
        requestedModel: model,
        inputTokens: 100,
        reasoningTokens: 20,
        costSource: 'price',
        costUsd: COST_USD,
      }
      expect(await stage.callsOf(model)).toMatchObject([row, row])
      if (!stream) expect(first.reply.usage.cost).toBe(COST_USD)
    })

    test("do so through a router, which keeps a member's state from the next", async () => {
      const lasting = await addModel(weatherScript)
      const failing = await addModel((read) =>
        read.results.length > 0 ? { status: 401, error: ['authentication_error', 'No.'] } : weatherScript(read),
      )
      const [steady, changing] = [`router-${++models}`, `router-${++models}`]
      await stage.rostrum.call('POST', '/v1/models', { id: steady, kind: 'router', models: [lasting.model] })
      expect((await runToolLoop(client, stage.rostrum, { model: steady, stream })).second.text).toBe(ANSWER)
      expect(readRequest(lasting.seen()[1]).states).toHaveLength(1)

      await stage.rostrum.call('PATCH', `/v1/models/${failing.model}`, { price: { input: 0.1, output: 0.1 } })
      await stage.rostrum.call('POST', '/v1/models', {
        id: changing,
        kind: 'router',
        models: [failing.model, lasting.model],
        preferences: 'cheapest',
      })
      const { first, second } = await runToolLoop(client, stage.rostrum, { model: changing, stream })
      expect([first.reply.model, second.reply.model, second.text]).toEqual([failing.model, lasting.model, ANSWER])
      expect(readRequest(lasting.seen()[2]).states).toEqual([])
    })

    test('do so through an orchestrator', async () => {
      const conductor = await addModel(weatherScript)
      const expert = await addModel(weatherScript)
      const model = `orchestrator-${++models}`
      await stage.rostrum.call('POST', '/v1/models', {
        id: model,
        kind: 'orchestrator',
        conductor: conductor.model,
        models: [expert.model],
      })
      expect((await runToolLoop(client, stage.rostrum, { model, stream })).second.text).toBe(ANSWER)
      expect(readRequest(conductor.seen()[1]).states).toHaveLength(1)
    })

    test('show a reply that reached its cap as cut', async () => {
      const { model } = await addModel(() => ({ text: 'It is', cut: true }))
      expect(await ask({ model, stream })).toMatchObject({ text: 'It is', isCut: true })
    })

    test("raise the server's refusal, its rate limit and its overflow, and bill none", async () => {
      const errors = [
        [400, 'invalid_request_error', 'temperature: range: 0..1'],
        [429, 'rate_limit_error', 'Slow down.'],
        [400, 'invalid_request_error', 'prompt is too long: 300000 tokens > 200000 maximum'],
      ]
      for (const [status, type, message] of errors) {
        const { model } = await addModel(() => ({ status, error: [type, message] }))
        const failure = await failureOf({ model, stream })
        expect(failure).toMatchObject({ status, type, requestID: expect.stringMatching(/^req_/) })
        expect(failure.message).toContain(message.replace(/\.$/, ''))
        expect(await stage.callsOf(model)).toEqual([])
      }
    })
  })

  test('pass text on before the reply has ended', async () => {
    const pieces = []
    let heardEarly = false
    async function pause() {
      await new Promise((resolve) => setTimeout(resolve, 40))
      heardEarly ||= pieces.length > 0
    }
    const { model } = await addModel(() => ({ text: 'Sunny all day.', pause }))
    await ask({ model, stream: true, pieces })
    expect([pieces, heardEarly]).toEqual([['Sunny a', 'll day.'], true])
  })

  test('stream a reply that came whole', async () => {
    const { model, seen } = await addModel((read) => ({ ...weatherScript(read), whole: true }))
    const pieces = []
    expect((await runToolLoop(client, stage.rostrum, { model, stream: true, pieces })).second.text).toBe(ANSWER)
    expect(pieces).toEqual(['One moment.', ANSWER])
    expect(readRequest(seen()[1]).states).toHaveLength(1)
  })

  test('try again after an error before any output, and raise one in mid-reply', async () => {
    const error = ['overloaded_error', 'Overloaded']
    let attempts = 0
    const early = await addModel(() => ({
      text: 'Sunny.',
      ...(++attempts === 1 && { error, failAfter: protocol === 'chat' ? 0 : 1 }),
    }))
    expect((await ask({ model: early.model, stream: true })).text).toBe('Sunny.')

    const late = await addModel(() => ({
      text: 'Sunny.',
      error,
      failAfter: { chat: 1, messages: 3, responses: 4 }[protocol],
    }))
    expect((await failureOf({ model: late.model, stream: true })).message).toContain('Overloaded')
    expect(late.seen()).toHaveLength(1)
    expect(await stage.callsOf(late.model)).toMatchObject([{ status: 'failed' }])
  })

  test('never take a stream that breaks off for a whole reply', async () => {
    const { model } = await addModel(() => ({ text: 'Sunny.', failAfter: -(protocol === 'messages' ? 2 : 1) }))
    expect((await failureOf({ model, stream: true })).message).toContain('broke off')
  })

  test('hold a key to its budget and its models, and refuse one that is unknown', async () => {
    const { model, seen } = await addModel(weatherScript)
    const withKey = async (limits) => ({
      ...stage.rostrum,
      ...(await stage.rostrum.call('POST', '/v1/keys', { name: `key-${++models}`, scopes: ['chat'], ...limits })),
    })
    expect(await failureOf({ model }, await withKey({ budgetUsd: 0.001 }))).toMatchObject({ status: 402 })
    expect(await failureOf({ model }, await withKey({ models: ['baseline/idle'] }))).toMatchObject({
      status: 403,
      type: 'permission_error',
    })
    expect(await failureOf({ model }, { ...stage.rostrum, key: 'wrong' })).toMatchObject({
      status: 401,
      type: 'authentication_error',
    })
    expect(await failureOf({ model: 'nobody' })).toMatchObject({ status: 404 })
    expect(seen()).toEqual([])

    const funded = await withKey({ budgetUsd: 1 })
    await runToolLoop(client, funded, { model })
    const caps = seen().map(({ body }) => body.max_tokens ?? body.max_output_tokens)
    expect(caps).toEqual(Array(2).fill(client === 'messages' ? 1000 : 8192))
    expect(await stage.callsOf(model)).toMatchObject([{ key: funded.id }, { key: funded.id }])
  })
})
