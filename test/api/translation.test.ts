// What reaches a model for a request in each protocol: all of it, its equivalent, or nothing.
import fc from 'fast-check'
import { beforeAll, describe, expect, test } from 'vitest'
import { anyJson, forAll } from '../support/fuzz.ts'
import { PROTOCOLS, speaking } from '../support/protocols.ts'
import { useScriptedServer } from '../support/scripted.ts'
import { CLIENTS, question } from '../support/stock-clients.ts'

const stage = useScriptedServer({ input: 1, output: 2 })
const PATHS = { chat: '/v1/chat/completions', responses: '/v1/responses', messages: '/v1/messages' }
const PNG = 'data:image/png;base64,AAAA'
const PDF = 'data:application/pdf;base64,BBBB'
const schema = { type: 'object', properties: { city: { type: 'string' } } }
const mark = { cache_control: { type: 'ephemeral' } }
const user = { role: 'user', content: 'Hi' }
const MINIMAL = {
  chat: { messages: [user] },
  responses: { input: 'Hi' },
  messages: { max_tokens: 100, messages: [user] },
}

let turn = { text: 'Hello.' }
beforeAll(async () => {
  for (const protocol of PROTOCOLS)
    await stage.scripted(
      protocol,
      speaking(() => turn),
      { protocol },
    )
})

/** The reply, and the request that reached the model, if one did. */
async function send(client, model, body, options = {}) {
  const { exchanges } = stage.standIn
  const before = exchanges.length
  const reply = await stage.rostrum.request('POST', PATHS[client], { model, ...MINIMAL[client], ...body }, options)
  return { ...reply, sent: exchanges[before]?.body, sentHeaders: exchanges[before]?.headers }
}

/** One request with an image, a file, a tool call, a schema and an effort, as each protocol writes it. */
const SAME = {
  chat: {
    messages: [
      { role: 'system', content: 'Be brief.' },
      {
        role: 'user',
        content: [
          { type: 'text', text: 'Where?' },
          { type: 'image_url', image_url: { url: PNG } },
          { type: 'file', file: { filename: 'a.pdf', file_data: PDF } },
        ],
      },
      {
        role: 'assistant',
        content: 'Looking.',
        tool_calls: [{ id: 'c1', type: 'function', function: { name: 'find', arguments: '{"city":"Roma"}' } }],
      },
      { role: 'tool', tool_call_id: 'c1', content: 'Found.' },
    ],
    tools: [{ type: 'function', function: { name: 'find', description: 'Finds.', parameters: schema } }],
    tool_choice: { type: 'function', function: { name: 'find' } },
    parallel_tool_calls: false,
    response_format: { type: 'json_schema', json_schema: { name: 'output', schema } },
    reasoning_effort: 'high',
    temperature: 0.5,
    max_tokens: 100,
  },
  responses: {
    input: [
      { type: 'message', role: 'system', content: 'Be brief.' },
      {
        type: 'message',
        role: 'user',
        content: [
          { type: 'input_text', text: 'Where?' },
          { type: 'input_image', image_url: PNG, detail: 'auto' },
          { type: 'input_file', filename: 'a.pdf', file_data: PDF },
        ],
      },
      { type: 'message', role: 'assistant', content: 'Looking.' },
      { type: 'function_call', call_id: 'c1', name: 'find', arguments: '{"city":"Roma"}' },
      { type: 'function_call_output', call_id: 'c1', output: 'Found.' },
    ],
    tools: [{ type: 'function', name: 'find', description: 'Finds.', parameters: schema, strict: false }],
    tool_choice: { type: 'function', name: 'find' },
    parallel_tool_calls: false,
    text: { format: { type: 'json_schema', name: 'output', schema } },
    reasoning: { effort: 'high' },
    temperature: 0.5,
    max_output_tokens: 100,
  },
  messages: {
    system: [{ type: 'text', text: 'Be brief.' }],
    messages: [
      {
        role: 'user',
        content: [
          { type: 'text', text: 'Where?' },
          { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } },
          { type: 'document', title: 'a.pdf', source: { type: 'base64', media_type: 'application/pdf', data: 'BBBB' } },
        ],
      },
      {
        role: 'assistant',
        content: [
          { type: 'text', text: 'Looking.' },
          { type: 'tool_use', id: 'c1', name: 'find', input: { city: 'Roma' } },
        ],
      },
      {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: 'c1', content: [{ type: 'text', text: 'Found.' }] }],
      },
    ],
    tools: [{ name: 'find', description: 'Finds.', input_schema: schema }],
    tool_choice: { type: 'tool', name: 'find', disable_parallel_tool_use: true },
    output_config: { effort: 'high', format: { type: 'json_schema', schema } },
    thinking: { type: 'adaptive' },
    temperature: 0.5,
    max_tokens: 100,
  },
}

test.each(PROTOCOLS.flatMap((client) => PROTOCOLS.map((model) => [client, model])))(
  'a %s request reaches a %s model as its equivalent',
  async (client, model) => {
    const { status, sent } = await send(client, model, SAME[client])
    expect([status, sent]).toMatchObject([200, SAME[model]])
    const added = { chat: [], responses: ['store', 'include'], messages: ['cache_control'] }[model]
    expect(Object.keys(sent).sort()).toEqual([...Object.keys(SAME[model]), 'model', ...added].sort())
  },
)

describe('with the same protocol on both sides', () => {
  const search = { type: 'server_tool_use', id: 's1', name: 'web_search', input: {} }
  const ORIGINALS = {
    messages: {
      max_tokens: 50,
      system: [
        { type: 'text', text: 'x-anthropic-billing-header: 1' },
        { type: 'text', text: 'Rules.', cache_control: { type: 'ephemeral', ttl: '1h' } },
      ],
      messages: [
        { role: 'user', content: 'One.' },
        { role: 'user', content: [{ type: 'search_result', source: 'a', title: 'b', content: [] }], novel: 1 },
        {
          role: 'assistant',
          content: [
            { type: 'thinking', thinking: '', signature: 'signed by messages:' },
            search,
            { type: 'tool_use', id: 't1', name: 'bash', input: {}, novel: 2 },
          ],
        },
        {
          role: 'user',
          content: [
            {
              type: 'tool_result',
              tool_use_id: 't1',
              is_error: true,
              content: [{ type: 'image', source: { type: 'url', url: 'https://a.invalid/b' } }],
            },
            { type: 'text', text: 'Go on.', ...mark },
          ],
        },
        { role: 'system', content: [{ type: 'text', text: 'Hurry.' }] },
      ],
      tools: [
        { type: 'bash_20250124', name: 'bash' },
        { name: 'find', input_schema: schema, novel: 3 },
      ],
      thinking: { type: 'enabled', budget_tokens: 1024 },
      context_management: { edits: [{ type: 'clear_tool_uses_20250919' }] },
      novel: { deep: [null] },
    },
    responses: {
      instructions: 'Rules.',
      input: [
        {
          type: 'additional_tools',
          role: 'developer',
          tools: [{ type: 'namespace', name: 'n', tools: [{ type: 'custom', name: 'patch' }] }],
        },
        { role: 'developer', content: [{ type: 'input_image', file_id: 'file-1', detail: 'auto' }], novel: 1 },
        { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'signed by responses:' },
        { type: 'web_search_call', id: 'ws_1', status: 'completed' },
        {
          type: 'message',
          id: 'msg_1',
          role: 'assistant',
          phase: 'commentary',
          content: [{ type: 'output_text', text: 'On it.', annotations: [] }],
        },
        { type: 'custom_tool_call', call_id: 'c1', namespace: 'n', name: 'patch', input: '+a' },
        { type: 'custom_tool_call_output', call_id: 'c1', output: [{ type: 'input_image', image_url: PNG }] },
      ],
      tools: [{ type: 'web_search' }, { type: 'function', name: 'find', parameters: schema }],
      store: true,
      include: ['web_search_call.results'],
      truncation: 'auto',
      novel: { deep: [null] },
    },
  }

  test.each([
    ['messages', 'anthropic-beta'],
    ['responses', 'openai-beta'],
  ])('%s: the model gets the whole request and its beta header, and no other header', async (protocol, beta) => {
    const headers = { [beta]: 'novel-2027-01-01', cookie: 'private', 'openai-organization': 'org-1' }
    const { sent, sentHeaders } = await send(
      protocol,
      protocol,
      { ...ORIGINALS[protocol], preferences: 'cheapest' },
      { headers },
    )
    expect(sent).toEqual({ ...ORIGINALS[protocol], model: protocol })
    expect(Object.keys(headers).map((name) => sentHeaders[name])).toEqual(['novel-2027-01-01', undefined, undefined])
    expect(JSON.stringify(sentHeaders)).not.toContain(stage.rostrum.key)
  })

  test.each([
    ['messages', 'content', search],
    ['responses', 'output', { type: 'web_search_call', id: 'ws_2', status: 'completed' }],
  ])('%s: the client gets the whole reply, and a router sends it back', async (protocol, list, item) => {
    const seen = await stage.scripted(
      `rich-${protocol}`,
      speaking(() => ({ text: 'Found.', native: [item], further: { novel: 7 } })),
      { protocol },
    )
    await stage.rostrum.call('POST', '/v1/models', {
      id: `auto-${protocol}`,
      kind: 'router',
      models: [`rich-${protocol}`],
    })
    for (const stream of [false, true]) {
      const direct = await CLIENTS[protocol].turn(stage.rostrum, {
        model: `rich-${protocol}`,
        history: question(),
        stream,
      })
      expect(direct.reply).toMatchObject({ novel: 7, [list]: [item, {}] })
      const history = question()
      await CLIENTS[protocol].turn(stage.rostrum, { model: `auto-${protocol}`, history, stream })
      await CLIENTS[protocol].turn(stage.rostrum, { model: `auto-${protocol}`, history: [...history, user], stream })
      const echoed = JSON.stringify(seen().at(-1).body)
      expect([echoed.includes(JSON.stringify(item)), echoed.includes('rostrum')]).toEqual([true, false])
    }
  })

  test("a model's params are defaults under the client's own fields", async () => {
    const params = { reasoning_effort: 'low', temperature: 0 }
    await stage.scripted(
      'tuned',
      speaking(() => turn),
      { protocol: 'responses', params },
    )
    const { sent } = await send('responses', 'tuned', { reasoning: { summary: 'auto' }, temperature: 1 })
    expect(sent).toMatchObject({ reasoning: { effort: 'low', summary: 'auto' }, temperature: 1 })
  })

  test("a model's private params are not repeated to the client", async () => {
    const script = speaking((_read, { metadata }) => ({ text: 'Hello.', further: { metadata } }))
    await stage.scripted('secretive', script, { protocol: 'responses', params: { metadata: { token: 'SECRET' } } })
    for (const stream of [false, true]) {
      const { body, sent } = await send('responses', 'secretive', { stream })
      expect([sent.metadata.token, JSON.stringify(body).includes('SECRET')]).toEqual(['SECRET', false])
    }
    expect((await send('responses', 'secretive', { metadata: { own: '1' } })).body.metadata).toEqual({ own: '1' })
  })

  test('a cap of 0, which only fills the cache, stays 0', async () => {
    expect((await send('messages', 'messages', { max_tokens: 0 })).sent.max_tokens).toBe(0)
  })

  test.each([false, true])("a router gives Claude its own final turn's thinking back (stream: %s)", async (stream) => {
    const seen = await stage.scripted(
      `pensive-${stream}`,
      speaking(() => ({ reasoning: 'Hm.', text: 'Hello.' })),
      { protocol: 'messages' },
    )
    const model = `over-pensive-${stream}`
    await stage.rostrum.call('POST', '/v1/models', { id: model, kind: 'router', models: [`pensive-${stream}`] })
    const history = question()
    await CLIENTS.messages.turn(stage.rostrum, { model, history, stream })
    await CLIENTS.messages.turn(stage.rostrum, { model, history: [...history, user], stream })
    expect(seen()[1].body.messages[1].content).toMatchObject([
      { signature: `signed by pensive-${stream}: Hm.` },
      { text: 'Hello.' },
    ])
  })

  test("a router passes on another model's turn whole, but for its reasoning", async () => {
    await stage.rostrum.call('POST', '/v1/models', { id: 'later', kind: 'router', models: ['responses'] })
    const { sent } = await send('responses', 'later', ORIGINALS.responses)
    const kept = ORIGINALS.responses.input.filter(({ type }) => type !== 'reasoning')
    expect(sent.input).toMatchObject(kept.map(({ id: _id, call_id: _call, ...item }) => item))
    expect(sent.input.flatMap(({ id }) => id ?? [])).toEqual(['ws_1'])
  })

  test("Claude's errors keep their wording, and its overload its status", async () => {
    await stage.scripted(
      'strict',
      speaking((_read, body) => ({ status: body.top_k, error: [body.metadata.user_id, 'Exact words.'] })),
      { protocol: 'messages' },
    )
    for (const [top_k, type] of [
      [400, 'invalid_request_error'],
      [529, 'overloaded_error'],
    ]) {
      const { status, body, headers } = await send('messages', 'strict', { top_k, metadata: { user_id: type } })
      expect([status, body]).toEqual([
        top_k,
        { type: 'error', error: { type, message: 'Exact words.' }, request_id: headers.get('x-request-id') },
      ])
    }
  })
})

test.each([
  ['chat', 'messages', { n: 2 }, 'n'],
  ['chat', 'messages', { logit_bias: { 1: 5 } }, 'logit_bias'],
  ['chat', 'messages', { response_format: { type: 'json_object' } }, 'response_format'],
  ['chat', 'messages', { system: 'Uncounted words.' }, 'system'],
  [
    'chat',
    'messages',
    { messages: [user, { role: 'assistant', content: 'Hi.' }, { role: 'user', content: '' }] },
    'messages',
  ],
  ['chat', 'responses', { instructions: 'Uncounted words.' }, 'instructions'],
  ['chat', 'responses', { previous_response_id: 'resp_1' }, 'previous_response_id'],
  ['chat', 'responses', { background: true }, 'background'],
  ['messages', 'chat', { max_tokens: 0 }, 'max_tokens'],
  ['chat', 'responses', { stop: ['\n'] }, 'stop'],
  ['chat', 'responses', { messages: [{ role: 'user', content: [{ type: 'input_audio' }] }] }, 'messages[0].content[0]'],
  ['responses', 'chat', { tools: [{ type: 'web_search' }] }, 'tools[0]'],
  ['responses', 'chat', { conversation: 'conv_1' }, 'conversation'],
  ['responses', 'chat', { novel: 1 }, 'novel'],
  ['responses', 'messages', { truncation: 'auto' }, 'truncation'],
  ['responses', 'messages', { input: [{ type: 'compaction', encrypted_content: 'x' }, user] }, 'input[0]'],
  [
    'responses',
    'chat',
    { input: [{ role: 'user', content: [{ type: 'input_file', file_id: 'file-1' }] }] },
    'input[0].content[0]',
  ],
  ['responses', 'responses', { background: true }, 'background'],
  ['messages', 'chat', { tools: [{ type: 'web_search_20250305', name: 'web_search' }] }, 'tools[0]'],
  ['messages', 'chat', { mcp_servers: [{}] }, 'mcp_servers'],
  ['messages', 'chat', { context_management: { edits: [{ type: 'compact_20260112' }] } }, 'context_management'],
  [
    'messages',
    'chat',
    { messages: [{ role: 'user', content: [{ type: 'text', text: 'Hi', novel: 1 }] }] },
    'messages[0].content[0].novel',
  ],
  [
    'messages',
    'responses',
    { messages: [{ role: 'user', content: [{ type: 'container_upload', file_id: 'f' }] }] },
    'messages[0].content[0]',
  ],
  ['messages', 'responses', { stop_sequences: ['\n'] }, 'stop'],
])(
  'a %s request to a %s model with %j is refused by name, and nothing is sent',
  async (client, model, fields, name) => {
    const { status, body, sent } = await send(client, model, fields)
    expect([status, sent]).toEqual([400, undefined])
    expect(body.error.message).toContain(`"${name}"`)
  },
)

test('a late instruction keeps its place, a speaker their name, and a temperature its range', async () => {
  const messages = [
    { ...user, name: 'Ada' },
    { role: 'assistant', content: 'Hi.' },
    { role: 'system', content: 'Sum up.' },
  ]
  const { sent } = await send('chat', 'messages', { messages, temperature: 1.5 })
  expect(sent.messages.map(({ role, content }) => `${role} ${content[0].text}`)).toEqual([
    'user Ada: Hi',
    'assistant Hi.',
    'user Sum up.',
  ])
  expect(sent.temperature).toBe(1)
})

test("a chat client gets a Responses model's citations", async () => {
  const citation = { url: 'https://a.invalid', title: 'A', start_index: 0, end_index: 2 }
  const content = [{ type: 'output_text', text: 'So.', annotations: [{ type: 'url_citation', ...citation }] }]
  await stage.scripted(
    'citing',
    speaking(() => ({ native: [{ type: 'message', content }] })),
    { protocol: 'responses' },
  )
  const { choices } = (await send('chat', 'citing', {})).body
  expect(choices[0].message.annotations).toEqual([{ type: 'url_citation', url_citation: citation }])
})

test.each([
  ['chat', 'messages', { messages: [user, { role: 'tool', tool_call_id: null, content: 'x' }] }],
  [
    'messages',
    'chat',
    {
      messages: [
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: [{ type: 'tool_addition' }] }] },
      ],
    },
  ],
])('a malformed %s request to a %s model is a 400', async (client, model, fields) => {
  expect((await send(client, model, fields)).status).toBe(400)
})

test.each(PROTOCOLS)('an unknown field of a %s request counts towards its worst case', async (protocol) => {
  const fields = { novel: { prompt: 'word '.repeat(20_000) }, max_tokens: 16, constraints: { maxCostUsd: 0.05 } }
  expect(await send(protocol, protocol, fields)).toMatchObject({ status: 422, sent: undefined })
  expect((await send(protocol, protocol, { ...fields, novel: {} })).status).toBe(200)
})

test('a router takes such a request to the member that speaks its protocol', async () => {
  await stage.rostrum.call('POST', '/v1/models', { id: 'mixed', kind: 'router', models: PROTOCOLS })
  expect((await send('responses', 'mixed', { tools: [{ type: 'web_search' }] })).body.model).toBe('responses')
  expect((await send('messages', 'mixed', { mcp_servers: [{}] })).body.model).toBe('messages')
})

test("a tool's error and its image reach a chat model, after all the results", async () => {
  const uses = ['a', 'b'].map((id) => ({ type: 'tool_use', id, name: 'find', input: {} }))
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } }
  const results = [
    { type: 'tool_result', tool_use_id: 'a', content: [image] },
    { type: 'tool_result', tool_use_id: 'b', is_error: true, content: 'No such city.', ...mark },
  ]
  const { sent } = await send('messages', 'chat', {
    messages: [user, { role: 'assistant', content: uses }, { role: 'user', content: results }],
  })
  expect(sent.messages.slice(2)).toEqual([
    { role: 'tool', tool_call_id: 'a', content: 'The attachments of this result follow.' },
    { role: 'tool', tool_call_id: 'b', content: 'Error:\nNo such city.' },
    {
      role: 'user',
      content: [
        { type: 'text', text: 'The attachments of the result of a:' },
        { type: 'image_url', image_url: { url: PNG } },
      ],
    },
  ])
})

test('namespaced and custom tools become functions, and their calls come back as they were declared', async () => {
  const seen = await stage.scripted(
    'coder',
    speaking(({ tools }) => ({
      calls: [
        [tools[0], { input: '+line' }],
        [tools[1], { city: 'Roma' }],
      ],
    })),
  )
  const tools = [
    { type: 'custom', name: 'patch' },
    { type: 'namespace', name: 'maps', tools: [{ type: 'function', name: 'find', parameters: schema }] },
  ]
  const { output } = (await send('responses', 'coder', { tools })).body
  expect(output).toMatchObject([
    { type: 'custom_tool_call', name: 'patch', input: '+line' },
    { type: 'function_call', namespace: 'maps', name: 'find' },
  ])
  const results = output.map(({ type, call_id }) => ({ type: `${type}_output`, call_id, output: 'Done.' }))
  await send('responses', 'coder', { tools, input: [user, ...output, ...results] })
  expect(seen()[1].body.messages[1].tool_calls.map((call) => call.function)).toEqual([
    { name: 'patch', arguments: '{"input":"+line"}' },
    { name: 'maps__find', arguments: '{"city":"Roma"}' },
  ])
})

test('a broken call reaches no client as one that could run', async () => {
  await stage.scripted(
    'clumsy',
    speaking(() => ({ calls: [['find', '{"city":']], cut: true })),
  )
  expect((await send('responses', 'clumsy', {})).body).toMatchObject({
    status: 'incomplete',
    output: [{ status: 'incomplete', arguments: '{"city":' }],
  })
  expect((await send('messages', 'clumsy', {})).body).toMatchObject({
    stop_reason: 'max_tokens',
    content: [{ input: { INVALID_JSON: '{"city":' } }],
  })
})

test('a Messages client sees reasoning only if it asks, and a final answer stays its last block', async () => {
  turn = { reasoning: 'Hm.', text: 'Hello.' }
  const typesOf = async (fields) => (await send('messages', 'responses', fields)).body.content.map(({ type }) => type)
  expect([await typesOf({}), await typesOf({ thinking: { type: 'adaptive' } })]).toEqual([
    ['text'],
    ['thinking', 'text'],
  ])
  turn = { text: 'Hello.' }
})

test.each([
  ['chat', 'messages'],
  ['chat', 'responses'],
  ['responses', 'chat'],
  ['messages', 'responses'],
])(
  "a %s client that goes over to another %s model takes none of the first one's state along",
  async (client, protocol) => {
    const script = speaking(({ results }) =>
      results.length > 0 ? turn : { reasoning: 'Private.', calls: [['weather', {}]] },
    )
    const [first, second] = ['first', 'second'].map((name) => `${name}-${client}-${protocol}`)
    await stage.scripted(first, script, { protocol })
    const seen = await stage.scripted(second, script, { protocol })
    const history = question()
    const { calls } = await CLIENTS[client].turn(stage.rostrum, { model: first, history })
    CLIENTS[client].answer(history, [[calls[0].id, 'Sunny.']])
    await CLIENTS[client].turn(stage.rostrum, { model: second, history })
    expect(JSON.stringify(seen()[0].body)).not.toContain('Private.')
  },
)

test.each(PROTOCOLS)('no value in any place of a %s request fails the server', async (client) => {
  const places = (value, path = []) => [
    path,
    ...(typeof value === 'object' && value
      ? Object.entries(value).flatMap(([name, inner]) => places(inner, [...path, name]))
      : []),
  ]
  const replace = (value, [name, ...rest], other) =>
    name === undefined ? other : Object.assign(structuredClone(value), { [name]: replace(value[name], rest, other) })
  const values = fc.oneof(anyJson, fc.constantFrom(null, undefined, {}, [], [null], [{}], ''))
  await forAll(
    fc.constantFrom(...places(SAME[client]).slice(1)),
    values,
    fc.constantFrom(...PROTOCOLS),
    async (path, value, model) => {
      const { status, body } = await send(client, model, replace(SAME[client], path, value))
      expect(status, JSON.stringify(body)).toBeLessThan(500)
    },
  )
})
