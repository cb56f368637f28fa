// The prompts and replies of a key that records. They are kept apart from D1, so that they can never fill it.

import { type Message, type ToolDefinition, textOf } from '../../core/messages.ts'
import { forLog, keysOf, MAX_LOG_LENGTH } from '../message-log.ts'

/** A row holds 2 MB, and a character takes up to three bytes. */
const MAX_TEXT_LENGTH = 500_000

/** One request and its reply, with each message as JSON under its key in the transcript. */
export interface Exchange {
  episode: string
  askedAt: number
  messages: [key: string, json: string][]
  tools: string | null
  isCut: boolean
}

export interface Recording {
  messages: Message[]
  tools: ToolDefinition[]
  /** Whether something was left out for its length. */
  isCut: boolean
}

/** One key's recordings. */
export interface Recordings {
  /** It never throws. */
  save(exchange: Exchange, days: number): Promise<void>
  /** Each of these episodes that has a recording, in their order. */
  read(episodes: string[], roles?: Message['role'][]): AsyncIterable<[episode: string, Recording]>
  /** Deletes one episode's, or all. That includes the requests that are under way. */
  remove(episode?: string): Promise<void>
  /** Holds for what is already kept too. With 0, all is deleted. */
  keepFor(days: number): Promise<void>
}

/** A conversation up to the first reply to its user. */
export function openingOf(messages: readonly Message[]): Message[] {
  const firstUser = messages.findIndex(({ role }) => role === 'user')
  const firstReply = messages.findIndex(({ role }, index) => index > firstUser && role === 'assistant')
  return messages.slice(0, firstReply < 0 ? undefined : firstReply)
}

export function toExchange(
  episode: string,
  askedAt: number,
  request: { messages: Message[]; tools?: ToolDefinition[] },
  reply: Message | undefined,
): Exchange {
  const conversation = reply ? [...request.messages, reply] : request.messages
  const keys = keysOf(conversation)
  const tools = request.tools?.length ? JSON.stringify(request.tools) : null
  const fits = (json: string | null): boolean => (json?.length ?? 0) <= MAX_TEXT_LENGTH
  const exchange: Exchange = { episode, askedAt, messages: [], tools: fits(tools) ? tools : null, isCut: !fits(tools) }
  let length = 0
  for (const [index, message] of conversation.entries()) {
    const whole = JSON.stringify(forLog(message))
    const json = fits(whole) ? whole : JSON.stringify(startOf(message))
    length += json.length
    exchange.isCut ||= json !== whole || length > MAX_LOG_LENGTH
    if (length > MAX_LOG_LENGTH) break
    exchange.messages.push([keys[index] ?? '', json])
  }
  return exchange
}

/** JSON can take six characters for one. */
function startOf(message: Message): Message {
  return {
    role: message.role,
    content: `${textOf(message)
      .slice(0, MAX_TEXT_LENGTH / 6)
      .toWellFormed()}…`,
  }
}
