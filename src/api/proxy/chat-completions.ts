// OpenAI's chat completions, as the proxy's clients speak it.
import { z } from 'zod'
import type { Call } from '../../core/call.ts'
import { chatRequestSchema } from '../../core/chat-request.ts'
import { type Fields, fieldsOf } from '../../core/json.ts'
import { SWALLOWED_TOKENS } from '../../core/messages.ts'
import type { ChatRequest, Delta, Reply } from '../../models/model.ts'
import { SEPARATED } from '../../models/wire/chat-completions/choice.ts'
import type { ParsedChoice } from '../../models/wire/protocol.ts'
import { STATE } from '../../models/wire/state.ts'
import { errorBody } from '../http/errors.ts'
import type { ProxyProtocol, ReplyWriter } from './protocol.ts'
import { usageOf } from './usage.ts'

/** What every chunk of one completion repeats. */
interface Envelope {
  id: string
  created: number
}

interface CompletionChoice extends Fields {
  index: number
  message: Delta
  finish_reason: string
}

interface Completion extends Envelope, Fields {
  model: string
  choices: CompletionChoice[]
  usage: Fields
}

function toChoice({ message, finishReason, brokenCalls, rest }: ParsedChoice, index: number): CompletionChoice {
  const { [SEPARATED]: _separated, [SWALLOWED_TOKENS]: _swallowed, tool_calls, ...fields } = message
  // A client runs whatever it is given, so it must see a broken call as the model wrote it, and not as `{}`.
  const calls = tool_calls?.map((call) => {
    const written = brokenCalls?.[call.id]?.written
    return written === undefined ? call : { ...call, function: { ...call.function, arguments: written } }
  })
  const shown: Fields = { refusal: null, ...fields, ...(calls && { tool_calls: calls }) }
  return { logprobs: null, ...rest, index, message: shown, finish_reason: finishReason }
}

function toUsage(calls: readonly Call[], upstream: Fields): Fields {
  const { tokens, cost, isOneCall } = usageOf(calls)
  if (!tokens) return { cost }
  const own = isOneCall ? upstream : {}
  return {
    ...own,
    prompt_tokens: tokens.inputTokens,
    completion_tokens: tokens.outputTokens,
    total_tokens: tokens.inputTokens + tokens.outputTokens,
    prompt_tokens_details: {
      ...fieldsOf(own.prompt_tokens_details),
      cached_tokens: tokens.cachedInputTokens,
      cache_write_tokens: tokens.cacheWriteTokens,
    },
    completion_tokens_details: { ...fieldsOf(own.completion_tokens_details), reasoning_tokens: tokens.reasoningTokens },
    cost,
  }
}

function toCompletion(envelope: Envelope, reply: Reply, calls: readonly Call[]): Completion {
  const { choices: further = [], usage, ...rest } = reply.extra?.body ?? {}
  const choices = [{ ...reply, rest: reply.extra?.choice ?? {} }, ...(further as ParsedChoice[])]
  return {
    ...rest,
    ...envelope,
    object: 'chat.completion',
    model: reply.model,
    choices: choices.map(toChoice),
    usage: toUsage(calls, fieldsOf(usage)),
  }
}

function wholeDelta({ message }: CompletionChoice): Delta {
  const { tool_calls, refusal, ...fields } = message
  const calls = tool_calls?.map((call, index) => ({ ...call, index }))
  return { ...fields, ...(refusal ? { refusal } : {}), ...(calls && { tool_calls: calls }) }
}

const completionSchema = z
  .looseObject({
    id: z.string(),
    created: z.int(),
    model: z.string().describe('The id of the model that answered.'),
    choices: z.array(z.looseObject({ index: z.int(), message: z.looseObject({}), finish_reason: z.string() })),
    usage: z.looseObject({ cost: z.number().nullable().describe("The whole request's cost in USD.") }),
  })
  .meta({ id: 'ChatCompletion' })

/** The chunks that end a stream. Only the first choice is streamed as it comes, and only by a model that can stream. */
function lastChunks({ choices, usage, ...rest }: Completion, streamed: boolean, usageApart: boolean): Fields[] {
  const { model } = rest
  const unsent = choices.slice(streamed ? 1 : 0)
  const openings = unsent.map((choice) => ({
    model,
    choices: [{ index: choice.index, delta: wholeDelta(choice), finish_reason: null }],
  }))
  const lastDelta = (message: Delta, index: number): Delta =>
    streamed && index === 0 ? { [STATE]: message[STATE] } : {}
  const endings = {
    ...rest,
    choices: choices.map(({ message, ...choice }, index) => ({ ...choice, delta: lastDelta(message, index) })),
  }
  // A client that did not ask for usage may not expect a chunk without choices, so the last one carries it.
  return usageApart ? [...openings, endings, { model, choices: [], usage }] : [...openings, { ...endings, usage }]
}

type Body = z.infer<typeof chatRequestSchema>

function createWriter(requestId: string, body: Body): ReplyWriter {
  const envelope = { id: `chatcmpl-${requestId}`, created: Math.floor(Date.now() / 1000) }
  const event = (data: unknown): string => `data: ${JSON.stringify(data)}\n\n`
  const chunk = (fields: Fields): string => event({ ...fields, ...envelope, object: 'chat.completion.chunk' })
  let streamed = false

  return {
    whole: async (reply, calls) => toCompletion(envelope, reply, calls),
    delta(delta, model) {
      const choice = { index: 0, delta: streamed ? delta : { role: 'assistant', ...delta }, finish_reason: null }
      streamed = true
      return chunk({ model, choices: [choice] })
    },
    async end(reply, calls) {
      const usageApart = body.stream_options?.include_usage === true
      const chunks = lastChunks(toCompletion(envelope, reply, calls), streamed, usageApart)
      return `${chunks.map(chunk).join('')}data: [DONE]\n\n`
    },
    error: (error) => event(errorBody(error)),
  }
}

export const chatCompletionsProxy: ProxyProtocol<Body> = {
  path: '/v1/chat/completions',
  summary: 'A chat completion from a model of any kind, streamed or not',
  requestSchema: chatRequestSchema,
  responseSchema: completionSchema,
  async open(body, { requestId }) {
    const { model: _model, stream: _stream, preferences: _preferences, constraints: _constraints, ...request } = body
    return { request: request as ChatRequest, writer: createWriter(requestId, body) }
  },
}
