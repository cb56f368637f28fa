// The proxy's routes beside conversations: token counts, embeddings, and calls from a browser.
import { once } from 'node:events'
import { createServer } from 'node:http'
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import { describe, expect, test } from 'vitest'
import { launchBrowser, needBrowser } from '../support/browser.ts'
import { speaking } from '../support/protocols.ts'
import { messages, refuse, useScriptedServer } from '../support/scripted.ts'
import { startRostrum } from '../support/server.ts'

const stage = useScriptedServer({ input: 2, output: 8 })

describe('count_tokens', () => {
  const count = (model, more = {}) =>
    new Anthropic({ baseURL: stage.rostrum.url, apiKey: stage.rostrum.key }).messages.countTokens({
      model,
      messages,
      ...more,
    })

  test("is Claude's own count, and leaves no row", async () => {
    const seen = await stage.scripted('claude', (_body, { response }) => void response.end('{"input_tokens": 1234}'), {
      protocol: 'messages',
      apiKey: 'sk-upstream',
    })
    expect(await count('claude')).toEqual({ input_tokens: 1234 })
    expect(seen()).toMatchObject([{ path: '/v1/messages/count_tokens', headers: { 'x-api-key': 'sk-upstream' } }])
    expect([seen()[0].body, await stage.callsOf('claude')]).toEqual([{ model: 'claude', messages }, []])
    await expect(count('claude', { constraints: { localOnly: true } })).rejects.toMatchObject({ status: 422 })
    expect(seen()).toHaveLength(1)
  })

  test('is a marked estimate where the server has none', async () => {
    const unasked = await stage.scripted('plain', () => expect.unreachable())
    await stage.scripted('imitation', (_body, { response }) => refuse(response, 404, 'no route'), {
      protocol: 'messages',
    })
    for (const model of ['plain', 'imitation']) {
      const { input_tokens, estimated } = await count(model, { system: 'word '.repeat(800) })
      expect([Math.round(input_tokens / 100), estimated]).toEqual([10, true])
    }
    expect(unasked()).toEqual([])
  })
})

describe('embeddings', () => {
  const vector = Buffer.from(new Float32Array([0.5, 1]).buffer).toString('base64')
  const reply = JSON.stringify({
    object: 'list',
    data: [{ index: 0, embedding: vector }],
    usage: { prompt_tokens: 500, total_tokens: 500 },
  })
  const embed = (model, apiKey = stage.rostrum.key, input = 'Ciao') =>
    new OpenAI({ baseURL: `${stage.rostrum.url}/v1`, apiKey, maxRetries: 0 }).embeddings.create({
      model,
      input,
      dimensions: 2,
    })

  test('are passed on, tried again and billed', async () => {
    const seen = await stage.scripted('vectors', (_body, { response }) =>
      seen().length === 1 ? refuse(response, 503, 'busy') : void response.end(reply),
    )
    expect(await embed('vectors')).toMatchObject({
      model: 'vectors',
      data: [{ embedding: [0.5, 1] }],
      usage: { prompt_tokens: 500, cost: 0.001 },
    })
    expect([seen()[1].path, seen()[1].body]).toEqual([
      '/v1/embeddings',
      { model: 'vectors', input: 'Ciao', dimensions: 2, encoding_format: 'base64' },
    ])
    expect(await stage.callsOf('vectors')).toMatchObject([
      { status: 'ok', inputTokens: 500, outputTokens: 0, costUsd: 0.001, costSource: 'price' },
    ])
  })

  test('stay within a budget, and come from one model', async () => {
    const { key } = await stage.keyWithBudget(0.002)
    await expect(embed('vectors', key, 'x'.repeat(1500))).rejects.toMatchObject({ status: 402 })
    await embed('vectors', key, 'x'.repeat(900))
    await expect(embed('vectors', key, 'x'.repeat(900))).rejects.toMatchObject({ status: 402 })
    await stage.rostrum.call('POST', '/v1/models', { id: 'auto', kind: 'router', models: ['vectors'] })
    await expect(embed('auto')).rejects.toMatchObject({ status: 422, code: 'no_embeddings' })
  })
})

test('only pages of a listed origin may call the proxy, and no other route', async (context) => {
  needBrowser(context)
  await stage.scripted(
    'hello',
    speaking(() => ({ text: 'Hello.' })),
  )
  const sites = [0, 1].map(() =>
    createServer((_request, response) => response.end('<!doctype html>')).listen(0, '127.0.0.1'),
  )
  await Promise.all(sites.map((site) => once(site, 'listening')))
  const [listed, unlisted] = sites.map((site) => `http://127.0.0.1:${site.address().port}`)
  const open = await startRostrum({ env: { ROSTRUM_ALLOWED_ORIGINS: `https://app.invalid, ${listed}/` } })
  const browser = await launchBrowser()
  try {
    await open.call('POST', '/v1/models', { id: 'hello', baseUrl: stage.standIn.url })
    const page = await browser.newPage()
    async function post(origin, { url, key }, path, more = {}) {
      await page.goto(origin)
      const init = {
        method: 'POST',
        headers: { 'x-api-key': key },
        body: JSON.stringify({ model: 'hello', max_tokens: 9, messages, ...more }),
      }
      return page.evaluate(
        ([to, request]) =>
          fetch(to, request).then(
            ({ status, headers }) => [status, headers.has('x-request-id')],
            () => 'blocked',
          ),
        [url + path, init],
      )
    }
    expect(await post(listed, open, '/v1/messages', { stream: true })).toEqual([200, true])
    expect(await post(listed, { ...open, key: 'wrong' }, '/v1/chat/completions')).toEqual([401, true])
    expect(await post(unlisted, open, '/v1/messages')).toBe('blocked')
    expect(await post(listed, stage.rostrum, '/v1/messages')).toBe('blocked')
    for (const path of ['/v1/keys', '/v1/models']) expect(await post(listed, open, path)).toBe('blocked')
  } finally {
    for (const site of sites) site.close()
    await Promise.all([browser.close(), open.stop()])
  }
})
