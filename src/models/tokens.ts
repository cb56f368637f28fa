// Token counts without a tokenizer: a bound for reservations, and a guess for calls that report no usage.

import type { Usage } from '../core/call.ts'
import { stringOf } from '../core/json.ts'
import { type Message, ORIGINAL } from '../core/messages.ts'
import { MAX_IMAGE_TOKENS, maxImageTokens } from './image-tokens.ts'
import type { ChatRequest } from './model.ts'
import { STATE } from './wire/state.ts'

const USUAL_BYTES_PER_TOKEN = 4

/** What a chat template adds of its own, and what it adds to explain tool calls. */
const TEMPLATE_TOKENS = 128
const TOOL_TEMPLATE_TOKENS = 512

/** A text this short is a setting, which the template's allowance covers. */
const SETTING_LENGTH = 64

const USUAL_MEDIA_TOKENS = 1000

/** A file or a video named by its address may fill any context window. */
const MAX_LINKED_TOKENS = 1_000_000

const TEXT_PARTS = new Set(['text', 'refusal', 'thinking'])

export interface PromptSize {
  /** A count that no tokenizer exceeds, since a token holds at least one byte. */
  most: number
  likely: number
  /** The size of the words alone, which every server has to read. */
  textBytes: number
}

const encoder = new TextEncoder()

function bytesOf(value: unknown): number {
  const text = JSON.stringify(value)
  return /[\u0080-\uffff]/.test(text) ? encoder.encode(text).length : text.length
}

/** Every turn of a suite offers the same tools, and they are often most of the prompt. */
const measuredTools = new WeakMap<object, number>()

function bytesOfTools(tools: object): number {
  const bytes = measuredTools.get(tools) ?? bytesOf(tools) + ','.length
  measuredTools.set(tools, bytes)
  return bytes
}

export function guessTokens(bytes: number): number {
  return Math.ceil(bytes / USUAL_BYTES_PER_TOKEN)
}

export function reasoningTokensOf({ reasoning, reasoning_content }: Message, usage: Usage | null): number {
  return usage?.reasoningTokens || guessTokens(stringOf(reasoning_content ?? reasoning).length)
}

function textLength({ content }: Message): number {
  if (!Array.isArray(content)) return content?.length ?? 0
  return content.reduce((sum, part) => sum + (part.text?.length ?? 0), 0)
}

/** `model` is the upstream name, on which the bound for an image depends. */
export function measurePrompt(request: ChatRequest, model = ''): PromptSize {
  const { messages, tools, functions, response_format, prediction, documents, ...others } = request
  const media = messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .filter((part) => !TEXT_PARTS.has(part.type))
  let bytes = bytesOf([messages, functions, response_format, prediction, documents].filter(Boolean))
  if (tools) bytes += bytesOfTools(tools)
  let allowance = TEMPLATE_TOKENS + (tools?.length || functions ? TOOL_TEMPLATE_TOKENS : 0)
  // A provider's state repeats the message's words, and is mostly a signature, so it counts only towards the bound.
  const states = messages.flatMap((message) => message[STATE] ?? [])
  const stateBytes = states.length > 0 ? bytesOf(states) : 0
  const { opaque = [], isLinked = false } = request[ORIGINAL] ?? {}
  // A server may put any further text or object in the prompt, such as a schema or a template's arguments.
  const further = Object.values(others).filter(
    (value) => typeof value === 'object' || stringOf(value).length > SETTING_LENGTH,
  )
  if (opaque.length + further.length > 0) allowance += bytesOf([opaque, further])
  if (isLinked) allowance += MAX_LINKED_TOKENS
  for (const part of media) {
    const size = bytesOf(part)
    const linked = size < 4096
    bytes -= size
    if (part.type === 'image_url') allowance += maxImageTokens(part, model)
    else allowance += linked ? MAX_LINKED_TOKENS : Math.min(MAX_LINKED_TOKENS, MAX_IMAGE_TOKENS + size)
  }
  return {
    most: bytes + allowance,
    likely: guessTokens(bytes - stateBytes) + media.length * USUAL_MEDIA_TOKENS,
    textBytes: messages.reduce((sum, message) => sum + textLength(message), 0),
  }
}

/** The texts or lists of tokens to embed. Each may get special tokens at its two ends. */
export function measureEmbeddingInput(input: unknown): PromptSize {
  const bytes = bytesOf(input)
  return { most: bytes + 2 * [input].flat().length, likely: guessTokens(bytes), textBytes: bytes }
}
