// One turn of a conversation through the makers' own SDKs, in each protocol, with the result in one shape.
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'

const name = 'weather'
const schema = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }

const openai = ({ url, key }) => new OpenAI({ baseURL: `${url}/v1`, apiKey: key, maxRetries: 0 })
const anthropic = ({ url, key }) => new Anthropic({ baseURL: url, apiKey: key, authToken: null, maxRetries: 0 })

/** `turn` adds the reply to `history`, and `answer` the results of its calls. Streamed text is added to `pieces`. */
export const CLIENTS = {
  chat: {
    async turn(server, { model, history, stream, pieces = [], ...more }) {
      const body = {
        model,
        messages: history,
        tools: [{ type: 'function', function: { name, parameters: schema } }],
        ...more,
      }
      const { completions } = openai(server).chat
      const reply = await (stream
        ? completions
            .stream(body)
            .on('content', (piece) => pieces.push(piece))
            .finalChatCompletion()
        : completions.create(body))
      const [{ message, finish_reason }] = reply.choices
      const { usage } = reply
      history.push(message)
      return {
        reply,
        text: message.content,
        calls: (message.tool_calls ?? []).map(({ id, function: call }) => ({
          id,
          name: call.name,
          written: call.arguments,
        })),
        isCut: finish_reason === 'length',
        input: usage.prompt_tokens,
        cached: usage.prompt_tokens_details.cached_tokens,
        written: usage.prompt_tokens_details.cache_write_tokens,
        output: usage.completion_tokens,
        reasoning: usage.completion_tokens_details.reasoning_tokens,
      }
    },
    answer: (history, results) =>
      history.push(...results.map(([id, content]) => ({ role: 'tool', tool_call_id: id, content }))),
  },
  responses: {
    async turn(server, { model, history, stream, pieces = [], ...more }) {
      const body = {
        model,
        input: history,
        tools: [{ type: 'function', name, parameters: schema, strict: false }],
        ...more,
      }
      const { responses } = openai(server)
      const reply = await (stream
        ? responses
            .stream(body)
            .on('response.output_text.delta', ({ delta }) => pieces.push(delta))
            .finalResponse()
        : responses.create(body))
      const { output, usage } = reply
      history.push(...output)
      return {
        reply,
        text: output.flatMap(({ type, content }) => (type === 'message' ? content[0].text : [])).join(''),
        calls: output
          .filter(({ type }) => type === 'function_call')
          .map((call) => ({ id: call.call_id, name: call.name, written: call.arguments })),
        isCut: reply.status === 'incomplete' && reply.incomplete_details.reason === 'max_output_tokens',
        input: usage.input_tokens,
        cached: usage.input_tokens_details.cached_tokens,
        written: usage.input_tokens_details.cache_write_tokens,
        output: usage.output_tokens,
        reasoning: usage.output_tokens_details.reasoning_tokens,
      }
    },
    answer: (history, results) =>
      history.push(...results.map(([call_id, output]) => ({ type: 'function_call_output', call_id, output }))),
  },
  messages: {
    async turn(server, { model, history, stream, pieces = [], ...more }) {
      const body = { model, max_tokens: 1000, messages: history, tools: [{ name, input_schema: schema }], ...more }
      const { messages } = anthropic(server)
      const reply = await (stream
        ? messages
            .stream(body)
            .on('text', (piece) => pieces.push(piece))
            .finalMessage()
        : messages.create(body))
      const { content, usage } = reply
      history.push({ role: 'assistant', content })
      return {
        reply,
        text: content.map(({ text }) => text ?? '').join(''),
        calls: content
          .filter(({ type }) => type === 'tool_use')
          .map((call) => ({ id: call.id, name: call.name, written: JSON.stringify(call.input) })),
        isCut: reply.stop_reason === 'max_tokens',
        input: usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens,
        cached: usage.cache_read_input_tokens,
        written: usage.cache_creation_input_tokens,
        output: usage.output_tokens,
        reasoning: usage.output_tokens_details.thinking_tokens,
      }
    },
    answer(history, results) {
      history.push({
        role: 'user',
        content: results.map(([tool_use_id, content]) => ({ type: 'tool_result', tool_use_id, content })),
      })
    },
  },
}

export const question = () => [{ role: 'user', content: 'How is the weather?' }]

/** The two turns of `weatherScript`. `later` changes the second request. */
export async function runToolLoop(client, server, fields, later = {}) {
  const history = question()
  const first = await CLIENTS[client].turn(server, { history, ...fields })
  CLIENTS[client].answer(
    history,
    first.calls.map(({ id, written }) => [id, `sunny in ${JSON.parse(written).city}`]),
  )
  return { first, second: await CLIENTS[client].turn(server, { history, ...fields, ...later }), history }
}
