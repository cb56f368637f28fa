// A program's evaluation through its two routes. The test itself is the runner and the program.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { PROTOCOLS, speaking, weatherScript } from '../support/protocols.ts'
import { delta, messages, refuse, useScriptedServer } from '../support/scripted.ts'
import { until } from '../support/server.ts'
import { say } from '../support/stand-in.ts'
import { runToolLoop } from '../support/stock-clients.ts'

const stage = useScriptedServer({ input: 2, output: 10 })
const hello = speaking(() => ({ text: 'Hello.' }))
const COST_USD = (100 * 2 + 30 * 10) / 1e6
let serial = 0

async function start(script, fields = {}, { tasks = [{ id: 'a' }], key = stage.rostrum.key } = {}) {
  const model = `model-${++serial}`
  const seen = await stage.scripted(model, script)
  const { call, request } = stage.rostrum
  const { id } = await call(
    'POST',
    '/v1/evaluations',
    { suite: { id: 'mine', tasks }, models: [model], repetitions: 1, ...fields },
    { key },
  )
  const path = `/v1/evaluations/${id}`
  return {
    ...{ id, model, seen, path },
    next: async (body = {}) => (await call('POST', `${path}/next`, body, { key })).episode,
    report: ({ token }, outcome) => request('POST', `${path}/outcome`, { token, ...outcome }, { key }),
    async results() {
      await stage.rostrum.finished(id)
      return Promise.all((await stage.rostrum.episodes(id)).map((each) => call('GET', `/v1/episodes/${each.id}`)))
    },
  }
}

const ask = ({ token }, fields = {}) => stage.chat('any-name', fields, { key: token })

test.each(PROTOCOLS)('a %s program makes an ordinary episode, whose conversation is stored once', async (client) => {
  const run = await start(speaking(weatherScript))
  const episode = await run.next()
  await runToolLoop(client, { url: stage.rostrum.url, key: episode.token }, { model: 'gpt-anything', stream: true })
  expect((await run.report(episode, { exitCode: 0, output: '1 passed' })).status).toBe(204)

  const [result] = await run.results()
  expect(result).toMatchObject({
    status: 'passed',
    turns: 2,
    costUsd: 2 * COST_USD,
    output: '1 passed',
    tools: [{ function: { name: 'weather' } }],
  })
  expect(result.messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'tool', 'assistant'])
  expect(await stage.callsOf(run.model)).toMatchObject(
    Array(2).fill({ evaluation: run.id, episode: result.id, role: 'agent' }),
  )
})

test('a key with only the evaluate scope runs it, and its token opens nothing else and ends with the episode', async () => {
  const { key } = await stage.rostrum.call('POST', '/v1/keys', { name: 'ci', scopes: ['evaluate'] })
  const { key: other } = await stage.rostrum.call('POST', '/v1/keys', { name: 'other', scopes: ['evaluate'] })
  const run = await start(
    hello,
    {},
    { key, tasks: [{ id: 'a', prompt: 'Which?', answer: 'secret', fields: { seat: 7 } }] },
  )
  expect((await stage.rostrum.request('POST', `${run.path}/next`, {}, { key: other })).status).toBe(403)
  const episode = await run.next()
  expect(episode.task).toEqual({ id: 'a', prompt: 'Which?', seat: 7 })

  const withToken = async (method, path, body) =>
    (await stage.rostrum.request(method, path, body, { key: episode.token })).status
  expect(await withToken('GET', run.path)).toBe(401)
  expect(await withToken('POST', `${run.path}/outcome`, { token: episode.token, exitCode: 0 })).toBe(401)
  expect((await ask({ token: `${episode.token.slice(0, -4)}0000` })).status).toBe(401)
  expect((await ask(episode)).status).toBe(200)
  await run.report(episode, { exitCode: 0, stdout: 'Answer: secret' })
  expect([(await ask(episode)).status, (await run.report(episode, { exitCode: 1 })).status]).toEqual([401, 409])
  expect(await run.results()).toMatchObject([{ status: 'passed' }])
  expect((await stage.rostrum.all('/v1/suites')).map(({ id }) => id)).not.toContain('mine')
})

test.each([
  [{ exitCode: 1, output: 'E   assert 1 == 2\n1 failed in 0.1s' }, 'failed', 'test_failed', 'assert 1 == 2'],
  [{ exitCode: 0, stdout: 'Answer: 5' }, 'failed', 'wrong_answer', 'expected "4"'],
  [{ timedOut: true }, 'failed', 'timeout', 'ran out of time'],
  [{ exitCode: 127, output: 'sh: pytest: not found' }, 'error', 'error', 'pytest: not found'],
])('%j is %s', async (outcome, status, kind, words) => {
  const run = await start(hello, {}, { tasks: [{ id: 'a', answer: '4' }] })
  const episode = await run.next()
  await ask(episode)
  await run.report(episode, outcome)
  expect(await run.results()).toMatchObject([{ status, diagnosis: { kind, text: expect.stringContaining(words) } }])
})

test("a failure after an outage is an error, unless the program's own retry got through", async () => {
  let isDown = true
  const script = (body, wire) => (isDown ? refuse(wire.response, 503, 'down') : hello(body, wire))
  const run = await start(script, {}, { tasks: [{ id: 'gives-up' }, { id: 'falls-back' }, { id: 'retries' }] })
  for (const exitCode of [1, 0, 1]) {
    const episode = await run.next()
    expect((await ask(episode)).status).toBe(502)
    isDown = episode.task.id !== 'retries'
    if (!isDown) await ask(episode)
    await run.report(episode, { exitCode })
  }
  expect((await run.results()).map(({ status }) => status)).toEqual(['error', 'error', 'failed'])
})

test('a spent budget stops it, and after an extension the replies that were paid for cost nothing again', async () => {
  const run = await start(hello, { budgetUsd: 0.001, maxOutputTokens: 30 })
  const later = { messages: [...messages, say('Hello.'), ...messages] }
  const first = await run.next()
  expect([(await ask(first)).status, (await ask(first, later)).status]).toEqual([200, 402])
  expect((await run.report(first, { exitCode: 1 })).status).toBe(409)
  expect(await stage.rostrum.finished(run.id)).toMatchObject({ status: 'stopped', progress: { finished: 0 } })

  await stage.rostrum.call('POST', `${run.path}/extend`, { budgetUsd: 1 })
  const again = await run.next()
  expect([(await ask(again)).body.usage.cost, (await ask(again, later)).status]).toEqual([COST_USD, 200])
  await run.report(again, { exitCode: 0 })
  expect(await run.results()).toMatchObject([
    { status: 'passed', turns: 2, costUsd: 2 * COST_USD, messages: { length: 4 } },
  ])
  expect(run.seen()).toHaveLength(2)
})

test.each([
  [{ maxTurns: 1 }, 'turn_limit'],
  [{ constraints: { maxCostUsd: 0.001 }, maxOutputTokens: 30 }, 'cost_limit'],
])('%j holds for calls made at once, and counts against the model', async (settings, kind) => {
  const run = await start(hello, settings)
  const episode = await run.next()
  const replies = await Promise.all([ask(episode), ask(episode), ask(episode)])
  expect(replies.filter(({ status }) => status === 200)).toHaveLength(1)
  await run.report(episode, { exitCode: 3 })
  expect(await run.results()).toMatchObject([{ status: 'failed', diagnosis: { kind } }])
})

test('three episodes without a call stop it, and say why', async () => {
  const run = await start(hello, {}, { tasks: ['a', 'b', 'c', 'd', 'e'].map((id) => ({ id })) })
  for (let episode = await run.next(); episode; episode = await run.next()) {
    await run.report(episode, { exitCode: 0 })
    await until(async () => (await stage.rostrum.request('GET', `/v1/episodes/${episode.id}`)).body.status === 'error')
  }
  const { status, reason, progress } = await stage.rostrum.finished(run.id)
  expect([status, progress.errors < 5, reason]).toEqual([
    'stopped',
    true,
    expect.stringContaining('probably ignores OPENAI_BASE_URL'),
  ])
})

test('an episode goes out again when its runner falls silent, or the server dies, and not while it is renewed', async () => {
  const run = await start(hello)
  const first = await run.next({ leaseSeconds: 1 })
  await ask(first)
  for (const _ of [1, 2, 3]) {
    await sleep(400)
    expect((await run.report(first, { running: true })).status).toBe(204)
  }
  const second = await run.next()
  expect([second.id, (await ask(first)).status]).toEqual([first.id, 401])

  await stage.rostrum.kill()
  await stage.rostrum.start()
  expect((await run.report(second, { exitCode: 1 })).status).toBe(409)
  const third = await until(run.next)
  await ask(third)
  await run.report(third, { exitCode: 0 })
  expect([(await run.results())[0].costUsd, run.seen().length]).toEqual([COST_USD, 1])
})

test('no more go out at once than its concurrency', async () => {
  const run = await start(hello, { concurrency: 2 }, { tasks: ['a', 'b', 'c'].map((id) => ({ id })) })
  const [first] = [await run.next(), await run.next()]
  const third = run.next()
  expect(await Promise.race([third, sleep(300, 'waiting')])).toBe('waiting')
  await run.report(first, { exitCode: 1 })
  expect((await third).task.id).toBe('c')
  expect(await stage.rostrum.call('POST', `${run.path}/cancel`)).toMatchObject({ status: 'cancelled' })
  expect((await ask(await third)).status).toBe(401)
})

test("with `replaces`, other names reach their own models, and are no part of the model's cost or conversation", async () => {
  const judged = await stage.scripted('referee', hello)
  await stage.scripted(
    'vectors',
    (_body, { response }) => void response.end('{"data": [], "usage": {"prompt_tokens": 500}}'),
  )
  const run = await start(hello, { replaces: ['any-name'] })
  const episode = await run.next()
  const options = { key: episode.token }
  await ask(episode)
  await stage.chat('referee', { messages: [{ role: 'user', content: 'Grade this.' }] }, options)
  await stage.rostrum.call('POST', '/v1/embeddings', { model: 'vectors', input: 'Hi' }, options)
  await run.report(episode, { exitCode: 0 })
  expect(await run.results()).toMatchObject([
    { turns: 1, costUsd: COST_USD + 0.001, judgeCostUsd: COST_USD, messages: { length: 2 } },
  ])
  expect([run.seen().length, judged().length]).toEqual([1, 1])
})

test('a token reaches no model that its key could not', async () => {
  await stage.scripted('forbidden', hello)
  const { key } = await stage.rostrum.call('POST', '/v1/keys', {
    name: 'narrow',
    scopes: ['evaluate'],
    models: ['referee'],
  })
  const run = await start(hello, { models: ['referee'], replaces: ['any-name'] }, { key })
  const episode = await run.next()
  expect((await stage.chat('forbidden', {}, { key: episode.token })).status).toBe(403)
  expect((await ask(episode, { models: ['forbidden'] })).status).toBe(403)
  await stage.rostrum.call('POST', `${run.path}/cancel`)
})

test('a router is evaluated on a program, and trained from one', async () => {
  await stage.scripted('big', hello)
  await stage.scripted('small', hello, { price: { input: 0.1, output: 0.1 } })
  await stage.rostrum.call('POST', '/v1/models', { id: 'auto', kind: 'router', models: ['big', 'small'] })
  const tasks = Array.from({ length: 12 }, (_, index) => ({ id: `task-${index}` }))
  const run = await start(hello, { models: ['big', 'small', 'auto'] }, { tasks })
  for (let episode = await run.next(); episode; episode = await run.next()) {
    await ask(episode, { messages: [{ role: 'user', content: `Question ${episode.task.id}` }] })
    await run.report(episode, { exitCode: 0 })
  }
  const routed = (await run.results()).find(({ model }) => model === 'auto')
  expect(routed.decisions).toMatchObject([{ by: 'auto' }])
  const { id } = await stage.rostrum.call('POST', '/v1/models/auto/train', { evaluations: [run.id] })
  expect(await stage.rostrum.job(id)).toMatchObject({ status: 'done' })
})

test.each([
  [{ models: ['baseline/reference'] }, 'scripted_model'],
  [{ suite: 'viaggi', timeoutSeconds: 5 }, 'misplaced_setting'],
  [{ suite: { id: 'viaggi', tasks: [{ id: 'a' }] } }, 'built_in_suite'],
  [{ suite: { id: 'twice', tasks: [{ id: 'a' }, { id: 'a' }] } }, 'invalid_value'],
])('%j is refused', async (fields, code) => {
  const body = { suite: { id: 'mine', tasks: [{ id: 'a' }] }, models: ['big'], ...fields }
  expect((await stage.rostrum.request('POST', '/v1/evaluations', body)).body.error.code).toBe(code)
})

test.each([[{ maxTurns: 3 }], [{ constraints: { maxCostUsd: 0.003 } }]])(
  'calls that are billed and fail count against %j, and their episode is an error',
  async (limit) => {
    const breaksOff = (_body, { response }) => void response.end(delta({ content: 'Hel' }))
    const run = await start(breaksOff, { ...limit, maxOutputTokens: 30 })
    const episode = await run.next()
    for (let tries = 0; tries < 12; tries++) await ask(episode, { stream: true })
    await run.report(episode, { exitCode: 1 })
    expect(await run.results()).toMatchObject([{ status: 'error' }])
    expect(run.seen().length).toBeLessThanOrEqual(limit.maxTurns ?? 9)
    expect((await stage.rostrum.call('GET', run.path)).costUsd).toBeLessThanOrEqual(0.003)
  },
)

test('a timeout is an error if the time went on waiting for a slot, and a failure if it went on the model', async () => {
  const seen = await stage.scripted('busy', (body, wire) => sleep(1200).then(() => hello(body, wire)), {
    maxConcurrency: 1,
  })
  await stage.rostrum.call('POST', '/v1/models', { id: 'over-busy', kind: 'cascade', models: ['busy'] })
  const run = await start(hello, { models: ['over-busy'], timeoutSeconds: 2 }, { tasks: [{ id: 'a' }, { id: 'b' }] })
  const episodes = [await run.next(), await run.next()]
  const first = ask(episodes[0])
  await until(() => seen().length === 1)
  await Promise.all([first, ask(episodes[1])])
  for (const episode of episodes) await run.report(episode, { timedOut: true })
  expect((await run.results()).map(({ diagnosis }) => diagnosis.kind)).toEqual(['timeout', 'error'])
})

test('a program that gives up while its request is being retried has met an outage', async () => {
  const run = await start((_body, { response }) => refuse(response, 429, 'Slow down.', { 'retry-after': '3' }))
  const episode = await run.next()
  const request = {
    method: 'POST',
    headers: { authorization: `Bearer ${episode.token}` },
    body: JSON.stringify({ model: 'x', messages }),
  }
  const hangUp = new AbortController()
  const asked = fetch(`${stage.rostrum.url}/v1/chat/completions`, { ...request, signal: hangUp.signal }).catch(
    () => undefined,
  )
  await until(() => run.seen().length > 0)
  await sleep(1100)
  hangUp.abort()
  await asked
  await run.report(episode, { exitCode: 1 })
  expect(await run.results()).toMatchObject([{ status: 'error' }])
})

test("a refusal makes a failure an error, whether the provider's or Rostrum's, until a later turn is answered", async () => {
  const script = (body, wire) =>
    body.messages[0].content === 'Long'
      ? refuse(wire.response, 400, { code: 'context_length_exceeded' })
      : hello(body, wire)
  const steps = {
    long: (episode) => ask(episode, { messages: [{ role: 'user', content: 'Long' }] }),
    malformed: (episode) => ask(episode, { messages: 'none' }),
    unknown: ({ token }) => stage.rostrum.request('POST', '/v1/moderations', {}, { key: token }),
    list: ({ token }) => stage.rostrum.call('GET', '/v1/models', undefined, { key: token }),
    good: ask,
  }
  const ids = ['long good', 'good malformed', 'unknown', 'unknown list good']
  const run = await start(script, {}, { tasks: ids.map((id) => ({ id })) })
  for (const id of ids) {
    const episode = await run.next()
    for (const step of id.split(' ')) await steps[step](episode)
    await run.report(episode, { exitCode: 1 })
  }
  const refused = (route) => ({
    status: 'error',
    diagnosis: { text: expect.stringContaining(`refused the program's POST ${route}`) },
  })
  expect(await run.results()).toMatchObject([
    { status: 'failed' },
    refused('/v1/chat'),
    refused('/v1/moderations'),
    { status: 'failed' },
  ])
})

test('tasks that need no model stop nothing, if one that is still running has asked it', async () => {
  const run = await start(hello, {}, { tasks: [...'abcde'].map((id) => ({ id })) })
  const slow = await run.next()
  await ask(slow)
  for (let quick = 0; quick < 3; quick++) await run.report(await run.next(), { exitCode: 0 })
  await run.report(slow, { exitCode: 0 })
  await run.report(await until(run.next), { exitCode: 0 })
  expect(await stage.rostrum.finished(run.id)).toMatchObject({ status: 'done' })
})

test("a cascade's votes are not paid for again after a budget cut its request off", async () => {
  const members = { red: 2, green: 2, blue: 2000 }
  const seen = await Promise.all(
    Object.entries(members).map(([id, output]) =>
      stage.scripted(
        id,
        speaking(() => ({ text: id })),
        { price: { input: 2, output } },
      ),
    ),
  )
  await stage.rostrum.call('POST', '/v1/models', { id: 'colours', kind: 'cascade', models: Object.keys(members) })
  const run = await start(hello, { models: ['colours'], budgetUsd: 0.01, maxOutputTokens: 30 })
  expect((await ask(await run.next())).status).toBe(402)
  await stage.rostrum.finished(run.id)
  await stage.rostrum.call('POST', `${run.path}/extend`, { budgetUsd: 1 })
  const episode = await run.next()
  await ask(episode)
  await run.report(episode, { exitCode: 0 })
  const [{ costUsd }] = await run.results()
  expect([seen.map((each) => each().length), costUsd]).toEqual([
    [1, 1, 1],
    (await stage.rostrum.call('GET', run.path)).costUsd,
  ])
})

test("a check's calls are no part of a single model's cost, and are neither its turns nor proof that the program made a call", async () => {
  const run = await start(hello, { verifies: true, maxTurns: 1 }, { tasks: [{ id: 'asks' }, { id: 'silent' }] })
  for (const asks of [true, false]) {
    const episode = await run.next()
    if (asks) await ask(episode)
    await run.report(episode, { running: true, checking: true })
    expect((await ask(episode)).status).toBe(200)
    await run.report(episode, { exitCode: 0, verified: true })
  }
  expect(await run.results()).toMatchObject([
    { status: 'passed', turns: 1, costUsd: COST_USD, checkCostUsd: COST_USD },
    { status: 'error' },
  ])
})
