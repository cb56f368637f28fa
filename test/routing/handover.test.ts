import { expect, test } from 'vitest'
import { ModelError } from '../../src/core/errors.ts'
import { handOver, lastTurnOf, takeTurn } from '../../src/routing/handover.ts'

const specOf = (id, model = id) => ({ kind: 'endpoint', id, model, baseUrl: 'http://localhost/v1', local: false })
const [thinker, plain, gemini] = [specOf('thinker'), specOf('plain'), specOf('g', 'gemini-3-pro')]

const call = { id: 'call_1', type: 'function', function: { name: 'find', arguments: '{}' } }
const written = {
  role: 'assistant',
  content: null,
  reasoning_content: 'secret',
  reasoning_details: [{ id: 'call_1', data: 'secret' }],
  state_of_tomorrow: 'secret',
  tool_calls: [{ ...call, extra_content: { google: { thought_signature: 'secret' } } }],
}

const modelOf = (spec, complete) => ({ record: { spec }, complete })

async function conversationBegunBy(spec) {
  const model = modelOf(spec, async () => ({ message: written, finishReason: 'tool_calls' }))
  const { message } = await takeTurn(model, { messages: [] }, {})
  return [
    { role: 'user', content: 'Find it.' },
    message,
    { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'ok' },
  ]
}

test('a model gets its own turn back exactly, even from a client that drops our field', async () => {
  const messages = (await conversationBegunBy(thinker)).map(({ rostrum_producer: _, ...message }) => message)
  expect(handOver(messages, thinker).slice(1)).toEqual([
    written,
    { role: 'tool', tool_call_id: 'call_1', content: 'ok' },
  ])
  expect([lastTurnOf(thinker, messages), lastTurnOf(plain, messages)]).toEqual([1, -1])
})

test.each([
  ['another model', plain],
  ['the same id at another address', { ...thinker, baseUrl: 'http://localhost:1/v1' }],
])('%s gets none of the state, and ids that suit every provider', async (_name, spec) => {
  const [, turn, result] = handOver(await conversationBegunBy(thinker), spec)
  expect(result.tool_call_id).toMatch(/^[a-z0-9]{9}$/)
  expect(turn).toEqual({ role: 'assistant', content: null, tool_calls: [{ ...call, id: result.tool_call_id }] })
})

test('state of unknown origin goes to nobody', () => {
  const content = [
    { type: 'thinking', thinking: 'secret' },
    { type: 'text', text: 'Hello.' },
  ]
  const messages = [{ role: 'assistant', content, reasoning: 'secret', tool_calls: null, tool_call_id: null }]
  expect(handOver(messages, thinker)).toEqual([{ role: 'assistant', content: [content[1]] }])
})

test("Gemini gets the placeholder on others' calls, and its own signature on its own", async () => {
  const signatureFor = async (producer) =>
    handOver(await conversationBegunBy(producer), gemini)[1].tool_calls[0].extra_content.google.thought_signature
  expect(await signatureFor(thinker)).toBe('skip_thought_signature_validator')
  expect(await signatureFor(gemini)).toBe('secret')
})

test("DeepSeek gets empty reasoning on others' calls", async () => {
  expect(handOver(await conversationBegunBy(thinker), specOf('d', 'deepseek-reasoner'))[1].reasoning_content).toBe('')
})

test('a Gemini under another name is known by its refusal', async () => {
  const disguised = modelOf(plain, async ({ messages }) => {
    if (messages[1].tool_calls[0].extra_content) return { message: { role: 'assistant', content: 'Done.' } }
    throw new ModelError(400, 'refused', 'Function call is missing a thought_signature.', {
      model: 'plain',
      fatal: false,
    })
  })
  const reply = await takeTurn(disguised, { messages: await conversationBegunBy(thinker) }, {})
  expect(reply.message.content).toBe('Done.')
})

test('deltas and broken calls bear the same mark as the reply', async () => {
  const deltas = []
  const model = modelOf(thinker, async (_request, { onDelta }) => {
    onDelta({ tool_calls: [{ index: 0, id: 'call_1' }] })
    onDelta({ tool_calls: [{ index: 0, function: { arguments: '{' } }] })
    return { message: written, brokenCalls: { call_1: { problem: 'cut', written: '{' } } }
  })
  const { message, brokenCalls } = await takeTurn(model, { messages: [] }, { onDelta: (delta) => deltas.push(delta) })
  const { id } = message.tool_calls[0]
  expect(Object.keys(brokenCalls)).toEqual([id])
  expect(deltas).toEqual([
    { tool_calls: [{ index: 0, id }], rostrum_producer: message.rostrum_producer },
    { tool_calls: [{ index: 0, function: { arguments: '{' } }] },
  ])
})
