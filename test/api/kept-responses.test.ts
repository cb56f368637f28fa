import { setTimeout as sleep } from 'node:timers/promises'
import Anthropic from '@anthropic-ai/sdk'
import { beforeAll, expect, test } from 'vitest'
import { readRequest, speaking, weatherScript } from '../support/protocols.ts'
import { useScriptedServer } from '../support/scripted.ts'
import { startRostrum } from '../support/server.ts'

const stage = useScriptedServer({ input: 1, output: 2 })
const tools = [{ type: 'function', name: 'weather', parameters: { type: 'object' } }]
const respond = (body, options = {}) => stage.rostrum.request('POST', '/v1/responses', body, options)
const callsIn = ({ output }) => output.filter(({ type }) => type === 'function_call')
const resultsOf = (response) =>
  callsIn(response).map(({ call_id }) => ({ type: 'function_call_output', call_id, output: 'sunny' }))
const seen = {}

beforeAll(async () => {
  for (const protocol of ['chat', 'responses', 'messages'])
    seen[protocol] = await stage.scripted(protocol, speaking(weatherScript), { protocol })
})

test.each(['chat', 'responses', 'messages'])(
  'previous_response_id gives a %s model the whole conversation, without old instructions',
  async (model) => {
    const first = (await respond({ model, tools, instructions: 'Old rules.', input: 'First words.' })).body
    const second = (await respond({ model, tools, previous_response_id: first.id, input: resultsOf(first) })).body
    await stage.rostrum.kill()
    await stage.rostrum.start()
    const third = await respond({ model, tools, previous_response_id: second.id, input: 'Last words.', store: false })
    expect(third.body).toMatchObject({ previous_response_id: second.id, store: false })

    const last = seen[model]().at(-1)
    expect(readRequest(last)).toMatchObject({ results: [{}, {}], states: [expect.any(String), expect.any(String)] })
    expect(JSON.stringify(last.body)).toMatch(/First words.*One moment.*It is sunny and sunny.*Last words/)
    expect(JSON.stringify(last.body)).not.toContain('Old rules')
    if (model === 'responses') expect(seen[model]().map(({ body }) => body.store)).toEqual([false, false, false])
  },
)

test.each(['chat', 'responses'])('item_reference stands for the item, for a %s model', async (model) => {
  const first = (await respond({ model, tools, input: 'Hi' })).body
  const echoed = first.output.map((item) =>
    item.type === 'function_call' ? item : { type: 'item_reference', id: item.id },
  )
  await respond({ model, tools, input: [{ role: 'user', content: 'Hi' }, ...echoed, ...resultsOf(first)] })
  expect(readRequest(seen[model]().at(-1)).states).toHaveLength(1)
  expect(JSON.stringify(seen[model]().at(-1).body)).toContain('One moment.')
})

test('a client that echoes only the calls still gives the model its state back', async () => {
  const first = (await respond({ model: 'messages', tools, input: 'Hi' })).body
  await respond({
    model: 'messages',
    tools,
    input: [{ role: 'user', content: 'Hi' }, ...callsIn(first), ...resultsOf(first)],
  })
  expect(readRequest(seen.messages().at(-1)).states).toHaveLength(1)
})

test("a server that repeats its calls' ids does not get one person's state in another's conversation", async () => {
  const call = { id: 'call_0', type: 'function', function: { name: 'weather', arguments: '{}' } }
  const sent = await stage.scripted('counting', ({ messages }) => ({
    role: 'assistant',
    tool_calls: [call],
    ...(messages[0].content === 'Ada' && { reasoning_content: "Ada's secret" }),
  }))
  for (const content of ['Ada', 'Bob']) {
    const input = [{ role: 'user', content }]
    const first = (await respond({ model: 'counting', tools, input })).body
    await respond({ model: 'counting', tools, input: [...input, ...callsIn(first), ...resultsOf(first)] })
  }
  expect([1, 3].map((at) => sent()[at].body.messages[1].reasoning_content)).toEqual(["Ada's secret", undefined])
})

test('what is kept goes to another model without its reasoning', async () => {
  const other = await stage.scripted('other', speaking(weatherScript), { protocol: 'responses' })
  const first = (await respond({ model: 'responses', tools, input: 'Hi' })).body
  await respond({ model: 'other', tools, previous_response_id: first.id, input: resultsOf(first) })
  await respond({
    model: 'other',
    tools,
    input: [{ role: 'user', content: 'Hi' }, ...first.output.map(({ id }) => ({ id })), ...resultsOf(first)],
  })

  const claude = await stage.scripted('claude', speaking(weatherScript), { protocol: 'messages' })
  const create = (model, thread, messages) =>
    stage.rostrum.call('POST', '/v1/messages', {
      model,
      max_tokens: 9,
      thread,
      messages,
      ...(thread.type === 'create' && { tools: [{ name: 'weather', input_schema: {} }] }),
    })
  const { id, content } = await create('messages', { type: 'create' }, [{ role: 'user', content: 'Hi' }])
  const results = content.slice(2).map((call) => ({ type: 'tool_result', tool_use_id: call.id, content: 'sunny' }))
  await create('claude', { type: 'continue', previous_message_id: id }, [{ role: 'user', content: results }])
  expect([...other(), ...claude()].map(readRequest)).toMatchObject(Array(3).fill({ states: [], results: [{}, {}] }))
})

test('nothing is found by another key, after store: false, or by a made-up id, and nothing is then sent', async () => {
  const { key } = await stage.rostrum.call('POST', '/v1/keys', { name: 'other', scopes: ['chat'] })
  const kept = (await respond({ model: 'responses', tools, input: 'Hi' })).body
  const unkept = (await respond({ model: 'responses', tools, input: 'Hi', store: false })).body
  const before = seen.responses().length
  for (const [{ id, output }, options] of [
    [kept, { key }],
    [unkept, {}],
    [{ id: 'resp_1', output: [{ id: 'msg_1' }] }, {}],
  ]) {
    const byResponse = await respond({ model: 'responses', previous_response_id: id, input: 'Hi' }, options)
    expect(byResponse).toMatchObject({
      status: 400,
      body: { error: { code: 'previous_response_not_found', param: 'previous_response_id' } },
    })
    const byItem = await respond({ model: 'responses', input: [{ id: output[0].id }] }, options)
    expect(byItem).toMatchObject({ status: 400, body: { error: { code: 'item_not_found', param: 'input[0]' } } })
  }
  expect(seen.responses()).toHaveLength(before)
})

test('an id that its server gave to two items stands for neither', async () => {
  const item = (text) => ({
    id: 'msg_same',
    type: 'message',
    role: 'assistant',
    content: [{ type: 'output_text', text }],
  })
  await stage.scripted(
    'repetitive',
    speaking((_read, { input }) => ({ native: [item(`To ${input[0].content}`)] })),
    { protocol: 'responses' },
  )
  for (const input of ['Ada', 'Bob']) await respond({ model: 'repetitive', input })
  const { body } = await respond({ model: 'repetitive', input: [{ type: 'item_reference', id: 'msg_same' }] })
  expect(body.error.message).toContain('gave two items that id')
})

test('a conversation longer than a row comes back whole', async () => {
  const input = `x${'😀'.repeat(700_000)}`
  const sent = await stage.scripted(
    'long',
    speaking(() => ({ text: 'Read.' })),
  )
  const { id } = (await respond({ model: 'long', input })).body
  await respond({ model: 'long', previous_response_id: id, input: 'And?' })
  expect(sent()[1].body.messages[0].content === input).toBe(true)
})

test("Anthropic's tool runner finishes on a thread that is kept here", async () => {
  const client = new Anthropic({ baseURL: stage.rostrum.url, apiKey: stage.rostrum.key, maxRetries: 0 })
  const weather = {
    name: 'weather',
    input_schema: { type: 'object' },
    parse: (input) => input,
    run: ({ city }) => `sunny in ${city}`,
  }
  for (const model of ['chat', 'messages']) {
    const before = seen[model]().length
    const messages = [{ role: 'user', content: 'Hi' }]
    const { content } = await client.beta.messages.toolRunner({
      model,
      max_tokens: 100,
      system: 'Rules.',
      messages,
      tools: [weather],
    })
    expect(content.at(-1).text).toBe('It is sunny in Roma and sunny in Forlì.')
    const [, second, ...others] = seen[model]().slice(before)
    expect([readRequest(second).tools, second.body.thread, others]).toEqual([['weather'], undefined, []])
    expect(JSON.stringify(second.body)).toContain('Rules.')
  }
  const thread = { type: 'continue', previous_message_id: 'msg_gone' }
  await expect(
    client.beta.messages.create({ model: 'chat', max_tokens: 9, messages: [], thread }),
  ).rejects.toMatchObject({ status: 404, errorCode: 'thread_not_found' })
})

test('a response is gone once its time has passed since its last use', async () => {
  const brief = await startRostrum({ env: { ROSTRUM_KEEP_RESPONSES_SECONDS: '2' } })
  try {
    await brief.call('POST', '/v1/models', { id: 'long', baseUrl: stage.standIn.url })
    const { id } = await brief.call('POST', '/v1/responses', { model: 'long', input: 'Hi' })
    const goOn = () => brief.request('POST', '/v1/responses', { model: 'long', previous_response_id: id, input: 'Hi' })
    expect((await goOn()).status).toBe(200)
    await sleep(2100)
    expect((await goOn()).body.error.message).toContain('for 2 s after its last use')
  } finally {
    await brief.stop()
  }
})
