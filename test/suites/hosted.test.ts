// The Python example, behind a relay that can drop or replace its answers.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { afterAll, beforeEach, expect, test } from 'vitest'
import { startRostrum, until } from '../support/server.ts'
import { missing } from '../support/shared.ts'
import { play, startStandIn } from '../support/stand-in.ts'

const KEY = 'stockroom-secret-key'
const hasPython = spawnSync('python3', ['--version']).status === 0

/** Returns something truthy if it has dealt with the response itself. */
let intercept = (_route, _answer, _response) => false
/** Returns true to leave a model's request unanswered. */
let onModelCall = (_body) => false
let requests = []

const env = { ...process.env, SUITE_KEY: KEY }
const python = hasPython ? spawn('python3', ['examples/hosted/server.py', '0'], { env }) : undefined
const example = python && String((await once(python.stdout, 'data'))[0]).trim()

const relay = createServer(async (request, response) => {
  const body = (await text(request)) || undefined
  requests.push({ route: request.url, ...JSON.parse(body ?? '{}') })
  const headers = { authorization: request.headers.authorization ?? '' }
  const upstream = await fetch(example + request.url, { method: request.method, headers, body })
  const answer = await upstream.json()
  if (!intercept(request.url, answer, response)) response.writeHead(upstream.status).end(JSON.stringify(answer))
})
await once(relay.listen(0, '127.0.0.1'), 'listening')
const url = `http://127.0.0.1:${relay.address().port}`

const order = (quantity) => ['place_order', { item: 'hinge', quantity }]
const steps = { careful: [order('many'), order('17')], careless: [order(20)] }
const standIn = await startStandIn((body) => (onModelCall(body) ? undefined : play(body, steps[body.model])))
const rostrum = await startRostrum()
for (const id of Object.keys(steps)) await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url })

beforeEach((context) => {
  if (!hasPython) missing(context, 'python3 is not installed')
  intercept = () => false
  onModelCall = () => false
  requests = []
})

afterAll(async () => {
  python?.kill()
  relay.closeAllConnections()
  relay.close()
  standIn.close()
  await rostrum.stop()
})

const add = (more = {}) => rostrum.request('POST', '/v1/suites', { id: 'stockroom', url, apiKey: KEY, ...more })
const topUp = (model) => ({ suite: 'stockroom', tasks: ['top-up'], models: [model], repetitions: 1 })
const episodeOf = async (model) => (await rostrum.episodes((await rostrum.evaluate(topUp(model))).id))[0]

test('the example is added, passes its check, and tells the baselines apart', async () => {
  const args = ['suites', 'add', url, '--id', 'stockroom', '--api-key-env', 'SUITE_KEY']
  const { stdout } = await rostrum.cli(args, { env: { SUITE_KEY: KEY } })
  expect(stdout).toContain('Checked 2 tasks: 0 errors, 0 warnings.')
  const { leaderboard } = await rostrum.evaluate({
    suite: 'stockroom',
    models: ['baseline/reference', 'baseline/idle'],
  })
  expect(leaderboard.map(({ mean }) => mean)).toEqual([1, 0])
  const shown = await rostrum.call('GET', '/v1/suites/stockroom')
  expect(shown).toMatchObject({ kind: 'hosted', url })
  expect(JSON.stringify(shown)).not.toContain(KEY)
})

test('a call that misses the schema never reaches the server, and a failure is diagnosed', async () => {
  expect((await episodeOf('careful')).status).toBe('passed')
  expect(requests.filter(({ route }) => route === '/call')).toMatchObject([{ index: 1, arguments: { quantity: 17 } }])
  const diagnosis = { kind: 'wrong_detail', text: expect.stringContaining('quantity 20 instead of 17') }
  expect(await episodeOf('careless')).toMatchObject({ status: 'failed', diagnosis })
})

test('a call whose answer is lost is sent again, and takes effect once', async () => {
  let lost = 0
  intercept = (route, _, response) => route === '/call' && lost++ === 0 && response.destroy()
  expect((await episodeOf('careful')).status).toBe('passed')
  expect(requests.filter(({ route }) => route === '/call').map(({ index }) => index)).toEqual([1, 1])
})

test('an episode goes on after a crash, without repeating its calls', async () => {
  let waiting = false
  onModelCall = ({ messages }) => {
    waiting = messages.length === 6
    return waiting
  }
  const { id } = await rostrum.call('POST', '/v1/evaluations', topUp('careful'))
  await until(() => waiting)
  await rostrum.kill()
  onModelCall = () => false
  await rostrum.start()
  await rostrum.finished(id)
  expect(await rostrum.episodes(id)).toMatchObject([{ status: 'passed' }])
  expect(requests.map(({ route }) => route)).toEqual(['/reset', '/call', '/reset', '/grade'])
})

test.each([
  ['/reset', 200, { version: '2' }, 'Add it again'],
  ['/call', 200, { reslt: 1 }, 'wrong shape'],
  ['/call', 200, { result: JSON.parse(`${'['.repeat(500)}${']'.repeat(500)}`) }, 'levels deep'],
  ['/grade', 400, { error: `Bad key ${KEY}` }, 'Bad key [key]'],
])("a fault in %s is an error, and not the model's failure", async (route, status, answer, words) => {
  intercept = (asked, _, response) => asked === route && response.writeHead(status).end(JSON.stringify(answer))
  expect(await episodeOf('careful')).toMatchObject({
    status: 'error',
    diagnosis: { text: expect.stringContaining(words) },
  })
})

test('a wrong key, a redirect and a bad description are refused with their cause', async () => {
  const refusal = async (more) => (await add({ id: 'other', ...more })).body.error.message
  expect(await refusal({ apiKey: 'not-the-right-key' })).toMatch(/401.*apiKey/)
  intercept = (_, __, response) => response.writeHead(302, { location: `${url}/elsewhere` }).end()
  expect(await refusal()).toContain('a redirect, which is not followed')
  expect(requests.map(({ route }) => route)).not.toContain('/elsewhere')
  intercept = (_, answer, response) => response.end(JSON.stringify({ ...answer, tasks: [{ id: 'a' }] }))
  expect(await refusal()).toContain('tasks.0.prompt')
})

test('a server without solutions is added with a warning', async () => {
  intercept = (route, _, response) => route === '/reset' && response.end('{}')
  const { check } = (await add({ id: 'bare' })).body
  expect(check).toMatchObject({ passed: true, warnings: [{ kind: 'no_reference' }, { kind: 'no_reference' }] })
})

test("a cascade asks the server's own check, and plays its next attempt as a new episode", async () => {
  const ordersTwenty = () =>
    requests.at(-1).messages.some(({ tool_calls }) => tool_calls?.[0].function.arguments.includes('20'))
  intercept = (route, answer, response) => {
    if (route === '/describe') return response.end(JSON.stringify({ ...answer, hasVerify: true }))
    return route === '/verify' && response.end(JSON.stringify({ accepted: !ordersTwenty() }))
  }
  await add({ check: false })
  const cascade = { id: 'checked', kind: 'cascade', models: ['careless', 'careful'], accept: 'verify' }
  await rostrum.call('POST', '/v1/models', cascade)
  expect(await episodeOf('checked')).toMatchObject({
    status: 'passed',
    attempts: [
      { model: 'careless', status: 'failed', verified: false },
      { model: 'careful', status: 'passed', verified: true },
    ],
  })
  expect(new Set(requests.filter(({ route }) => route === '/reset').map(({ episode }) => episode)).size).toBe(2)
})
