// The output items of a response, and the events that stream them.

import type { ResponseOutputItem, ResponseStreamEvent } from 'openai/resources/responses/responses'
import { type Fields, fieldsOf, stringOf, tryParseJson } from '../../../core/json.ts'
import type { ToolCall } from '../../../core/messages.ts'
import { objectsIn } from '../../../models/wire/responses/items.ts'
import type { PartWriter, TextKind } from '../translation/reply-parts.ts'
import type { Toolset } from './tools.ts'

export type Emit = (type: ResponseStreamEvent['type'], fields: Fields) => void

export interface ItemWriter extends PartWriter {
  readonly output: Fields[]
  /** Writes an item that is already whole. */
  add(item: Fields): void
}

/** For each type of part: the field that holds its words, and the names in its events. */
const PARTS = {
  output_text: { field: 'text', part: 'content_part', words: 'output_text', index: 'content_index' },
  refusal: { field: 'refusal', part: 'content_part', words: 'refusal', index: 'content_index' },
  summary_text: {
    field: 'text',
    part: 'reasoning_summary_part',
    words: 'reasoning_summary_text',
    index: 'summary_index',
  },
} as const
type PartType = keyof typeof PARTS

const PART_TYPES: Record<TextKind, PartType> = { text: 'output_text', refusal: 'refusal', reasoning: 'summary_text' }

export interface ItemOptions {
  emit: Emit
  requestId: string
  toolset: Toolset
  /** The items that have been sent already. */
  output?: Fields[]
}

export function createItemWriter({ emit, requestId, toolset, output = [] }: ItemOptions): ItemWriter {
  let item: Fields = {}
  let part: Fields = {}
  let partIndex = 0

  const newItemId = (prefix: string): string => `${prefix}_${requestId.slice('req_'.length)}${output.length}`
  const place = (): Fields => ({ item_id: item.id, output_index: output.length })
  const names = (): (typeof PARTS)[PartType] => PARTS[part.type as PartType]
  const partPlace = (): Fields => ({ ...place(), [names().index]: partIndex })

  function startItem(opening: Fields): void {
    item = opening
    emit('response.output_item.added', { output_index: output.length, item })
  }

  function stopItem(whole: Fields): void {
    emit('response.output_item.done', { output_index: output.length, item: whole })
    output.push(whole)
  }

  function startPart(given: Fields, index: number): void {
    part = { ...given }
    partIndex = index
    part[names().field] = ''
    emit(`response.${names().part}.added`, { ...partPlace(), part })
  }

  function append(delta: string): void {
    part[names().field] += delta
    emit(`response.${names().words}.delta`, {
      ...partPlace(),
      delta,
      ...(part.type === 'output_text' && { logprobs: [] }),
    })
  }

  function stopPart(): void {
    const { field, words, part: name } = names()
    emit(`response.${words}.done`, {
      ...partPlace(),
      [field]: part[field],
      ...(part.type === 'output_text' && { logprobs: [] }),
    })
    emit(`response.${name}.done`, { ...partPlace(), part })
  }

  function addParts(whole: Fields, list: 'content' | 'summary'): void {
    startItem({ ...whole, [list]: [], ...(list === 'content' && { status: 'in_progress' }) })
    const streamable = objectsIn(whole[list]).filter(({ type }) => Object.hasOwn(PARTS, stringOf(type)))
    for (const [index, each] of streamable.entries()) {
      startPart(each, index)
      append(stringOf(each[names().field]))
      stopPart()
    }
  }

  function addInput(whole: Fields, field: 'arguments' | 'input'): void {
    const name = field === 'input' ? 'custom_tool_call_input' : 'function_call_arguments'
    startItem({ ...whole, [field]: '', status: 'in_progress' })
    emit(`response.${name}.delta`, { ...place(), delta: whole[field] })
    emit(`response.${name}.done`, { ...place(), name: whole.name, [field]: whole[field] })
  }

  function add(whole: Fields): void {
    if (whole.type === 'message') addParts(whole, 'content')
    else if (whole.type === 'reasoning') addParts(whole, 'summary')
    else if (whole.type === 'function_call') addInput(whole, 'arguments')
    else if (whole.type === 'custom_tool_call') addInput(whole, 'input')
    else startItem(whole)
    stopItem(whole)
  }

  function callItem({ id: call_id, function: call }: ToolCall, written: string, broken: boolean): ResponseOutputItem {
    const { name = call.name, namespace, isCustom } = toolset.declared.get(call.name) ?? {}
    const named = { call_id, name, ...(namespace && { namespace }) }
    const { input } = fieldsOf(isCustom && !broken && tryParseJson(written))
    // A custom tool called without its text stays a function call, which the client refuses and does not run.
    if (typeof input === 'string') return { id: newItemId('ctc'), type: 'custom_tool_call', ...named, input }
    return { id: newItemId('fc'), type: 'function_call', ...named, arguments: written }
  }

  return {
    output,
    showsReasoning: true,
    add,
    append,
    start(kind) {
      if (kind === 'reasoning') startItem({ id: newItemId('rs'), type: 'reasoning', summary: [] })
      else startItem({ id: newItemId('msg'), type: 'message', role: 'assistant', status: 'in_progress', content: [] })
      startPart({ type: PART_TYPES[kind], ...(kind === 'text' && { annotations: [], logprobs: [] }) }, 0)
    },
    stop(encrypted_content) {
      stopPart()
      const filled =
        item.type === 'reasoning' ? { summary: [part], encrypted_content } : { content: [part], status: 'completed' }
      stopItem({ ...item, ...filled })
    },
    addState: (encrypted_content) => add({ id: newItemId('rs'), type: 'reasoning', summary: [], encrypted_content }),
    addCall: (call, written, problem) =>
      add({
        ...callItem(call, written, problem !== undefined),
        status: problem === 'cut' ? 'incomplete' : 'completed',
      }),
  }
}
