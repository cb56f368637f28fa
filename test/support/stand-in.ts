// The far side of a model call: a real HTTP server whose replies are scripted.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

let callsMade = 0

export const say = (content) => ({ role: 'assistant', content })

/** An assistant message with one tool call for each `[name, arguments]`. A string is sent as it is. */
export function callTools(...calls) {
  const tool_calls = calls.map(([name, args]) => ({
    id: `call_${++callsMade}`,
    type: 'function',
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  }))
  return { role: 'assistant', content: null, tool_calls }
}

export const callTool = (name, args) => callTools([name, args])

/** Plays `[name, arguments]` steps one a turn, and then says `reply`. */
export function play({ messages }, steps, reply = 'Fatto.') {
  const step = steps[messages.filter(({ role }) => role === 'assistant').length]
  return step ? callTool(...step) : say(reply)
}

/** A token for every four characters, as a real server would roughly count. */
function usageOf(body, message) {
  const prompt_tokens = Math.ceil(JSON.stringify([body.messages, body.tools]).length / 4)
  const cap = body.max_tokens ?? body.max_completion_tokens ?? Infinity
  const completion_tokens = Math.min(cap, Math.ceil(JSON.stringify(message).length / 4))
  return { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens }
}

function send(response, body, { message, usage, finish_reason }) {
  const head = { id: 'stand-in', created: 1, model: body.model }
  if (!body.stream) {
    const completion = { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage }
    return response.setHeader('content-type', 'application/json').end(JSON.stringify(completion))
  }
  const delta = { ...message, tool_calls: message.tool_calls?.map((call, index) => ({ index, ...call })) }
  const chunks = [
    { choices: [{ index: 0, delta }] },
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
  ]
  const events = chunks.map(
    (chunk) => `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...chunk })}\n\n`,
  )
  response.setHeader('content-type', 'text/event-stream').end(`${events.join('')}data: [DONE]\n\n`)
}

/**
 * `answer(body, {request, response})` returns a message, or `{message, usage?, finish_reason?}`, or nothing if it has
 * dealt with `response` itself. `exchanges` records each request with its headers and the usage that was reported.
 */
export async function startStandIn(answer, { record = true } = {}) {
  const exchanges = []
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined)
    if (!body) return response.writeHead(400).end()
    const exchange = { path: request.url, headers: request.headers, body, usage: undefined }
    if (record) exchanges.push(exchange)
    const answered = await answer(body, { request, response })
    if (!answered) return
    const { message, usage = usageOf(body, message), ...rest } = answered.role ? { message: answered } : answered
    exchange.usage = usage
    send(response, body, { message, usage, finish_reason: message.tool_calls ? 'tool_calls' : 'stop', ...rest })
  })
  server.keepAliveTimeout = 60_000
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    exchanges,
    close() {
      server.closeAllConnections()
      server.close()
    },
  }
}
