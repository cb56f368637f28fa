import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import OpenAI from 'openai'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { cleanEnv, startCli, startRostrum, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'
import { travellers } from '../support/travellers.ts'

const messages = [{ role: 'user', content: 'Hello' }]
const scripts = new Map()
const children: ChildProcess[] = []
let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>

beforeAll(async () => {
  rostrum = await startRostrum()
  standIn = await startStandIn((body, wire) => scripts.get(body.model)(body, wire))
  // Far from any node_modules, as on a device.
  writeFileSync(
    join(rostrum.folder, 'connect.mjs'),
    await rostrum.call('GET', '/connect.mjs', undefined, { key: null }),
  )
})

afterAll(async () => {
  for (const child of children) child.kill('SIGKILL')
  standIn.close()
  await rostrum.stop()
})

const online = (id, wanted = true) =>
  until(async () => (await rostrum.request('GET', `/v1/models/${id}`)).body.online === wanted)
const chat = (model, more = {}) => rostrum.request('POST', '/v1/chat/completions', { model, messages, ...more })

async function register(id, script) {
  scripts.set(id, script)
  return (await rostrum.call('POST', '/v1/models', { id, kind: 'device' })).connectToken
}

/** Runs the downloaded connector. `ended` gives its exit status and what it said. */
function connector(id, token, { upstream = standIn.url, env = {} } = {}) {
  const child = spawn(process.execPath, ['connect.mjs', id, '--upstream', upstream], {
    cwd: rostrum.folder,
    env: cleanEnv({ ROSTRUM_URL: rostrum.url, ROSTRUM_API_KEY: token, ...env }),
  })
  children.push(child)
  let said = ''
  child.stderr.on('data', (text) => {
    said += text
  })
  return { child, ended: once(child, 'close').then(([code]) => ({ code, said })) }
}

test('a connector killed in mid-call and restarted loses no score, and one call runs at a time', async () => {
  const answer = await travellers()
  let [calls, inside, most] = [0, 0, 0]
  const token = await register('jetson', async (body) => {
    if (++calls === 12) return void first.child.kill('SIGKILL')
    most = Math.max(most, ++inside)
    await sleep(5)
    inside--
    return body.tools ? answer(body) : say('ok')
  })
  const first = connector('jetson', token)
  const { id } = await rostrum.call('POST', '/v1/evaluations', {
    suite: 'viaggi-long',
    models: ['jetson'],
    repetitions: 1,
  })
  await first.ended
  await online('jetson', false)
  const waiting = chat('jetson')
  await sleep(1500)
  connector('jetson', token)

  expect((await waiting).body).toMatchObject({ model: 'jetson', usage: { cost: 0 } })
  expect(await rostrum.finished(id)).toMatchObject({ costUsd: 0, leaderboard: [{ mean: 1, graded: 6, errors: 0 }] })
  expect(most).toBe(1)
  // Had queueing or the absence counted, the calls' latencies would overlap.
  const rows = await rostrum.all('/v1/calls?model=jetson')
  const spans = rows.map(({ createdAt, latencyMs }) => ({ from: new Date(createdAt).getTime(), latencyMs }))
  for (const [index, next] of spans.slice(1).entries()) {
    expect(spans[index].from + spans[index].latencyMs).toBeLessThanOrEqual(next.from)
  }
})

test('`rostrum connect` registers with an admin key, relays a stream as it comes, and passes a hang-up on', async () => {
  let closed: Promise<unknown> | undefined
  scripts.set('upstream-name', (_, { response }) => {
    closed = once(response, 'close')
    response.write('data: {"choices":[{"delta":{"content":"Così"}}]}\n\n')
  })
  const flags = ['--upstream', new URL(standIn.url).origin, '--model', 'upstream-name']
  const env = { ROSTRUM_URL: rostrum.url, ROSTRUM_API_KEY: rostrum.key, ROSTRUM_UPSTREAM_KEY: 'on-device' }
  children.push(startCli(['connect', 'lab/orin', ...flags], { env }).child)
  await online('lab%2Forin')

  const client = new OpenAI({ baseURL: `${rostrum.url}/v1`, apiKey: rostrum.key })
  for await (const chunk of await client.chat.completions.create({ model: 'lab/orin', messages, stream: true })) {
    expect(chunk.choices[0].delta.content).toBe('Così')
    break
  }
  await closed
  expect(standIn.exchanges.at(-1)).toMatchObject({
    path: '/v1/chat/completions',
    headers: { authorization: 'Bearer on-device' },
  })
  expect(await until(async () => (await rostrum.all('/v1/calls?model=lab/orin'))[0])).toMatchObject({ status: 'cut' })
})

test('a token opens its own socket and nothing else, until it is replaced', async () => {
  const token = await register('mine', () => say('ok'))
  await register('other', () => say('ok'))
  const { key } = await rostrum.call('POST', '/v1/keys', { name: 'app', scopes: ['chat', 'read', 'evaluate'] })
  const statusOf = async (path, key) => (await rostrum.request('GET', path, undefined, { key })).status
  expect(await statusOf('/v1/models', token)).toBe(401)
  expect(await statusOf('/v1/devices/other/socket', token)).toBe(401)
  expect(await statusOf('/v1/devices/mine/socket', key)).toBe(403)
  expect(await statusOf('/v1/devices/mine/socket', null)).toBe(401)

  const first = connector('mine', token)
  await online('mine')
  const second = connector('mine', token)
  expect(await first.ended).toEqual({ code: 2, said: expect.stringContaining('Another connector') })
  expect((await chat('mine')).status).toBe(200)

  const { connectToken } = JSON.parse((await rostrum.cli(['models', 'token', 'mine', '--json'])).stdout)
  expect(await second.ended).toEqual({ code: 2, said: expect.stringContaining('new token') })
  expect(await connector('mine', token).ended).toEqual({ code: 2, said: expect.stringContaining('not the token') })
  expect(await statusOf('/v1/devices/mine/socket', connectToken)).toBe(426)
})

test.each([
  ['DELETE', undefined],
  ['PATCH', { scopes: ['chat'] }],
])('a connector is dismissed when a %s takes the admin scope from its key', async (method, change) => {
  const [mine, other] = [`keyed-${method}`, `bystander-${method}`]
  const { id, key } = await rostrum.call('POST', '/v1/keys', { name: mine, scopes: ['admin'] })
  const keyed = connector(mine, key)
  connector(other, await register(other, () => say('ok')))
  await Promise.all([online(mine), online(other)])
  await rostrum.call('PATCH', `/v1/keys/${id}`, { name: 'renamed', scopes: ['admin', 'read'] })
  expect((await rostrum.call('GET', `/v1/models/${mine}`)).online).toBe(true)

  await rostrum.call(method, `/v1/keys/${id}`, change)
  expect((await rostrum.call('GET', `/v1/models/${mine}`)).online).toBe(false)
  expect(await keyed.ended).toEqual({ code: 2, said: expect.stringContaining('revoked') })
  expect((await chat(other)).status).toBe(200)
})

test("a model server's errors come through, without its key, and one that is down is named", async () => {
  const upstream = await startStandIn(
    (_, { request, response }) => void response.writeHead(401).end(`No: ${request.headers.authorization}`),
  )
  const token = await register('ailing', undefined)
  connector('ailing', token, { upstream: upstream.url, env: { ROSTRUM_UPSTREAM_KEY: 'sk-on-the-device' } })
  expect((await chat('ailing')).body.error).toMatchObject({
    code: 'upstream_key',
    message: expect.stringContaining('Bearer [key]'),
  })
  upstream.close()
  expect((await chat('ailing')).body.error).toMatchObject({
    code: 'upstream_unreachable',
    message: expect.stringContaining(upstream.url),
  })
})

test('a connector comes back by itself after the server restarts', async () => {
  connector('steady', await register('steady', () => say('Back.')))
  await online('steady')
  await rostrum.kill()
  await rostrum.start()
  expect((await chat('steady')).body.choices[0].message.content).toBe('Back.')
})
