import { hashSeed } from '../../core/random.ts'
import type { SuiteModule, SuiteTask } from '../module.ts'
import { builtInSuite } from '../module-suite.ts'
import type { Suite } from '../suite.ts'
import { type Agency, agency, describeRecord, outcome } from './agency.ts'
import { ITALIAN } from './call-errors.ts'
import type { Ways } from './desk.ts'
import { easyWays } from './easy.ts'
import { longWays } from './long.ts'
import written from './tasks.json'
import { bookingTools, longTools } from './tools.ts'
import { longVariants, type Variants } from './variants.ts'

/**
 * Raise it with any change to what a tool does with valid arguments, to grading or to the variants. Evaluations of the
 * earlier version can then not be extended. The data is hashed into the version.
 */
const REVISION = 1

type Id = 'viaggi' | 'viaggi-long'

function tasksOf(id: Id, ways: Record<string, Ways>, variants: Variants = {}): SuiteTask<Agency>[] {
  return written[id].map((task) => {
    const own = ways[task.id]
    if (!own) throw new Error(`Task ${task.id} has no solution.`)
    return { ...task, ...own, variant: variants[task.id] }
  })
}

function travelSuite(id: Id, own: Pick<SuiteModule<Agency>, 'description' | 'tools' | 'tasks'>): Suite {
  const content = { system: written.system, state: agency, maxTurns: 14, errorField: 'errore', ...own }
  const version = `${REVISION}-${hashSeed(JSON.stringify(content)).toString(16).padStart(8, '0')}`
  return builtInSuite(id, version, { ...content, outcome, describeRecord }, ITALIAN)
}

export const viaggiSuites: Suite[] = [
  travelSuite('viaggi', {
    description: 'Five easy bookings at an Italian travel agency.',
    tools: bookingTools,
    tasks: tasksOf('viaggi', easyWays),
  }),
  travelSuite('viaggi-long', {
    description: 'Six bookings under constraints at an Italian travel agency, each with a trap.',
    tools: longTools,
    tasks: tasksOf('viaggi-long', longWays, longVariants),
  }),
]
