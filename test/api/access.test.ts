import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startRostrum, until } from '../support/server.ts'
import { callTool, say, startStandIn } from '../support/stand-in.ts'

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>

beforeAll(async () => {
  rostrum = await startRostrum({ env: { GROQ_API_KEY: 'variable-of-the-server' } })
  standIn = await startStandIn(({ model, tools }) =>
    model === 'mute' ? say('No.') : callTool(tools[0].function.name, { city: 'Lisbon' }),
  )
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

const makeKey = (fields) => rostrum.call('POST', '/v1/keys', { name: 'app', ...fields })

function filesHolding(text) {
  const files = readdirSync(rostrum.folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  return files.filter((file) => readFileSync(join(file.parentPath ?? file.path, file.name)).includes(text))
}

describe('every route', () => {
  let operations: { method: string; path: string; scopes?: string[] }[]

  beforeAll(async () => {
    const { paths } = await rostrum.call('GET', '/openapi.json', undefined, { key: null })
    operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({
        method: method.toUpperCase(),
        path: path.replace(/\{\w+\}/g, 'x'),
        scopes: operation['x-scopes'],
      })),
    )
  })

  test('under /v1 refuses a missing key and an unknown one', async () => {
    const guarded = operations.filter(({ path }) => path.startsWith('/v1/'))
    expect(guarded.length).toBeGreaterThan(25)
    for (const { method, path } of guarded) {
      for (const key of [null, 'rk_unknown']) {
        expect({ method, path, status: (await rostrum.request(method, path, undefined, { key })).status }).toEqual({
          method,
          path,
          status: 401,
        })
      }
    }
  })

  test('takes the scopes that it lists, and no other', async () => {
    for (const scope of ['chat', 'evaluate', 'read']) {
      const { key } = await makeKey({ scopes: [scope] })
      for (const { method, path, scopes } of operations.filter((operation) => operation.scopes)) {
        const refused = (await rostrum.request(method, path, undefined, { key })).status === 403
        expect({ scope, method, path, refused }).toEqual({ scope, method, path, refused: !scopes.includes(scope) })
      }
    }
  })

  test('that changes models, suites, keys or tools is for admins alone', () => {
    const changing = operations.filter(
      ({ method, path }) => method !== 'GET' && /^\/v1\/(models|suites|keys|tools|documents)/.test(path),
    )
    const open = changing.filter(({ scopes }) => scopes.join() !== 'admin').map(({ path }) => path)
    expect(open.filter((path) => !/\/(check|replay|search)$/.test(path))).toEqual([])
  })

  test('answers a wrong method, a wrong path and a huge body in the shape of an error', async () => {
    expect(await rostrum.request('PUT', '/v1/keys')).toMatchObject({
      status: 405,
      body: { error: { code: 'method_not_allowed' } },
    })
    expect(await rostrum.request('GET', '/v1/nothing')).toMatchObject({
      status: 404,
      body: { error: { code: 'not_found' } },
    })
    expect(await rostrum.request('POST', '/v1/keys', { name: 'x'.repeat(1_100_000) })).toMatchObject({
      status: 413,
      body: { error: { code: 'too_large' } },
    })
  })
})

describe('a key', () => {
  test('is shown once, stored hashed, and dead once revoked', async () => {
    const { id, key } = await makeKey({ scopes: ['read'] })
    expect((await rostrum.request('GET', '/v1/models', undefined, { key })).status).toBe(200)
    expect(JSON.stringify(await rostrum.all('/v1/keys'))).not.toContain(key)
    expect(filesHolding(id)).not.toEqual([])
    expect(filesHolding(key)).toEqual([])
    await rostrum.call('DELETE', `/v1/keys/${id}`)
    expect((await rostrum.request('GET', '/v1/models', undefined, { key })).status).toBe(401)
  })

  test('sees and names only its own models', async () => {
    const { key } = await makeKey({ scopes: ['evaluate'], models: ['baseline/idle'] })
    expect((await rostrum.call('GET', '/v1/models', undefined, { key })).data.map(({ id }) => id)).toEqual([
      'baseline/idle',
    ])
    const evaluate = (fields) =>
      rostrum.request('POST', '/v1/evaluations', { suite: 'viaggi', models: ['baseline/idle'], ...fields }, { key })
    const allowed = await evaluate({})
    expect(allowed.status).toBe(202)
    expect((await evaluate({ models: ['baseline/reference'] })).status).toBe(403)
    expect((await evaluate({ judge: 'groq/some-model' })).status).toBe(403)
    expect(
      (
        await rostrum.request(
          'POST',
          `/v1/evaluations/${allowed.body.id}/extend`,
          { models: ['baseline/hasty'] },
          { key },
        )
      ).status,
    ).toBe(403)
  })

  describe('that lists its models', () => {
    const find = { type: 'function', function: { name: 'find', parameters: { properties: { model: {} } } } }
    const request = { model: 'gateway', messages: [{ role: 'user', content: 'Hello.' }], tools: [find] }
    const chat = (fields, key) => rostrum.request('POST', '/v1/chat/completions', { ...request, ...fields }, { key })
    const keys = { listing: '', open: '' }

    beforeAll(async () => {
      await rostrum.call('POST', '/v1/models', { id: 'gateway', baseUrl: standIn.url, params: { preset: 'ours' } })
      keys.listing = (await makeKey({ scopes: ['chat'], models: ['gateway'] })).key
      keys.open = (await makeKey({ scopes: ['chat'] })).key
    })

    test.each([
      ['models', { models: ['dear'], stream: true }],
      ['route', { route: 'fallback' }],
      ['preset', { preset: 'theirs' }],
      ['fallbacks', { fallbacks: [{ model: 'dear' }] }],
      ['context_window_fallbacks', { context_window_fallbacks: [{ gateway: ['dear'] }] }],
      ['extra_body.model', { extra_body: { model: 'dear' } }],
      ['providerOptions.gateway.models', { providerOptions: { gateway: { models: ['dear'] } } }],
      ['plugins[0].allowed_models', { plugins: [{ id: 'auto-router', allowed_models: ['dear'] }] }],
      ['tools[1].parameters.model', { tools: [find, { type: 'openrouter:advisor', parameters: { model: 'dear' } }] }],
    ])('may not have the provider choose another with %s, as other keys may', async (param, fields) => {
      const sent = standIn.exchanges.length
      expect(await chat(fields, keys.listing)).toMatchObject({
        status: 403,
        body: { error: { code: 'model_not_allowed', param } },
      })
      expect(standIn.exchanges).toHaveLength(sent)
      expect((await chat(fields, keys.open)).status).toBe(200)
      expect(standIn.exchanges.at(-1).body).toMatchObject(fields)
    })

    test("may send any other field, and gets the model's own params", async () => {
      const fields = { models: [], route: null, provider: { sort: 'price' }, metadata: { model: 'Fiat 500' } }
      expect((await chat(fields, keys.listing)).status).toBe(200)
      expect(standIn.exchanges.at(-1).body).toMatchObject({ ...fields, preset: 'ours', tools: [find] })
    })
  })

  test('is held to its rate, and told how long to wait', async () => {
    const { key } = await makeKey({ scopes: ['read'], requestsPerMinute: 3 })
    const answers = await Promise.all(
      Array.from({ length: 8 }, () => rostrum.request('GET', '/v1/suites', undefined, { key })),
    )
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 200, 429, 429, 429, 429, 429])
    expect(Number(answers.find(({ status }) => status === 429).headers.get('retry-after'))).toBeGreaterThan(30)
  })
})

describe('a model', () => {
  const path = '/v1/models/team%2Fsmall'
  const keySent = async () => {
    expect(await rostrum.call('POST', `${path}/check`)).toMatchObject({ ok: true })
    return standIn.exchanges.at(-1).headers.authorization
  }

  test('sends its key upstream, and never shows or stores it in the clear', async () => {
    const made = await rostrum.request('POST', '/v1/models', {
      id: 'team/small',
      baseUrl: standIn.url,
      apiKey: 'sk-very-secret',
    })
    expect(made).toMatchObject({
      status: 201,
      body: { id: 'team/small', kind: 'endpoint', hasApiKey: true, local: false, price: null },
    })
    expect(await keySent()).toBe('Bearer sk-very-secret')
    expect(JSON.stringify([made.body, await rostrum.call('GET', path), await rostrum.all('/v1/models')])).not.toContain(
      'sk-very-secret',
    )
    await until(() => readFileSync(join(rostrum.folder, 'server.log'), 'utf8').includes('/v1/models/:id/check'))
    expect(filesHolding('sk-very-secret')).toEqual([])

    const lastCheck = async (key = rostrum.key) => (await rostrum.call('GET', path, undefined, { key })).lastCheck
    expect(await lastCheck()).toMatchObject({ ok: true, checkedAt: expect.stringMatching(/Z$/) })
    const { key } = await rostrum.call('POST', '/v1/keys', { name: 'app', scopes: ['chat'] })
    expect(await lastCheck(key)).toBeUndefined()
    await rostrum.call('PATCH', path, { timeoutSeconds: 90 })
    expect(await lastCheck()).toBeUndefined()
  })

  test('keeps its key through a change, but not through a change of address', async () => {
    expect(await rostrum.call('PATCH', path, { maxConcurrency: 2, card: 'Small.' })).toMatchObject({
      maxConcurrency: 2,
      hasApiKey: true,
    })
    expect(await rostrum.call('PATCH', path, { card: null })).not.toHaveProperty('card')
    expect(await keySent()).toBe('Bearer sk-very-secret')
    await rostrum.call('PATCH', path, { baseUrl: `${standIn.url}/elsewhere` })
    expect(await keySent()).toBeUndefined()
  })

  test("gets a provider's address and list price from its id, and the provider's key only at that address", async () => {
    const listed = await rostrum.call('GET', '/v1/models/groq%2Fllama-3.3-70b-versatile')
    expect(listed).toMatchObject({
      baseUrl: 'https://api.groq.com/openai/v1',
      model: 'llama-3.3-70b-versatile',
      priceSource: 'list',
    })
    await rostrum.call('POST', '/v1/models', { id: 'groq/stand-in', baseUrl: standIn.url })
    await rostrum.call('POST', '/v1/models/groq%2Fstand-in/check')
    expect(standIn.exchanges.at(-1).headers.authorization).toBeUndefined()
  })

  test('shows the query of its address to admins alone', async () => {
    const baseUrl = `${standIn.url}?key=sk-in-the-query`
    await rostrum.call('POST', '/v1/models', { id: 'queried', baseUrl })
    const shownTo = async (scope) => {
      const { key } = await makeKey({ scopes: [scope] })
      return (await rostrum.call('GET', '/v1/models/queried', undefined, { key })).baseUrl
    }
    expect(await Promise.all(['admin', 'read', 'chat'].map(shownTo))).toEqual([baseUrl, standIn.url, undefined])
  })

  test('that calls no tool fails its check, with the cause', async () => {
    await rostrum.call('POST', '/v1/models', { id: 'mute', baseUrl: standIn.url })
    expect(await rostrum.call('POST', '/v1/models/mute/check')).toMatchObject({
      ok: false,
      message: expect.stringContaining('called no tool'),
    })
  })

  test('may not contain itself, nor be removed from inside another', async () => {
    await rostrum.call('POST', '/v1/models', { id: 'inner', kind: 'router', models: ['mute'] })
    await rostrum.call('POST', '/v1/models', { id: 'outer', kind: 'router', models: ['inner'] })
    const cycle = await rostrum.request('PATCH', '/v1/models/inner', { models: ['outer'] })
    expect(cycle).toMatchObject({
      status: 422,
      body: { error: { message: expect.stringContaining('inner → outer → inner') } },
    })
    expect((await rostrum.request('DELETE', '/v1/models/inner')).status).toBe(409)
    await rostrum.call('DELETE', '/v1/models/outer')
    expect((await rostrum.request('GET', '/v1/models/outer')).status).toBe(404)
  })

  test.each([
    [{ id: 'mute', baseUrl: 'http://127.0.0.1/v1' }, 409, /already registered/],
    [{ id: 'local_search', kind: 'device' }, 409, /already the id of a tool/],
    [{ id: 'a' }, 400, /needs a baseUrl/],
    [{ id: 'a', baseURL: 'http://127.0.0.1/v1' }, 400, /unknown field, "baseURL"/],
    [{ id: 'a', baseUrl: 'localhost:8080' }, 400, /starts with http/],
    [{ id: 'a', baseUrl: 'http://me:sk-hidden@127.0.0.1/v1' }, 400, /leave the user and password out/],
    [{ id: 'a', baseUrl: 'http://127.0.0.1/v1', apiKey: 'sk-hidden\n€' }, 400, /"apiKey" is not valid/],
    [{ id: 'a', baseUrl: 'http://127.0.0.1/v1', price: { input: -1, output: 1 } }, 400, /"price.input" cannot be -1/],
    [{ id: 'a b', kind: 'device' }, 400, /"id" cannot be "a b"/],
    [{ id: 'a', kind: 'oracle' }, 400, /endpoint, device, router, cascade, orchestrator or trial/],
    [{ id: 'a', kind: 'router', models: ['nobody'] }, 404, /no model "nobody"/],
    [{ id: 'baseline/mine', kind: 'device' }, 422, /scripted baselines/],
    ['{"id": "a", "apiKey": sk-hidden}', 400, /not valid JSON/],
  ])('is refused as %j', async (body, status, message) => {
    const answer = await rostrum.request('POST', '/v1/models', body)
    expect(answer).toMatchObject({ status, body: { error: { message: expect.stringMatching(message) } } })
    expect(JSON.stringify(answer.body)).not.toContain('sk-hidden')
  })
})
