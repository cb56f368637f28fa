import type { Grade, Trace } from '../../core/episode-result.ts'
import type { Message } from '../../core/messages.ts'
import type { Script } from '../../models/model.ts'
import type { Environment, EpisodeStart, Suite, ToolResult } from '../suite.ts'

export interface ScriptRun {
  results: ToolResult[]
  grade: Grade
  verified: boolean | undefined
}

/** Opens an environment, passes it to `work`, and closes it afterwards. */
export async function withEnvironment<Result>(
  suite: Suite,
  start: EpisodeStart,
  work: (environment: Environment) => Promise<Result>,
): Promise<Result> {
  const environment = await suite.open(start)
  try {
    return await work(environment)
  } finally {
    environment.close?.()
  }
}

/** Makes a script's tool calls, one in each turn, adds its final reply, and grades the result. */
export async function playScript(environment: Environment, { calls, reply }: Script): Promise<ScriptRun> {
  const messages: Message[] = [...environment.messages]
  const results: ToolResult[] = []
  for (const [index, { name, arguments: args, by = 'agent' }] of calls.entries()) {
    const request = { name, arguments: JSON.stringify(args) }
    const result = await environment.call({ ...request, by, index })
    results.push(result)
    if (by === 'user') continue
    const id = `call_${index}`
    messages.push({ role: 'assistant', content: null, tool_calls: [{ id, type: 'function', function: request }] })
    messages.push({ role: 'tool', tool_call_id: id, content: result.content })
  }
  messages.push({ role: 'assistant', content: reply })
  const ending = environment.stops ? 'stop' : 'reply'
  const trace: Trace = { messages, asides: [], ending, turns: calls.length + 1, failedCalls: [] }
  const verified = await environment.verify?.(trace)
  return { results, verified, grade: await environment.grade(trace, undefined) }
}
