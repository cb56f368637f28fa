import { type AssistantMessage, type Message, textOf } from '../core/messages.ts'
import type { Reply } from '../models/model.ts'
import type { Environment } from '../suites/suite.ts'
import type { SuiteModelCall } from './suite-models.ts'

/** Above any suite's own step limit, so that it only stops a user who would never give the turn back. */
const MAX_MESSAGES_PER_TURN = 200

export interface SimulatedUser {
  /** What the agent said. */
  addAgentMessage(text: string): void
  /** The results of its own tool calls. */
  addToolResults(results: Message[]): void
  /** Its next message. A faulty one throws, so that the episode is an error and not the agent's failure. */
  nextMessage(): Promise<AssistantMessage>
}

function problemOf({ message, finishReason, brokenCalls = {} }: Reply): string | undefined {
  if (finishReason === 'length') return 'was cut off at its output cap'
  if (Object.keys(brokenCalls).length > 0) return 'made a tool call that could not be read'
  return !message.tool_calls?.length && textOf(message).trim() === '' ? 'said nothing' : undefined
}

/** The user's side of a conversation. Its model sees the roles swapped, and none of the agent's tool calls. */
export function simulatedUser(
  { system, tools, params }: NonNullable<Environment['user']>,
  opening: Message[],
  ask: SuiteModelCall | undefined,
): SimulatedUser {
  const messages: Message[] = [{ role: 'system', content: system }]
  for (const message of opening) {
    if (message.role === 'assistant') messages.push({ role: 'user', content: textOf(message) })
    if (message.role === 'user') messages.push({ role: 'assistant', content: textOf(message) })
  }
  let inARow = 0

  return {
    addAgentMessage(text) {
      inARow = 0
      messages.push({ role: 'user', content: text })
    },
    addToolResults(results) {
      messages.push(...results)
    },
    async nextMessage() {
      if (!ask) throw new Error('This task has a simulated user. Name the model that plays it in `user`.')
      if (++inARow > MAX_MESSAGES_PER_TURN) throw new Error('The simulated user called tools without end.')
      const request = { messages: [...messages], ...(tools.length > 0 && { tools }) }
      const reply = await ask(request, `user/${messages.length}`, params)
      const fault = problemOf(reply)
      if (fault) throw new Error(`The simulated user "${reply.model}" ${fault}.`)
      messages.push(reply.message)
      return reply.message
    },
  }
}
