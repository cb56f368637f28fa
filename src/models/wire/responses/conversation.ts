// A chat conversation as the `input` of a Responses request.

import type {
  EasyInputMessage,
  ResponseFunctionToolCall,
  ResponseInputContent,
  ResponseInputImage,
  ResponseInputItem,
} from 'openai/resources/responses/responses'
import { type Fields, fieldsOf, stringOf } from '../../../core/json.ts'
import { type ContentPart, type Message, type ToolCall, textOf } from '../../../core/messages.ts'
import { withSpeaker } from '../chat-params.ts'
import type { ConversationOptions } from '../original.ts'
import { isUnchanged, ownItemsOf, withCalls } from '../state.ts'
import { isClientCall, objectsIn, textOfItems } from './items.ts'

type Item = Fields | ResponseInputItem

function partOf({ type, text = '', image_url, file }: ContentPart): ResponseInputContent | undefined {
  if (type === 'text') return { type: 'input_text', text }
  if (type === 'image_url') {
    const { url = image_url, detail = 'auto' } = fieldsOf(image_url)
    return { type: 'input_image', image_url: stringOf(url), detail: detail as ResponseInputImage['detail'] }
  }
  if (type !== 'file') return undefined
  const { file_data, ...named } = fieldsOf(file)
  const isLink = /^https?:/.test(stringOf(file_data))
  return {
    type: 'input_file',
    ...named,
    ...(typeof file_data === 'string' && { [isLink ? 'file_url' : 'file_data']: file_data }),
  }
}

function contentOf({ content }: Message, at: number, { refuse }: ConversationOptions): EasyInputMessage['content'] {
  if (!Array.isArray(content)) return content ?? ''
  if (content.length === 1 && content[0]?.type === 'text') return content[0].text ?? ''
  return content.map(
    (part, index) =>
      partOf(part) ?? refuse({ param: `messages[${at}].content[${index}]`, what: `of the type ${part.type}` }),
  )
}

function functionCallOf({ id, function: call }: ToolCall): ResponseFunctionToolCall {
  return { type: 'function_call', call_id: id, name: call.name, arguments: call.arguments }
}

/**
 * Nothing is stored upstream, so reasoning that came without its content cannot go back. The other items then lose their
 * ids, by which OpenAI would ask for it. Reasoning that nothing follows is refused too.
 */
function resendable(items: Fields[]): Fields[] {
  const isWhole = (item: Fields): boolean =>
    item.type !== 'reasoning' || Boolean(item.encrypted_content) || objectsIn(item.content).length > 0
  const followed = items.slice(0, items.findLastIndex(({ type }) => type !== 'reasoning') + 1)
  if (followed.every(isWhole)) return followed
  return followed.filter(({ type }) => type !== 'reasoning').map(({ id: _, ...item }) => item)
}

/** Only what a model can have written. A reference would read what the provider keeps, for any key of ours. */
function isOutput({ type, role = 'assistant' }: Fields): boolean {
  return role === 'assistant' && typeof type === 'string' && type !== 'item_reference'
}

function assistantItems(message: Message, owner: string): Item[] {
  const own = ownItemsOf(message, 'responses', owner)
  if (own?.every(isOutput) && isUnchanged(message, textOfItems(own), own.filter(isClientCall).length)) {
    return withCalls(resendable(own), isClientCall, message, functionCallOf)
  }
  const refusals = Array.isArray(message.content) ? message.content.map(({ refusal }) => refusal) : []
  const content = textOf(message) || [message.refusal, ...refusals].map(stringOf).join('')
  const calls = (message.tool_calls ?? []).map(functionCallOf)
  return content ? [{ type: 'message', role: 'assistant', content }, ...calls] : calls
}

function translatedItems(message: Message, at: number, options: ConversationOptions): Item[] {
  const { role, tool_call_id: call_id = '' } = message
  if (role === 'function' || message.function_call || message.audio) {
    return options.refuse({ param: `messages[${at}]`, what: message.audio ? 'with audio' : 'a legacy function call' })
  }
  if (role === 'assistant') return assistantItems(message, options.owner)
  const content = contentOf(message, at, options)
  if (role === 'system' && !content) return []
  if (role !== 'tool') return [{ type: 'message', role, content }]
  const isText = typeof content === 'string' || content.every(({ type }) => type === 'input_text')
  return [{ type: 'function_call_output', call_id, output: isText ? textOf(message) : content }]
}

function originalItems(message: Message, originals: Fields[]): Fields[] {
  if (message.role === 'tool') return originals.map((item) => ({ ...item, call_id: message.tool_call_id }))
  return withCalls(originals, isClientCall, message, ({ id }) => ({ call_id: id }))
}

export function inputOf(messages: Message[], options: ConversationOptions): Item[] {
  return messages.flatMap((message, at) => {
    const originals = options.originalsOf(message)
    return originals ? originalItems(message, originals) : translatedItems(withSpeaker(message), at, options)
  })
}
