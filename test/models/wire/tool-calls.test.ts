import { describe, expect, test } from 'vitest'
import { assemble, call, callsOf, delta, events, read, request, whole } from '../../support/wire.ts'

describe('tool calls', () => {
  test.each([
    [{ id: 7 }, '{"id":7}', ['object_arguments']],
    ['', '{}', ['empty_arguments']],
    [null, '{}', ['empty_arguments']],
    [undefined, '{}', ['empty_arguments']],
    [JSON.stringify('{"id":"{\\"a\\":1}"}'), '{"id":"{\\"a\\":1}"}', ['double_encoded_arguments']],
    ['{ "id": 2.0 }', '{ "id": 2.0 }', []],
  ])('arguments %j are read as %s', async (values, text, repairs) => {
    const reading = await whole({ tool_calls: [call(values)] }, 'tool_calls')
    expect([callsOf(reading), reading.repairs, reading.brokenCalls]).toEqual([[['find', text]], repairs, undefined])
    expect(assemble(reading.deltas).calls).toEqual(reading.message.tool_calls)
  })

  test.each(['{"id":', '[1]', '7', '{"a":1}{"a":2}', JSON.stringify(JSON.stringify('{}'))])(
    '%s is broken, and is not guessed at',
    async (written) => {
      const reading = await whole({ tool_calls: [call(written), call('{"id":1}', { id: 'c2' })] }, 'tool_calls')
      expect(callsOf(reading)).toEqual([
        ['find', '{}'],
        ['find', '{"id":1}'],
      ])
      expect(reading.brokenCalls).toEqual({ c1: { problem: expect.stringContaining('JSON'), written } })
    },
  )

  test('ids that are missing, empty, doubled or used before are replaced', async () => {
    const asked = { ...request, messages: [{ role: 'assistant', tool_calls: [call('{}', { id: 'old' })] }] }
    const given = ['a', undefined, '', 'a', 'old'].map((id) => call('{}', { id, type: undefined }))
    const { message } = await whole({ tool_calls: given }, 'tool_calls', { asked })
    const [kept, ...minted] = message.tool_calls.map(({ id }) => id)
    expect([kept, new Set(minted).size]).toEqual(['a', 4])
    for (const id of minted) expect(id).toMatch(/^[a-zA-Z0-9]{9}$/)
    expect(message.tool_calls.every(({ type }) => type === 'function')).toBe(true)
  })

  test('the calls decide the finish reason, not the label', async () => {
    expect(await whole({ tool_calls: [call('{}')] }, 'stop')).toMatchObject({
      finishReason: 'tool_calls',
      repairs: ['finish_reason'],
    })
    const empty = await whole({ content: null, tool_calls: [], refusal: null }, 'tool_calls')
    expect([empty.finishReason, empty.message]).toEqual(['stop', { role: 'assistant', content: '' }])
  })

  const block = '<tool_call>\n{"name":"find","arguments":{"id":7}}\n</tool_call>'

  test('calls left in the content are lifted, wherever a stream breaks', async () => {
    const text = `<think>try <tool_call>{}</tool_call></think>\n\nLooking. ${block}\n${block}`
    const streamed = await read(events(...[...text].map((content) => delta({ content })), '[DONE]'))
    for (const reading of [streamed, await whole({ content: text })]) {
      expect(callsOf(reading)).toEqual([
        ['find', '{"id":7}'],
        ['find', '{"id":7}'],
      ])
      expect(reading.message).toMatchObject({ content: 'Looking.', reasoning_content: 'try <tool_call>{}</tool_call>' })
      expect(reading.repairs).toContain('call_in_content')
      expect(assemble(reading.deltas)).toEqual({ content: 'Looking. ', calls: reading.message.tool_calls })
    }
  })

  test('a block stays text beside structured calls, or where no tool was offered', async () => {
    const beside = await whole({ content: block, tool_calls: [call('{}')] })
    expect([beside.message.content, callsOf(beside)]).toEqual([block, [['find', '{}']]])
    expect((await whole({ content: block }, 'stop', { asked: { messages: [] } })).message).toEqual({
      role: 'assistant',
      content: block,
    })
  })

  test.each([
    '<tool_call>{"name":"find","arguments":{</tool_call>',
    '<tool_call>find it',
    block.replace('find', 'lose'),
  ])('%j is a broken call', async (content) => {
    const { message, brokenCalls } = await whole({ content })
    expect(Object.keys(brokenCalls)).toEqual([message.tool_calls[0].id])
    expect(message.tool_calls[0].function.arguments).toBe('{}')
  })

  test('a generation that the server rejects is a broken call, and is billed', async () => {
    const error = {
      code: 'tool_use_failed',
      message: 'No such field.',
      failed_generation: '{"name":"find","arguments":{"x":1}}',
    }
    for (const reading of [
      await read(JSON.stringify({ error }), { status: 400 }),
      await read(events(delta({ reasoning: 'hm' }), { error })),
    ]) {
      expect([callsOf(reading), reading.worked]).toEqual([[['find', '{}']], true])
      expect(Object.values(reading.brokenCalls)).toEqual([{ problem: 'No such field.', written: '{"x":1}' }])
    }
  })

  test.each(['{"id":', ''])('a call cut off at %j does not run', async (written) => {
    const reading = await whole({ tool_calls: [call('{}', { id: 'c0' }), call(written)] }, 'length')
    expect([reading.finishReason, Object.keys(reading.brokenCalls)]).toEqual(['length', ['c1']])
  })
})
