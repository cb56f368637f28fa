// Advances one task by one attempt: the author's at writing it, or a solver's at passing it.

import { playEpisode } from '../episodes/turn-loop.ts'
import type { CallContext } from '../models/model.ts'
import { sandboxedSuite } from '../suites/module/sandboxed-suite.ts'
import { askAuthor, MAX_ATTEMPTS } from './author.ts'
import { HARDER_SUFFIX, newTaskDraft, type Synthesis, type SynthesisInput, type TaskDraft } from './draft.ts'
import { moduleSource } from './module-source.ts'
import { taskPrompt } from './prompts.ts'
import { acceptTask } from './validate-code.ts'

/** The tasks that replace a task in the draft, and what the job should record. */
export interface TaskUpdate {
  tasks: TaskDraft[]
  isRepair?: boolean
  warning?: string
}

/** After this many episodes that ended as errors, which say nothing about a task, it is kept as unproven. */
const MAX_ERRORS = 3

export async function writeTask(synthesis: Synthesis, task: TaskDraft, context: CallContext): Promise<TaskUpdate> {
  const prompt = taskPrompt(synthesis.draft, task)
  const accept = (reply: string): Promise<string> => acceptTask(reply, synthesis, task)
  const result = await askAuthor(synthesis, context, { prompt, accept }, task.rejection)
  const { rejection: _, ...withoutRejection } = task
  if ('piece' in result) {
    const harder = task.harderThan === undefined ? [newTaskDraft(task.id + HARDER_SUFFIX, task.intent, task.id)] : []
    return { tasks: [{ ...withoutRejection, status: 'checked', code: result.piece }, ...harder] }
  }
  const { rejection, error } = result
  if (rejection.attempts < MAX_ATTEMPTS) return { tasks: [{ ...task, rejection }], isRepair: true }
  const dropped = { filter: error.filter, reason: error.message }
  return { tasks: [{ ...withoutRejection, status: 'dropped', dropped }] }
}

export function awaitsTrial({ tries }: SynthesisInput, { status, errors }: TaskDraft): boolean {
  return tries > 0 && status === 'checked' && errors < MAX_ERRORS
}

/** The solvers take turns, and one pass marks the task as solved. */
export async function tryTask(synthesis: Synthesis, task: TaskDraft, context: CallContext): Promise<TaskUpdate> {
  const { id, solvers, tries, maxOutputTokens, model: author } = synthesis.input
  const suite = await sandboxedSuite({ id, version: 'draft', source: moduleSource(synthesis, [task]) })
  const model = solvers[task.tries % solvers.length] ?? author
  const start = { task: task.id, episode: `${task.id}/${task.tries + task.errors}` }
  const solver = await context.host.resolve(model)
  const { outcome } = await playEpisode({ suite, start, settings: { maxOutputTokens }, context, model: solver })
  const { status, diagnosis } = outcome

  if (status === 'error') {
    const errors = task.errors + 1
    const warning = `${task.id} is unproven, as ${errors} episodes ended as errors. The last: ${diagnosis?.text}`
    return { tasks: [{ ...task, errors }], warning: errors < MAX_ERRORS ? undefined : warning }
  }
  const tried = { ...task, tries: task.tries + 1 }
  if (status === 'passed') return { tasks: [{ ...tried, status: 'solved' }] }
  if (tried.tries < tries * solvers.length) return { tasks: [tried] }
  const reason = `No model solved it in ${tried.tries} tries. In the last, ${model} failed: ${diagnosis?.text}`
  return { tasks: [{ ...tried, status: 'dropped', dropped: { filter: 'unsolved', reason } }] }
}
