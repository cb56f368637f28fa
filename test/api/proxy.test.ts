import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { brotliCompressSync, constants } from 'node:zlib'
import OpenAI from 'openai'
import { beforeAll, describe, expect, test } from 'vitest'
import { delta, event, messages, refuse, useScriptedServer } from '../support/scripted.ts'
import { cleanEnv, until } from '../support/server.ts'
import { missing } from '../support/shared.ts'
import { callTool, say } from '../support/stand-in.ts'

const tools = [{ type: 'function', function: { name: 'find', parameters: { type: 'object' } } }]
const price = { input: 2, output: 10, cachedInput: 0.5 }
const usage = { prompt_tokens: 100, completion_tokens: 20, prompt_tokens_details: { cached_tokens: 40 } }
const COST = (60 * 2 + 40 * 0.5 + 20 * 10) / 1e6

const stage = useScriptedServer(price)
const { scripts, scripted, chat, callsOf } = stage
let rostrum: typeof stage.rostrum
let standIn: typeof stage.standIn
let client: OpenAI

beforeAll(async () => {
  rostrum = stage.rostrum
  standIn = stage.standIn
  client = new OpenAI({ baseURL: `${rostrum.url}/v1`, apiKey: rostrum.key, maxRetries: 0 })
  await scripted('plain', (body) => ({
    message: body.tools && body.messages.length === 1 ? callTool('find', { id: 7 }) : say('Così'),
    usage,
  }))
  // No index, no id, no type, arguments as an object, and the wrong finish reason.
  const odd = (id) => delta({ tool_calls: [{ function: { name: 'find', arguments: { id } } }] })
  await scripted('quirky', (_, { response }) => void response.end(`: wait\n\n${odd(1)}${odd(2)}${delta({}, 'stop')}`))
  await scripted('cut', (_, { response }) => void response.end(delta({ content: 'Half a' })))
})

describe('stock clients', () => {
  test('Node: plain, streamed, with tools, listing models and errors', async () => {
    const { data: reply, request_id } = await client.chat.completions
      .create({ model: 'plain', messages })
      .withResponse()
    expect(reply).toMatchObject({
      model: 'plain',
      choices: [{ message: { content: 'Così' } }],
      usage: { total_tokens: 120, cost: COST },
    })
    expect(await rostrum.all(`/v1/calls?request=${request_id}`)).toMatchObject([
      { cachedInputTokens: 40, costUsd: COST, costSource: 'price' },
    ])

    const streamed = await client.chat.completions
      .stream({ model: 'plain', messages, stream_options: { include_usage: true } })
      .finalChatCompletion()
    expect([streamed.choices[0].message.content, streamed.usage.cost]).toEqual(['Così', COST])

    const { message } = (await client.chat.completions.create({ model: 'plain', messages, tools })).choices[0]
    const result = { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'Found' }
    const next = await client.chat.completions.create({
      model: 'plain',
      messages: [...messages, message, result],
      tools,
    })
    expect([message.tool_calls[0].function.arguments, next.choices[0].finish_reason]).toEqual(['{"id":7}', 'stop'])

    const [repaired] = (
      await client.chat.completions.stream({ model: 'quirky', messages, tools }).finalChatCompletion()
    ).choices
    expect(repaired.finish_reason).toBe('tool_calls')
    expect(repaired.message.tool_calls.map((call) => call.function.arguments)).toEqual(['{"id":1}', '{"id":2}'])

    expect((await client.models.list()).data.map(({ id }) => id)).toContain('plain')
    await expect(client.chat.completions.create({ model: 'nobody', messages, stream: true })).rejects.toThrow(
      OpenAI.NotFoundError,
    )
    await expect(client.withOptions({ apiKey: 'wrong' }).models.list()).rejects.toThrow(OpenAI.AuthenticationError)
    await expect(client.chat.completions.stream({ model: 'cut', messages }).done()).rejects.toMatchObject({
      code: 'upstream_cut',
    })
  })

  test('Python: the same', async (context) => {
    const python = (...args) =>
      promisify(execFile)(process.env.ROSTRUM_TEST_PYTHON ?? 'python3', args, {
        env: cleanEnv({ OPENAI_BASE_URL: `${rostrum.url}/v1`, OPENAI_API_KEY: rostrum.key }),
      })
    await python('-c', 'import openai').catch(() =>
      missing(context, 'needs a Python with test/requirements.txt: set ROSTRUM_TEST_PYTHON'),
    )
    expect(JSON.parse((await python('test/support/openai_client.py')).stdout)).toEqual({
      plain: ['Così', COST],
      streamed: ['Così', COST],
      tools: ['{"id":7}', 'Così'],
      repaired: ['{"id":1}', '{"id":2}'],
      listed: true,
      errors: ['model_not_found', 'invalid_api_key', 'upstream_cut'],
    })
  })
})

describe('requests', () => {
  test("unknown fields pass over the model's params, and Rostrum's own do not", async () => {
    const seen = await scripted('params', () => say('ok'), {
      apiKey: 'sk-upstream',
      params: { top_k: 1, seed: 2, max_tokens: 9 },
    })
    const said = { role: 'assistant', content: 'Hi', reasoning_details: [{ data: 'x' }] }
    const history = [{ ...said, rostrum_producer: 'a' }]
    await chat('params', {
      messages: history,
      top_k: 5,
      max_completion_tokens: 30,
      preferences: 'cheapest',
      constraints: {},
    })
    expect(seen()[0].body).toEqual({ model: 'params', messages: [said], top_k: 5, seed: 2, max_completion_tokens: 30 })
    expect(seen()[0].headers.authorization).toBe('Bearer sk-upstream')
  })

  test('constraints hold before anything leaves, from the body or a header', async () => {
    const seen = await scripted('guarded', () => say('ok'))
    const header = (value) => ({ headers: { 'x-rostrum-constraints': JSON.stringify(value) } })
    for (const refused of [
      await chat('guarded', { constraints: { localOnly: true }, stream: true }),
      await chat('guarded', { constraints: { maxCostUsd: 1 } }, header({ maxCostUsd: 0.01 })),
      await chat('guarded', { constraints: { maxCostUsd: 0.01 }, max_tokens: 100, n: 20 }),
    ]) {
      expect([refused.status, refused.body.error.code]).toEqual([422, 'constraints_unmet'])
    }
    expect((await chat('guarded', {}, header({ maxCost: 1 }))).status).toBe(400)
    expect(seen()).toEqual([])
    await chat('guarded', { constraints: { maxCostUsd: 1 }, max_tokens: -1 })
    await chat('guarded', { preferences: null, constraints: null })
    expect(seen().map(({ body }) => body.max_tokens)).toEqual([8192, undefined])
  })

  test.each([
    [{ messages: [] }, 400, 'messages'],
    [{ messages: [{ role: 'robot' }] }, 400, 'messages[0].role'],
    [{ tools: [{ type: 'function' }] }, 400, 'tools[0]'],
    [{ max_tokens: 0 }, 400, 'max_tokens'],
    [{ model: 'baseline/idle' }, 422, 'model'],
  ])('%j is refused', async (fields, status, param) => {
    expect(await chat('plain', fields)).toMatchObject({ status, body: { error: { param } } })
  })
})

describe('replies', () => {
  test('further choices, logprobs and broken arguments reach the client as they were', async () => {
    const logprobs = { content: [{ token: 'a', logprob: -1 }] }
    const choices = [
      { index: 0, message: say('a'), logprobs },
      { index: 1, message: callTool('find', '{"id":') },
    ]
    await scripted(
      'two',
      (_, { response }) => void response.end(JSON.stringify({ choices, system_fingerprint: 'fp', usage })),
    )
    const request = { model: 'two', messages, tools, n: 2 }
    for (const reply of [
      await client.chat.completions.create(request),
      await client.chat.completions.stream(request).finalChatCompletion(),
    ]) {
      expect(reply).toMatchObject({ system_fingerprint: 'fp', choices })
    }
  })

  test('a stated cost comes first, and without usage the cost is an estimate or unknown', async () => {
    await scripted('stated', () => ({ message: say('ok'), usage: { ...usage, cost: 0.125 } }))
    await scripted('silent', () => ({ message: say('ok'), usage: null }))
    await scripted('priceless', () => say('ok'), { price: undefined })
    expect((await chat('stated')).body.usage.cost).toBe(0.125)
    expect((await chat('silent')).body.usage.cost).toBeGreaterThan(0)
    expect((await chat('priceless')).body.usage.cost).toBeNull()
    const rows = (await Promise.all(['stated', 'silent', 'priceless'].map(callsOf))).flat()
    expect(rows.map((row) => row.costSource)).toEqual(['provider', 'estimate', null])
  })

  test('output that the server did not count is estimated, and is not free', async () => {
    await scripted('half-counted', () => ({ message: say('word '.repeat(80)), usage: { prompt_tokens: 100 } }))
    await chat('half-counted')
    expect(await callsOf('half-counted')).toMatchObject([
      { inputTokens: 100, outputTokens: 100, costSource: 'estimate' },
    ])
  })

  test.each([
    ['a stream under way', true, {}],
    ['a local model', false, { local: true }],
  ])('a hang-up on %s cancels the upstream call and bills it', async (_name, stream, settings) => {
    const model = `endless-${stream}`
    let closed: Promise<unknown> | undefined
    await scripted(
      model,
      (_, { response }) => {
        closed = once(response, 'close')
        if (stream) response.write(delta({ content: 'The first words of many' }))
      },
      { maxConcurrency: 1, ...settings },
    )
    const controller = new AbortController()
    const reply = client.chat.completions.create({ model, messages, stream }, { signal: controller.signal })
    // The upstream never ends, so this chunk can only have been forwarded as it arrived.
    if (stream)
      expect((await (await reply)[Symbol.asyncIterator]().next()).value.choices[0].delta.content).toMatch(/first/)
    else reply.catch(() => {})
    await until(() => closed !== undefined)
    controller.abort()
    await closed
    const row = await until(async () => (await callsOf(model))[0])
    expect(row).toMatchObject({ status: 'cut', costSource: 'estimate', outputTokens: stream ? 6 : 8192 })
    expect(row.costUsd).toBeGreaterThan(0)
    scripts.set(model, () => say('Its place was given back.'))
    expect((await chat(model)).status).toBe(200)
  })
})

describe('upstream faults', () => {
  test('a refused parameter is changed, and remembered', async () => {
    const seen = await scripted('fussy', (body, { response }) => {
      const param = ['max_tokens', 'temperature', 'stream_options'].find((name) => name in body)
      return param ? refuse(response, 400, { message: `Unsupported parameter: '${param}'` }) : say('ok')
    })
    const ask = () => chat('fussy', { max_tokens: 5, temperature: 0, stream: true })
    expect([(await ask()).status, seen().length, (await ask()).status, seen().length]).toEqual([200, 4, 200, 5])
    expect(seen()[4].body.max_completion_tokens).toBe(5)
    const repairs = (await callsOf('fussy')).map((row) => row.repairs.toSorted())
    expect(repairs).toEqual(Array(2).fill(['dropped_stream_options', 'dropped_temperature', 'renamed_max_tokens']))
  })

  test('a failure before the first chunk is tried again, and billed if it carried usage', async () => {
    const seen = await scripted('flaky', (_, { response }) => {
      if (seen().length === 1) return void response.end(JSON.stringify({ error: { code: 502 }, usage }))
      return seen().length === 2 ? refuse(response, 429, 'Slow down') : { message: say('ok'), usage }
    })
    const reply = await client.chat.completions.stream({ model: 'flaky', messages }).finalChatCompletion()
    expect(reply.usage).toMatchObject({ total_tokens: 120, cost: 2 * COST })
    expect((await callsOf('flaky')).map((row) => row.status).sort()).toEqual(['failed', 'ok'])
  })

  test('a loading model is waited for, and a silent one is not', async () => {
    const seen = await scripted('loading', (_, { response }) =>
      seen().length < 5 ? refuse(response, 503, 'Loading model') : say('ok'),
    )
    await scripted('stalled', () => {}, { timeoutSeconds: 0.1 })
    const [loaded, stalled] = await Promise.all([chat('loading'), chat('stalled')])
    expect([loaded.status, stalled.status, stalled.body.error.code]).toEqual([200, 504, 'upstream_timeout'])
  })

  test('a reply that is small only while it is compressed is refused', async () => {
    const body = JSON.stringify({ choices: [{ message: say('a'.repeat(34_000_000)), finish_reason: 'stop' }] })
    const packed = brotliCompressSync(body, { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } })
    await scripted('packed', (_, { response }) => void response.setHeader('content-encoding', 'br').end(packed))
    expect((await chat('packed')).body.error.message).toContain('too large to read')
  })

  test('keep-alives hold a call past its timeout, but not for ever', async () => {
    function keepAlive(response, text) {
      const timer = setInterval(() => response.write(text), 20)
      response.on('close', () => clearInterval(timer))
    }
    async function late(_, { response }) {
      keepAlive(response, ' ')
      await sleep(1000)
      response.end(JSON.stringify({ choices: [{ message: say('At last.'), finish_reason: 'stop' }] }))
    }
    await scripted('late', late, { timeoutSeconds: 0.5 })
    await scripted('never', (_, { response }) => keepAlive(response, event({ type: 'ping' }) + delta({})), {
      timeoutSeconds: 0.25,
    })
    const [answered, abandoned] = await Promise.all([chat('late'), chat('never')])
    expect(answered.body.choices[0].message.content).toBe('At last.')
    expect(abandoned.body.error).toMatchObject({ code: 'upstream_timeout' })
    expect(abandoned.body.error.message).toContain('Only keep-alives came for 1.5 s')
  })

  test.each([false, true])('with stream %s, a call that times out is charged its whole output cap', async (stream) => {
    const model = `outlasting-${stream}`
    await scripted(model, () => {}, { timeoutSeconds: 0.1 })
    await chat(model, { stream, max_tokens: 500 })
    expect((await callsOf(model))[0]).toMatchObject({ costSource: 'estimate', outputTokens: 500 })
  })

  test.each([
    [401, {}, 502, 'upstream_key'],
    [402, {}, 502, 'upstream_credit'],
    [429, { 'retry-after': '10800' }, 429, 'upstream_rate_limit'],
    [307, { location: '/v2/chat/completions' }, 502, 'upstream_redirect'],
  ])('HTTP %i is not tried again, costs nothing and leaks no key', async (upstream, headers, status, code) => {
    const apiKey = 'sk-upstream-0123456789'
    const seen = await scripted(code, (_, { response }) => refuse(response, upstream, `No: ${apiKey}`, headers), {
      apiKey,
    })
    const refused = await chat(code, { stream: true })
    expect([refused.status, refused.body.error.code, seen().length, await callsOf(code)]).toEqual([status, code, 1, []])
    expect(refused.headers.get('retry-after')).toBe(headers['retry-after'] ?? null)
    expect(refused.body.error.message).toContain('No: [key]')
  })

  test('an error that quotes the URL does not give away a key in its query', async () => {
    const baseUrl = `${standIn.url}?api-version=1&key=query-secret-0123`
    await scripted('queried', (_, { request, response }) => refuse(response, 404, `Cannot POST ${request.url}`), {
      baseUrl,
    })
    const { message } = (await chat('queried')).body.error
    expect(message).toContain('Cannot POST')
    expect(message).not.toContain('query-secret')
  })

  test('/v1 is tried for a bare host only', async () => {
    const underV1 = (_, { request, response }) =>
      request.url === '/v1/chat/completions' ? say('ok') : refuse(response, 404, 'Not found')
    const { origin } = new URL(standIn.url)
    const bare = await scripted('bare', underV1, { baseUrl: `${origin}//` })
    await scripted('astray', underV1, { baseUrl: `${origin}/api/` })
    expect([(await chat('bare')).status, (await chat('bare')).status, bare().length]).toEqual([200, 200, 3])
    expect((await chat('astray')).body.error.message).toContain(`${origin}/api/chat/completions`)
  })

  test('a check says what is wrong', async () => {
    const check = (id) => rostrum.call('POST', `/v1/models/${id}/check`)
    await scripted('able', () => say('<tool_call>{"name":"get_weather","arguments":{"city":"Lisbon"}}</tool_call>'))
    await scripted('chatty', () => say('Sunny.'))
    await scripted('no-jinja', (_, { response }) => refuse(response, 500, 'tools param requires --jinja flag'))
    expect(await check('able')).toMatchObject({
      ok: true,
      repairs: ['call_in_content'],
      message: expect.stringContaining('parser'),
    })
    expect(await check('chatty')).toMatchObject({ ok: false, message: expect.stringContaining('called no tool') })
    expect(await check('no-jinja')).toMatchObject({
      ok: false,
      costUsd: 0,
      message: expect.stringContaining('llama.cpp with --jinja'),
    })
  })
})

describe('in an evaluation', () => {
  const brief = { suite: 'viaggi', repetitions: 1, concurrency: 1, maxOutputTokens: 100 }
  const search = () => callTool('cerca_hotel', { citta: 'Roma' })

  test('an episode whose maxCostUsd went on failed attempts is an error, and not a failure', async () => {
    const output = { input: 0, output: 100 }
    const spent = { prompt_tokens: 10, completion_tokens: 100 }
    const script = ({ messages }, { response }) =>
      messages.some(({ role }) => role === 'tool')
        ? void response.end(JSON.stringify({ error: { code: 502 }, usage: spent }))
        : { message: search(), usage: spent }
    await scripted('stormy', script, { price: output })
    await scripted('spendthrift', () => ({ message: search(), usage: spent }), { price: output })
    const constraints = { maxCostUsd: 0.025 }
    const { id } = await rostrum.evaluate({ ...brief, models: ['stormy', 'spendthrift'], tasks: ['B1'], constraints })
    expect(await rostrum.episodes(id)).toMatchObject([{ status: 'error' }, { status: 'failed' }])
    expect((await callsOf('stormy')).length).toBe(2)
  })

  test('a model that stops being local in mid-run gets no more prompts under localOnly', async () => {
    const move = async () => {
      await rostrum.call('PATCH', '/v1/models/mover', { baseUrl: `${standIn.url}/remote`, local: false })
      return say('ok')
    }
    const seen = await scripted('mover', move, { local: true })
    await rostrum.evaluate({ ...brief, models: ['mover'], constraints: { localOnly: true } })
    expect(seen().map(({ path }) => path)).toEqual(['/v1/chat/completions'])
  })

  test.each([true, false])('revoking a key stops it, though its model has no price (local: %s)', async (local) => {
    const model = `unpriced-${local}`
    const { id, key } = await rostrum.call('POST', '/v1/keys', { name: model, scopes: ['evaluate'] })
    const revoke = async () => {
      await rostrum.request('DELETE', `/v1/keys/${id}`)
      return search()
    }
    const seen = await scripted(model, revoke, { price: undefined, local })
    const ended = await rostrum.evaluate({ ...brief, models: [model] }, { key })
    expect(ended).toMatchObject({
      status: 'stopped',
      reason: expect.stringContaining('revoked'),
      progress: { errors: 0 },
    })
    expect(seen()).toHaveLength(1)
  })

  test('a key stays revoked, and pays for no more, if its budget is changed at the same moment', async () => {
    for (const model of ['raced-1', 'raced-2', 'raced-3', 'raced-4']) {
      const { id, key } = await rostrum.call('POST', '/v1/keys', { name: model, scopes: ['evaluate'] })
      const path = `/v1/keys/${id}`
      const seen = await scripted(model, async () => {
        await Promise.all([rostrum.request('DELETE', path), rostrum.request('PATCH', path, { budgetUsd: 5 })])
        return say('ok')
      })
      const { status } = await rostrum.evaluate({ ...brief, models: [model] }, { key })
      expect([status, seen().length]).toEqual(['stopped', 1])
      expect((await rostrum.request('GET', '/v1/models', undefined, { key })).status).toBe(401)
    }
  })

  test('the words with which a server rejects a call do not bring its key into the transcript', async () => {
    const apiKey = 'sk-upstream-9876543210'
    const rejection = { code: 'tool_use_failed', message: `Bad call under ${apiKey}` }
    await scripted('rejected', (_, { response }) => refuse(response, 400, rejection), { apiKey })
    const { id } = await rostrum.evaluate({ ...brief, models: ['rejected'], tasks: ['B1'], maxTurns: 1 })
    const [episode] = await rostrum.episodes(id)
    expect(JSON.stringify(await rostrum.call('GET', `/v1/episodes/${episode.id}`))).toMatch(/Bad call under \[key\]/)
  })
})
