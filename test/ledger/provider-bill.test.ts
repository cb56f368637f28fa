// A budget is a ceiling on what the provider bills, which the stand-ins here count for themselves.
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { crc32, deflateSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { measurePrompt } from '../../src/models/tokens.ts'
import { delta, event, messages, refuse, useScriptedServer } from '../support/scripted.ts'
import { until } from '../support/server.ts'
import { say } from '../support/stand-in.ts'

const stage = useScriptedServer({ input: 2, output: 100 })
const { scripted, chat, callsOf, keyWithBudget } = stage

/** A reply that fills a cap of 1,000 tokens. */
const FULL = { prompt_tokens: 10, completion_tokens: 1000 }
const FULL_USD = 0.10002

const spentBy = async ({ id }) => (await stage.rostrum.call('GET', `/v1/keys/${id}`)).spentUsd
const atOnce = (count, request) => Promise.all(Array.from({ length: count }, request))

/** Sends a request, and hangs up once `ready` says so. */
async function hangUp(model, fields, key, ready) {
  const controller = new AbortController()
  const status = fetch(`${stage.rostrum.url}/v1/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
    body: JSON.stringify({ model, messages, max_tokens: 1000, ...fields }),
    signal: controller.signal,
  }).then(
    (response) => response.status,
    () => undefined,
  )
  let refused = false
  void status.then((code) => {
    refused = code === 402
  })
  await until(() => refused || ready())
  controller.abort()
  return status
}

describe('a call that nobody saw to its end', () => {
  test.each([false, true])('is booked at its real usage if the provider finishes it (stream: %s)', async (stream) => {
    const model = `finishing-${stream}`
    let hangUps = 0
    const seen = await scripted(model, async (_, { response }) => {
      if (stream) response.write(delta({ content: 'The first words' }))
      const sent = seen().length
      await until(() => hangUps >= sent)
      // A hang-up just as a stream begins shows only when more is written to it.
      for (let piece = 0; piece < 5; piece++) {
        if (stream) response.write(delta({ content: '.' }))
        await sleep(200)
      }
      if (!stream) return { message: say('Done.'), usage: FULL }
      response.end(`${delta({}, 'stop')}${event({ choices: [], usage: FULL })}data: [DONE]\n\n`)
    })
    const key = await keyWithBudget(0.5)
    for (let sent = 0; sent < 8; sent++) {
      const before = seen().length
      await hangUp(model, { stream }, key.key, () => seen().length > before)
      hangUps += 1
    }
    expect(seen()).toHaveLength(4)
    expect(await callsOf(model)).toMatchObject(Array(4).fill({ status: 'cut', costSource: 'price', costUsd: FULL_USD }))
  })

  test.concurrent.for([false, true])('keeps its reservation otherwise (stream: %s)', async (stream, { expect }) => {
    const model = `endless-${stream}`
    let closed: Promise<unknown> | undefined
    await scripted(model, (_, { response }) => {
      closed = once(response, 'close')
      if (stream) response.write(delta({ content: 'The first words' }))
    })
    const key = await keyWithBudget(0.15)
    await hangUp(model, { stream }, key.key, () => closed !== undefined)
    await closed
    const row = await until(async () => (await callsOf(model))[0])
    expect(row).toMatchObject({ status: 'cut', costSource: 'estimate', outputTokens: 1000 })
    expect(await spentBy(key)).toBeGreaterThan(FULL_USD)
    expect((await chat(model, { max_tokens: 1000 }, key)).status).toBe(402)
  })

  test.concurrent.for([
    ['a 524', 0, (response) => refuse(response, 524, 'A timeout occurred'), 3],
    ['a late 504', 1200, (response) => refuse(response, 504, 'Gateway Timeout'), 3],
    ['a late reset', 10_500, (response) => response.socket.resetAndDestroy(), 1],
    ['half a body', 0, (response) => response.write('{"choices":[{"mess', () => response.destroy()), 4],
  ])('is billed in full after %s', async ([name, waitMs, fail, attempts], { expect }) => {
    const model = name.replaceAll(' ', '-')
    const seen = await scripted(model, async (_, { response }) => void fail(await sleep(waitMs, response)))
    const { id } = await stage.rostrum.evaluate({
      ...{ suite: 'viaggi', tasks: ['B1'], repetitions: 1, models: [model] },
      ...{ maxOutputTokens: 1000, budgetUsd: attempts === 1 ? 0.15 : 0.5 },
    })
    const rows = await stage.rostrum.all(`/v1/calls?evaluation=${id}`)
    expect(seen()).toHaveLength(attempts)
    expect(rows).toMatchObject(Array(attempts).fill({ status: 'failed', costSource: 'estimate', outputTokens: 1000 }))
  })

  test('costs nothing if a gateway refused it at once', async () => {
    const seen = await scripted('gateway', (_, { response }) =>
      seen().length < 3 ? refuse(response, 504, 'No upstream') : say('ok'),
    )
    expect((await chat('gateway')).status).toBe(200)
    expect(await callsOf('gateway')).toMatchObject([{ status: 'ok' }])
  })
})

describe('a field that lets the provider choose another model', () => {
  const dear = () => ({ message: say('ok'), usage: { prompt_tokens: 10, completion_tokens: 10, cost: 0.96 } })
  const fallback = { max_tokens: 10, models: ['dear'] }

  test("is refused under a key's budget or maxCostUsd, and passes under neither", async () => {
    const seen = await scripted('fallback', dear)
    const key = await keyWithBudget(1)
    const error = { code: 'unbounded_cost', message: expect.stringContaining('"models"') }
    expect(await atOnce(100, () => chat('fallback', fallback, key))).toMatchObject(
      Array(100).fill({ status: 422, body: { error } }),
    )
    expect((await chat('fallback', { extra_body: { fallbacks: ['dear'] } }, key)).status).toBe(422)
    expect((await chat('fallback', { ...fallback, constraints: { maxCostUsd: 5 } })).status).toBe(422)
    expect(seen()).toEqual([])
    expect((await chat('fallback', fallback)).status).toBe(200)
  })

  test.each([
    ['budgetUsd', { budgetUsd: 1 }],
    ['maxCostUsd', { constraints: { maxCostUsd: 1 } }],
  ])('in params is refused before an evaluation with %s starts', async (name, limit) => {
    const seen = await scripted(`fallback-${name}`, dear, { params: fallback })
    const request = { suite: 'viaggi', models: [`fallback-${name}`], ...limit }
    expect(await stage.rostrum.request('POST', '/v1/evaluations', request)).toMatchObject({
      status: 422,
      body: { error: { code: 'unbounded_cost' } },
    })
    expect(seen()).toEqual([])
  })

  test("is refused in a model's params too, also behind a router and on a free model", async () => {
    const seen = await scripted('preset', dear, { params: fallback, price: { input: 0, output: 0 } })
    await scripted('bounded', () => say('ok'))
    await stage.rostrum.call('POST', '/v1/models', { id: 'either', kind: 'router', models: ['preset', 'bounded'] })
    const answered = await chat('either', { max_tokens: 10, preferences: 'cheapest' }, await keyWithBudget(1))
    expect(answered.body.model).toBe('bounded')
    const evaluation = await stage.rostrum.request('POST', '/v1/evaluations', {
      ...{ suite: 'viaggi', models: ['preset'], budgetUsd: 1 },
    })
    if (evaluation.status < 300) await stage.rostrum.finished(evaluation.body.id)
    expect(seen()).toEqual([])
  })
})

describe('a request with a fee', () => {
  /** A provider that states `fee(body)` on top of $0.00012 of tokens. It records the most calls that it had at once. */
  async function withFee(model, fee, settings = {}) {
    const provider = { billed: 0, open: 0, mostOpen: 0 }
    async function script(body) {
      provider.mostOpen = Math.max(provider.mostOpen, ++provider.open)
      await sleep(100)
      provider.open--
      const cost = 0.00012 + fee(body)
      provider.billed += cost
      return { message: say('ok'), usage: { prompt_tokens: 10, completion_tokens: 1, cost } }
    }
    return Object.assign(provider, { seen: await scripted(model, script, settings) })
  }

  test.each([
    ['plugin', { plugins: [{ id: 'web' }] }, {}],
    ['options', { web_search_options: {} }, {}],
    ['tool', { tools: [{ type: 'openrouter:web_search' }] }, {}],
    ['unheard-of', { premium_lane: true }, {}],
    ['params', {}, { params: { plugins: [{ id: 'web' }] } }],
    ['model:online', {}, {}],
  ])('goes alone until its cost is known: %s', async (model, fields, settings) => {
    const provider = await withFee(model, () => 0.03, settings)
    const key = await keyWithBudget(0.1)
    const answers = await atOnce(100, () => chat(model, { max_tokens: 10, ...fields }, key))
    expect(answers.filter(({ status }) => status === 200)).toHaveLength(3)
    expect(answers.filter(({ status }) => status === 402)).toHaveLength(97)
    expect(await spentBy(key)).toBeCloseTo(provider.billed, 9)
  })

  test('goes with others once it is known, and holds nothing back from plain requests', async () => {
    const provider = await withFee('searching', (body) => (body.plugins ? 0.03 : 0))
    const key = await keyWithBudget(10)
    await atOnce(20, () => chat('searching', { max_tokens: 10, plugins: [{ id: 'web' }] }, key))
    expect(provider.mostOpen).toBeGreaterThan(1)
    await stage.rostrum.call('PATCH', `/v1/keys/${key.id}`, { budgetUsd: provider.billed + 0.01 })
    expect((await chat('searching', { max_tokens: 10 }, key)).status).toBe(200)
  })

  test('is not taken for free because the first call did not search, nor for as cheap as other settings', async () => {
    const provider = await withFee('sometimes', (body) =>
      provider.seen().length === 1 ? 0 : 0.004 * body.plugins[0].max_results,
    )
    const key = await keyWithBudget(0.1)
    const search = (max_results) => chat('sometimes', { max_tokens: 10, plugins: [{ id: 'web', max_results }] }, key)
    await search(1)
    await search(1)
    await atOnce(30, () => search(10))
    expect(provider.seen()).toHaveLength(4)
    expect(provider.billed).toBeLessThan(0.1)
  })

  test("does not stop an evaluation, and stays within the evaluation's budget", async () => {
    const provider = await withFee('evaluated', () => 0.03, { params: { max_tokens: 10, plugins: [{ id: 'web' }] } })
    const evaluation = await stage.rostrum.evaluate({ suite: 'viaggi', models: ['evaluated'], budgetUsd: 0.2 })
    expect(evaluation).toMatchObject({ status: 'stopped', progress: { finished: 6, errors: 0 } })
    expect(provider.billed).toBeLessThan(0.2)
  })

  test('that its provider does not state is refused from then on, as it is under maxCostUsd', async () => {
    const seen = await scripted('unstated', () => say('ok'))
    const key = await keyWithBudget(1)
    const fields = { max_tokens: 10, web_search_options: {} }
    const answers = await atOnce(10, () => chat('unstated', fields, key))
    expect(answers.filter(({ body }) => body.error?.code === 'unbounded_cost')).toHaveLength(9)
    expect((await chat('unstated', { ...fields, constraints: { maxCostUsd: 1 } })).status).toBe(422)
    expect(seen()).toHaveLength(1)
  })
})

describe('an image', () => {
  function png(width, height) {
    const chunk = (type, data) => {
      const [length, sum, body] = [Buffer.alloc(4), Buffer.alloc(4), Buffer.concat([Buffer.from(type), data])]
      length.writeUInt32BE(data.length)
      sum.writeUInt32BE(crc32(body))
      return Buffer.concat([length, body, sum])
    }
    const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 0])
    header.writeUInt32BE(width, 0)
    header.writeUInt32BE(height, 4)
    const pixels = deflateSync(Buffer.alloc((width + 1) * height))
    const signature = Buffer.from('89504e470d0a1a0a', 'hex')
    const file = [signature, chunk('IHDR', header), chunk('IDAT', pixels), chunk('IEND', Buffer.alloc(0))]
    return `data:image/png;base64,${Buffer.concat(file).toString('base64')}`
  }
  const showing = (...urls) => [
    { role: 'user', content: urls.map((url) => ({ type: 'image_url', image_url: { url } })) },
  ]

  test('that is small reserves little: fifty fit a budget of $0.50', async () => {
    await scripted('seeing', () => ({ message: say('ok'), usage: { prompt_tokens: 55_000, completion_tokens: 1 } }))
    const request = { max_tokens: 100, messages: showing(...Array(50).fill(png(64, 64))) }
    expect((await chat('seeing', request, await keyWithBudget(0.5))).status).toBe(200)
  })

  test.each([
    ['small', png(64, 64), '', 3000],
    ['large, though its file is small', png(2048, 2048), '', 129 * 128],
    ['small, for gpt-4o-mini', png(64, 64), 'gpt-4o-mini', 8500],
    ['huge', png(8000, 8000), '', 50_000],
    ['linked', 'https://example.com/a.png', '', 50_000],
    ['unreadable', 'data:image/png;base64,@@@', '', 50_000],
  ])('that is %s is bounded by its pixels, where they are known', (_name, url, model, tokens) => {
    const bound = (...urls) => measurePrompt({ messages: showing(...urls) }, model).most
    expect(bound(url) - bound()).toBe(tokens)
  })
})
