// The items of a Responses request as chat messages.

import type {
  ResponseCustomToolCall,
  ResponseFunctionToolCall,
  ResponseInputContent,
  ResponseOutputRefusal,
  ResponseOutputText,
  Tool,
} from 'openai/resources/responses/responses'
import { type Fields, stringOf } from '../../../core/json.ts'
import { type ContentPart, type Message, ORIGINAL, type ToolCall, textOf } from '../../../core/messages.ts'
import type { OriginalRequest } from '../../../models/wire/original.ts'
import { isClientCall } from '../../../models/wire/responses/items.ts'
import { isPacked, withState } from '../translation/carried-state.ts'
import { addedMessage, markUnknownFields, markUntranslatable, splitResult } from '../translation/translation.ts'
import type { ResolvedInput } from './history.ts'
import { addTools, flatName, type Toolset } from './tools.ts'

type Part = ResponseInputContent | ResponseOutputText | ResponseOutputRefusal

/** An item, and its place in the request for an error to name. */
type PlacedItem = [item: Fields, at: string]

const PART_FIELDS = [
  ...['type', 'text', 'refusal', 'annotations', 'logprobs', 'parsed', 'prompt_cache_breakpoint'],
  ...['image_url', 'detail', 'file_data', 'file_url', 'filename'],
]

function partOf(part: Part): ContentPart | undefined {
  if (part.type === 'input_text' || part.type === 'output_text') return { type: 'text', text: part.text }
  if (part.type === 'refusal') return { type: 'text', text: part.refusal }
  if (part.type === 'input_image' && part.image_url) {
    const detail = part.detail === 'original' ? 'high' : part.detail
    return { type: 'image_url', image_url: { url: part.image_url, ...(detail && detail !== 'auto' && { detail }) } }
  }
  const file_data = part.type === 'input_file' && (part.file_data ?? part.file_url)
  return file_data ? { type: 'file', file: { filename: part.filename ?? 'document.pdf', file_data } } : undefined
}

function contentOf(content: unknown, at: string, original: OriginalRequest): string | ContentPart[] {
  if (typeof content === 'string') return content
  return (content as Part[]).flatMap((given, index) => {
    const part = partOf(given)
    if (part) markUnknownFields(original, given, PART_FIELDS, `${at}[${index}]`)
    else {
      const isFile = 'file_id' in given
      const what = isFile ? 'a file that OpenAI keeps' : `a part of the type ${given.type}`
      markUntranslatable(original, { param: `${at}[${index}]`, what }, given)
      original.isLinked ||= isFile
    }
    return part ?? []
  })
}

function toolCallOf(item: ResponseFunctionToolCall | ResponseCustomToolCall): ToolCall {
  const written = item.type === 'function_call' ? item.arguments : JSON.stringify({ input: item.input })
  return {
    id: item.call_id,
    type: 'function',
    function: { name: flatName(item.name, item.namespace), arguments: written },
  }
}

function isMessage({ type }: Fields): boolean {
  return (type ?? 'message') === 'message'
}

function isResult({ type }: Fields): boolean {
  return type === 'function_call_output' || type === 'custom_tool_call_output'
}

/** Whether the client wrote it, and not a model. */
export function isInput(item: Fields): boolean {
  const type = stringOf(item.type)
  return isMessage(item) ? item.role !== 'assistant' : type === 'additional_tools' || /_(output|response)$/.test(type)
}

function markUnknownItem([item, param]: PlacedItem, original: OriginalRequest): void {
  markUntranslatable(original, { param, what: `an item of the type ${item.type}` }, item)
}

/** The items that a model wrote in a row are one turn. */
function assistantMessage(turn: PlacedItem[], original: OriginalRequest, model: string): Message {
  const items: Fields[] = []
  const texts: string[] = []
  const calls: ToolCall[] = []
  let packed: string | undefined
  for (const [item, at] of turn) {
    if (item.type === 'reasoning' && isPacked(item.encrypted_content)) {
      packed = item.encrypted_content
      continue
    }
    items.push(item)
    if (isMessage(item))
      texts.push(textOf({ role: 'assistant', content: contentOf(item.content, `${at}.content`, original) }))
    else if (isClientCall(item)) calls.push(toolCallOf(item as object as ResponseFunctionToolCall))
    // A model's own reasoning is for that model alone, so another loses nothing by it.
    else if (item.type === 'reasoning') original.opaque.push(item)
    else markUnknownItem([item, at], original)
  }
  const content = texts.join('\n\n') || (calls.length > 0 ? null : '')
  const message = withState(
    { role: 'assistant', content, ...(calls.length > 0 && { tool_calls: calls }) },
    packed,
    model,
  )
  return { ...message, [ORIGINAL]: items }
}

/** `model` is the id that the client named. Tools that are declared among the items are added to `toolset`. */
export function messagesOf(
  input: ResolvedInput,
  toolset: Toolset,
  original: OriginalRequest,
  model: string,
): Message[] {
  const messages: Message[] = []
  let turn: PlacedItem[] = []
  let attachments: ContentPart[] = []

  function endTurn(): void {
    if (turn.length > 0) messages.push(assistantMessage(turn, original, model))
    turn = []
  }

  function endResults(): void {
    if (attachments.length > 0) messages.push(addedMessage('user', attachments))
    attachments = []
  }

  function addResult(item: Fields, at: string): void {
    const id = stringOf(item.call_id)
    const output = contentOf(item.output, `${at}.output`, original)
    const { content, shown } = typeof output === 'string' ? { content: output, shown: [] } : splitResult(output, id)
    messages.push({ role: 'tool', tool_call_id: id, content, [ORIGINAL]: [item] })
    attachments.push(...shown)
  }

  function addInput(item: Fields, at: string): void {
    if (item.type === 'additional_tools') addTools(toolset, item.tools as Tool[], `${at}.tools`, original)
    else if (!isMessage(item)) markUnknownItem([item, at], original)
    const content = isMessage(item) ? contentOf(item.content, `${at}.content`, original) : ''
    // Many chat servers do not know `developer`. An item without words is held by an empty system message.
    messages.push({ role: item.role === 'user' ? 'user' : 'system', content, [ORIGINAL]: [item] })
  }

  const placed = [
    ...input.earlier.map((item): PlacedItem => [item, 'previous_response_id']),
    ...input.own.map((item, index): PlacedItem => [item, `input[${index}]`]),
  ]
  for (const [item, at] of placed) {
    if (!isResult(item)) endResults()
    if (!isInput(item)) {
      turn.push([item, at])
      continue
    }
    endTurn()
    if (isResult(item)) addResult(item, at)
    else addInput(item, at)
  }
  endTurn()
  endResults()
  return messages
}
