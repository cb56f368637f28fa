// Which of a graded episode's turns are fit to train on.

import type { Transcript } from '../core/episode-result.ts'
import { type Message, textOf } from '../core/messages.ts'
import { EXPERT_FIELD } from './offer.ts'

/** Whether it came to an end by itself, and not at a limit or with an empty reply. */
export function gaveAnswer({ ending, messages }: Transcript): boolean {
  const last = messages.at(-1)
  return ending === 'stop' || (ending === 'reply' && last !== undefined && textOf(last).trim() !== '')
}

/** The places in `messages` of the policy's own well-formed turns. */
export function trainableTurns({ messages, tools, failedCalls }: Transcript, turns: number): number[] {
  const names = new Set(tools.map((tool) => tool.function.name))
  const results = new Map(messages.map((message) => [message.tool_call_id, message.content]))
  // A call that ran has its result as its problem. One that could not be read has the reader's own complaint.
  const unread = new Set(failedCalls.filter(({ id, problem }) => results.get(id) !== problem).map(({ id }) => id))
  const isWellFormed = ({ tool_calls = [] }: Message): boolean =>
    tool_calls.every((call) => names.has(call.function.name) && !unread.has(call.id))
  const spoken = [...messages.entries()].filter(([, { role }]) => role === 'assistant')
  // Any before these are the suite's own greeting.
  const played = spoken.slice(Math.max(0, spoken.length - turns))
  return played.filter(([, message]) => !message[EXPERT_FIELD] && isWellFormed(message)).map(([place]) => place)
}
