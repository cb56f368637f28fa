// Scripted servers of all three protocols. Each refuses what its real provider is known to refuse.
import assert from 'node:assert/strict'

const ROUTES = { '/v1/chat/completions': 'chat', '/v1/responses': 'responses', '/v1/messages': 'messages' }

export const PROTOCOLS = Object.values(ROUTES)

/** What each reply reports: 100 tokens of input, 60 of them read from the cache and 10 written to it. */
export const TOKENS = { input: 100, cached: 60, written: 10, output: 30, reasoning: 20 }

let serial = 0
const newId = (prefix) => `${prefix}_${String(++serial).padStart(6, '0')}`

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)]
const signatureOf = (model, reasoning) => `signed by ${model}: ${reasoning}`

function chatReply({ model }, { reasoning, text, calls = [], cut }) {
  const tool_calls = calls.map(([name, input]) => ({
    id: newId('call'),
    type: 'function',
    function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
  }))
  const state = reasoning && {
    reasoning_details: [{ type: 'reasoning.encrypted', data: signatureOf(model, reasoning) }],
  }
  const message = {
    role: 'assistant',
    content: text ?? null,
    reasoning,
    ...state,
    ...(calls.length > 0 && { tool_calls }),
  }
  const finish_reason = cut ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop'
  const usage = {
    prompt_tokens: TOKENS.input,
    completion_tokens: TOKENS.output,
    prompt_tokens_details: { cached_tokens: TOKENS.cached, cache_write_tokens: TOKENS.written },
    completion_tokens_details: { reasoning_tokens: TOKENS.reasoning },
  }
  const deltas = [
    ...(reasoning ? [...halves(reasoning).map((piece) => ({ reasoning: piece })), state] : []),
    ...(text ? halves(text).map((content) => ({ content })) : []),
    ...tool_calls.flatMap(({ function: { name, arguments: written }, ...call }, index) =>
      halves(written).map((piece, at) => ({
        tool_calls: [{ index, ...(at === 0 && call), function: { ...(at === 0 && { name }), arguments: piece } }],
      })),
    ),
  ]
  const events = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ]
  return { whole: { id: newId('chatcmpl'), model, choices: [{ index: 0, message, finish_reason }], usage }, events }
}

function blockEvents(block, index) {
  const deltas = {
    text: () => halves(block.text).map((text) => ({ type: 'text_delta', text })),
    thinking: () => [
      ...halves(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
      { type: 'signature_delta', signature: block.signature },
    ],
    tool_use: () =>
      halves(JSON.stringify(block.input)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
  }
  const emptied = { text: { text: '' }, thinking: { thinking: '', signature: '' }, tool_use: { input: {} } }
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...emptied[block.type] } },
    ...(deltas[block.type]?.() ?? []).map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ]
}

function messagesReply({ model }, turn) {
  const { reasoning, text, calls = [], cut, native = [], further = {}, usage: more = {} } = turn
  const content = [
    ...(reasoning ? [{ type: 'thinking', thinking: reasoning, signature: signatureOf(model, reasoning) }] : []),
    ...native,
    ...(text ? [{ type: 'text', text }] : []),
    ...calls.map(([name, input]) => ({ type: 'tool_use', id: newId('toolu'), name, input })),
  ]
  const stop_reason = cut ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn'
  const output = {
    output_tokens: turn.output ?? TOKENS.output,
    output_tokens_details: { thinking_tokens: TOKENS.reasoning },
  }
  const input = {
    input_tokens: TOKENS.input - TOKENS.cached - TOKENS.written,
    cache_read_input_tokens: TOKENS.cached,
    cache_creation_input_tokens: TOKENS.written,
    ...more,
  }
  const head = { id: newId('msg'), type: 'message', role: 'assistant', model, stop_sequence: null, ...further }
  const events = [
    {
      type: 'message_start',
      message: { ...head, content: [], stop_reason: null, usage: { ...input, output_tokens: 1 } },
    },
    ...content.flatMap(blockEvents),
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: output },
    { type: 'message_stop' },
  ]
  return { whole: { ...head, content, stop_reason, usage: { ...input, ...output } }, events }
}

function itemEvents(item, output_index) {
  const place = { item_id: item.id, output_index }
  const inner = {
    message: () => [
      { type: 'response.content_part.added', content_index: 0, part: { ...item.content[0], text: '' } },
      ...halves(item.content[0].text).map((delta) => ({ type: 'response.output_text.delta', content_index: 0, delta })),
      { type: 'response.output_text.done', content_index: 0, text: item.content[0].text },
      { type: 'response.content_part.done', content_index: 0, part: item.content[0] },
    ],
    function_call: () =>
      halves(item.arguments).map((delta) => ({ type: 'response.function_call_arguments.delta', delta })),
  }
  const emptied = {
    message: { content: [] },
    function_call: { arguments: '' },
    reasoning: { encrypted_content: 'early' },
  }
  return [
    { type: 'response.output_item.added', output_index, item: { ...item, ...emptied[item.type] } },
    ...(inner[item.type]?.() ?? []).map((event) => ({ ...event, ...place })),
    { type: 'response.output_item.done', output_index, item },
  ]
}

function responsesReply({ model, include }, turn) {
  const { reasoning, text, calls = [], cut, native = [], further = {}, output: written = TOKENS.output } = turn
  const status = cut ? 'incomplete' : 'completed'
  const encrypted = include?.includes('reasoning.encrypted_content') && {
    encrypted_content: signatureOf(model, reasoning),
  }
  const output = [
    ...(reasoning
      ? [{ id: newId('rs'), type: 'reasoning', summary: [{ type: 'summary_text', text: reasoning }], ...encrypted }]
      : []),
    ...native,
    ...(text
      ? [
          {
            id: newId('msg'),
            type: 'message',
            role: 'assistant',
            status,
            content: [{ type: 'output_text', text, annotations: [] }],
          },
        ]
      : []),
    ...calls.map(([name, input]) => ({
      id: newId('fc'),
      type: 'function_call',
      status,
      call_id: newId('call'),
      name,
      arguments: typeof input === 'string' ? input : JSON.stringify(input),
    })),
  ]
  const usage = {
    input_tokens: TOKENS.input,
    input_tokens_details: { cached_tokens: TOKENS.cached, cache_write_tokens: TOKENS.written },
    output_tokens: written,
    output_tokens_details: { reasoning_tokens: TOKENS.reasoning },
    total_tokens: TOKENS.input + written,
  }
  const head = { id: newId('resp'), object: 'response', created_at: 1, model, error: null, ...further }
  const whole = { ...head, status, incomplete_details: cut ? { reason: 'max_output_tokens' } : null, output, usage }
  const events = [
    { type: 'response.created', response: { ...head, status: 'in_progress', output: [], usage: null } },
    ...output.flatMap(itemEvents),
    { type: `response.${status}`, response: whole },
  ]
  return { whole, events: events.map((event, sequence_number) => ({ ...event, sequence_number })) }
}

const REPLIES = { chat: chatReply, messages: messagesReply, responses: responsesReply }

const wordsOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).map(({ text }) => text ?? '').join('')

/** What a request holds, whatever its protocol: its calls, their results, and the reasoning state that came back. */
const READERS = {
  chat: ({ messages, tools = [] }) => ({
    tools: tools.map((tool) => tool.function.name),
    calls: messages.flatMap(({ tool_calls }) => tool_calls?.map(({ id }) => id) ?? []),
    results: messages.filter(({ role }) => role === 'tool').map((each) => [each.tool_call_id, wordsOf(each.content)]),
    states: messages.flatMap(({ reasoning_details }) => reasoning_details?.map(({ data }) => data) ?? []),
  }),
  messages({ messages, tools = [], max_tokens }, headers) {
    assert.ok(headers['anthropic-version'], 'anthropic-version is required')
    assert.ok(max_tokens > 0, 'max_tokens is required')
    const blocks = messages.flatMap(({ content }) => (typeof content === 'string' ? [] : content))
    for (const [at, { content }] of messages.entries()) {
      assert.ok(content.length > 0, 'content must not be empty')
      const calls = [content].flat().filter(({ type }) => type === 'tool_use')
      const opening = [messages[at + 1]?.content ?? []].flat().slice(0, calls.length)
      assert.deepEqual(opening.map(({ tool_use_id }) => tool_use_id).sort(), calls.map(({ id }) => id).sort())
    }
    const ofType = (wanted) => blocks.filter(({ type }) => type.endsWith(wanted))
    for (const { text } of ofType('text')) assert.ok(text.trim(), 'text must not be blank')
    return {
      tools: tools.map(({ name }) => name),
      calls: blocks.filter(({ type }) => type === 'tool_use').map(({ id }) => id),
      results: blocks
        .filter(({ type }) => type === 'tool_result')
        .map((each) => [each.tool_use_id, wordsOf(each.content)]),
      states: ofType('thinking').map(({ signature, data }) => signature ?? data),
    }
  },
  responses({ input, tools = [], previous_response_id }) {
    const ofType = (wanted) => input.filter(({ type }) => type?.endsWith(wanted))
    assert.ok(!previous_response_id && ofType('item_reference').length === 0, 'nothing is stored')
    return {
      tools: tools.map(({ name }) => name),
      calls: ofType('_call').flatMap(({ call_id }) => call_id ?? []),
      results: ofType('_call_output').map(({ call_id, output }) => [call_id, wordsOf(output)]),
      states: ofType('reasoning').map(({ encrypted_content }) => encrypted_content),
    }
  },
}

export const protocolOf = (path) => ROUTES[path.split('?')[0]]

export function readRequest({ path, body, headers }) {
  const read = READERS[protocolOf(path)](body, headers)
  assert.deepEqual(read.results.map(([id]) => id).sort(), read.calls.toSorted())
  for (const state of read.states) assert.ok(state?.startsWith(`signed by ${body.model}:`), `bad signature: ${state}`)
  return read
}

export const eventText = (event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`

export function errorBody(protocol, type, message, more = {}) {
  return protocol === 'messages' ? { type: 'error', error: { type, message } } : { error: { type, message, ...more } }
}

/**
 * An answer for `startStandIn`, in the protocol of the route that was called. `script(read, body, protocol)` returns
 * `{reasoning, text, calls: [[name, input]], cut}`, or `{status, error: [type, message, more]}`. With `failAfter`, the
 * error comes after that many events of the reply. With `whole`, a request for a stream is ignored. `pause(sent)` is
 * awaited before each event.
 */
export const speaking =
  (script) =>
  async (body, { request, response }) => {
    const protocol = protocolOf(request.url)
    const fail = (status, error) => void response.writeHead(status).end(JSON.stringify(errorBody(protocol, ...error)))
    let turn = {}
    try {
      turn = await script(readRequest({ path: request.url, body, headers: request.headers }), body, protocol)
    } catch (error) {
      return fail(400, ['invalid_request_error', `The stand-in refuses this: ${error.message}`])
    }
    if (turn.status) return fail(turn.status, turn.error)
    const { whole, events } = REPLIES[protocol](body, turn)
    if (!body.stream || turn.whole) return void response.end(JSON.stringify(whole))
    response.setHeader('content-type', 'text/event-stream')
    for (const [sent, event] of events.slice(0, turn.failAfter).entries()) {
      await turn.pause?.(sent)
      response.write(eventText(event))
    }
    if (turn.error)
      response.write(
        eventText({ ...(protocol !== 'chat' && { type: 'error' }), ...errorBody(protocol, ...turn.error) }),
      )
    response.end(protocol === 'chat' && turn.failAfter === undefined ? 'data: [DONE]\n\n' : '')
  }

/** Thinks, asks for the weather in two cities, and then says what came back. */
export function weatherScript({ results, tools }) {
  if (results.length > 0)
    return { reasoning: 'Both are in.', text: `It is ${results.map(([, text]) => text).join(' and ')}.` }
  const calls = ['Roma', 'Forlì'].map((city) => [tools[0], { city }])
  return { reasoning: 'I need the weather.', text: 'One moment.', calls }
}
