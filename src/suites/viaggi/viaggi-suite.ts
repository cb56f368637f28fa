import { hashSeed } from '../../core/random.ts'
import { builtInSuite } from '../module/module-suite.ts'
import type { SuiteModule, SuiteTask } from '../module/published-types.ts'
import type { Suite } from '../suite.ts'
import { type Agency, agency, describeRecord, outcome } from './agency.ts'
import { easySolutions } from './easy-solutions.ts'
import { ITALIAN } from './error-messages.ts'
import { longSolutions } from './long-solutions.ts'
import type { Solutions } from './solution-steps.ts'
import taskData from './tasks.json'
import { bookingTools, longTools } from './tools.ts'
import { longVariants, type Variants } from './variants.ts'

/**
 * Raise it with any change to what a tool does with valid arguments, to grading or to the variants. Evaluations of the
 * earlier version can then not be extended. The data is hashed into the version.
 */
const REVISION = 1

type Id = 'viaggi' | 'viaggi-long'

function tasksOf(id: Id, solutions: Record<string, Solutions>, variants: Variants = {}): SuiteTask<Agency>[] {
  return taskData[id].map((task) => {
    const solution = solutions[task.id]
    if (!solution) throw new Error(`Task ${task.id} has no solution.`)
    return { ...task, ...solution, variant: variants[task.id] }
  })
}

function travelSuite(id: Id, fields: Pick<SuiteModule<Agency>, 'description' | 'tools' | 'tasks'>): Suite {
  const content = { system: taskData.system, state: agency, maxTurns: 14, errorField: 'errore', ...fields }
  const version = `${REVISION}-${hashSeed(JSON.stringify(content)).toString(16).padStart(8, '0')}`
  return builtInSuite(id, version, { ...content, outcome, describeRecord }, ITALIAN)
}

export const viaggiSuites: Suite[] = [
  travelSuite('viaggi', {
    description: 'Five easy bookings at an Italian travel agency.',
    tools: bookingTools,
    tasks: tasksOf('viaggi', easySolutions),
  }),
  travelSuite('viaggi-long', {
    description: 'Six bookings under constraints at an Italian travel agency, each with a trap.',
    tools: longTools,
    tasks: tasksOf('viaggi-long', longSolutions, longVariants),
  }),
]
