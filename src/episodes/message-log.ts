// A program sends its whole conversation with each call. Its transcript holds each message once, in the order of its
// first appearance, which also suits a program with several agents, or one that rewrites its history.

import { fingerprint } from '../core/hash.ts'
import { type ContentPart, type Message, textOf } from '../core/messages.ts'
import { STATE } from '../models/wire/state.ts'

/** Far above what a model's context holds, and within what a report's page can read. */
export const MAX_LOG_LENGTH = 4_000_000

/** A reply comes back in another form, and perhaps without its reasoning, so it goes by its calls' ids or its words. */
function identityOf(message: Message): string {
  const calls = message.tool_calls?.map(({ id, function: call }) => [id, call.name])
  const said = calls?.length ? calls : textOf(message).trim()
  return fingerprint(JSON.stringify([message.role, message.tool_call_id, said])).toString(36)
}

/** A key for each message of a conversation. A user who says "yes" twice has said two things. */
export function keysOf(messages: readonly Message[]): string[] {
  const counts = new Map<string, number>()
  return messages.map((message) => {
    const identity = identityOf(message)
    counts.set(identity, (counts.get(identity) ?? 0) + 1)
    return `${identity}/${counts.get(identity)}`
  })
}

function withoutData(part: ContentPart): ContentPart {
  return part.type === 'text' ? { type: 'text', text: part.text } : { type: 'text', text: `[${part.type}]` }
}

/** A message as a transcript keeps it: without images, files and signed state. */
export function forLog({ [STATE]: _, ...message }: Message): Message {
  return Array.isArray(message.content) ? { ...message, content: message.content.map(withoutData) } : message
}

export interface MessageLog {
  readonly messages: Message[]
  /** Whether messages were left out, because the log was full. */
  readonly isCut: boolean
  has(key: string): boolean
  add(key: string, message: Message): void
}

export function createMessageLog(): MessageLog {
  const messages: Message[] = []
  const keys = new Set<string>()
  let length = 0
  return {
    messages,
    get isCut() {
      return length > MAX_LOG_LENGTH
    },
    has: (key) => keys.has(key),
    add(key, message) {
      keys.add(key)
      length += JSON.stringify(message).length
      if (length <= MAX_LOG_LENGTH) messages.push(message)
    },
  }
}
