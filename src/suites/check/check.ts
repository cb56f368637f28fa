import { type SourceLocation, SuiteError, withLocation } from '../problem.ts'
import { nameOf } from '../runtime/draw.ts'
import type { Suite } from '../suite.ts'
import { checkTask, type Finding, SEVERITIES } from './task.ts'

export interface Problem extends Partial<SourceLocation> {
  kind: Finding['kind']
  task: string
  /** The seed of the variant. The task as written has none. */
  seed?: number
  /** Whole, with the file, the line and the task. */
  message: string
}

export interface CheckReport {
  /** There are no errors. */
  passed: boolean
  tasks: number
  /** How many variants were checked, over all tasks. */
  variants: number
  errors: Problem[]
  warnings: Problem[]
}

export interface CheckOptions {
  /** Default: all. */
  tasks?: string[]
  /** Variants of each task to check beside the task as written, drawn from the seeds `seed`, `seed + 1`, … */
  variants?: number
  seed?: number
  /** Gives up after many tasks have crashed. A fault that they share, such as an endless loop, is slow in each. */
  stopEarly?: boolean
}

export const DEFAULT_VARIANTS = 5

const MAX_CRASHES = 10

/** How many tasks and variants one request may check. Each of a hosted suite's takes dozens of a Worker's 10,000 subrequests. */
export function mostDraws({ kind }: Pick<Suite, 'kind'>): number {
  return kind === 'hosted' ? 100 : 10_000
}

type Checkable = Suite & { fixedTasks?: string[]; placeOf?(task: string): SourceLocation | undefined }

/** Tests that a suite's tasks can be passed, and only by doing them. No model is called. */
export async function checkSuite(suite: Checkable, options: CheckOptions = {}): Promise<CheckReport> {
  const { tasks = suite.tasks.map(({ id }) => id), variants = DEFAULT_VARIANTS, seed: first = 0 } = options
  const seeds = Array.from({ length: suite.hasVariants ? variants : 0 }, (_, index) => first + index)
  const report: CheckReport = { passed: true, tasks: 0, variants: 0, errors: [], warnings: [] }

  for (const task of tasks) {
    if (options.stopEarly && report.errors.filter(({ kind }) => kind === 'crashes').length >= MAX_CRASHES) break
    report.tasks++
    const seen = new Set<Finding['kind']>()
    for (const seed of suite.fixedTasks?.includes(task) ? [undefined] : [undefined, ...seeds]) {
      if (seed !== undefined) report.variants++
      // A module's check does no I/O, so without a pause no other request would be served until it ends.
      if (suite.kind !== 'questions') await new Promise((resolve) => setTimeout(resolve))
      // One example of each kind is enough: a weakness of a task tends to be in all its variants.
      const problems = (await problemsOf(suite, task, seed)).filter(({ kind }) => !seen.has(kind))
      for (const problem of problems) {
        seen.add(problem.kind)
        report[isError(suite, problem) ? 'errors' : 'warnings'].push(problem)
      }
      if (problems.some((problem) => isError(suite, problem))) break
    }
  }
  return { ...report, passed: report.errors.length === 0 }
}

function isError(suite: Suite, { kind }: Problem): boolean {
  // In some of τ²-bench's tasks the right thing is to refuse.
  if (suite.kind === 'tau2' && kind === 'idle_passes') return false
  return SEVERITIES[kind] === 'error'
}

async function problemsOf(suite: Checkable, task: string, seed: number | undefined): Promise<Problem[]> {
  function problem({ kind, message }: Finding, place = suite.placeOf?.(task)): Problem {
    return { kind, task, seed, ...place, message: withLocation(`${nameOf(task, seed)}: ${message}`, place) }
  }
  try {
    return (await checkTask(suite, { task, seed })).map((finding) => problem(finding))
  } catch (error) {
    if (!(error instanceof SuiteError)) throw error
    return [problem({ kind: 'crashes', message: error.problem }, error.place)]
  }
}
