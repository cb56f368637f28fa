// One move for one task: the author has a go at writing it, or a solver has a go at solving it.

import type { EpisodeResult } from '../core/episode-result.ts'
import type { CallContext } from '../models/model.ts'
import { sandboxedSuite } from '../suites/sandbox/sandboxed-suite.ts'
import type { Start, Suite } from '../suites/suite.ts'
import { attempt, MAX_ATTEMPTS } from './author.ts'
import { acceptTask } from './code.ts'
import { type Draft, HARDER, type SynthesisInput, type TaskDraft, unwritten } from './draft.ts'
import { taskPrompt } from './prompts.ts'
import { sourceOf } from './source.ts'

/** Runs an episode, which is the business of a layer above this one. */
export type RunEpisode = (trial: {
  suite: Suite
  start: Start
  model: string
  maxOutputTokens: number | undefined
  context: CallContext
}) => Promise<Pick<EpisodeResult, 'status' | 'diagnosis'>>

/** What takes a task's place in the draft, and what the job should note. */
export interface TaskUpdate {
  tasks: TaskDraft[]
  isRepair?: boolean
  warning?: string
}

/** After so many episodes that ended as errors, a task is kept as unproven: they say nothing about it. */
const MAX_ERRORS = 3

export async function writeTask(
  input: SynthesisInput,
  draft: Draft,
  task: TaskDraft,
  context: CallContext,
): Promise<TaskUpdate> {
  const prompt = taskPrompt(input.domain, draft, task)
  const accept = (reply: string): Promise<string> => acceptTask(reply, input, draft, task)
  const result = await attempt(input, context, { prompt, accept }, task.rejection)
  const { rejection: _, ...settled } = task
  if ('piece' in result) {
    const harder = task.harderThan === undefined ? [unwritten(task.id + HARDER, task.intent, task.id)] : []
    return { tasks: [{ ...settled, status: 'checked', code: result.piece }, ...harder] }
  }
  const { rejection, flaw } = result
  if (rejection.attempts < MAX_ATTEMPTS) return { tasks: [{ ...task, rejection }], isRepair: true }
  return { tasks: [{ ...settled, status: 'dropped', dropped: { filter: flaw.filter, reason: flaw.message } }] }
}

export function awaitsTrial({ tries }: SynthesisInput, { status, errors }: TaskDraft): boolean {
  return tries > 0 && status === 'checked' && errors < MAX_ERRORS
}

/** The solvers take turns, and the first pass settles it. */
export async function tryTask(
  input: SynthesisInput,
  draft: Draft,
  task: TaskDraft,
  { context, play }: { context: CallContext; play: RunEpisode },
): Promise<TaskUpdate> {
  const { solvers, maxOutputTokens } = input
  const suite = await sandboxedSuite({ id: input.id, version: 'draft', source: sourceOf(input, draft, [task]) })
  const model = solvers[task.tries % solvers.length] ?? input.model
  const start = { task: task.id, episode: `${task.id}/${task.tries + task.errors}` }
  const { status, diagnosis } = await play({ suite, start, model, maxOutputTokens, context })

  if (status === 'error') {
    const errors = task.errors + 1
    const warning = `${task.id} is unproven, as ${errors} episodes ended as errors. The last: ${diagnosis?.text}`
    return { tasks: [{ ...task, errors }], warning: errors < MAX_ERRORS ? undefined : warning }
  }
  const tried = { ...task, tries: task.tries + 1 }
  if (status === 'passed') return { tasks: [{ ...tried, status: 'solved' }] }
  if (tried.tries < input.tries * solvers.length) return { tasks: [tried] }
  const reason = `No model solved it in ${tried.tries} tries. In the last, ${model} failed: ${diagnosis?.text}`
  return { tasks: [{ ...tried, status: 'dropped', dropped: { filter: 'unsolved', reason } }] }
}
