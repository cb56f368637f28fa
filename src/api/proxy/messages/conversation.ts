// The turns of a Messages request as chat messages.

import type {
  BetaContentBlockParam,
  BetaImageBlockParam,
  BetaRequestDocumentBlock,
  BetaToolReferenceBlockParam,
  BetaToolResultBlockParam,
} from '@anthropic-ai/sdk/resources/beta/messages'
import { type Fields, fieldsOf } from '../../../core/json.ts'
import { type ContentPart, type Message, ORIGINAL, type ToolCall } from '../../../core/messages.ts'
import type { OriginalRequest } from '../../../models/wire/original.ts'
import { markOf } from '../../../models/wire/prompt-cache.ts'
import { PRODUCER_FIELD } from '../../../routing/handover.ts'
import { isPacked, withState } from '../translation/carried-state.ts'
import { addedMessage, markUnknownFields, markUntranslatable, splitResult } from '../translation/translation.ts'
import { takeMark } from './marks.ts'
import type { Turn } from './schema.ts'

type Block = BetaContentBlockParam | BetaToolReferenceBlockParam

const KNOWN_FIELDS = [
  ...['type', 'cache_control', 'text', 'citations', 'source', 'title', 'context'],
  ...['tool_use_id', 'content', 'is_error', 'tool_name', 'tool'],
]

/** Notes the block's cache mark, and returns it to spread into the block's translation. */
export function noteMark(block: object, original: OriginalRequest): Fields {
  const mark = markOf(block as Fields)
  if (mark.cache_control && original.cacheLifetime !== '1h') {
    original.cacheLifetime = fieldsOf(mark.cache_control).ttl === '1h' ? '1h' : '5m'
  }
  return mark
}

function urlOf({ source }: BetaImageBlockParam | BetaRequestDocumentBlock): string | undefined {
  if (source.type === 'base64') return `data:${source.media_type};base64,${source.data}`
  return source.type === 'url' ? source.url : undefined
}

function documentPart(block: BetaRequestDocumentBlock): ContentPart | undefined {
  const { source, title, context } = block
  if (source.type === 'text') return { type: 'text', text: [title, context, source.data].filter(Boolean).join('\n\n') }
  const file_data = urlOf(block)
  return file_data ? { type: 'file', file: { filename: title ?? 'document.pdf', file_data } } : undefined
}

/** Other models are offered deferred tools from the start, so a reference to one only needs to say so. */
function toolNotice(name: string): ContentPart {
  return { type: 'text', text: `The tool ${name} is available.` }
}

function partOf(block: Block): ContentPart | undefined {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: block.text }
    case 'image': {
      const url = urlOf(block)
      return url ? { type: 'image_url', image_url: { url } } : undefined
    }
    case 'document':
      return documentPart(block)
    case 'tool_reference':
      return toolNotice(block.tool_name)
    case 'tool_addition':
      return block.tool.type === 'tool_reference' ? toolNotice(block.tool.name) : undefined
    default:
      return undefined
  }
}

function partsOf(block: Block, at: string, original: OriginalRequest): ContentPart[] {
  const mark = noteMark(block, original)
  const part = partOf(block)
  if (!part) {
    markUntranslatable(original, { param: at, what: `a block of the type ${block.type}` }, block)
    original.isLinked ||= 'file_id' in block || ('source' in block && fieldsOf(block.source).type === 'file')
    return []
  }
  markUnknownFields(original, block, KNOWN_FIELDS, at)
  if (block.type === 'document' && (block.citations?.enabled || (block.context && part.type === 'file'))) {
    markUntranslatable(
      original,
      { param: `${at}.${block.citations?.enabled ? 'citations' : 'context'}` },
      block.context,
    )
  }
  return [{ ...part, ...mark }]
}

export function contentOf(content: string | Block[], at: string, original: OriginalRequest): string | ContentPart[] {
  if (typeof content === 'string') return content
  return content.flatMap((block, index) => partsOf(block, `${at}[${index}]`, original))
}

function resultParts(block: BetaToolResultBlockParam, at: string, original: OriginalRequest): ContentPart[] {
  markUnknownFields(original, block, KNOWN_FIELDS, at)
  const content = contentOf((block.content ?? '') as string | Block[], `${at}.content`, original)
  const given = typeof content === 'string' ? [{ type: 'text', text: content }] : content
  // A chat tool message has no flag for an error.
  const parts = block.is_error ? [{ type: 'text', text: 'Error:' }, ...given] : given
  const mark = noteMark(block, original)
  return parts.map((part, index) => (index === parts.length - 1 ? { ...part, ...mark } : part))
}

function userMessages(turn: Turn, at: string, original: OriginalRequest): Message[] {
  const { role, content } = turn
  if (typeof content === 'string') return [{ role, content, [ORIGINAL]: [turn] }]
  const results: Message[] = []
  const attachments: ContentPart[] = []
  const parts: ContentPart[] = []
  for (const [index, block] of content.entries()) {
    const place = `${at}.content[${index}]`
    if (block.type !== 'tool_result') {
      parts.push(...partsOf(block, place, original))
      continue
    }
    const { content: words, shown } = splitResult(resultParts(block, place, original), block.tool_use_id)
    results.push({ role: 'tool', tool_call_id: block.tool_use_id, content: words, [ORIGINAL]: [{ ...block }] })
    attachments.push(...shown)
  }
  const rest = content.filter(({ type }) => type !== 'tool_result')
  if (results.length > 0 && rest.length === 0) {
    return attachments.length > 0 ? [...results, addedMessage('user', attachments)] : results
  }
  return [...results, { role, content: [...attachments, ...parts], [ORIGINAL]: [{ ...turn, content: rest }] }]
}

function packedStateOf(block: Block): string | undefined {
  const text = block.type === 'thinking' ? block.signature : block.type === 'redacted_thinking' && block.data
  return isPacked(text) ? text : undefined
}

function assistantMessages(turn: Turn, at: string, original: OriginalRequest, model: string): Message[] {
  const { content } = turn
  if (typeof content === 'string') return [{ role: 'assistant', content, [ORIGINAL]: [turn] }]
  const parts: ContentPart[] = []
  const calls: ToolCall[] = []
  const blocks = content.filter((block) => !packedStateOf(block))
  for (const block of blocks) {
    const mark = noteMark(block, original)
    if (block.type === 'text') parts.push({ type: 'text', text: block.text, ...mark })
    else if (block.type === 'tool_use')
      calls.push({
        id: block.id,
        type: 'function',
        function: { name: block.name, arguments: JSON.stringify(block.input) },
      })
    // Claude's own reasoning is for Claude alone, so another model loses nothing by it.
    else if (block.type === 'thinking' || block.type === 'redacted_thinking') original.opaque.push(block)
    else {
      const param = `${at}.content[${content.indexOf(block)}]`
      markUntranslatable(original, { param, what: `a block of the type ${block.type}` }, block)
    }
  }
  const text = parts.length > 0 ? parts : calls.length > 0 ? null : ''
  const translated: Message = { role: 'assistant', content: text, ...(calls.length > 0 && { tool_calls: calls }) }
  const message = withState(translated, content.map(packedStateOf).findLast(Boolean), model)
  const unmarked = blocks.map((block) => takeMark({ ...block }))
  const mark = unmarked.find((each) => each.mark)?.mark
  const isOnlyState = blocks.length === 0 && content.length > 0
  const originals = isOnlyState ? [] : [{ ...turn, content: unmarked.map(({ block }) => block) }]
  return [{ ...message, ...(mark && { [PRODUCER_FIELD]: mark }), [ORIGINAL]: originals }]
}

/** `model` is the id that the client named. */
export function messagesOf(turns: Turn[], original: OriginalRequest, model: string): Message[] {
  return turns.flatMap((turn, index) => {
    const at = `messages[${index}]`
    if (turn.role === 'assistant') return assistantMessages(turn, at, original, model)
    markUnknownFields(original, turn, ['role', 'content'], at)
    return userMessages(turn, at, original)
  })
}
