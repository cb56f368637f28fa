// The content blocks of a Messages reply, and the events that stream them.

import type { RawContentBlockDelta } from '@anthropic-ai/sdk/resources/messages'
import { type Fields, stringOf, tryParseJson } from '../../../core/json.ts'
import { hasStreamedInput } from '../../../models/wire/messages/blocks.ts'
import { inputOf } from '../../../models/wire/messages/conversation.ts'
import type { EventBuffer } from '../translation/event-buffer.ts'
import type { PartWriter } from '../translation/reply-parts.ts'

export interface BlockWriter extends PartWriter {
  readonly content: Fields[]
  /** Writes a block that is already whole. */
  add(block: Fields): void
}

export function createBlockWriter(events: EventBuffer, showsReasoning: boolean): BlockWriter {
  const content: Fields[] = []
  let open: Fields = {}

  function start(block: Fields): void {
    events.add({ type: 'content_block_start', index: content.length, content_block: block })
    open = { ...block }
  }

  function addDelta(delta: RawContentBlockDelta): void {
    events.add({ type: 'content_block_delta', index: content.length, delta })
  }

  function append(text: string): void {
    const isText = open.type === 'text'
    open[isText ? 'text' : 'thinking'] += text
    addDelta(isText ? { type: 'text_delta', text } : { type: 'thinking_delta', thinking: text })
  }

  function stop(block: Fields): void {
    if (block.type === 'thinking') addDelta({ type: 'signature_delta', signature: stringOf(block.signature) })
    events.add({ type: 'content_block_stop', index: content.length })
    content.push(block)
  }

  function add(block: Fields): void {
    if (block.type === 'text' || block.type === 'thinking') {
      start({ ...block, [block.type]: '', ...(block.type === 'thinking' && { signature: '' }) })
      append(stringOf(block[block.type]))
    } else if (hasStreamedInput(block)) {
      start({ ...block, input: {} })
      addDelta({ type: 'input_json_delta', partial_json: JSON.stringify(block.input ?? {}) })
    } else start(block)
    stop(block)
  }

  return {
    content,
    showsReasoning,
    add,
    append,
    start: (kind) =>
      start(kind === 'reasoning' ? { type: 'thinking', thinking: '', signature: '' } : { type: 'text', text: '' }),
    stop: (signature) => stop(open.type === 'thinking' ? { ...open, signature } : open),
    // Clients take a final answer from its first or its last block, and no provider needs that turn's state back.
    addState: (data, hasCalls) => (hasCalls ? add({ type: 'redacted_thinking', data }) : undefined),
    addCall({ id, function: { name } }, written, problem) {
      add({ type: 'tool_use', id, name, input: inputOf(problem ? undefined : tryParseJson(written), written) })
    },
  }
}
