import type { CheckView, SuiteView, TaskView } from '../../api/suites/view.ts'
import { oneOf, quote } from '../../core/errors.ts'
import { groupBy } from '../../core/group-by.ts'
import type { Client } from '../client.ts'
import { progressBar } from '../progress.ts'
import { count } from '../words.ts'

export interface CheckFlags {
  task?: string[]
  split?: string
  variants?: number
  seed?: number
}

/** Few enough for one request, even of a hosted suite with the default variants. */
const TASKS_AT_A_TIME = 16
const TASKS_NAMED = 5

export const suitePath = (id: string): string => `/v1/suites/${encodeURIComponent(id)}`

/** Checks a stored suite a few tasks at a time, so that one of any size fits, and shows progress. */
export async function checkStored(client: Client, id: string, flags: CheckFlags): Promise<CheckView> {
  const { task: named, variants, seed } = flags
  const suite = await client.call<SuiteView>('GET', suitePath(id))
  const split = flags.split ?? (suite.kind === 'tau2' && !named ? suite.defaultSplit : null) ?? undefined
  const query = split === undefined ? '' : `?split=${encodeURIComponent(split)}`
  const ids = named
    ? [...new Set(named)]
    : (await client.all<TaskView>(`${suitePath(id)}/tasks${query}`)).map((task) => task.id)

  const whole: CheckView = { passed: true, tasks: 0, variants: 0, errors: [], warnings: [] }
  const bar = progressBar('tasks')
  try {
    while (whole.tasks < ids.length) {
      if (ids.length > TASKS_AT_A_TIME) bar.show(whole.tasks, ids.length, count(whole.errors.length, 'error'))
      const tasks = ids.slice(whole.tasks, whole.tasks + TASKS_AT_A_TIME)
      const part = await client.call<CheckView>('POST', `${suitePath(id)}/check`, { tasks, split, variants, seed })
      whole.passed &&= part.passed
      whole.tasks += part.tasks
      whole.variants += part.variants
      whole.errors.push(...part.errors)
      whole.warnings.push(...part.warnings)
    }
  } finally {
    bar.stop()
  }
  return whole
}

/** One line for all the tasks that get the same words. A warning that names a file or a variant keeps its own. */
function folded(warnings: CheckView['warnings']): string[] {
  const adviceOf = ({ message, task }: CheckView['warnings'][number]): string => {
    const opening = `task ${quote(task)}: `
    return message.startsWith(opening) ? message.slice(opening.length) : message
  }
  return [...groupBy(warnings, adviceOf)].flatMap(([advice, alike]) => {
    if (alike.length === 1) return alike.map(({ message }) => message)
    const names = alike.map(({ task }) => quote(task))
    return `${count(alike.length, 'task')} (${oneOf(names, TASKS_NAMED)}): ${advice}`
  })
}

export function describeCheck({ tasks, variants, errors, warnings }: CheckView): string {
  const checked = count(tasks, 'task') + (variants > 0 ? ` and ${count(variants, 'variant')}` : '')
  return [
    ...errors.map(({ message }) => `error: ${message}`),
    ...folded(warnings).map((message) => `warning: ${message}`),
    `Checked ${checked}: ${count(errors.length, 'error')}, ${count(warnings.length, 'warning')}.`,
  ].join('\n')
}
