import { ApiError, oneOf, quote } from '../core/errors.ts'
import type { Plan, Settings } from '../core/plan.ts'
import type { Suite, Task } from './suite.ts'

function idsOfSplit(suite: Suite, split: string): string[] {
  const splits = new Map(Object.entries(suite.splits ?? {}))
  const ids = splits.get(split)
  if (ids) return ids
  const remedy = splits.size > 0 ? `It has: ${oneOf([...splits.keys()])}.` : 'It has no splits.'
  const message = `The suite ${quote(suite.id)} has no split ${quote(split)}. ${remedy}`
  throw new ApiError(422, 'split_not_found', message, 'split')
}

/** The tasks that a request chooses, in the suite's order. With both ids and a split, the ids must be in the split. */
export function selectTasks(suite: Suite, { tasks, split }: Plan['selection']): Task[] {
  const splitName = split ?? (tasks ? undefined : suite.defaultSplit)
  const inSplit = splitName === undefined ? undefined : new Set(idsOfSplit(suite, splitName))
  const candidates = suite.tasks.filter(({ id }) => inSplit?.has(id) ?? true)
  const ids = new Set(candidates.map(({ id }) => id))
  const where = `The suite ${quote(suite.id)}${splitName === undefined ? '' : `, in its split ${quote(splitName)},`}`
  if (candidates.length === 0) throw new ApiError(422, 'no_tasks', `${where} has no tasks.`, 'split')
  const unknown = tasks?.find((id) => !ids.has(id))
  if (unknown !== undefined) {
    const message = `${where} has no task ${quote(unknown)}. It has: ${oneOf([...ids])}.`
    throw new ApiError(422, 'task_not_found', message, 'tasks')
  }
  const wanted = tasks ? new Set(tasks) : ids
  return candidates.filter(({ id }) => wanted.has(id))
}

const NEED_TEXTS = { user: 'has a simulated user', judge: 'is graded by a judge' }

/** Refuses tasks that need a user or a judge that the request does not name. */
export function checkNeeds(suite: Suite, tasks: Task[], named: Pick<Settings, 'judge' | 'user'>): void {
  for (const role of ['user', 'judge'] as const) {
    const task = named[role] === undefined && tasks.find(({ needs }) => needs?.includes(role))
    if (!task) continue
    const message = `Task ${quote(task.id)} of ${quote(suite.id)} ${NEED_TEXTS[role]}. Name a model in "${role}" (--${role}).`
    throw new ApiError(422, `missing_${role}`, message, role)
  }
}
