// A chat conversation as the `system` and `messages` of a Messages request.

import type {
  Base64ImageSource,
  ContentBlockParam,
  DocumentBlockParam,
  ImageBlockParam,
  TextBlockParam,
  ToolResultBlockParam,
  ToolUseBlockParam,
} from '@anthropic-ai/sdk/resources/messages'
import { type Fields, fieldsOf, isJsonObject, stringOf, tryParseJson } from '../../../core/json.ts'
import type { ContentPart, Message, ToolCall } from '../../../core/messages.ts'
import { withSpeaker } from '../chat-params.ts'
import type { ConversationOptions } from '../original.ts'
import { markOf } from '../prompt-cache.ts'
import { isUnchanged, ownItemsOf, withCalls } from '../state.ts'
import { isThinking, isToolUse, textOfBlocks } from './blocks.ts'

type InputBlock = TextBlockParam | ImageBlockParam | DocumentBlockParam

/** A message of the request. Originals keep the fields that they came with. */
interface Turn extends Fields {
  role: string
  content: string | object[]
}

const DATA_URL = /^data:([^;,]+)[^,]{0,200};base64,/

function sourceOf(url: string): Base64ImageSource | { type: 'url'; url: string } {
  const [prefix, mediaType] = DATA_URL.exec(url) ?? []
  if (!prefix) return { type: 'url', url }
  return { type: 'base64', media_type: mediaType as Base64ImageSource['media_type'], data: url.slice(prefix.length) }
}

function blockOf(part: ContentPart): InputBlock | undefined {
  const { type, text, refusal, image_url, file } = part
  if (type === 'text' || type === 'refusal') return { type: 'text', text: text ?? stringOf(refusal) }
  if (type === 'image_url') return { type: 'image', source: sourceOf(stringOf(fieldsOf(image_url).url ?? image_url)) }
  const { file_data, filename } = fieldsOf(file)
  if (type !== 'file' || typeof file_data !== 'string') return undefined
  const source = sourceOf(file_data) as DocumentBlockParam['source']
  return { type: 'document', source, ...(typeof filename === 'string' && { title: filename }) }
}

/** Messages refuses a text block without words. */
function blocksOf({ content, refusal }: Message, at: number, { refuse }: ConversationOptions): InputBlock[] {
  const parts = Array.isArray(content) ? content : [{ type: 'text', text: content || stringOf(refusal) }]
  return parts.flatMap((part, index) => {
    const block =
      blockOf(part) ?? refuse({ param: `messages[${at}].content[${index}]`, what: `of the type ${part.type}` })
    return block.type === 'text' && !block.text.trim() ? [] : [{ ...block, ...markOf(part) }]
  })
}

/** Other providers' ids may hold characters that Anthropic refuses. */
function safeId(id: unknown): string {
  return stringOf(id).replace(/[^\w-]/g, (character) => `_${character.charCodeAt(0)}`)
}

function toolUseOf({ id, function: call }: ToolCall): ToolUseBlockParam {
  const input = call.arguments.trim() ? tryParseJson(call.arguments) : {}
  return { type: 'tool_use', id: safeId(id), name: call.name, input: inputOf(input, call.arguments) }
}

/** A call's input is always an object. Arguments that are none go under the name that Anthropic suggests for them. */
export function inputOf(parsed: unknown, written: string): Fields {
  return isJsonObject(parsed) ? parsed : { INVALID_JSON: written }
}

function assistantBlocks(message: Message, at: number, options: ConversationOptions): (Fields | ContentBlockParam)[] {
  const own = ownItemsOf(message, 'messages', options.owner) ?? []
  if (own.length > 0 && isUnchanged(message, textOfBlocks(own), own.filter(isToolUse).length)) {
    const spoken = own.filter((block) => block.type !== 'text' || stringOf(block.text).trim())
    return withCalls(spoken, isToolUse, message, toolUseOf)
  }
  return [...own.filter(isThinking), ...blocksOf(message, at, options), ...(message.tool_calls ?? []).map(toolUseOf)]
}

function translatedTurn(message: Message, at: number, options: ConversationOptions): Turn {
  const { role, tool_call_id } = message
  if (role === 'function' || message.function_call || message.audio) {
    options.refuse({ param: `messages[${at}]`, what: message.audio ? 'with audio' : 'a legacy function call' })
  }
  if (role === 'assistant') return { role, content: assistantBlocks(message, at, options) }
  const blocks = blocksOf(message, at, options)
  if (role !== 'tool') return { role: 'user', content: blocks }
  const last = blocks.at(-1)
  const result: ToolResultBlockParam = {
    type: 'tool_result',
    tool_use_id: safeId(tool_call_id),
    ...(last && { content: blocks.map(({ cache_control: _, ...block }) => block), ...markOf({ ...last }) }),
  }
  return { role: 'user', content: [result] }
}

function originalTurns(message: Message, originals: Fields[], isClaude: boolean): Turn[] {
  // Another server may have written such an id itself, and want it back.
  const idOf = isClaude ? safeId : stringOf
  if (message.role === 'tool')
    return [
      { role: 'user', content: originals.map((block) => ({ ...block, tool_use_id: idOf(message.tool_call_id) })) },
    ]
  return (originals as Turn[]).map((turn) => {
    if (typeof turn.content === 'string' || !message.tool_calls) return turn
    return { ...turn, content: withCalls(turn.content as Fields[], isToolUse, message, ({ id }) => ({ id: idOf(id) })) }
  })
}

/** Instructions in mid-conversation stay in their place as the user's, since only the newest models take them as a role. */
export function conversationOf(
  messages: Message[],
  options: ConversationOptions,
  isClaude: boolean,
): { system: InputBlock[]; turns: Turn[] } {
  const system: InputBlock[] = []
  const turns: Turn[] = []
  for (const [at, message] of messages.entries()) {
    const originals = options.originalsOf(message)
    if (!originals && turns.length === 0 && (message.role === 'system' || message.role === 'developer')) {
      system.push(...blocksOf(message, at, options))
      continue
    }
    for (const turn of originals
      ? originalTurns(message, originals, isClaude)
      : [translatedTurn(withSpeaker(message), at, options)]) {
      const last = turns.at(-1)
      // All results of a turn's calls open one user message.
      const joinsResults =
        turn.role === 'user' && Array.isArray(last?.content) && fieldsOf(last.content.at(-1)).type === 'tool_result'
      if (joinsResults && Array.isArray(turn.content)) {
        turns[turns.length - 1] = { ...turn, content: [...(last.content as object[]), ...turn.content] }
      } else if (originals || turn.content.length > 0) turns.push(turn)
    }
  }
  // Without its empty last message, the conversation would ask the model to continue its own reply.
  if (turns.length === 0 || (turns.at(-1)?.role === 'assistant' && messages.at(-1)?.role !== 'assistant')) {
    options.refuse({
      param: 'messages',
      what: 'a conversation that ends without words from the user',
      remedy: 'Add some',
    })
  }
  return { system, turns }
}
