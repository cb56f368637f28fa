import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { needShared } from '../../support/shared.ts'
import { assemble, billed, call, callsOf, delta, events, piece, read, whole } from '../../support/wire.ts'

test('every recorded reply reads as expected, and its deltas add up to it', async (context) => {
  const folder = needShared(context, 'providers/recorded')
  const lines = readdirSync(folder)
    .filter((name) => name.endsWith('.jsonl'))
    .flatMap((name) => readFileSync(join(folder, name), 'utf8').trim().split('\n'))
  expect(lines).toHaveLength(240)
  for (const line of lines) {
    const { sse, body, status, source, expect: wanted } = JSON.parse(line)
    const reading = await read(sse ?? JSON.stringify(body), { step: 97, status })
    expect(reading.failure !== undefined, source).toBe(wanted.error === true)
    if (wanted.error) continue
    const { toolCalls, reportedCostUsd, ...counts } = wanted
    for (const [name, count] of Object.entries(counts))
      expect(reading.usage?.[name] ?? null, `${source} ${name}`).toBe(count)
    expect(
      callsOf(reading).map(([name, text]) => ({ name, arguments: JSON.parse(text) })),
      source,
    ).toEqual(toolCalls)
    if (reportedCostUsd === undefined) expect(reading.statedCostUsd, source).toBeUndefined()
    else expect(reading.statedCostUsd, source).toBeCloseTo(reportedCostUsd, 12)
    const { content, calls } = assemble(reading.deltas)
    expect(content, source).toBe(reading.message.content ?? '')
    expect(reading.message.tool_calls ?? [], source).toMatchObject(calls)
  }
})

describe('streams', () => {
  const [none, open, one, two] = [undefined, '{"id":', '1}', '2}']
  test.each([
    [
      'lack an index',
      [
        [none, 'a', 'find', open],
        [none, none, none, one],
        [none, 'b', 'find', open],
        [none, none, none, two],
      ],
    ],
    [
      'all say 0',
      [
        [0, 'a', 'find', open],
        [0, '', '', one],
        [0, 'b', 'find', open],
        [0, '', '', two],
      ],
    ],
    [
      'start at 1 and interleave',
      [
        [1, 'a', 'find', open],
        [2, 'b', 'find', open],
        [1, none, none, one],
        [2, none, none, two],
      ],
    ],
    [
      'repeat id and name',
      [
        [0, 'a', 'find', open],
        [0, 'a', 'find', one],
        [0, 'a', 'find', ''],
        [1, 'b', 'find', open + two],
      ],
    ],
    [
      'share one id',
      [
        [0, 'a', 'find', open],
        [1, 'a', 'find', open],
        [0, 'a', none, one],
        [1, 'a', none, two],
      ],
    ],
    [
      'have no id and one index',
      [
        [0, none, 'find', open + one],
        [0, none, 'find', ''],
        [0, none, none, open + two],
      ],
    ],
    [
      'bring a new id each',
      [
        [0, 'a', 'find', open],
        [0, 'x', none, one],
        [1, 'b', 'find', open],
        [1, 'y', none, two],
      ],
    ],
    [
      'give the name in pieces',
      [
        [0, 'a', 'fi', ''],
        [0, none, 'nd', open + one],
        [1, 'b', 'f', ''],
        [1, 'b', 'ind', open + two],
      ],
    ],
    [
      'open with {} in place of the arguments',
      [
        [0, 'a', 'find', '{}'],
        [0, none, none, open + one],
        [1, 'b', 'find', '{}'],
        [1, none, none, open],
        [1, none, none, two],
      ],
    ],
    [
      'give the name late',
      [
        [0, 'a', none, ''],
        [0, none, 'find', open + one],
        [1, 'b', none, ''],
        [1, none, 'find', open + two],
      ],
    ],
  ])('deltas that %s make two calls', async (_name, pieces) => {
    const reading = await read(events(...pieces.map((each) => piece(...each)), '[DONE]'))
    expect(callsOf(reading)).toEqual([
      ['find', '{"id":1}'],
      ['find', '{"id":2}'],
    ])
    expect(assemble(reading.deltas).calls).toEqual(reading.message.tool_calls)
  })

  test('noise is skipped, whichever bytes a read ends on', async () => {
    const usage = { prompt_tokens: 3, completion_tokens: 2 }
    const text = `: waiting\n\ndata:\n\n${events({ choices: [] }, delta({ content: 'Così 🙂' }, 'stop'), 'ping', { choices: [], usage })}`
    for (const framed of [text, text.replaceAll('\n', '\r\n'), text.replaceAll('\n\n', '\n')]) {
      expect(await read(framed, { step: 1 })).toMatchObject({
        deltas: [{ content: 'Così 🙂' }],
        usage: { inputTokens: 3 },
      })
    }
    expect((await read('\n \n: wait\n\n{"choices":[{"message":{"content":"hi"}}]}', { step: 1 })).message.content).toBe(
      'hi',
    )
  })

  test('a finish reason or [DONE] is enough, and with neither the turn is discarded', async () => {
    expect((await read(events(delta({ content: 'a' }, 'stop')))).message.content).toBe('a')
    expect((await read(events(delta({ content: 'a' }), '[DONE]'))).message.content).toBe('a')
    expect((await read(`${events(delta({ content: 'a' }, 'stop'))}data: {"usage":{"pro`)).message?.content).toBe('a')
    for (const text of [
      events(delta({ content: 'a' })),
      events(delta({ content: 'a' }, 'null')),
      events(delta({ content: 'a' }), '{"choi', delta({}, 'stop')),
      events(delta({ content: 'a' }), '{"choi', '[DONE]'),
      '{"choices":[{"mess',
    ]) {
      expect(await read(text)).toMatchObject({ choices: [], failure: { kind: 'cut' }, worked: true })
    }
  })

  test.each(['error', 'insufficient_system_resource', 'network_error', 'abort', 'incomplete', 'preempted'])(
    'finish reason %s is no answer',
    async (label) => {
      expect(await whole({ content: 'The ans' }, label)).toMatchObject({
        choices: [],
        failure: { kind: 'server' },
        worked: true,
      })
    },
  )

  test.each([
    [
      [
        { type: 'thinking', thinking: [{ type: 'text', text: 'hm' }] },
        { type: 'text', text: 'Yes' },
      ],
      'Yes',
      'hm',
    ],
    ['\n<think>hm</think>\n\nYes', 'Yes', 'hm'],
    ['hm\n</think>\n\nYes', 'Yes', 'hm'],
    ['hm.</think>Yes', 'Yes', 'hm.'],
    ['End with </think> or `</think>`', 'End with </think> or `</think>`', undefined],
    ['<think>Yes, or', '<think>Yes, or', undefined],
    ['Write <think> first, 1 < 2 <', 'Write <think> first, 1 < 2 <', undefined],
  ])('the answer in %j is %j', async (content, answer, reasoning) => {
    const { message } = await whole({ content })
    expect([message.content, message.reasoning_content]).toEqual([answer, reasoning])
  })

  test('reasoning that the cap cut off is no answer', async () => {
    const { message } = await whole({ content: '<think>Yes, or' }, 'length')
    expect([message.content, message.reasoning_content]).toEqual(['', 'Yes, or'])
  })

  test('reasoning state is put together as it would have come whole', async () => {
    const detail = (fields) => delta({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] })
    const sealed = { type: 'reasoning.encrypted', data: 'x', index: 0 }
    const extra_content = { google: { thought_signature: 'sig' } }
    const chunks = [
      detail({ text: 'a', signature: '' }),
      detail({ text: { toString: 1 } }),
      detail({ text: 'b' }),
      detail({ signature: 's' }),
    ]
    chunks.push(
      delta({ reasoning_details: [sealed, sealed], reasoning_content: 'c' }),
      delta({ reasoning_content: 'd' }),
    )
    const { message } = await read(events(...chunks, delta({ tool_calls: [call('{}', { extra_content })] }), '[DONE]'))
    expect(message).toMatchObject({
      reasoning_details: [{ text: 'ab', signature: 's' }, sealed, sealed],
      reasoning_content: 'cd',
      tool_calls: [{ extra_content }],
    })
  })
})

describe('usage', () => {
  test('of running totals the last one counts', async () => {
    const total = (completion_tokens) => ({
      ...delta({ content: 'a' }),
      usage: { prompt_tokens: 9, completion_tokens },
    })
    const { usage } = await read(events(total(1), total(2), delta({}, 'stop'), { usage: null }, '[DONE]'))
    expect(usage).toMatchObject({ inputTokens: 9, outputTokens: 2 })
  })

  test('counts that come in separate chunks are put together', async () => {
    const opening = { ...delta({ content: 'a' }), usage: { prompt_tokens: 9, completion_tokens: 1 } }
    const { usage } = await read(events(opening, { ...delta({}, 'stop'), usage: { completion_tokens: 30 } }))
    expect(usage).toMatchObject({ inputTokens: 9, outputTokens: 30 })
  })

  test('figures that no call could reach are not believed', async () => {
    const reading = await billed({ prompt_tokens: 9, completion_tokens: 2 ** 32 - 1, cost: 2 ** 32 - 1 })
    expect([reading.usage, reading.statedCostUsd]).toEqual([null, undefined])
  })

  test('an error that states only a cost was worked on', async () => {
    expect(await read(JSON.stringify({ error: { code: 502 }, usage: { cost: 0.5 } }))).toMatchObject({ worked: true })
  })

  test.each([undefined, {}, { prompt_tokens: 0, completion_tokens: 0 }, { prompt_tokens: -4 }])(
    '%j is unknown',
    async (usage) => {
      expect((await billed(usage)).usage).toBeNull()
    },
  )

  test.each([
    [
      { prompt_cache_hit_tokens: 8, prompt_tokens_details: { cached_tokens: 8, cache_write_tokens: 2 } },
      { cachedInputTokens: 8, cacheWriteTokens: 2 },
    ],
    [
      { cache_read_input_tokens: 15, total_tokens: 40 },
      { inputTokens: 35, outputTokens: 5 },
    ],
    [
      { prompt_tokens: undefined, input_tokens: 20, cache_read_input_tokens: 15 },
      { inputTokens: 35, cachedInputTokens: 15 },
    ],
    [{ completion_tokens_details: { reasoning_tokens: 70 } }, { outputTokens: 75, reasoningTokens: 70 }],
    [{ total_tokens: 95 }, { outputTokens: 75, reasoningTokens: 70 }],
    [
      { total_tokens: 25, completion_tokens_details: { reasoning_tokens: 4 } },
      { outputTokens: 5, reasoningTokens: 4 },
    ],
    [
      { cache_read_input_tokens: 100, total_tokens: 125 },
      { inputTokens: 120, outputTokens: 5 },
    ],
  ])('%j', async (more, wanted) => {
    expect((await billed({ prompt_tokens: 20, completion_tokens: 5, ...more })).usage).toMatchObject({
      inputTokens: 20,
      ...wanted,
    })
  })

  test("the upstream's cost is added for one's own key only", async () => {
    const usage = { cost: 0.25, cost_details: { upstream_inference_cost: 1 } }
    expect((await billed(usage)).statedCostUsd).toBe(0.25)
    expect((await billed({ ...usage, is_byok: true })).statedCostUsd).toBe(1.25)
  })
})

test('any JSON in the places of a reply gives a well-formed message or a failure', async () => {
  const any = fc.jsonValue({ maxDepth: 2 })
  const loose = (fields) => fc.oneof({ arbitrary: fc.record(fields, { requiredKeys: [] }), weight: 5 }, any)
  const calls = fc.array(loose({ index: any, id: any, function: loose({ name: any, arguments: any }) }), {
    maxLength: 3,
  })
  const message = loose({ content: any, tool_calls: fc.oneof(calls, any), reasoning_details: any, function_call: any })
  const chunk = loose({
    choices: fc.array(loose({ delta: message, message, finish_reason: any }), { maxLength: 2 }),
    usage: any,
  })
  const property = fc.asyncProperty(fc.array(chunk, { maxLength: 4 }), async (chunks) => {
    const { message, failure } = await read(events(...chunks, '[DONE]'))
    expect(Boolean(message) !== Boolean(failure)).toBe(true)
    for (const each of message?.tool_calls ?? []) expect(JSON.parse(each.function.arguments)).toBeTypeOf('object')
  })
  await fc.assert(property, { seed: 1, numRuns: 500 })
})
