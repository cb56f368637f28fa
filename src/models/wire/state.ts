// A Responses or Messages reply can hold more than a chat message does: signed reasoning, phases, the results of the
// provider's own tools. It stays on the message in one field, and goes back to the model that wrote it.

import { type Fields, fieldsOf, isJsonObject } from '../../core/json.ts'
import { type Message, type ToolCall, textOf } from '../../core/messages.ts'
import type { ProtocolName } from './routes.ts'

export const STATE = 'rostrum_state'

export interface ProviderState {
  protocol: ProtocolName
  /** Names one model at one address. */
  owner: string
  /** The reply's output items or content blocks, in order. */
  items: Fields[]
}

/** A chat client echoes the field, so it may hold anything. */
export function ownItemsOf(message: Message, protocol: ProtocolName, owner: string): Fields[] | undefined {
  const state = fieldsOf(message[STATE])
  if (state.protocol !== protocol || state.owner !== owner || !Array.isArray(state.items)) return undefined
  return state.items.filter(isJsonObject)
}

/** Whether a message still says what its items do. A client or a repair may have changed it since. */
export function isUnchanged(message: Message, text: string, calls: number): boolean {
  return textOf(message).trim() === text.trim() && (message.tool_calls?.length ?? 0) === calls
}

/** The items with some fields of each call taken from the message, which a router or a repair may have changed. */
export function withCalls(
  items: Fields[],
  isCall: (item: Fields) => boolean,
  { tool_calls: calls = [] }: Message,
  pick: (call: ToolCall) => object,
): Fields[] {
  let next = 0
  return items.map((item) => {
    const call = isCall(item) ? calls[next++] : undefined
    return call ? { ...item, ...pick(call) } : item
  })
}
