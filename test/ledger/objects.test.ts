// Accounts whose objects, or whose callers, die while the rest of the server goes on, as happens when it is deployed.
import { rmSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startGuardedRostrum } from '../support/guarded-server.ts'
import { messages } from '../support/scripted.ts'
import { tempFolder, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'

const folder = tempFolder()
const usage = { prompt_tokens: 1, completion_tokens: 10 }
const [ANSWERED_USD, WORST_USD] = [0.01, 0.1]
const held = new Map()
let rostrum: Awaited<ReturnType<typeof startGuardedRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>

beforeAll(async () => {
  rostrum = await startGuardedRostrum(folder)
  standIn = await startStandIn(async ({ model }) => {
    if (model === 'crowded') await sleep(20)
    if (!held.has(model)) await new Promise((answer) => held.set(model, answer))
    return { message: say('Hi.'), usage }
  })
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
  rmSync(folder, { recursive: true })
})

/** Starts a call that the model holds, in the proxy or in an evaluation, under a key's budget. */
async function startCall(model, where) {
  await rostrum.call('POST', '/v1/models', { id: model, baseUrl: standIn.url, price: { input: 0, output: 1000 } })
  const { id: keyId, key } = await rostrum.call('POST', '/v1/keys', {
    name: model,
    scopes: ['chat', 'evaluate'],
    budgetUsd: 1,
  })
  const request = {
    suite: 'viaggi',
    tasks: ['B1'],
    models: [model],
    repetitions: 1,
    maxOutputTokens: 100,
    budgetUsd: 1,
  }
  const evaluation = where === 'evaluation' && (await rostrum.call('POST', '/v1/evaluations', request, { key })).id
  const done = evaluation
    ? rostrum.finished(evaluation)
    : rostrum.call('POST', '/v1/chat/completions', { model, messages, max_tokens: 100 }, { key })
  await until(() => held.has(model))
  async function books() {
    const rows = (await rostrum.all(`/v1/calls?model=${model}`)).map(({ status, costUsd }) => [status, costUsd])
    return { rows, spentUsd: (await rostrum.call('GET', `/v1/keys/${keyId}`)).spentUsd }
  }
  return { names: { key: `key:${keyId}`, evaluation: `evaluation:${evaluation}` }, evaluation, done, books }
}

const reset = (binding, name, more = '') => rostrum.call('GET', `/guard/reset?binding=${binding}&name=${name}${more}`)

test.concurrent.for([
  ['proxy', 'key'],
  ['evaluation', 'evaluation'],
])("a call in the %s that its %s's object has booked as lost corrects the row", async ([where, kind], { expect }) => {
  const model = `survives-${where}`
  const { names, done, books } = await startCall(model, where)
  await reset('BUDGETS', names[kind], '&endsLeases')
  expect(await books()).toEqual({ rows: [['lost', WORST_USD]], spentUsd: WORST_USD })
  held.get(model)()
  await done
  expect(await books()).toEqual({ rows: [['ok', ANSWERED_USD]], spentUsd: ANSWERED_USD })
  expect(await rostrum.all(`/v1/usage?model=${model}`)).toMatchObject([{ calls: 1, costUsd: ANSWERED_USD }])
})

test.concurrent("a lease and a key's hold outlive a restart of their objects", async ({ expect }) => {
  const { names, done, books } = await startCall('keeps-hold', 'evaluation')
  await Promise.all([reset('BUDGETS', names.key), reset('BUDGETS', names.evaluation)])
  expect(await books()).toEqual({ rows: [], spentUsd: 0 })
  held.get('keeps-hold')()
  await done
  expect(await books()).toEqual({ rows: [['ok', ANSWERED_USD]], spentUsd: ANSWERED_USD })
})

test.concurrent('the call of a holder that dies becomes a lost row, while a slow call keeps its lease', async ({
  expect,
}) => {
  const [slow, dying] = [await startCall('slow', 'proxy'), await startCall('dying', 'evaluation')]
  await reset('RUNNERS', `${dying.evaluation}/0`)
  await dying.done
  await until(async () => (await dying.books()).rows.length === 2)
  expect(await dying.books()).toEqual({
    rows: [
      ['lost', WORST_USD],
      ['ok', ANSWERED_USD],
    ],
    spentUsd: 0.11,
  })
  expect((await slow.books()).rows).toEqual([])
  held.get('slow')()
  await slow.done
})

test("a call makes two requests to its key's object, and none to the directory", async () => {
  held.set('quick', undefined)
  await rostrum.call('POST', '/v1/models', { id: 'quick', baseUrl: standIn.url, price: { input: 0, output: 1 } })
  const { id, key } = await rostrum.call('POST', '/v1/keys', { name: 'own', scopes: ['chat'], budgetUsd: 1 })
  const chat = () => rostrum.call('POST', '/v1/chat/completions', { model: 'quick', messages }, { key })
  await chat()
  const before = await rostrum.call('GET', '/guard/ledger')
  for (let calls = 0; calls < 5; calls++) await chat()
  const after = await rostrum.call('GET', '/guard/ledger')
  expect(after[`key:${id}`] - before[`key:${id}`]).toBe(10)
  // An account that has become idle may leave the directory meanwhile.
  expect(after.ledger - before.ledger).toBeLessThan(5)
})

async function quickModel(model, budgetUsd) {
  held.set(model, undefined)
  await rostrum.call('POST', '/v1/models', { id: model, baseUrl: standIn.url, price: { input: 0, output: 1 } })
  const { id, key } = await rostrum.call('POST', '/v1/keys', { name: model, scopes: ['chat', 'evaluate'], budgetUsd })
  const chat = (max_tokens) => rostrum.call('POST', '/v1/chat/completions', { model, messages, max_tokens }, { key })
  return { id, key, chat }
}

test('a crowd of calls that wait for room makes a few requests each', async () => {
  const { id, chat } = await quickModel('crowded', 0.055)
  await Promise.all(Array.from({ length: 100 }, () => chat(10_000)))
  expect((await rostrum.call('GET', '/guard/ledger'))[`key:${id}`]).toBeLessThan(600)
})

test('an answered call is booked at its real cost, though its object was overloaded', async () => {
  const { chat } = await quickModel('overloaded', 1)
  await rostrum.call('GET', '/guard?overloadedCloses=2')
  await chat(10_000)
  expect(await rostrum.all('/v1/calls?model=overloaded')).toMatchObject([{ status: 'ok', costUsd: 0.00001 }])
})

test('a hold that reaches a key after its call was voided takes no room', async () => {
  const { key, chat } = await quickModel('delayed', 0.025)
  await rostrum.call('GET', '/guard?holdDelayMs=1500')
  const request = { suite: 'viaggi', tasks: ['B1'], models: ['delayed'], repetitions: 1, maxOutputTokens: 10_000 }
  const { id } = await rostrum.call('POST', '/v1/evaluations', request, { key })
  await until(async () => (await rostrum.call('GET', '/guard')).holdsDelayed > 0)
  await reset('BUDGETS', `evaluation:${id}`)
  await Promise.all([rostrum.finished(id), sleep(1600)])
  expect((await chat(20_000)).model).toBe('delayed')
}, 20_000)

test('while D1 takes no write, a sum is refused with the cause, and keys still show their spending', async () => {
  const { id, chat } = await quickModel('unwritten', 1)
  await rostrum.call('GET', '/guard?failingShare=1')
  await chat(10)
  expect((await rostrum.request('GET', '/v1/usage')).body.error.code).toBe('ledger_not_flushed')
  expect((await rostrum.all('/v1/keys')).find((key) => key.id === id).spentUsd).toBe(0.00001)
  await rostrum.call('GET', '/guard?failingShare=0')
  expect(await rostrum.all('/v1/usage?model=unwritten')).toMatchObject([{ calls: 1, costUsd: 0.00001 }])
})
