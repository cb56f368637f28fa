import type { ResponseStreamEvent } from 'openai/resources/responses/responses'
import { amountOf, type Fields, fieldsOf, isJsonObject, stringOf } from '../../../core/json.ts'
import { type Decoding, deltaChunk, type ReplyDecoder } from '../decoded-reply.ts'
import { type ProviderState, STATE } from '../state.ts'
import { objectsIn, reasoningOfItems, refusalOfItems, textOfItems } from './items.ts'
import { type OpenItem, OpenItems, type TextField } from './open-items.ts'

const CLOSING = new Set(['response.completed', 'response.incomplete', 'response.failed'])

function chatCall({ call_id, name }: Fields, written: unknown): Fields {
  return { id: call_id, type: 'function', function: { name, arguments: written } }
}

/** Whether a chat message says all that the item does. */
function isPlain({ type, phase, namespace }: Fields): boolean {
  return (type === 'message' || type === 'function_call') && !phase && !namespace
}

function citationsOf(output: Fields[]): Fields[] {
  const annotations = output.flatMap(({ content }) => objectsIn(content)).flatMap((part) => objectsIn(part.annotations))
  return annotations.flatMap(({ type, ...url_citation }) => (type === 'url_citation' ? [{ type, url_citation }] : []))
}

/** Responses has no finish reason. Any status but these two is passed on, for the chat reader to take as a failure. */
function finishReasonOf({ status = 'completed', incomplete_details }: Fields, output: Fields[]): string {
  const { reason } = fieldsOf(incomplete_details)
  if (reason === 'content_filter') return reason
  const hasCutCall = output.some((item) => item.type === 'function_call' && item.status === 'incomplete')
  if (reason === 'max_output_tokens' || reason === 'max_tokens' || hasCutCall) return 'length'
  if (status !== 'completed') return `incomplete: ${stringOf(reason) || stringOf(status)}`
  return output.some(({ type }) => type === 'function_call') ? 'tool_calls' : 'stop'
}

function chatUsage({
  input_tokens,
  output_tokens,
  input_tokens_details,
  output_tokens_details,
  ...rest
}: Fields): Fields {
  return {
    ...rest,
    prompt_tokens: input_tokens,
    completion_tokens: output_tokens,
    prompt_tokens_details: input_tokens_details,
    completion_tokens_details: output_tokens_details,
  }
}

function createDecoder(owner: string): ReplyDecoder {
  const open = new OpenItems()
  let calls = 0
  let ended: Fields | undefined

  function lastChunk(response: Fields, output: Fields[], choiceOf: (state: Fields) => Fields): Fields {
    const { usage, service_tier, error, status } = response
    const counted = {
      ...(isJsonObject(usage) && { usage: chatUsage(usage) }),
      ...(service_tier ? { service_tier } : {}),
    }
    ended = { ...response, output }
    if (error || status === 'failed') return { ...counted, error: error || 'The response failed.' }
    const state: ProviderState = { protocol: 'responses', owner, items: output }
    const annotations = citationsOf(output)
    const choice = choiceOf({
      ...(annotations.length > 0 && { annotations }),
      ...(!output.every(isPlain) && { [STATE]: state }),
    })
    return { ...counted, choices: [{ ...choice, finish_reason: finishReasonOf(response, output) }] }
  }

  function addText(opened: OpenItem, field: TextField, text: string): Fields[] {
    opened[field] += text
    return text ? [deltaChunk({ [field]: text })] : []
  }

  function addArguments(opened: OpenItem, text: string): Fields[] {
    const index = opened.callIndex
    if (index === undefined || !text) return []
    opened.arguments += text
    return [deltaChunk({ tool_calls: [{ index, function: { arguments: text } }] })]
  }

  function addItem(opened: OpenItem, item: Fields): Fields[] {
    opened.item = item
    if (item.type !== 'function_call' || opened.callIndex !== undefined || !item.name) return []
    opened.callIndex = calls++
    return [deltaChunk({ tool_calls: [{ index: opened.callIndex, ...chatCall(item, '') }] })]
  }

  /** Passes on whatever the finished item has and its deltas lacked, which for some servers is all of it. */
  function finishItem(opened: OpenItem, item: Fields): Fields[] {
    const rest = (field: TextField | 'arguments', text: string): string =>
      text.startsWith(opened[field]) ? text.slice(opened[field].length) : ''
    const written = typeof item.arguments === 'string' ? item.arguments : JSON.stringify(item.arguments ?? {})
    opened.isDone = true
    return [
      ...addItem(opened, item),
      ...addText(opened, 'reasoning_content', rest('reasoning_content', reasoningOfItems([item]))),
      ...addText(opened, 'content', rest('content', textOfItems([item]))),
      ...addText(opened, 'refusal', rest('refusal', refusalOfItems([item]))),
      ...addArguments(opened, rest('arguments', written)),
    ]
  }

  /** Items are taken from `output_item.done`. The last event repeats them, but some servers leave them out there. */
  function endStream(response: Fields): Fields[] {
    const listed = objectsIn(response.output)
    const isComplete = open.all.filter(({ isDone }) => isDone).length >= listed.length
    const late = (isComplete ? [] : listed).flatMap((item, index) => {
      const opened =
        open.all.find((each) => item.call_id && each.item.call_id === item.call_id) ?? open.find(index, item)
      return opened.isDone ? [] : finishItem(opened, item)
    })
    const output = open.all.toSorted((a, b) => a.index - b.index).flatMap(({ item }) => (item.type ? [item] : []))
    return [...late, lastChunk(response, output, (state) => ({ delta: state }))]
  }

  function event(fields: Fields): Fields[] | undefined {
    const type = stringOf(fields.type)
    if (!type || fields.error || fields.output) return undefined
    if (CLOSING.has(type))
      return ended ? [] : endStream({ status: type.slice('response.'.length), ...fieldsOf(fields.response) })
    const index = amountOf(fields.output_index)
    const latest = open.all.at(-1)?.index
    const item = fieldsOf(fields.item)
    const opened = (itemType: string): OpenItem =>
      open.find(index ?? latest ?? 0, { type: itemType, id: fields.item_id })
    const delta = stringOf(fields.delta)
    switch (type as ResponseStreamEvent['type']) {
      case 'response.output_item.added':
        return addItem(open.find(index ?? (latest ?? -1) + 1, item), item)
      case 'response.output_item.done':
        return finishItem(open.find(index ?? latest ?? 0, item), item)
      case 'response.output_text.delta':
        return addText(opened('message'), 'content', delta)
      case 'response.refusal.delta':
        return addText(opened('message'), 'refusal', delta)
      case 'response.reasoning_summary_part.added':
        return fields.summary_index ? addText(opened('reasoning'), 'reasoning_content', '\n\n') : []
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        return addText(opened('reasoning'), 'reasoning_content', delta)
      case 'response.function_call_arguments.delta':
        return addArguments(opened('function_call'), delta)
      default:
        return []
    }
  }

  function whole(body: Fields): Fields[] | undefined {
    if (!Array.isArray(body.output)) return undefined
    const output = objectsIn(body.output)
    const message = {
      content: textOfItems(output),
      refusal: refusalOfItems(output),
      reasoning_content: reasoningOfItems(output) || null,
      tool_calls: output.filter(({ type }) => type === 'function_call').map((item) => chatCall(item, item.arguments)),
    }
    return [lastChunk(body, output, (state) => ({ message: { ...message, ...state } }))]
  }

  return { event, whole, reply: () => ended, isDone: () => ended !== undefined }
}

export const responsesDecoding: Decoding = {
  protocol: 'responses',
  opening: new Set(['response.created', 'response.queued', 'response.in_progress', 'keepalive']),
  closing: CLOSING,
  createDecoder,
}
