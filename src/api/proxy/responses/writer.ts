import type { Response as OpenAiResponse, ResponseUsage } from 'openai/resources/responses/responses'
import type { Call } from '../../../core/call.ts'
import type { ApiError } from '../../../core/errors.ts'
import { amountOf, type Fields, fieldsOf, stringOf } from '../../../core/json.ts'
import type { FinishReason, Reply } from '../../../models/model.ts'
import type { NativeReply } from '../../../models/wire/protocol.ts'
import { isClientCall, objectsIn } from '../../../models/wire/responses/items.ts'
import { PRODUCER_FIELD } from '../../../routing/handover.ts'
import type { Client, ReplyWriter } from '../protocol.ts'
import { packState } from '../translation/carried-state.ts'
import { createEventBuffer } from '../translation/event-buffer.ts'
import { createEventWriter } from '../translation/event-writer.ts'
import { createReplyParts } from '../translation/reply-parts.ts'
import { usageOf } from '../usage.ts'
import { errorOf } from './errors.ts'
import { namedItems } from './history.ts'
import { createItemWriter } from './items.ts'
import type { ResponsesBody } from './schema.ts'
import type { Toolset } from './tools.ts'

const INCOMPLETE: Partial<Record<FinishReason, OpenAiResponse.IncompleteDetails>> = {
  length: { reason: 'max_output_tokens' },
  content_filter: { reason: 'content_filter' },
}

/** Clients need every count, so they are 0 where a server gave none. */
function responsesUsage(calls: readonly Call[]): ResponseUsage & { cost: number | null } {
  const { tokens, cost } = usageOf(calls)
  const {
    inputTokens = 0,
    cachedInputTokens = 0,
    cacheWriteTokens = 0,
    outputTokens = 0,
    reasoningTokens = 0,
  } = tokens ?? {}
  return {
    input_tokens: inputTokens,
    input_tokens_details: { cached_tokens: cachedInputTokens, cache_write_tokens: cacheWriteTokens },
    output_tokens: outputTokens,
    output_tokens_details: { reasoning_tokens: reasoningTokens },
    total_tokens: inputTokens + outputTokens,
    cost,
  }
}

/** What a response repeats of its request. */
function settingsOf(body: ResponsesBody): Fields {
  const { instructions = null, max_output_tokens = null, temperature = null, top_p = null, reasoning, text } = body
  return {
    ...{ instructions, max_output_tokens, temperature, top_p, reasoning, text },
    metadata: body.metadata ?? {},
    parallel_tool_calls: body.parallel_tool_calls ?? true,
    tool_choice: body.tool_choice ?? 'auto',
    tools: body.tools ?? [],
  }
}

/** A router marks the ids of a reply's tool calls with its producer. */
function withMark(item: Fields, mark: string): Fields {
  return mark && isClientCall(item) ? { ...item, call_id: `${item.call_id}${mark}` } : item
}

/** `input` is the request's own items, with their references resolved. */
export function createWriter(
  { requestId, history }: Client,
  body: ResponsesBody,
  input: Fields[],
  toolset: Toolset,
): ReplyWriter {
  const events = createEventBuffer(Boolean(body.stream))
  const previous = body.previous_response_id ?? null
  const store = body.store !== false && history.keepSeconds > 0
  // The id is ours even where the server has one, since some servers repeat theirs.
  const own = {
    id: `resp_${requestId.slice('req_'.length)}`,
    object: 'response',
    previous_response_id: previous,
    store,
  }
  const defaults = { created_at: Math.floor(Date.now() / 1000), error: null, incomplete_details: null }
  const items = createItemWriter({ emit, requestId, toolset })
  const parts = createReplyParts(items, body.model)
  let opening: Fields | undefined
  let sequence = 0

  function emit(type: string, fields: Fields): void {
    if (body.stream) events.add({ ...fields, type, sequence_number: sequence++ })
  }

  function begin(model: string, known: Fields = settingsOf(body)): Fields {
    if (opening) return opening
    opening = { ...defaults, ...known, ...own, model, status: 'in_progress', output: [], usage: null }
    emit('response.created', { response: opening })
    emit('response.in_progress', { response: opening })
    return opening
  }

  function relay(event: Fields, model: string, mark: string): void {
    const isOpening = event.response !== undefined
    begin(model, isOpening ? fieldsOf(event.response) : undefined)
    if (!isOpening)
      emit(stringOf(event.type), event.item ? { ...event, item: withMark(fieldsOf(event.item), mark) } : event)
  }

  function nativeResponse({ body: native }: NativeReply, reply: Reply, calls: readonly Call[]): Fields {
    const mark = stringOf(reply.message[PRODUCER_FIELD])
    const output = objectsIn(native.output).map((item) => withMark(item, mark))
    const writer = createItemWriter({ emit, requestId, toolset, output: opening ? output : [] })
    if (!opening) {
      begin(reply.model, native)
      output.forEach(writer.add)
    }
    // Without a call's id, nothing else would tell the router whose reasoning this is.
    const needsMark = !output.some(isClientCall) && output.some(({ type }) => type === 'reasoning')
    const state = mark && needsMark && packState({ [PRODUCER_FIELD]: mark }, [], body.model)
    if (state) writer.addState(state, false)
    const counted = responsesUsage(calls)
    const reported = fieldsOf(native.usage)
    const usage = amountOf(reported.input_tokens) ? { ...counted, ...reported, cost: counted.cost } : counted
    return { ...defaults, status: 'completed', ...native, ...own, model: reply.model, output: writer.output, usage }
  }

  function translatedResponse(reply: Reply, calls: readonly Call[]): Fields {
    const started = begin(reply.model)
    parts.end(reply)
    const incomplete_details = INCOMPLETE[reply.finishReason] ?? null
    const { service_tier, stopped } = reply.extra?.body ?? {}
    const status = incomplete_details ? 'incomplete' : 'completed'
    return {
      ...started,
      status,
      incomplete_details,
      output: items.output,
      usage: responsesUsage(calls),
      service_tier,
      stopped,
    }
  }

  /** The response is kept before the client has it, so that its next request finds it. */
  async function finish(reply: Reply, calls: readonly Call[]): Promise<Fields> {
    const native = reply.extra?.native
    const response = native ? nativeResponse(native, reply, calls) : translatedResponse(reply, calls)
    const output = objectsIn(response.output)
    const kept = { id: own.id, model: body.model, previous, input, output }
    if (store) response.store = await history.save({ ...kept, named: namedItems(body, input, output) })
    const type = response.status === 'incomplete' ? 'response.incomplete' : 'response.completed'
    emit(type, { ...native?.closing[0], response })
    return response
  }

  function fail(failure: ApiError): void {
    const error = errorOf(failure)
    const response = { ...begin(body.model), status: 'failed', error: { code: error.code, message: error.message } }
    // OpenAI's types have the details beside `type`, and its server nests them. Clients read one or the other.
    emit('error', { ...error, error })
    emit('response.failed', { response })
  }

  // Before `response.created`, clients take nothing but a comment.
  const keepAlive = (): void => (opening ? emit('keepalive', {}) : events.addComment('keep-alive'))

  return createEventWriter(events, parts, { begin, relay, finish, fail, keepAlive })
}
