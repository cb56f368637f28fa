// Replies as a server would send them, and what the reader makes of them.
import { expect } from 'vitest'
import { readReply as readChatReply } from '../../src/models/wire/chat-completions/reply.ts'

export const request = { messages: [], tools: [{ type: 'function', function: { name: 'find' } }] }

/** A response whose bytes come `step` at a time, so that reads split lines and characters. */
function trickle(text, step = 1 << 20, status = 200) {
  const bytes = new TextEncoder().encode(text)
  const pieces = Array.from({ length: Math.ceil(bytes.length / step) }, (_, at) =>
    bytes.slice(at * step, (at + 1) * step),
  )
  return new Response(ReadableStream.from(pieces), { status })
}

export const events = (...chunks) =>
  chunks.map((chunk) => `data: ${typeof chunk === 'string' ? chunk : JSON.stringify(chunk)}\n\n`).join('')
export const delta = (fields, finish_reason) => ({ choices: [{ index: 0, delta: fields, finish_reason }] })
export const call = (values, more = {}) => ({
  id: 'c1',
  type: 'function',
  function: { name: 'find', arguments: values },
  ...more,
})
export const piece = (index, id, name, text) =>
  delta({ tool_calls: [{ index, id, function: { name, arguments: text } }] })
export const callsOf = ({ message }) =>
  (message.tool_calls ?? []).map((each) => [each.function.name, each.function.arguments])

export async function read(text, { step, asked = request, status, readReply = readChatReply } = {}) {
  const deltas = []
  const reading = await readReply(trickle(text, step, status), asked, { onDelta: (each) => deltas.push(each) })
  return { ...reading, ...reading.choices[0], deltas, repairs: [...reading.repairs] }
}

export const whole = (message, finish_reason = 'stop', options = {}) =>
  read(JSON.stringify({ choices: [{ message, finish_reason }] }), options)
export const billed = (usage) => read(JSON.stringify({ choices: [{ message: { content: 'hi' } }], usage }))

/** What a client that only joins pieces by index makes of the deltas. */
export function assemble(deltas) {
  const calls = []
  for (const { index, id = '', function: called } of deltas.flatMap((each) => each.tool_calls ?? [])) {
    expect(index).toBeLessThanOrEqual(calls.length)
    calls[index] ??= { id: '', type: 'function', function: { name: '', arguments: '' } }
    calls[index].id += id
    calls[index].function.name += called.name ?? ''
    calls[index].function.arguments += called.arguments
  }
  return { content: deltas.map((each) => each.content ?? '').join(''), calls }
}
