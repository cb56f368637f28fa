import { expect, test } from 'vitest'
import { useScriptedServer } from '../support/scripted.ts'
import { say } from '../support/stand-in.ts'

const stage = useScriptedServer({ input: 1, output: 100 })
const { scripted, chat, callsOf, keyWithBudget } = stage

/** A reply of 1,000 tokens, which is $0.10 at the base price. */
function answerOnTier({ service_tier }, { response }) {
  const choices = [{ index: 0, message: say('Done.'), finish_reason: 'stop' }]
  const usage = { prompt_tokens: 0, completion_tokens: 1000 }
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ choices, usage, service_tier }))
}

test("a tier that a model's own price does not cover is booked as a high estimate", async () => {
  await scripted('tiered', answerOnTier)
  for (const service_tier of ['default', 'flex', 'ultrafast']) await chat('tiered', { service_tier })
  expect(await callsOf('tiered')).toMatchObject([
    { costUsd: 0.1, costSource: 'price' },
    { costUsd: 0.1, costSource: 'estimate' },
    { costUsd: 0.6, costSource: 'estimate', price: { input: 6, output: 600 } },
  ])
})

test("a model's own price covers the tier in its params, and a free model is free on any", async () => {
  await scripted('always-fast', answerOnTier, { params: { service_tier: 'ultrafast' } })
  await scripted('free', answerOnTier, { price: { input: 0, output: 0 } })
  await chat('always-fast')
  await chat('free', { service_tier: 'ultrafast' })
  expect(await callsOf('always-fast')).toMatchObject([{ costUsd: 0.1, costSource: 'price' }])
  expect(await callsOf('free')).toMatchObject([{ costUsd: 0, costSource: 'price' }])
})

test('a budget that would hold only the base price refuses an unknown tier', async () => {
  const seen = await scripted('budgeted', answerOnTier)
  const { key } = await keyWithBudget(0.3)
  expect((await chat('budgeted', { service_tier: 'ultrafast', max_tokens: 1000 }, { key })).status).toBe(402)
  expect((await chat('budgeted', { max_tokens: 1000 }, { key })).status).toBe(200)
  expect(seen()).toHaveLength(1)
})

test('the command line takes a rate for one-hour cache writes', async () => {
  await stage.rostrum.cli(['models', 'add', 'cached', '--base-url', stage.standIn.url, '--price', '1,2,3,4,5'])
  expect((await stage.rostrum.call('GET', '/v1/models/cached')).price).toMatchObject({ cacheWrite: 4, cacheWrite1h: 5 })
})

test('a row names the model that was requested: in the proxy, in an evaluation and in its export', async () => {
  const { rostrum } = stage
  await scripted('member', () => say('Done.'))
  await rostrum.call('POST', '/v1/models', { id: 'auto', kind: 'router', models: ['member'] })
  await chat('member')
  await chat('auto')
  await rostrum.call('POST', '/v1/models/member/check', {})
  expect((await callsOf('member')).map(({ requestedModel }) => requestedModel)).toEqual(['member', 'auto', null])

  const { id } = await rostrum.evaluate({ suite: 'viaggi-long', models: ['auto'], tasks: ['L5'], repetitions: 1 })
  const expected = { model: 'member', requestedModel: 'auto' }
  expect((await rostrum.all(`/v1/calls?evaluation=${id}`))[0]).toMatchObject(expected)
  const exported = await rostrum.call('GET', `/v1/evaluations/${id}/episodes?format=jsonl`)
  expect(JSON.parse(exported).calls[0]).toMatchObject(expected)
})
