import type { SuiteView, TaskView } from '../../api/suites/view.ts'
import { oneOf, quote } from '../../core/errors.ts'
import { groupBy } from '../../core/group-by.ts'
import type { CheckReport } from '../../suites/check/check-suite.ts'
import { suitePath } from '../api-paths.ts'
import type { Client } from '../client.ts'
import { count, progressBar } from '../output.ts'

export interface CheckFlags {
  task?: string[]
  split?: string
  variants?: number
  seed?: number
}

/** Few enough for one request, even of a hosted suite with the default variants. */
const TASKS_PER_REQUEST = 16
const MAX_TASKS_NAMED = 5

/** Checks a stored suite a few tasks at a time, so that one of any size fits, and shows progress. */
export async function checkStored(client: Client, id: string, flags: CheckFlags): Promise<CheckReport> {
  const { task: named, variants, seed } = flags
  const suite = await client.call<SuiteView>('GET', suitePath(id))
  const split = flags.split ?? (suite.kind === 'tau2' && !named ? suite.defaultSplit : null) ?? undefined
  const query = split === undefined ? '' : `?split=${encodeURIComponent(split)}`
  const ids = named
    ? [...new Set(named)]
    : (await client.all<TaskView>(`${suitePath(id)}/tasks${query}`)).map((task) => task.id)

  const total: CheckReport = { passed: true, tasks: 0, variants: 0, errors: [], warnings: [] }
  const bar = progressBar('tasks')
  try {
    while (total.tasks < ids.length) {
      if (ids.length > TASKS_PER_REQUEST) bar.show(total.tasks, ids.length, count(total.errors.length, 'error'))
      const tasks = ids.slice(total.tasks, total.tasks + TASKS_PER_REQUEST)
      const batch = await client.call<CheckReport>('POST', `${suitePath(id)}/check`, { tasks, split, variants, seed })
      total.passed &&= batch.passed
      total.tasks += batch.tasks
      total.variants += batch.variants
      total.errors.push(...batch.errors)
      total.warnings.push(...batch.warnings)
    }
  } finally {
    bar.stop()
  }
  return total
}

/** One line for all the tasks that get the same warning. A warning that names a file or a variant keeps its own. */
function groupWarnings(warnings: CheckReport['warnings']): string[] {
  const adviceOf = ({ message, task }: CheckReport['warnings'][number]): string => {
    const opening = `task ${quote(task)}: `
    return message.startsWith(opening) ? message.slice(opening.length) : message
  }
  return [...groupBy(warnings, adviceOf)].flatMap(([advice, group]) => {
    if (group.length === 1) return group.map(({ message }) => message)
    const names = group.map(({ task }) => quote(task))
    return `${count(group.length, 'task')} (${oneOf(names, MAX_TASKS_NAMED)}): ${advice}`
  })
}

export function describeCheck({ tasks, variants, errors, warnings }: CheckReport): string {
  const checked = count(tasks, 'task') + (variants > 0 ? ` and ${count(variants, 'variant')}` : '')
  return [
    ...errors.map(({ message }) => `error: ${message}`),
    ...groupWarnings(warnings).map((message) => `warning: ${message}`),
    `Checked ${checked}: ${count(errors.length, 'error')}, ${count(warnings.length, 'warning')}.`,
  ].join('\n')
}
