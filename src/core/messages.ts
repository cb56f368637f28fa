// Conversations, in the shapes of OpenAI's chat completions. Messages keep any further fields that they came with.

/**
 * Holds what a client of the proxy sent in its own protocol, beside the translation. It is a symbol so that it is
 * never serialised, and so that no client can set it.
 */
export const ORIGINAL: unique symbol = Symbol('original')

export interface ToolCall {
  id: string
  type: 'function'
  function: { name: string; arguments: string }
  [field: string]: unknown
}

export interface ContentPart {
  type: string
  text?: string
  [field: string]: unknown
}

export interface Message {
  role: 'system' | 'developer' | 'user' | 'assistant' | 'tool' | 'function'
  content?: string | ContentPart[] | null
  tool_calls?: ToolCall[]
  tool_call_id?: string
  /** The items or messages that this one was translated from. */
  [ORIGINAL]?: Record<string, unknown>[]
  [field: string]: unknown
}

export interface AssistantMessage extends Message {
  role: 'assistant'
  content: string | null
}

/** On an empty reply, the output tokens that its server counted and did not pass on. */
export const SWALLOWED_TOKENS = 'rostrum_swallowed_tokens'

export interface ToolDefinition {
  type: 'function'
  function: { name: string; description?: string; parameters?: Record<string, unknown> }
}

/** What a message says in words, whether its content is a string or a list of parts. */
export function textOf({ content }: Message): string {
  if (typeof content === 'string') return content
  return (content ?? []).flatMap((part) => (part.type === 'text' && part.text ? [part.text] : [])).join('\n')
}
