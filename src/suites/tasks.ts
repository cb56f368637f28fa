import { ApiError, oneOf, quote } from '../core/errors.ts'
import type { Plan, Settings } from '../core/plan.ts'
import type { Suite, Task } from './suite.ts'

function idsOfSplit(suite: Suite, split: string): string[] {
  const splits = new Map(Object.entries(suite.splits ?? {}))
  const ids = splits.get(split)
  if (ids) return ids
  const remedy = splits.size > 0 ? `It has: ${oneOf([...splits.keys()])}.` : 'It has no splits.'
  throw new ApiError(
    422,
    'split_not_found',
    `The suite ${quote(suite.id)} has no split ${quote(split)}. ${remedy}`,
    'split',
  )
}

/** The tasks that a request chooses, in the suite's order. With both ids and a split, the ids must be in the split. */
export function selectTasks(suite: Suite, { tasks, split }: Plan['selection']): Task[] {
  const splitName = split ?? (tasks ? undefined : suite.defaultSplit)
  const inSplit = splitName === undefined ? undefined : new Set(idsOfSplit(suite, splitName))
  const offered = suite.tasks.filter(({ id }) => inSplit?.has(id) ?? true)
  const ids = new Set(offered.map(({ id }) => id))
  const where = `The suite ${quote(suite.id)}${splitName === undefined ? '' : `, in its split ${quote(splitName)},`}`
  if (offered.length === 0) throw new ApiError(422, 'no_tasks', `${where} has no tasks.`, 'split')
  const unknown = tasks?.find((id) => !ids.has(id))
  if (unknown !== undefined) {
    throw new ApiError(
      422,
      'task_not_found',
      `${where} has no task ${quote(unknown)}. It has: ${oneOf([...ids])}.`,
      'tasks',
    )
  }
  const wanted = tasks ? new Set(tasks) : ids
  return offered.filter(({ id }) => wanted.has(id))
}

const PARTS = { user: 'has a simulated user', judge: 'is graded by a judge' }

/** Refuses tasks that need a user or a judge whom the request does not name. */
export function checkNeeds(suite: Suite, tasks: Task[], named: Pick<Settings, 'judge' | 'user'>): void {
  for (const part of ['user', 'judge'] as const) {
    const task = named[part] === undefined && tasks.find(({ needs }) => needs?.includes(part))
    if (!task) continue
    const message = `Task ${quote(task.id)} of ${quote(suite.id)} ${PARTS[part]}. Name a model in "${part}" (--${part}).`
    throw new ApiError(422, `missing_${part}`, message, part)
  }
}
