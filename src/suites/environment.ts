// Parts of an Environment that several kinds of suite share.

import { type Message, textOf } from '../core/messages.ts'
import type { Environment, Task, ToolResult } from './suite.ts'

export const DEFAULT_MAX_TURNS = 20

const STOP_TOKEN = '###STOP###'

const USER_GUIDANCE = [
  'You are playing a customer who is talking to an assistant. Write only what the customer says next, briefly.',
  'Give a detail when you are asked for it, and not before. If your instructions do not hold it, say that you do not know.',
].join(' ')

interface Opening {
  system?: string
  prompt: string
  /** The simulated user's instructions, and the guidance that precedes them. */
  user?: string
  userSystem?: string
}

/** An environment's opening messages and, if it has one, its simulated user. */
export function conversationOf(opening: Opening): Pick<Environment, 'messages' | 'user' | 'stops'> {
  const { system, prompt, user, userSystem = USER_GUIDANCE } = opening
  const messages: Message[] = [{ role: 'user', content: prompt }]
  if (system) messages.unshift({ role: 'system', content: system })
  if (user === undefined) return { messages }

  const ending = `Once the assistant has done what you want, or cannot, answer with ${STOP_TOKEN} alone.`
  return {
    messages,
    user: { system: [userSystem, ending, `Your instructions:\n${user}`].join('\n\n'), tools: [] },
    stops: (message, by) => by === 'user' && textOf(message).includes(STOP_TOKEN),
  }
}

/** A module's or a hosted suite's task, as `Suite.tasks` lists it. */
export function listedTask({ id, prompt, name, summary, user }: Task & Pick<Opening, 'user'>): Task {
  return { id, prompt, name, summary, needs: user === undefined ? undefined : ['user'] }
}

/** The result of a refused tool call: `{"error": "why"}`. */
export function errorResult(problem: string, field = 'error'): ToolResult {
  return { content: JSON.stringify({ [field]: problem }), failed: true }
}

/** The text of the agent's messages. */
export function repliesIn(messages: Message[]): string[] {
  return messages.filter(({ role }) => role === 'assistant').map(textOf)
}
