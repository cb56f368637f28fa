// Reads a Responses or Messages reply by decoding it into chat chunks, so that one reader repairs and bills all three.

import { type Fields, fieldsOf, stringOf } from '../../core/json.ts'
import { ORIGINAL } from '../../core/messages.ts'
import type { ChatRequest, Delta } from '../model.ts'
import { isPublicParam } from '../params.ts'
import { readReply } from './chat-completions/reply.ts'
import { originalIn } from './original.ts'
import type { ParsedReply, ReadOptions } from './protocol.ts'
import type { ProtocolName } from './routes.ts'
import { STATE } from './state.ts'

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

/** A response repeats its request's settings, and the model's own `params` among them may be secret. */
function withoutPrivateParams(reply: Fields, request: ChatRequest): Fields {
  const { fields = {}, translated = [] } = request[ORIGINAL] ?? {}
  const isShown = (name: string): boolean =>
    !Object.hasOwn(request, name) ||
    name in fields ||
    translated.includes(name) ||
    name === 'usage' ||
    isPublicParam(name)
  return Object.fromEntries(Object.entries(reply).filter(([name]) => isShown(name)))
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
    if (isNative && !hasFailed)
      relay(
        fields.response ? { ...fields, response: withoutPrivateParams(fieldsOf(fields.response), request) } : fields,
      )
    return decoded
  }

  /** The state goes with the finished reply, since the stream may yet go on with another attempt's. */
  function passOn({ [STATE]: _, ...delta }: Delta): void {
    if (Object.keys(delta).length > 0) options.onDelta?.(delta)
  }

  const onDelta = options.onDelta && !isNative ? passOn : undefined
  const read = await readReply(response, request, { ...options, onDelta }, { decode, isDone: decoder.isDone })
  const parsed = decoder.finish?.(read) ?? read
  const body = isNative ? decoder.reply() : undefined
  return body ? { ...parsed, native: { body: withoutPrivateParams(body, request), closing: closingEvents } } : parsed
}
