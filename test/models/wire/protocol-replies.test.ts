import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ORIGINAL } from '../../../src/core/messages.ts'
import { WIRE_PROTOCOLS } from '../../../src/models/protocols.ts'
import { eventText } from '../../support/protocols.ts'
import { needShared } from '../../support/shared.ts'
import { assemble, read, request } from '../../support/wire.ts'

function recordings(context) {
  const folder = needShared(context, 'providers/protocols')
  const lines = ['messages', 'responses'].flatMap((name) =>
    readFileSync(join(folder, `${name}.jsonl`), 'utf8')
      .trim()
      .split('\n'),
  )
  expect(lines).toHaveLength(120)
  return lines.map((line) => JSON.parse(line))
}

const readAs = (protocol, text, options = {}) =>
  read(text, { ...options, readReply: WIRE_PROTOCOLS[protocol].readReply })
const streamOf = (...events) => events.map(eventText).join('')

test('every recorded Responses and Messages reply reads as expected, and its deltas add up to it', async (context) => {
  for (const { protocol, sse, body, status, source, expect: wanted } of recordings(context)) {
    const reading = await readAs(protocol, sse ?? JSON.stringify(body), { step: 97, status })
    expect(reading.failure !== undefined, source).toBe(wanted.error === true)
    if (wanted.error) continue
    const { message, brokenCalls, finishReason, usage } = reading
    const toolCalls = (message.tool_calls ?? []).map(({ id, function: call }) => ({
      name: call.name,
      arguments: brokenCalls?.[id] ? null : JSON.parse(call.arguments),
    }))
    const counts = { ...('cacheWrite1hTokens' in wanted && { cacheWrite1hTokens: 0 }), ...usage }
    const found = { ...counts, text: message.content ?? '', refusal: message.refusal, toolCalls, finishReason }
    expect(found, source).toEqual(wanted)
    const { content, calls } = assemble(reading.deltas)
    expect(content, source).toBe(wanted.text)
    if (!brokenCalls) expect(message.tool_calls ?? [], source).toMatchObject(calls)
  }
})

test('the recorded errors have their causes', async (context) => {
  const failed = recordings(context).filter((recording) => recording.expect.error)
  const readings = await Promise.all(
    failed.map(({ protocol, sse, body, status }) => readAs(protocol, sse ?? JSON.stringify(body), { status })),
  )
  expect(readings.map(({ failure, worked }) => `${failure.kind}${worked ? ', billed' : ''}`)).toEqual([
    ...['unknown_model', 'key', 'context', 'request', 'request'],
    ...['credit', 'unknown_model', 'request', 'request', 'key', 'context', 'request'],
  ])
})

test('a client of the same protocol gets every recorded event and body as it was sent', async (context) => {
  for (const { protocol, sse, body, source } of recordings(context).filter((recording) => !recording.expect.error)) {
    const asked = { ...request, [ORIGINAL]: { protocol, fields: {}, translated: Object.keys(request) } }
    const { deltas, native } = await readAs(protocol, sse ?? JSON.stringify(body), { asked })
    if (body) expect(native.body, source).toEqual(body)
    const sent = [...(sse ?? '').matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data))
    const relayed = [...deltas.flatMap((delta) => delta.rostrum_events), ...native.closing]
    // With no output, the opening events are never released: the client's own are written from the body.
    if (deltas.length > 0) expect(relayed, source).toEqual(sent)
  }
})

test("a refusal before any output is free, and an advisor's tokens are kept apart", async (context) => {
  const noted = (words) => recordings(context).find(({ note, body }) => body && note?.includes(words))
  const [refusal, advised] = await Promise.all(
    ['not charged', 'advisor'].map((words) => readAs('messages', JSON.stringify(noted(words).body))),
  )
  expect(refusal.statedCostUsd).toBe(0)
  expect(advised.advisors).toMatchObject([{ model: 'claude-opus-4-8', usage: { inputTokens: 2518, outputTokens: 22 } }])
})

test.each([
  [
    'whole, with an object that lacks its last arguments',
    (block) => JSON.stringify({ content: [{ ...block, input: { id: 1 } }], stop_reason: 'max_tokens' }),
  ],
  [
    'streamed, before its arguments began',
    (block) =>
      streamOf(
        { type: 'content_block_start', index: 0, content_block: { ...block, input: {} } },
        { type: 'message_delta', delta: { stop_reason: 'max_tokens' } },
      ),
  ],
])('a Messages call that is cut off does not run: %s', async (_how, reply) => {
  const { brokenCalls, finishReason } = await readAs('messages', reply({ type: 'tool_use', id: 't1', name: 'find' }))
  expect([finishReason, brokenCalls.t1.problem]).toEqual(['length', 'The reply was cut off inside this call.'])
})

test('a Responses stream that has its items only in its last event is read whole', async () => {
  const output = [
    { type: 'message', content: [{ type: 'output_text', text: 'Looking.' }] },
    { type: 'function_call', call_id: 'c1', name: 'find', arguments: '{"id":1}' },
  ]
  const { message } = await readAs('responses', streamOf({ type: 'response.completed', response: { output } }))
  expect(message).toMatchObject({
    content: 'Looking.',
    tool_calls: [{ id: 'c1', function: { arguments: '{"id":1}' } }],
  })
})

test.each([
  ['responses', { output: [], status: 'cancelled' }, 'server'],
  ['responses', { output: [], status: 'in_progress' }, 'server'],
  [
    'responses',
    { output: [], status: 'failed', error: { code: 'rate_limit_exceeded', message: 'Wait.' } },
    'rate_limit',
  ],
  ['responses', { error: { code: 'unsupported_country_region_territory', message: 'Not here.' } }, 'region'],
  ['messages', { type: 'error', error: { message: 'You have reached your specified API usage limits.' } }, 'credit'],
  ['messages', {}, 'server'],
])('%s: %j is a failure, and no empty reply', async (protocol, body, kind) => {
  expect(await readAs(protocol, JSON.stringify(body))).toMatchObject({ failure: { kind }, choices: [] })
})

test('text and calls that share one output_index, as from Ollama, stay apart', async () => {
  const text = { id: 'msg_1', type: 'message', content: [{ type: 'output_text', text: 'Looking.' }] }
  const calls = [1, 2].map((n) => ({
    id: `fc_${n}`,
    type: 'function_call',
    call_id: `c${n}`,
    name: `tool${n}`,
    arguments: `{"n":${n}}`,
  }))
  const events = [
    { type: 'response.output_item.added', item: { ...text, content: [] } },
    { type: 'response.output_text.delta', item_id: text.id, delta: 'Looking.' },
    ...calls.flatMap((item) => [
      { type: 'response.output_item.added', item: { ...item, arguments: '' } },
      { type: 'response.function_call_arguments.delta', item_id: item.id, delta: item.arguments },
      { type: 'response.output_item.done', item },
    ]),
    { type: 'response.output_item.done', item: text },
  ].map((event) => ({ ...event, output_index: 0 }))
  const { message } = await readAs(
    'responses',
    streamOf(...events, { type: 'response.completed', response: { output: [...calls, text] } }),
  )
  expect(message).toMatchObject({
    content: 'Looking.',
    tool_calls: calls.map(({ call_id, name, arguments: written }) => ({
      id: call_id,
      function: { name, arguments: written },
    })),
  })
})
