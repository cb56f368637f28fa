// How an extension changes an evaluation's plan.

import { ApiError, checkDistinct } from '../core/errors.ts'
import { LIMITS } from '../core/limits.ts'
import { isRacing, type LeftOut, type Plan } from '../core/plan.ts'
import { checkNeeds, selectTasks } from '../suites/select-tasks.ts'
import type { Suite } from '../suites/suite.ts'
import { mergeToolDigests, type ToolDigests } from './tool-digests.ts'

export interface PlanChange {
  pins: Plan['pins']
  gradingVersion: Plan['gradingVersion']
  /** The ids of the tasks to add. */
  tasks: string[]
  /** It replaces the plan's, so a model that is not left out again is caught up. */
  leftOut: LeftOut[]
  toolDigests: ToolDigests
  race: Plan['race']
}

function notYetPlanned(plan: Plan, ids: string[]): string[] {
  const planned = new Set(plan.tasks)
  return ids.filter((id) => !planned.has(id))
}

/** The tasks that a request chooses and the plan lacks. */
export function tasksToAdd(suite: Suite, plan: Plan, { tasks, split }: Plan['selection']): string[] {
  if (tasks === undefined && split === undefined) return []
  checkDistinct(tasks ?? [], 'tasks')
  const chosen = selectTasks(suite, { tasks, split })
  checkNeeds(suite, chosen, plan.settings)
  const added = notYetPlanned(
    plan,
    chosen.map(({ id }) => id),
  )
  if (added.length > 0 && (plan.earlierSizes?.length ?? 0) >= LIMITS.taskAdditions) {
    const message = `Tasks can be added to an evaluation ${LIMITS.taskAdditions} times. Start a new one, with "reuse".`
    throw new ApiError(422, 'too_many_extensions', message, 'tasks')
  }
  return added
}

/** The plan after an extension. `repetitions` is the evaluation's before it. */
export function extendPlan(plan: Plan, repetitions: number, change: PlanChange): Plan {
  const { gradingVersion, leftOut } = change
  const pins = { ...plan.pins, ...change.pins }
  // Another extension may have made it a full run meanwhile, which cannot be undone.
  const race = isRacing(plan) ? change.race : plan.race
  const toolDigests = mergeToolDigests(plan, change.toolDigests)
  const extended = { ...plan, pins, gradingVersion, leftOut, toolDigests, race }
  // Another extension may have added some of them meanwhile.
  const added = notYetPlanned(plan, change.tasks)
  if (added.length === 0) return extended
  const tasks = [...plan.tasks, ...added]
  const earlierSizes = [...(plan.earlierSizes ?? []), { tasks: plan.tasks.length, repetitions }]
  return { ...extended, tasks, earlierSizes, selection: { tasks } }
}
