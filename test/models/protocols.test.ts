// Which protocol a model is spoken to in, Claude's cache, and evaluations over each protocol.
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { WebSocket } from 'ws'
import { protocolOf as chooseProtocol } from '../../src/models/protocols.ts'
import { PROTOCOLS, protocolOf, readRequest, speaking, weatherScript } from '../support/protocols.ts'
import { delta, messages, refuse, useScriptedServer } from '../support/scripted.ts'
import { startCli, until } from '../support/server.ts'
import { say } from '../support/stand-in.ts'
import { CLIENTS, question, runToolLoop } from '../support/stock-clients.ts'

const stage = useScriptedServer({ input: 2, output: 10, cachedInput: 0.2, cacheWrite: 2.5 })
const hello = speaking(() => ({ text: 'Hello.' }))
const tools = [{ type: 'function', function: { name: 'find', parameters: { type: 'object' } } }]
const protocolsOf = (seen) => seen().map(({ path }) => protocolOf(path))
const evaluate = (model, more = {}) =>
  stage.rostrum.evaluate({ suite: 'viaggi', models: [model], tasks: ['B1'], repetitions: 1, ...more })

test.each([
  [{ id: 'openai/a', baseUrl: 'https://api.openai.com/v1' }, {}, 'responses'],
  [{ id: 'openai/a', baseUrl: 'https://api.openai.com/v1' }, { n: 2 }, 'chat'],
  [{ id: 'openai/a', baseUrl: 'https://api.openai.com/v1' }, { max_tokens: 5 }, 'chat'],
  [{ id: 'openai/a', baseUrl: 'https://api.openai.com/v1' }, { seed: 7 }, 'chat'],
  [{ id: 'openai/a', baseUrl: 'https://api.openai.com/v1', protocol: 'responses' }, { n: 2 }, 'responses'],
  [{ id: 'openai/a', baseUrl: 'https://api.groq.com/openai/v1' }, {}, 'chat'],
  [{ id: 'anthropic/a', baseUrl: 'http://gateway.invalid/v1' }, {}, 'messages'],
  [{ id: 'mine', baseUrl: 'https://api.anthropic.com/v1' }, {}, 'messages'],
  [{ id: 'mine', baseUrl: 'https://api.anthropic.com.invalid/v1' }, {}, 'chat'],
  [{ id: 'openai/a', kind: 'device' }, {}, 'chat'],
])('%j, asked with %j, is spoken to in %s', (spec, fields, protocol) => {
  expect(chooseProtocol(spec, {}, { messages, ...fields })).toBe(protocol)
})

describe('a server that points to another protocol', () => {
  const only = (protocol, status, error) => (body, wire) =>
    protocolOf(wire.request.url) === protocol ? hello(body, wire) : refuse(wire.response, status, error)
  const noTools = {
    param: 'reasoning_effort',
    message:
      "Function tools with reasoning_effort are not supported. Use /v1/responses or set reasoning_effort to 'none'.",
  }

  test.each([
    ['beside-tools', 400, noTools],
    ['altogether', 404, { message: 'This model is only supported in v1/responses and not in v1/chat/completions.' }],
  ])('is moved to Responses for good, and keeps its effort: %s', async (id, status, error) => {
    const seen = await stage.scripted(id, only('responses', status, error), { params: { reasoning_effort: 'high' } })
    for (const _ of [1, 2]) expect((await stage.chat(id, { tools })).status).toBe(200)
    expect(protocolsOf(seen)).toEqual(['chat', 'responses', 'responses'])
    expect(seen()[2].body).toMatchObject({ reasoning: { effort: 'high' }, store: false })
    expect(await stage.callsOf(id)).toMatchObject(Array(2).fill({ repairs: ['moved_to_responses'] }))
  })

  test('is not moved from a stated protocol, and the error says what to set', async () => {
    const seen = await stage.scripted('stated', only('responses', 400, noTools), { protocol: 'chat' })
    expect((await stage.chat('stated', { tools })).body.error.message).toContain('--protocol responses')
    expect(protocolsOf(seen)).toEqual(['chat'])
    expect((await stage.rostrum.cli(['models', 'change', 'stated', '--protocol', 'responses'])).code).toBe(0)
    expect((await stage.chat('stated', { tools })).status).toBe(200)
  })

  test("falls back on chat where only the id is OpenAI's", async () => {
    const seen = await stage.scripted('openai/gpt-oss-20b', only('chat', 404, 'Not Found'))
    for (const _ of [1, 2]) expect((await stage.chat('openai/gpt-oss-20b')).status).toBe(200)
    expect(protocolsOf(seen)).toEqual(['responses', 'chat', 'chat'])
  })
})

describe('a Messages server that refuses part of a request', () => {
  const refusing = (words, applies) =>
    speaking((_read, body) =>
      applies(body) ? { status: 400, error: ['invalid_request_error', words] } : { text: 'Hello.' },
    )

  test.each([
    [
      'older',
      'adaptive thinking is not supported on this model',
      (body) => body.thinking.type === 'adaptive',
      { reasoning_effort: 'medium' },
      { thinking: { type: 'enabled', budget_tokens: 8192 } },
      ['effort_as_budget'],
    ],
    [
      'newer',
      '`temperature` is deprecated for this model.',
      (body) => 'temperature' in body,
      { temperature: 0 },
      {},
      ['dropped_temperature'],
    ],
    ['seedless', 'seed: Extra inputs are not permitted', (body) => 'seed' in body, { seed: 1 }, {}, ['dropped_seed']],
    [
      'smaller',
      'max_tokens: 32000 > 8192, which is the maximum allowed',
      (body) => body.max_tokens > 8192,
      {},
      { max_tokens: 8192 },
      [],
    ],
    ['uncached', 'cache_control: Extra inputs are not permitted', (body) => 'cache_control' in body, { tools }, {}, []],
  ])('gets the same question in a form that it takes: %s', async (id, words, applies, fields, sent, repairs) => {
    const seen = await stage.scripted(id, refusing(words, applies), { protocol: 'messages' })
    for (const _ of [1, 2]) expect((await stage.chat(id, fields)).status).toBe(200)
    expect(seen().map(({ body }) => body)).toMatchObject([{}, sent, sent])
    expect((await stage.callsOf(id))[1].repairs).toEqual(repairs)
  })

  test('is never given a lower effort, or a lower cap than was asked for', async () => {
    await stage.scripted(
      'modest',
      refusing("This model does not support effort level 'xhigh'.", () => true),
      { protocol: 'messages' },
    )
    expect((await stage.chat('modest', { reasoning_effort: 'xhigh' })).status).toBe(400)
    expect((await stage.chat('smaller', { max_tokens: 32_000 })).body.error.code).toBe('output_cap_refused')
    expect(stage.standIn.exchanges.filter(({ body }) => body.model === 'modest')).toHaveLength(1)
  })
})

describe.each([
  ['natively', 'claude', { protocol: 'messages' }],
  ['through OpenRouter', 'anthropic/claude-x', { protocol: 'chat' }],
])("Claude's cache, %s,", (_how, id, settings) => {
  const system = { role: 'system', content: 'Rules.' }
  const marksIn = ({ body }) => ({
    end: Boolean(body.cache_control),
    all: JSON.stringify(body).split('"cache_control"').length - 1,
  })

  test('covers a conversation that can go on, the instructions of a first question, and nothing that was marked already', async () => {
    const seen = await stage.scripted(id, hello, settings)
    await stage.chat(id, { messages: [system, ...messages], tools })
    await stage.chat(id, { messages: [...messages, say('Hi.'), ...messages] })
    await stage.chat(id, { messages: [system, ...messages] })
    await stage.chat(id, { messages: [system, ...messages], tools, cache_control: null })
    const marked = [{ role: 'user', content: [{ type: 'text', text: 'Hi', cache_control: { type: 'ephemeral' } }] }]
    await stage.rostrum.call('POST', '/v1/messages', {
      model: id,
      max_tokens: 9,
      system: 'Rules.',
      messages: marked,
      tools: [{ name: 'find', input_schema: {} }],
    })
    expect(seen().map(marksIn)).toEqual([
      { end: true, all: 2 },
      { end: true, all: 1 },
      { end: false, all: 1 },
      { end: false, all: 0 },
      { end: false, all: 1 },
    ])
  })

  test('is used for a task with tools, and not for a single question', async () => {
    await stage.rostrum.call('POST', '/v1/suites', {
      id: `quiz-${settings.protocol}`,
      questions: [{ question: 'Say hello.', answer: 'Hello' }],
    })
    await evaluate(id)
    expect(marksIn(stage.standIn.exchanges.at(-1)).end).toBe(true)
    await evaluate(id, { suite: `quiz-${settings.protocol}`, tasks: undefined })
    expect(marksIn(stage.standIn.exchanges.at(-1)).all).toBe(0)
  })
})

test("one caller's bad mark does not turn the cache off for others", async () => {
  const error = ['invalid_request_error', 'cache_control.ephemeral.scope: Extra inputs are not permitted']
  const script = speaking((_read, body) => (body.cache_control?.scope ? { status: 400, error } : { text: 'Hello.' }))
  const seen = await stage.scripted('shared', script, { protocol: 'messages' })
  await stage.chat('shared', { tools, cache_control: { type: 'ephemeral', scope: 'global' } })
  await stage.chat('shared', { tools })
  await stage.rostrum.call('POST', '/v1/messages', {
    model: 'shared',
    max_tokens: 9,
    messages,
    tools: [{ name: 'find', input_schema: {} }],
    cache_control: null,
  })
  expect(
    seen()
      .slice(-2)
      .map(({ body }) => body.cache_control),
  ).toEqual([{ type: 'ephemeral' }, null])
})

test.each([
  ['plain', 'Unrecognized request argument supplied: reasoning_effort', 200],
  ['incessant', "Unsupported value: 'reasoning_effort' does not support 'none' with this model.", 400],
])('thinking that is turned off is no obstacle only for a model that has none: %s', async (model, message, status) => {
  await stage.scripted(model, (body, { response }) =>
    body.reasoning_effort ? refuse(response, 400, { message }) : say('Hello.'),
  )
  const body = { model, max_tokens: 9, messages, thinking: { type: 'disabled' } }
  expect((await stage.rostrum.request('POST', '/v1/messages', body)).status).toBe(status)
})

test('a Messages stream that ends in an error is not billed as its first token alone', async () => {
  const turn = { text: 'word '.repeat(8000), failAfter: 4, error: ['overloaded_error', 'Overloaded'] }
  await stage.scripted(
    'halting',
    speaking(() => turn),
    { protocol: 'messages' },
  )
  await stage.chat('halting', { stream: true })
  expect(await stage.callsOf('halting')).toMatchObject([
    { inputTokens: 100, outputTokens: 10_000, costSource: 'estimate' },
  ])
})

test.each([
  ['chat', 'responses'],
  ['chat', 'messages'],
  ['responses', 'responses'],
])(
  'a %s stream goes on at a higher cap if the default one cut the reasoning of a %s model',
  async (client, protocol) => {
    const model = `thorough-${client}-${protocol}`
    const capOf = (body) => body.max_tokens ?? body.max_output_tokens
    const script = (_read, body) =>
      capOf(body) === 8192
        ? { reasoning: 'First try.', cut: true, output: 8192 }
        : { reasoning: 'Second try.', text: 'Done.' }
    const seen = await stage.scripted(model, speaking(script), { protocol })
    const server = { ...stage.rostrum, key: (await stage.keyWithBudget(1)).key }
    const history = question()
    expect((await CLIENTS[client].turn(server, { model, history, stream: true })).text).toBe('Done.')
    await CLIENTS[client].turn(server, { model, history: [...history, ...messages], stream: true })
    expect(
      seen()
        .slice(0, 2)
        .map(({ body }) => capOf(body)),
    ).toEqual([8192, 32_768])
    expect(readRequest(seen()[2]).states).toEqual([`signed by ${model}: Second try.`])
  },
)

test('a cache write for an hour is billed at its own rate', async () => {
  await stage.scripted(
    'hourly',
    speaking(() => ({ text: 'Hello.', usage: { cache_creation: { ephemeral_1h_input_tokens: 4 } } })),
    { protocol: 'messages' },
  )
  await stage.chat('hourly', { stream: true })
  expect(await stage.callsOf('hourly')).toMatchObject([
    { cacheWrite1hTokens: 4, costUsd: (30 * 2 + 60 * 0.2 + 6 * 2.5 + 4 * 4 + 30 * 10) / 1e6 },
  ])
})

describe('in an evaluation', () => {
  const search = ['cerca_voli', { partenza: 'Milano', arrivo: 'Roma', data: '2027-10-05' }]

  test.each(PROTOCOLS)('a %s model is streamed, and gets its reasoning back', async (protocol) => {
    const script = ({ results }) =>
      results.length > 0 ? { text: 'Niente.' } : { reasoning: 'Cerco.', calls: [search] }
    const seen = await stage.scripted(`agent-${protocol}`, speaking(script), { protocol })
    const { id } = await evaluate(`agent-${protocol}`, { budgetUsd: 1 })
    expect(await stage.rostrum.episodes(id)).toMatchObject([{ status: 'failed', turns: 2, costUsd: 0.000794 }])
    expect(seen().map((exchange) => [exchange.body.stream, readRequest(exchange).states.length])).toEqual([
      [true, 0],
      [true, 1],
    ])
  })

  test('reasoning that a template opened is still no part of the answer', async () => {
    await stage.rostrum.call('POST', '/v1/suites', { id: 'sum', questions: [{ question: '2 + 2?', answer: '4' }] })
    const pieces = ['Five? No.\n</th', 'ink>\n4'].map((content) => delta({ content })).join('')
    await stage.scripted('opened', (_body, { response }) => void response.end(pieces + delta({}, 'stop')))
    const [episode] = await stage.rostrum.episodes((await evaluate('opened', { suite: 'sum', tasks: undefined })).id)
    const { messages: said } = await stage.rostrum.call('GET', `/v1/episodes/${episode.id}`)
    expect(said.at(-1)).toMatchObject({ content: '4', reasoning_content: 'Five? No.' })
  })

  test.each([
    ['refuses streams', (response) => refuse(response, 500, { message: 'Cannot use tools with stream' })],
    ['disables streams', (response) => refuse(response, 400, { message: 'stream must be false' })],
    ['counts no tokens in them', (response) => void response.end(delta({ content: 'No.' }, 'stop'))],
  ])('a server that %s is not streamed again', async (how, answer) => {
    const id = how.split(' ')[0]
    const seen = await stage.scripted(id, (body, { response }) => (body.stream ? answer(response) : say('No.')))
    for (const _ of [1, 2]) expect(await evaluate(id)).toMatchObject({ status: 'done', progress: { errors: 0 } })
    expect(seen().filter(({ body }) => body.stream)).toHaveLength(1)
  })

  test('a server that has just started waits out an outage of a model that it has used before', async () => {
    let downUntil = 0
    await stage.scripted('flaky', (_body, { request }) =>
      Date.now() < downUntil ? void request.socket.destroy() : say('No.'),
    )
    await stage.chat('flaky')
    await stage.callsOf('flaky')
    await stage.rostrum.kill()
    await stage.rostrum.start()
    downUntil = Date.now() + 11_000
    expect(await evaluate('flaky')).toMatchObject({ status: 'done', progress: { errors: 0 } })
  })
})

test('a silent model is covered by pings, for the clients that need them', async () => {
  await stage.scripted(
    'slow',
    speaking(async () => sleep(16_000, { text: 'Hello.' })),
  )
  const stream = (path, body) => stage.rostrum.call('POST', path, { model: 'slow', stream: true, ...body })
  const [ofMessages, ofResponses] = await Promise.all([
    stream('/v1/messages', { max_tokens: 9, messages }),
    stream('/v1/responses', { input: 'Hi' }),
  ])
  expect(ofMessages).toMatch(/^event: ping\n.*message_start.*message_stop/s)
  expect(ofResponses).toMatch(/^: keep-alive\n.*response\.created.*response\.completed/s)
})

describe('a device', () => {
  const online = (id) => until(async () => (await stage.rostrum.call('GET', `/v1/models/${id}`)).online)

  test.each(['responses', 'messages'])('speaks %s, with its own key', async (protocol) => {
    const id = `device-${protocol}`
    const seen = await stage.scripted(id, speaking(weatherScript), { kind: 'device', baseUrl: undefined, protocol })
    const env = {
      ROSTRUM_URL: stage.rostrum.url,
      ROSTRUM_API_KEY: stage.rostrum.key,
      ROSTRUM_UPSTREAM_KEY: 'local-key',
    }
    const connector = startCli(['connect', id, '--upstream', stage.standIn.url], { env })
    try {
      await online(id)
      expect((await runToolLoop('chat', stage.rostrum, { model: id, stream: true })).second.text).toContain(
        'sunny in Forlì',
      )
      expect(protocolsOf(seen)).toEqual([protocol, protocol])
      expect(seen()[1].headers.authorization).toBe('Bearer local-key')
    } finally {
      connector.child.kill()
    }
  })

  test('with a connector that knows only chat is sent nothing else', async () => {
    await stage.rostrum.call('POST', '/v1/models', { id: 'old', kind: 'device', protocol: 'messages' })
    const socket = new WebSocket(`${stage.rostrum.url.replace('http', 'ws')}/v1/devices/old/socket`, {
      headers: { authorization: `Bearer ${stage.rostrum.key}` },
    })
    await once(socket, 'open')
    expect((await stage.chat('old')).body.error.message).toContain('Download /connect.mjs again')
    socket.close()
  })
})
