// The proxy keeps no conversation, so a model's reasoning state travels with the client. A client of another protocol
// gets it in the one opaque string that it does echo: a thinking block's signature, or a reasoning item's content.

import { type Fields, fieldsOf, tryParseJson } from '../../../core/json.ts'
import { type Message, SWALLOWED_TOKENS, type ToolCall } from '../../../core/messages.ts'
import { SEPARATED } from '../../../models/wire/chat-completions/choice.ts'
import { ESSENTIAL_IN_MESSAGES } from '../../../models/wire/chat-completions/request.ts'

const PREFIX = 'rostrum:'

const NOT_STATE = new Set([...ESSENTIAL_IN_MESSAGES, 'refusal', 'annotations', SEPARATED, SWALLOWED_TOKENS])

function stateFieldsOf(message: Fields): Fields {
  const isState = (name: string): boolean =>
    !NOT_STATE.has(name) && !(name === 'reasoning_content' && message[SEPARATED])
  return Object.fromEntries(Object.entries(message).filter(([name]) => isState(name)))
}

function stateOfCall({ id: _id, type: _type, function: _function, ...state }: ToolCall): Fields {
  return state
}

/** A message's state as a string, or undefined if it has none. `model` is the id that the client named. */
export function packState(message: Fields, calls: ToolCall[], model: string): string | undefined {
  const fields = stateFieldsOf(message)
  const ofCalls = calls.map(stateOfCall)
  const callsHaveState = ofCalls.some((state) => Object.keys(state).length > 0)
  if (!callsHaveState && Object.keys(fields).length === 0) return undefined
  return PREFIX + JSON.stringify({ model, fields, ...(callsHaveState && { calls: ofCalls }) })
}

/** Marks shown reasoning as ours where there is nothing to carry, so that no provider is asked to verify it. */
export const NO_STATE = PREFIX

export function isPacked(text: unknown): text is string {
  return typeof text === 'string' && text.startsWith(PREFIX)
}

/** The message with the state that it had, unless the client has gone over to another model. */
export function withState(message: Message, packed: string | undefined, model: string): Message {
  const carried = fieldsOf(packed && tryParseJson(packed.slice(PREFIX.length)))
  if (carried.model !== model) return message
  const ofCalls = Array.isArray(carried.calls) ? carried.calls : []
  const tool_calls = message.tool_calls?.map((call, index) => ({ ...fieldsOf(ofCalls[index]), ...call }))
  return { ...stateFieldsOf(fieldsOf(carried.fields)), ...message, ...(tool_calls && { tool_calls }) }
}
