// Turns a chat reply, or its deltas, into the sequence of blocks or items that Messages and Responses both have.

import { type Fields, stringOf } from '../../../core/json.ts'
import type { ToolCall } from '../../../core/messages.ts'
import type { Reply } from '../../../models/model.ts'
import { mergeFields } from '../../../models/wire/chat-completions/merge.ts'
import { NO_STATE, packState } from './carried-state.ts'

export type TextKind = 'reasoning' | 'text' | 'refusal'

/** Writes one part at a time, in a client's protocol. */
export interface PartWriter {
  showsReasoning: boolean
  start(kind: TextKind): void
  append(text: string): void
  /** `state` is for a part of reasoning to carry. */
  stop(state: string): void
  /** A part that carries state, and shows nothing. */
  addState(state: string, hasCalls: boolean): void
  /** `written` is the call's arguments, which with a `problem` must not be run. */
  addCall(call: ToolCall, written: string, problem?: 'cut' | 'malformed'): void
}

export interface ReplyParts {
  push(delta: Fields): void
  end(reply: Reply): void
}

/**
 * Text is passed on as it comes. Tool calls are written whole at the end, because chat servers interleave their pieces,
 * and a client runs a call as soon as its part is closed. `model` is the id that the client named.
 */
export function createReplyParts(writer: PartWriter, model: string): ReplyParts {
  const state: Fields = {}
  let open: TextKind | undefined
  let carried: string | undefined
  let hasDeltas = false
  /** Anthropic refuses a block of white space alone, which is what many models write before a call. */
  let space = ''

  function close(): void {
    if (open === 'reasoning') carried = packState(state, [], model)
    if (open) writer.stop(carried ?? NO_STATE)
    open = undefined
  }

  function write(kind: TextKind, text: string): void {
    if (open !== kind && !text.trim()) {
      if (kind === 'text') space += text
      return
    }
    if (open !== kind) {
      close()
      open = kind
      writer.start(kind)
    }
    if (text) writer.append(kind === 'text' ? space + text : text)
    if (kind === 'text') space = ''
  }

  function push({ content, refusal, tool_calls: _, ...fields }: Fields): void {
    hasDeltas = true
    mergeFields(state, fields)
    if (writer.showsReasoning) write('reasoning', stringOf(fields.reasoning_content) || stringOf(fields.reasoning))
    write('text', stringOf(content))
    write('refusal', stringOf(refusal))
  }

  function end({ message, brokenCalls, finishReason }: Reply): void {
    if (!hasDeltas) push(message)
    close()
    const calls = message.tool_calls ?? []
    const whole = packState(message, calls, model)
    if (whole && whole !== carried) writer.addState(whole, calls.length > 0)
    for (const call of calls) {
      const broken = brokenCalls && Object.hasOwn(brokenCalls, call.id) ? brokenCalls[call.id] : undefined
      const problem = finishReason === 'length' ? 'cut' : 'malformed'
      writer.addCall(call, broken?.written ?? call.function.arguments, broken && problem)
    }
  }

  return { push, end }
}
