import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { sleep } from '../../core/retry.ts'
import { SuiteError, withLocation } from '../errors.ts'
import { selectTasks } from '../select-tasks.ts'
import type { Suite } from '../suite.ts'
import { checkTask, type Finding, SEVERITIES } from './check-task.ts'

const problemSchema = z.object({
  kind: z.enum(Object.keys(SEVERITIES) as Finding['kind'][]),
  task: z.string(),
  seed: z.int().optional().describe("The variant's. The task as written has none."),
  file: z.string().optional(),
  line: z.int().optional(),
  message: z.string(),
})

export const checkReportSchema = z
  .object({
    passed: z.boolean().describe('There are no errors.'),
    tasks: z.int().describe('How many were checked.'),
    variants: z.int().describe('How many were checked, over all tasks.'),
    errors: z.array(problemSchema),
    warnings: z.array(problemSchema),
  })
  .meta({ id: 'SuiteCheck' })

export type Problem = z.infer<typeof problemSchema>
export type CheckReport = z.infer<typeof checkReportSchema>

const DEFAULT_VARIANTS = 5
const MAX_CRASHES = 10
const ERRORS_SHOWN = 10

export const checkOptionsSchema = z.strictObject({
  tasks: z
    .array(z.string())
    .min(1)
    .max(LIMITS.episodesPerEvaluation)
    .optional()
    .describe('Default: all, or for τ² the default split.'),
  split: z.string().optional(),
  variants: z.int().min(0).optional().describe(`Draws of each task to check as well. Default: ${DEFAULT_VARIANTS}.`),
  seed: z.int().min(0).max(0xffffffff).optional().describe("The first draw's seed. The others follow it."),
})

const maxInstancesOf = ({ checkHints }: Suite): number => checkHints?.maxInstances ?? 10_000

/** Tests that a suite's tasks can be passed, and only by doing them. No model is called. */
export async function checkSuite(suite: Suite, options: z.infer<typeof checkOptionsSchema> = {}): Promise<CheckReport> {
  const { variants = DEFAULT_VARIANTS, seed: firstSeed = 0 } = options
  const { isPublishedBenchmark, isInstant, fixedTasks } = suite.checkHints ?? {}
  // τ²-bench's telecom has thousands of generated tasks outside its default split.
  const tasks = selectTasks({ ...suite, defaultSplit: isPublishedBenchmark ? suite.defaultSplit : undefined }, options)
  const variantCount = suite.hasVariants ? variants : 0
  const instances = tasks.length * (1 + variantCount)
  if (instances > maxInstancesOf(suite)) {
    const message = `That is ${instances} tasks and variants, and one request checks up to ${maxInstancesOf(suite)} of this suite.`
    throw new ApiError(422, 'check_too_large', `${message} Name fewer "tasks" or "variants".`, 'tasks')
  }
  // In some of a benchmark's tasks the right thing is to refuse, so doing nothing may pass.
  const isError = ({ kind }: Problem): boolean =>
    SEVERITIES[kind] === 'error' && !(isPublishedBenchmark && kind === 'idle_passes')
  const seeds = Array.from({ length: variantCount }, (_, index) => firstSeed + index)
  const report: CheckReport = { passed: true, tasks: 0, variants: 0, errors: [], warnings: [] }

  for (const { id: task } of tasks) {
    // A bug that all tasks share, such as an endless loop, would be slow to find again in each.
    if (report.errors.filter(({ kind }) => kind === 'crashes').length >= MAX_CRASHES) break
    report.tasks++
    const seen = new Set<Finding['kind']>()
    for (const seed of fixedTasks?.includes(task) ? [undefined] : [undefined, ...seeds]) {
      if (seed !== undefined) report.variants++
      // A module's check does no I/O, so without a pause no other request would be served until it ends.
      if (!isInstant) await sleep(0)
      // One example of each kind is enough, since a task's weakness tends to be in all its variants.
      const problems = (await problemsOf(suite, task, seed)).filter(({ kind }) => !seen.has(kind))
      for (const problem of problems) {
        seen.add(problem.kind)
        report[isError(problem) ? 'errors' : 'warnings'].push(problem)
      }
      if (problems.some(isError)) break
    }
  }
  return { ...report, passed: report.errors.length === 0 }
}

async function problemsOf(suite: Suite, task: string, seed: number | undefined): Promise<Problem[]> {
  function problem({ kind, message }: Finding, location = suite.checkHints?.locateTask?.(task)): Problem {
    const instance = `task ${quote(task)}${seed === undefined ? '' : ` (seed ${seed})`}`
    return { kind, task, seed, ...location, message: withLocation(`${instance}: ${message}`, location) }
  }
  try {
    return (await checkTask(suite, { task, seed })).map((finding) => problem(finding))
  } catch (error) {
    if (!(error instanceof SuiteError)) throw error
    return [problem({ kind: 'crashes', message: error.problem }, error.location)]
  }
}

/** For an upload: checks as much of the suite as fits one request, and throws if there is an error. */
export async function requirePassingCheck(suite: Suite): Promise<CheckReport> {
  const tasks = suite.tasks.slice(0, maxInstancesOf(suite)).map(({ id }) => id)
  const variants = Math.min(DEFAULT_VARIANTS, Math.floor(maxInstancesOf(suite) / tasks.length) - 1)
  const report = await checkSuite(suite, { tasks, variants })
  if (report.passed) return report
  const lines = report.errors.slice(0, ERRORS_SHOWN).map(({ message }) => message)
  if (report.errors.length > lines.length) lines.push(`… and ${report.errors.length - lines.length} more.`)
  throw new ApiError(422, 'check_failed', ['The suite fails its check, so it was not added.', ...lines].join('\n'))
}
