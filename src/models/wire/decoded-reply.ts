// Reads a Responses or Messages reply by decoding it into chat chunks, so that one reader repairs and bills all three.

import { type Fields, fieldsOf, stringOf } from '../../core/json.ts'
import type { ChatRequest } from '../model.ts'
import { readReply } from './chat-completions/reply.ts'
import { originalIn } from './original.ts'
import type { ParsedReply, ReadOptions } from './protocol.ts'
import type { ProtocolName } from './routes.ts'

/** The state of one reply as it is read. */
export interface ReplyDecoder {
  /** The chunks for one event of a stream, or undefined if the value is no event. */
  event(event: Fields): Fields[] | undefined
  /** The chunks for a whole reply, or undefined if the value is none. */
  whole(body: Fields): Fields[] | undefined
  /** The reply in its own protocol, once it has ended. */
  reply(): Fields | undefined
  isDone(): boolean
  /** Adds what a chat completion cannot say. */
  finish?(parsed: ParsedReply): ParsedReply
}

export interface Decoding {
  protocol: ProtocolName
  /** The types of the events that come before any output, and of those that come after all of it. */
  opening: ReadonlySet<string>
  closing: ReadonlySet<string>
  createDecoder(owner: string): ReplyDecoder
}

export function deltaChunk(delta: Fields): Fields {
  return { choices: [{ delta }] }
}

export async function readDecodedReply(
  { protocol, opening, closing, createDecoder }: Decoding,
  response: Response,
  request: ChatRequest,
  options: ReadOptions = {},
): Promise<ParsedReply> {
  const decoder = createDecoder(options.owner ?? '')
  const isNative = originalIn(protocol, request) !== undefined
  const closingEvents: Fields[] = []
  /** The opening events wait for the first output, so that a failure before it can still be tried again. */
  let waiting: Fields[] | undefined = []
  let hasFailed = false

  function relay(event: Fields): void {
    const type = stringOf(event.type)
    if (closing.has(type)) closingEvents.push(event)
    else if (waiting && opening.has(type)) waiting.push(event)
    else {
      options.onDelta?.({ rostrum_events: [...(waiting ?? []), event] })
      waiting = undefined
    }
  }

  function decode(value: unknown): unknown[] {
    const fields = fieldsOf(value)
    const isReadable = response.ok && fields.type !== 'error'
    const chunks = isReadable ? decoder.event(fields) : undefined
    // Anything else is an error, which the chat reader knows in all its forms.
    const decoded = chunks ?? (isReadable ? decoder.whole(fields) : undefined) ?? [value]
    hasFailed ||= !chunks || chunks.some(({ error }) => error)
    if (isNative && !hasFailed) relay(fields)
    return decoded
  }

  const readOptions = isNative ? { ...options, onDelta: undefined } : options
  const read = await readReply(response, request, readOptions, { decode, isDone: decoder.isDone })
  const parsed = decoder.finish?.(read) ?? read
  const body = isNative ? decoder.reply() : undefined
  return body ? { ...parsed, native: { body, closing: closingEvents } } : parsed
}
