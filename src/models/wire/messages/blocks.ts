// What Rostrum reads in the content blocks of Messages.

import { type Fields, stringOf } from '../../../core/json.ts'

export function isToolUse({ type }: Fields): boolean {
  return type === 'tool_use'
}

export function isThinking({ type }: Fields): boolean {
  return type === 'thinking' || type === 'redacted_thinking'
}

/** The blocks whose `input` is streamed as JSON: a client's tool call, and those that the provider runs itself. */
export function hasStreamedInput({ type }: Fields): boolean {
  return stringOf(type).endsWith('tool_use')
}

export function textOfBlocks(blocks: Fields[], type: 'text' | 'thinking' = 'text'): string {
  return blocks.map((block) => (block.type === type ? stringOf(block[type]) : '')).join('')
}
