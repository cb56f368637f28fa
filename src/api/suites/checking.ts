import { z } from 'zod'
import { ApiError } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { loadSuite } from '../../suites/catalog.ts'
import { type CheckReport, checkSuite, DEFAULT_VARIANTS, mostDraws } from '../../suites/check/check.ts'
import { sandboxedSuite } from '../../suites/sandbox/sandboxed-suite.ts'
import type { Suite } from '../../suites/suite.ts'
import { selectTasks } from '../../suites/tasks.ts'
import { route } from '../http/route.ts'
import { checkSchema } from './view.ts'

const MAX_SOURCE = 4_000_000

export const sourceSchema = z
  .string()
  .min(1)
  .max(MAX_SOURCE, "Trim the module's data, or host the suite.")
  .describe(
    'One ES module of plain JavaScript, without imports. An inline source map gives errors their file and line.',
  )

const optionsSchema = z.strictObject({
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

function check(suite: Suite, options: z.infer<typeof optionsSchema>): Promise<CheckReport> {
  const { split, seed, variants = DEFAULT_VARIANTS } = options
  // Telecom has thousands of generated tasks beyond the benchmark's own.
  const defaultSplit = suite.kind === 'tau2' ? suite.defaultSplit : undefined
  const tasks = selectTasks({ ...suite, defaultSplit }, { tasks: options.tasks, split }).map(({ id }) => id)
  const draws = tasks.length * (suite.hasVariants ? 1 + variants : 1)
  if (draws > mostDraws(suite)) {
    const message = `That is ${draws} tasks and variants, and one request checks up to ${mostDraws(suite)} of this suite.`
    throw new ApiError(422, 'check_too_large', `${message} Name fewer "tasks" or "variants".`, 'tasks')
  }
  return checkSuite(suite, { tasks, variants, seed, stopEarly: true })
}

const checkStored = route({
  method: 'post',
  path: '/v1/suites/:id/check',
  summary: 'Check that its tasks can be passed, and only by doing them. No model is called',
  scopes: ['admin', 'evaluate'],
  body: optionsSchema,
  response: checkSchema,
  handle: async ({ store, params, body }) => check(await loadSuite(store, params.id), body),
})

const checkSource = route({
  method: 'post',
  path: '/v1/suites/check',
  summary: 'Check a module without storing it',
  scopes: ['admin'],
  body: z.strictObject({ source: sourceSchema, ...optionsSchema.shape }),
  maxBodyBytes: LIMITS.uploadBytes,
  response: checkSchema,
  handle: async ({ body }) => check(await sandboxedSuite({ id: 'draft', version: 'draft', source: body.source }), body),
})

export const checkRoutes = [checkStored, checkSource]
