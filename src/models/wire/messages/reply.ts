import type { RawMessageStreamEvent, StopReason } from '@anthropic-ai/sdk/resources/messages'
import { type Fields, fieldsOf, isJsonObject, stringOf, tryParseJson } from '../../../core/json.ts'
import { type Decoding, deltaChunk, type ReplyDecoder } from '../decoded-reply.ts'
import type { ParsedReply } from '../protocol.ts'
import { type ProviderState, STATE } from '../state.ts'
import { isToolUse, textOfBlocks } from './blocks.ts'
import { advisorsOf, tokensOf, usageChunk, withLaterUsage } from './usage.ts'

const FINISH_REASONS: Record<StopReason, string> = {
  end_turn: 'stop',
  stop_sequence: 'stop',
  pause_turn: 'stop',
  schema_enforcement_failed: 'stop',
  tool_use: 'tool_calls',
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  refusal: 'content_filter',
}

/** A block as it is streamed, with its input so far and its place among the client's tool calls. */
interface OpenBlock {
  block: Fields
  json: string
  callIndex?: number
}

function chatCall({ id, name }: Fields, written: unknown): Fields {
  return { id, type: 'function', function: { name, arguments: written } }
}

/** Whether a chat message says all that the block does. */
function isPlain(block: Fields): boolean {
  if (isToolUse(block)) return !block.toolset_name && (fieldsOf(block.caller).type ?? 'direct') === 'direct'
  return block.type === 'text' && !block.citations
}

function createDecoder(owner: string): ReplyDecoder {
  const open = new Map<unknown, OpenBlock>()
  let message: Fields = {}
  let content: Fields[] = []
  let calls = 0
  let isDone = false

  function stateField(): Fields {
    const state: ProviderState = { protocol: 'messages', owner, items: content }
    return content.every(isPlain) ? {} : { [STATE]: state }
  }

  function lastChunk(choice: Fields): Fields {
    const reason = stringOf(message.stop_reason)
    const finish_reason = Object.hasOwn(FINISH_REASONS, reason)
      ? FINISH_REASONS[reason as StopReason]
      : reason || 'stop'
    const paused = reason === 'pause_turn' && { native_finish_reason: reason }
    return { choices: [{ ...choice, finish_reason, ...paused }], ...usageChunk(fieldsOf(message.usage)) }
  }

  function startBlock(index: unknown, given: Fields): Fields[] {
    const block = { ...given }
    const callIndex = isToolUse(block) ? calls++ : undefined
    open.set(index, { block, json: '', callIndex })
    content.push(block)
    if (callIndex !== undefined) return [deltaChunk({ tool_calls: [{ index: callIndex, ...chatCall(block, '') }] })]
    return [
      deltaChunk({ content: textOfBlocks([block]), reasoning_content: textOfBlocks([block], 'thinking') || null }),
    ]
  }

  function addArguments(opened: OpenBlock, text: string): Fields[] {
    opened.json += text
    const index = opened.callIndex
    return index === undefined ? [] : [deltaChunk({ tool_calls: [{ index, function: { arguments: text } }] })]
  }

  function addDelta(opened: OpenBlock, { type, ...pieces }: Fields): Fields[] {
    const { block } = opened
    if (type === 'input_json_delta') return addArguments(opened, stringOf(pieces.partial_json))
    if (type === 'citations_delta') {
      block.citations = [block.citations ?? [], pieces.citation].flat()
      return []
    }
    // Every other delta continues the block's fields of the same names: text, thinking, signature, a summary.
    for (const [name, piece] of Object.entries(pieces)) {
      if (name !== '__proto__') block[name] = typeof piece === 'string' ? stringOf(block[name]) + piece : piece
    }
    if (type === 'text_delta') return [deltaChunk({ content: pieces.text })]
    return type === 'thinking_delta' && pieces.thinking ? [deltaChunk({ reasoning_content: pieces.thinking })] : []
  }

  function stopBlock(opened: OpenBlock): Fields[] {
    const { block, json } = opened
    if (json.trim()) block.input = fieldsOf(tryParseJson(json))
    // A call without deltas has no arguments, or had them all in its first event.
    return json.trim() || Object.keys(fieldsOf(block.input)).length === 0
      ? []
      : addArguments(opened, JSON.stringify(block.input))
  }

  function endMessage(): Fields[] {
    const isCut = message.stop_reason !== 'tool_use' && message.stop_reason !== 'end_turn'
    // Empty arguments are `{}`, unless the reply ended before they came.
    const empty = [...open.values()].filter(({ block, json }) => !json.trim() && !(isCut && block === content.at(-1)))
    return [...empty.flatMap((opened) => addArguments(opened, '{}')), lastChunk({ delta: stateField() })]
  }

  function event(fields: Fields): Fields[] | undefined {
    const opened = open.get(fields.index)
    switch (fields.type as RawMessageStreamEvent['type']) {
      case 'message_start': {
        // Its count of the output is a placeholder, which must not pass for that of a reply that breaks off.
        const { output_tokens: _, ...usage } = fieldsOf(fieldsOf(fields.message).usage)
        message = { ...fieldsOf(fields.message), usage }
        return [usageChunk(usage)]
      }
      case 'content_block_start':
        return startBlock(fields.index, fieldsOf(fields.content_block))
      case 'content_block_delta':
        return opened ? addDelta(opened, fieldsOf(fields.delta)) : []
      case 'content_block_stop':
        return opened ? stopBlock(opened) : []
      case 'message_delta': {
        const { type: _type, delta, usage, ...further } = fields
        const isFirst = !message.stop_reason
        const total = withLaterUsage(fieldsOf(message.usage), fieldsOf(usage))
        message = { ...message, ...further, ...fieldsOf(delta), usage: total }
        return isFirst && message.stop_reason ? endMessage() : [usageChunk(total)]
      }
      case 'message_stop':
        isDone = true
        return message.stop_reason ? [] : endMessage()
      default:
        return typeof fields.type === 'string' && fields.type !== 'message' && !fields.error ? [] : undefined
    }
  }

  function whole(body: Fields): Fields[] | undefined {
    if (!Array.isArray(body.content)) return undefined
    message = body
    content = body.content.filter(isJsonObject)
    // A whole reply that is cut off inside a call still gives it an object, with arguments missing.
    const cutBlock = FINISH_REASONS[body.stop_reason as StopReason] === 'length' ? content.at(-1) : undefined
    const argumentsOf = (block: Fields): string => {
      const json = typeof block.input === 'string' ? block.input : JSON.stringify(block.input ?? {})
      return block === cutBlock ? json.slice(0, -1) : json
    }
    const reply = {
      content: textOfBlocks(content),
      reasoning_content: textOfBlocks(content, 'thinking') || null,
      tool_calls: content.filter(isToolUse).map((block) => chatCall(block, argumentsOf(block))),
      ...stateField(),
    }
    return [lastChunk({ message: reply })]
  }

  function finish(parsed: ParsedReply): ParsedReply {
    const usage = fieldsOf(message.usage)
    const { cacheWrite1hTokens } = tokensOf(usage)
    const advisors = advisorsOf(usage)
    // Anthropic counts the tokens of a refusal that came before any output, and does not charge for them.
    const isFree = message.stop_reason === 'refusal' && content.length === 0
    return {
      ...parsed,
      usage: parsed.usage && { ...parsed.usage, ...(cacheWrite1hTokens > 0 && { cacheWrite1hTokens }) },
      statedCostUsd: parsed.statedCostUsd ?? (isFree ? 0 : undefined),
      ...(advisors.length > 0 && { advisors }),
    }
  }

  return {
    event,
    whole,
    reply: () => (message.stop_reason || content.length > 0 || isDone ? { ...message, content } : undefined),
    isDone: () => isDone,
    finish,
  }
}

export const messagesDecoding: Decoding = {
  protocol: 'messages',
  opening: new Set(['message_start', 'ping']),
  closing: new Set(['message_delta', 'message_stop']),
  createDecoder,
}
