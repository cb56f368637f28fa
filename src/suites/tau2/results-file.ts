// Turns a file of conversations into lines of JSONL, which can be read and sent one at a time.

import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { dumps, isDict, loads } from './python/json.ts'
import { listOrEmpty, parseProblem } from './schema-fields.ts'

const text = z.string()
const anything = z.unknown().optional()

/** τ²-bench's own results file. Whatever is not named here is dropped, such as each reply's raw body. */
const resultsSchema = z.object({
  info: z.object({
    agent_info: z.object({ implementation: text, llm: text.nullish() }),
    environment_info: z.object({ domain_name: text }),
  }),
  tasks: z.array(z.looseObject({ id: text })),
  simulations: z.array(
    z.object({
      id: text,
      task_id: text,
      trial: anything,
      termination_reason: text,
      agent_cost: anything,
      user_cost: anything,
      reward_info: z
        .object({
          reward: anything,
          nl_assertions: listOrEmpty(z.object({ nl_assertion: text, met: anything, justification: anything })),
        })
        .nullish(),
      messages: listOrEmpty(
        z.object({ role: text, content: anything, tool_calls: anything, error: anything, timestamp: anything }),
      ),
    }),
  ),
})

export function invalidRecording(where: string, error: unknown): ApiError {
  const remedy = 'Give a results file of τ²-bench, or JSONL with one conversation a line.'
  return new ApiError(422, 'invalid_recording', `${where} cannot be read (${parseProblem(error)}). ${remedy}`, 'file')
}

function linesOfResults(results: unknown): string[] {
  const { info, tasks, simulations } = resultsSchema.parse(results)
  if (simulations.length === 0) throw new Error('it holds no simulation')
  const tasksById = new Map(tasks.map((task) => [task.id, task]))
  return simulations.map(({ task_id, termination_reason, reward_info, ...simulation }) => {
    const task = tasksById.get(task_id)
    if (!task)
      throw new Error(`the simulation ${quote(simulation.id)} ran the task ${quote(task_id)}, which it does not hold`)
    const nl_assertions = reward_info?.nl_assertions.map(({ nl_assertion, met, justification }) => ({
      assertion: nl_assertion,
      met,
      reasoning: justification,
    }))
    return dumps({
      ...simulation,
      domain: info.environment_info.domain_name.replace(/-workflow$/, ''),
      mode: info.agent_info.implementation.includes('solo') ? 'solo' : 'default',
      model: info.agent_info.llm,
      task,
      termination: termination_reason,
      reward: reward_info?.reward,
      reward_breakdown: { nl_assertions },
    })
  })
}

function isConversation(line: string): boolean {
  try {
    const value = JSON.parse(line)
    return isDict(value) && !('simulations' in value)
  } catch {
    return false
  }
}

/** JSONL keeps its lines, blank ones too, so that an error can name one by its number. */
export function toJsonLines(file: string): string[] {
  const content = file.replace(/^\uFEFF/, '')
  if (content.trim() === '') throw invalidRecording('The file', 'it is empty')
  if (isConversation(/\S[^\n]*/.exec(content)?.[0] ?? '')) return content.split('\n')
  try {
    return linesOfResults(loads(content))
  } catch (error) {
    throw invalidRecording('The file', error)
  }
}
