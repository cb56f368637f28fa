import type { StopReason, Usage } from '@anthropic-ai/sdk/resources/messages'
import type { Call } from '../../../core/call.ts'
import { type Fields, fieldsOf, stringOf } from '../../../core/json.ts'
import type { FinishReason, Reply } from '../../../models/model.ts'
import type { NativeReply } from '../../../models/wire/protocol.ts'
import { PRODUCER_FIELD } from '../../../routing/handover.ts'
import type { ReplyWriter } from '../protocol.ts'
import { createEventBuffer } from '../translation/event-buffer.ts'
import { createEventWriter } from '../translation/event-writer.ts'
import { createReplyParts } from '../translation/reply-parts.ts'
import { usageOf } from '../usage.ts'
import { createBlockWriter } from './blocks.ts'
import { messagesErrors } from './errors.ts'
import { withMark } from './marks.ts'
import type { OpenThread } from './thread.ts'

const STOP_REASONS: Record<FinishReason, StopReason> = {
  stop: 'end_turn',
  tool_calls: 'tool_use',
  length: 'max_tokens',
  content_filter: 'refusal',
}

/** Clients need both counts, so they are 0 where a server gave none. */
function messagesUsage(calls: readonly Call[]): Partial<Usage> & { cost: number | null } {
  const { tokens, cost } = usageOf(calls)
  if (!tokens) return { input_tokens: 0, output_tokens: 0, cost }
  const { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens, reasoningTokens } = tokens
  return {
    input_tokens: Math.max(0, inputTokens - cachedInputTokens - cacheWriteTokens),
    cache_read_input_tokens: cachedInputTokens,
    cache_creation_input_tokens: cacheWriteTokens,
    output_tokens: outputTokens,
    output_tokens_details: { thinking_tokens: reasoningTokens },
    cost,
  }
}

export function createWriter(requestId: string, { body, keep }: OpenThread): ReplyWriter {
  const events = createEventBuffer(Boolean(body.stream))
  const { type: thinking = 'disabled', display } = fieldsOf(body.thinking)
  const blocks = createBlockWriter(events, thinking !== 'disabled' && display !== 'omitted')
  const parts = createReplyParts(blocks, body.model)
  const envelope = { id: `msg_${requestId}`, type: 'message', role: 'assistant' }
  // A thread goes on from this id, and some servers repeat theirs.
  const ownId = keep && { id: envelope.id }
  let hasBegun = false

  function begin(model: string, known: Fields = {}): void {
    const usage = known.usage ?? { input_tokens: 0, output_tokens: 0 }
    const message = {
      ...envelope,
      ...known,
      ...ownId,
      model,
      content: [],
      stop_reason: null,
      stop_sequence: null,
      usage,
    }
    if (!hasBegun) events.add({ type: 'message_start', message })
    hasBegun = true
  }

  function relay(event: Fields, model: string, mark: string): void {
    if (event.type === 'message_start') begin(model, fieldsOf(event.message))
    else if (event.type === 'content_block_start')
      events.add({ ...event, content_block: withMark(fieldsOf(event.content_block), mark) })
    else
      events.add(
        event.type === 'content_block_delta' ? { ...event, delta: withMark(fieldsOf(event.delta), mark) } : event,
      )
  }

  /** `last` is the server's own last `message_delta`, whose further fields are kept. */
  function close(message: Fields, last: Fields = {}): Fields {
    const { stop_reason, stop_sequence = null, stop_details, usage } = message
    const delta = { stop_reason, stop_sequence, stop_details, ...fieldsOf(last.delta) }
    events.add({ ...last, type: 'message_delta', delta, usage })
    events.add({ type: 'message_stop' })
    return message
  }

  function endNative({ body: native, closing }: NativeReply, reply: Reply, calls: readonly Call[]): Fields {
    const mark = stringOf(reply.message[PRODUCER_FIELD])
    const content = (native.content as Fields[]).map((block) => withMark(block, mark))
    if (!hasBegun) {
      begin(reply.model, native)
      content.forEach(blocks.add)
    }
    const { cost, ...counted } = messagesUsage(calls)
    const usage = { ...(native.usage ? fieldsOf(native.usage) : counted), cost }
    const message = { ...envelope, ...native, ...ownId, model: reply.model, content, usage }
    return close(
      message,
      closing.findLast(({ type }) => type === 'message_delta'),
    )
  }

  function endTranslated(reply: Reply, calls: readonly Call[]): Fields {
    const usage = messagesUsage(calls)
    begin(reply.model, { usage: { ...usage, output_tokens: 0 } })
    parts.end(reply)
    const stop_reason = reply.message.refusal ? 'refusal' : STOP_REASONS[reply.finishReason]
    const { stopped } = reply.extra?.body ?? {}
    const message = {
      ...envelope,
      model: reply.model,
      content: blocks.content,
      stop_reason,
      stop_sequence: null,
      usage,
    }
    return close({ ...message, stopped }, { stopped })
  }

  async function finish(reply: Reply, calls: readonly Call[]): Promise<Fields> {
    const native = reply.extra?.native
    const message = native ? endNative(native, reply, calls) : endTranslated(reply, calls)
    await keep?.(message)
    return message
  }

  return createEventWriter(events, parts, {
    begin,
    relay,
    finish,
    fail: (error) => events.add(messagesErrors.write(error, requestId).body),
    keepAlive: () => events.add({ type: 'ping' }),
  })
}
