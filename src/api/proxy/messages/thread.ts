// In a thread, a client sends only a conversation's new turns. Anthropic's tool runner does so by default. Threads are
// kept here and never upstream, so that they work for every model, and a budget sees the whole prompt.

import { ApiError, quote } from '../../../core/errors.ts'
import { type Fields, fieldsOf } from '../../../core/json.ts'
import { parse } from '../../../core/validation.ts'
import type { ResponseHistory } from '../../../durable/response-history.ts'
import { type MessagesBody, messagesRequestSchema, type Turn } from './schema.ts'

export interface OpenThread {
  /** The request as it would be without a thread. */
  body: MessagesBody
  /** Keeps the request's turns and this reply to them, if it has a thread. */
  keep?(message: Fields): Promise<unknown>
}

/** A request holds four cache marks at most, so a turn's own count only when it is first sent. */
function withoutCacheMarks(turn: Turn): Fields {
  if (typeof turn.content === 'string') return turn
  const blocks = turn.content.map(fieldsOf).map(({ cache_control: _, ...block }) => block)
  return { ...turn, content: blocks }
}

async function withEarlierTurns(body: MessagesBody, previous: string, history: ResponseHistory): Promise<MessagesBody> {
  const { earlier: [opening, ...turns] = [] } = previous.startsWith('msg_')
    ? await history.load(body.model, previous, [])
    : {}
  if (!opening) {
    const message = `There is no thread at ${quote(previous)}. ${history.describeLimits()} Send the whole conversation.`
    // At this code, Anthropic's SDK sends the whole conversation again by itself.
    throw new ApiError(404, 'thread_not_found', message, 'thread')
  }
  // What was kept came partly from a model's server, so it is checked like a client's input.
  return parse(messagesRequestSchema, { ...opening, ...body, messages: [...turns, ...body.messages] }, 'The thread')
}

export async function openThread({ thread, ...sent }: MessagesBody, history: ResponseHistory): Promise<OpenThread> {
  const previous = thread?.type === 'continue' ? thread.previous_message_id : null
  if (previous === null && sent.messages.length === 0) {
    throw new ApiError(400, 'invalid_value', '"messages" is empty. Send at least one.', 'messages')
  }
  if (!thread) return { body: sent }
  const opening = previous === null ? [{ system: sent.system, tools: sent.tools }] : []
  const input = [...opening, ...sent.messages.map(withoutCacheMarks)]
  return {
    body: previous === null ? sent : await withEarlierTurns(sent, previous, history),
    keep: ({ id, role, content }) =>
      history.save({ id: String(id), model: sent.model, previous, input, output: [{ role, content }] }),
  }
}
