import { createHash } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { hashSeed } from '../../src/core/random.ts'
import { library } from '../suites/modules.ts'
import { until } from '../support/server.ts'
import { callTool, callTools, say } from '../support/stand-in.ts'
import { expertly, startForTrainers } from '../support/trainer.ts'

const EMMA = { suite: 'library', task: 'lend-emma' }
const lend = () => callTool('lend', { id: 'b1' })
const keyed = (key) => ({ headers: { 'idempotency-key': key } })

let server: Awaited<ReturnType<typeof startForTrainers>>
let held: Promise<void> | undefined

/** Keeps the large expert from answering, until the result is called. */
function holdLarge() {
  let release: () => void
  held = new Promise((resolve) => {
    release = resolve
  })
  return release
}

beforeAll(async () => {
  server = await startForTrainers(async (body) => {
    if (body.model === 'scripted-user') return say(body.messages.length > 3 ? '###STOP###' : 'Emma, please.')
    if (body.model === 'scripted-large') await held
    return expertly(body)
  })
})
afterAll(() => server.stop())

const open = (body, options = {}) => server.open(body, options)
const step = (id, message, options = {}) => server.step(id, message, options)
const show = (id) => server.rostrum.call('GET', `/v1/episodes/${id}`)

async function refusal(path, body, options = {}) {
  const response = await server.rostrum.request('POST', path, body, options)
  return [response.status, response.body.error?.code]
}
const stepRefusal = (id, message, options = {}) => refusal(`/v1/episodes/${id}/step`, { message }, options)

// This comes first, while no other episode is open.
test('abandoned episodes leave nothing on the disk, and no file each', async () => {
  const { folder } = server.rostrum
  const files = () =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => /Stepper.*\.sqlite/.test(name))
  // A file may go between the listing and the reading.
  const read = (name) => readFile(join(folder, name), 'latin1').catch(() => '')
  const isOnDisk = async () => (await Promise.all(files().map(read))).join().includes('a-needle')
  await Promise.all(Array.from({ length: 30 }, () => open({ ...EMMA, group: 'a-needle', idleSeconds: 2 })))
  expect(await isOnDisk()).toBe(true)
  expect(files().filter((name) => name.endsWith('.sqlite')).length).toBeLessThan(20)
  await until(async () => !(await isOnDisk()), 40_000)
})

describe('an episode', () => {
  test('is played step by step, graded and kept', async () => {
    const { id, messages, tools } = await open(EMMA)
    expect(messages.map(({ content }) => content)).toEqual(['You run the library desk.', 'Lend me Emma.'])
    expect(tools.map((tool) => tool.function.name)).toEqual(['find', 'lend'])
    const call = lend()
    const result = { role: 'tool', tool_call_id: call.tool_calls[0].id, content: expect.stringContaining('ok') }
    expect(await step(id, call)).toMatchObject({ messages: [result], done: false, passed: null })
    expect(await show(id)).toMatchObject({ status: 'running', turns: 1, task: 'lend-emma' })
    expect(await step(id, say('Done.'))).toMatchObject({ messages: [], done: true, passed: true, costUsd: 0 })
    expect(await show(id)).toMatchObject({ status: 'passed', turns: 2, model: 'trainer/default' })
    expect(await stepRefusal(id, say('More.'))).toEqual([409, 'episode_ended'])
  })

  test('fails with a diagnosis, at its turn limit or when its tokens run out', async () => {
    const limited = await open({ ...EMMA, maxTurns: 1 })
    const last = await step(limited.id, callTool('find', { title: 'Emma' }))
    expect(last).toMatchObject({ done: true, passed: false, diagnosis: { kind: 'turn_limit' } })
    const cut = await open(EMMA)
    const move = { message: say('I will'), finishReason: 'length' }
    const answer = await server.rostrum.call('POST', `/v1/episodes/${cut.id}/step`, move)
    expect(answer).toMatchObject({ done: true, passed: false, diagnosis: { kind: 'cut_off_reply' } })
  })

  test('draws the same variant from the same seed', async () => {
    const { data } = await server.rostrum.call('GET', '/v1/suites/viaggi-long/tasks')
    const opened = await Promise.all([1, 1, 2].map((seed) => open({ suite: 'viaggi-long', task: data[0].id, seed })))
    expect(opened[0].messages).toEqual(opened[1].messages)
    expect(opened[0].messages).not.toEqual(opened[2].messages)
  })

  test('has a simulated user, who must be named', async () => {
    const tasks = `{ id: 'chat', prompt: 'Hello.', user: 'You want Emma.', solve(call) { call('lend', { id: 'b1' }) } }`
    await server.rostrum.call('POST', '/v1/suites', { id: 'talk', source: library({ tasks }) })
    const user = { id: 'scripted-user', baseUrl: server.standIn.url, price: { input: 1, output: 1 } }
    await server.rostrum.call('POST', '/v1/models', user)
    expect(await refusal('/v1/episodes', { suite: 'talk', task: 'chat' })).toEqual([422, 'missing_user'])
    const { id } = await open({ suite: 'talk', task: 'chat', user: user.id })
    expect((await step(id, say('Which book?'))).messages).toEqual([{ role: 'user', content: 'Emma, please.' }])
    await step(id, lend())
    expect(await step(id, say('Lent.'))).toMatchObject({ done: true, passed: true, costUsd: 0 })
    expect((await show(id)).userCostUsd).toBeGreaterThan(0)
  })

  test.each([
    [{ suite: 'none', task: 'x' }, 404, 'suite_not_found'],
    [{ ...EMMA, task: 'x' }, 422, 'task_not_found'],
    [{ ...EMMA, expert: ['scripted-small'] }, 400, 'unknown_field'],
    [{ ...EMMA, experts: ['nobody'] }, 404, 'model_not_found'],
    [{ ...EMMA, experts: ['baseline/reference'] }, 422, 'scripted_model'],
    [{ ...EMMA, experts: ['scripted-small'], constraints: { localOnly: true } }, 422, 'constraints_unmet'],
    [{ ...EMMA, tools: ['nothing'] }, 404, 'tool_not_found'],
  ])('is refused for %j', async (body, status, code) => {
    expect(await refusal('/v1/episodes', body)).toEqual([status, code])
  })
})

describe("a trainer's message", () => {
  test.each([
    ['a call in the text', say('<think>Hm.</think><tool_call>{"name":"lend","arguments":{"id":"b1"}}</tool_call>')],
    ['arguments as an object, and no id', { tool_calls: [{ function: { name: 'lend', arguments: { id: 'b1' } } }] }],
    ['arguments encoded twice', callTool('lend', JSON.stringify('{"id":"b1"}'))],
  ])('is read with %s', async (_name, message) => {
    const { id } = await open(EMMA)
    const answer = await step(id, message)
    expect(answer.messages[0].tool_call_id).toBe(answer.message.tool_calls[0].id)
    expect((await step(id, say('Done.'))).passed).toBe(true)
    expect(Object.keys((await show(id)).repairs)).not.toEqual([])
  })

  test("gets a tool error for the policy's rubbish, under the trainer's own ids", async () => {
    const { id } = await open(EMMA)
    for (const call of [callTool('lend', '{"id": '), callTool('burn', {}), callTool('lend', { id: 7 })]) {
      call.tool_calls[0].id = 'same'
      const result = { tool_call_id: 'same', content: expect.stringContaining('error') }
      expect(await step(id, call)).toMatchObject({ done: false, failedCalls: ['same'], messages: [result] })
    }
  })

  test("is refused where the trainer's own code is at fault, and the episode goes on", async () => {
    const { id } = await open(EMMA)
    for (const message of [
      undefined,
      'text',
      {},
      { role: 'user', content: 'x' },
      { content: 7 },
      { tool_calls: 'x' },
    ]) {
      expect((await stepRefusal(id, message))[0]).toBe(400)
    }
    expect(await show(id)).toMatchObject({ status: 'running', turns: 0 })
  })
})

describe('steps that are repeated or concurrent', () => {
  test('play once under one Idempotency-Key, even after the end', async () => {
    const [{ id }, twin] = await Promise.all([open(EMMA, keyed('open')), open(EMMA, keyed('open'))])
    expect(twin.id).toBe(id)
    expect(await refusal('/v1/episodes', { ...EMMA, seed: 1 }, keyed('open'))).toEqual([409, 'idempotency_conflict'])
    const call = lend()
    const answers = await Promise.all([1, 2, 3].map(() => step(id, call, keyed('a'))))
    expect(answers).toEqual([answers[0], answers[0], answers[0]])
    expect(await stepRefusal(id, say('Other.'), keyed('a'))).toEqual([409, 'idempotency_conflict'])
    const last = await step(id, say('Done.'), keyed('b'))
    expect(last.passed).toBe(true)
    expect(await step(id, say('Done.'), keyed('b'))).toEqual(last)
    expect(await step(id, call, keyed('a'))).toEqual(answers[0])
  })

  test('take turns without a key, and only one of them ends the episode', async () => {
    const { id } = await open(EMMA)
    await Promise.all([1, 2, 3].map(() => step(id, callTools(['find', { title: 'Emma' }], ['find', { title: 'x' }]))))
    const endings = await Promise.all([1, 2, 3].map(() => stepRefusal(id, say('Done.'))))
    expect(endings.map(([status]) => status).sort()).toEqual([200, 409, 409])
    expect((await show(id)).messages.map(({ role }) => role[0]).join('')).toBe('suattattatta')
  })
})

describe('a key', () => {
  const newKey = (fields) =>
    server.rostrum.call('POST', '/v1/keys', { name: 'trainer', scopes: ['evaluate'], ...fields })

  test('names only its own models, and steps only its own episodes', async () => {
    const [{ key }, other] = await Promise.all([newKey({ models: ['scripted-small'] }), newKey({})])
    const forbidden = { ...EMMA, experts: ['scripted-large'] }
    expect(await refusal('/v1/episodes', forbidden, { key })).toEqual([403, 'model_not_allowed'])
    const { id } = await open({ ...EMMA, experts: ['scripted-small'] }, { key })
    expect(await stepRefusal(id, lend(), { key: other.key })).toEqual([403, 'not_your_episode'])
  })

  test('stops a step at its budget, which goes on without doubling once the budget is raised', async () => {
    const { key, id: keyId } = await newKey({ budgetUsd: 0.0001 })
    const { id } = await open({ ...EMMA, experts: ['scripted-small'] }, { key })
    await step(id, lend(), { key })
    const turn = callTool('expert-1', { question: 'France?' })
    const before = server.standIn.exchanges.length
    expect(await stepRefusal(id, turn, { key })).toEqual([402, 'budget_spent'])
    expect(server.standIn.exchanges).toHaveLength(before)
    expect(await stepRefusal(id, say('Never mind.'), { key })).toEqual([409, 'step_unfinished'])
    await server.rostrum.call('PATCH', `/v1/keys/${keyId}`, { budgetUsd: 1 })
    expect((await step(id, turn, { key })).messages[0].content).toBe('Answer: Paris')
    const { passed, costUsd } = await step(id, say('Done.'), { key })
    expect(passed).toBe(true)
    expect(await server.rostrum.all('/v1/usage?by=key')).toContainEqual(
      expect.objectContaining({ group: keyId, costUsd }),
    )
  })
})

describe('storage', () => {
  test('forgets an episode that is idle or abandoned, but not one that is being stepped', async () => {
    const [idle, busy, abandoned] = await Promise.all([1, 3, 60].map((idleSeconds) => open({ ...EMMA, idleSeconds })))
    await server.rostrum.call('DELETE', `/v1/episodes/${abandoned.id}`)
    for (let count = 0; count < 7; count++) await Promise.all([step(busy.id, lend()), sleep(500)])
    for (const { id } of [idle, abandoned]) {
      expect(await stepRefusal(id, lend())).toEqual([404, 'episode_not_found'])
      expect((await server.rostrum.request('GET', `/v1/episodes/${id}`)).status).toBe(404)
    }
  })

  test('keeps a busy episode in memory, and replays an idle one, when its object holds too many', async () => {
    // An Idempotency-Key decides an episode's id, and the id its object.
    const idOf = (key) => `ep_${createHash('sha256').update(`admin ${key}`).digest('hex').slice(0, 24)}`
    const keys = Array.from({ length: 1000 }, (_, index) => `crowd-${index}`)
    const [busyKey, idleKey, ...others] = keys.filter((key) => hashSeed(idOf(key)) % 16 === 0).slice(0, 36)
    const busy = await open({ ...EMMA, experts: ['scripted-large'] }, keyed(busyKey))
    const idle = await open(EMMA, keyed(idleKey))
    expect([busy.id, others.length]).toEqual([idOf(busyKey), 34])
    for (const { id } of [busy, idle]) await step(id, lend())
    const before = server.standIn.exchanges.length
    const release = holdLarge()
    const asking = step(busy.id, callTool('expert-1', { question: 'Spain?' }))
    await until(() => server.standIn.exchanges.length > before)
    for (const key of others) await open(EMMA, keyed(key))
    release()
    expect((await asking).messages[0].content).toBe('Answer: Madrid')
    for (const { id } of [busy, idle]) expect((await step(id, say('Done.'))).passed).toBe(true)
  })

  test('finishes a step whose client hung up, and answers its retry from that', async () => {
    const { id } = await open({ ...EMMA, experts: ['scripted-large'] })
    const turn = callTool('expert-1', { question: 'Spain?' })
    const before = server.standIn.exchanges.length
    const release = holdLarge()
    const hangUp = new AbortController()
    const headers = { authorization: `Bearer ${server.rostrum.key}`, 'idempotency-key': 'once' }
    const request = { method: 'POST', headers, body: JSON.stringify({ message: turn }), signal: hangUp.signal }
    const sent = fetch(`${server.rostrum.url}/v1/episodes/${id}/step`, request)
    await until(() => server.standIn.exchanges.length > before)
    hangUp.abort()
    await expect(sent).rejects.toThrow()
    expect((await show(id)).status).toBe('running')
    release()
    expect((await step(id, turn, keyed('once'))).messages[0].content).toBe('Answer: Madrid')
    expect(server.standIn.exchanges).toHaveLength(before + 1)
  })

  test('survives a kill in the middle of a step, and pays again only for the call in flight', async () => {
    const { id } = await open({ ...EMMA, experts: ['scripted-small', 'scripted-large'] })
    const call = callTool('call_expert', { expert: 'expert-1' })
    const first = await step(id, call, keyed('first'))
    const turn = callTools(['expert-1', { question: 'Italy?' }], ['expert-2', { question: 'Japan?' }])
    const before = server.standIn.exchanges.length
    const release = holdLarge()
    const cut = step(id, turn).catch(() => 'cut')
    await until(() => server.standIn.exchanges.length === before + 2)
    await server.rostrum.kill()
    expect(await cut).toBe('cut')
    release()
    await server.rostrum.start()

    expect(await show(id)).toMatchObject({ status: 'running', turns: 2 })
    expect(await step(id, call, keyed('first'))).toEqual(first)
    expect((await step(id, turn)).messages.map(({ content }) => content)).toEqual(['Answer: Rome', 'Answer: Tokyo'])
    const asked = server.standIn.exchanges.slice(before).map(({ body }) => body.model)
    expect(asked).toEqual(['scripted-small', 'scripted-large', 'scripted-large'])
    expect((await step(id, say('Done.'))).passed).toBe(true)
  })
})
