// Accounts whose objects, or whose callers, die while the rest of the server goes on, as happens when it is deployed.
import { rmSync } from 'node:fs'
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

const reset = (binding, name) => rostrum.call('GET', `/guard/reset?binding=${binding}&name=${name}`)

test.concurrent.for([
  ['proxy', 'key'],
  ['evaluation', 'evaluation'],
])(
  "a call in the %s outlives a restart of its %s's object, and then corrects its lost row",
  async ([where, kind], { expect }) => {
    const model = `survives-${where}`
    const { names, done, books } = await startCall(model, where)
    await reset('BUDGETS', names[kind])
    expect(await books()).toEqual({ rows: [['lost', WORST_USD]], spentUsd: WORST_USD })
    held.get(model)()
    await done
    expect(await books()).toEqual({ rows: [['ok', ANSWERED_USD]], spentUsd: ANSWERED_USD })
    expect(await rostrum.all(`/v1/usage?model=${model}`)).toMatchObject([{ calls: 1, costUsd: ANSWERED_USD }])
  },
)

test.concurrent("a key's hold on an evaluation's call outlives a restart of the key's object", async ({ expect }) => {
  const { names, done, books } = await startCall('keeps-hold', 'evaluation')
  await reset('BUDGETS', names.key)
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
