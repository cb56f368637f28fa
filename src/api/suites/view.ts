import { z } from 'zod'
import type { SuiteRow } from '../../store/suites.ts'
import { SEVERITIES } from '../../suites/check/task.ts'
import { type SuiteSummary, summaryOf, summarySchema } from '../../suites/stored.ts'
import type { Suite } from '../../suites/suite.ts'

export const suiteSchema = z
  .object({
    id: z.string(),
    version: z.string().describe('Changes whenever its content does.'),
    kind: z.enum(['built-in', 'module', 'hosted', 'questions', 'tau2']),
    ...summarySchema.shape,
    createdAt: z.iso.datetime().nullable().describe('When this version was added. Null for a built-in suite.'),
  })
  .meta({ id: 'Suite' })
export type SuiteView = z.infer<typeof suiteSchema>

export const suiteDetailSchema = z.object({
  ...suiteSchema.shape,
  url: z.string().optional().describe("A hosted suite's address, for admins."),
  versions: z.array(suiteSchema.pick({ version: true, createdAt: true })).describe('The current one first.'),
})
export type SuiteDetail = z.infer<typeof suiteDetailSchema>

export const taskSchema = z
  .object({
    id: z.string(),
    prompt: z.string(),
    name: z.string().optional(),
    summary: z.string().optional(),
    needs: z.array(z.enum(['user', 'judge'])).optional(),
    answer: z.string().optional().describe("A question's answer, for admins."),
  })
  .meta({ id: 'Task' })
export type TaskView = z.infer<typeof taskSchema>

const problemSchema = z.object({
  kind: z.enum(Object.keys(SEVERITIES)),
  task: z.string(),
  seed: z.int().optional().describe("The variant's. The task as written has none."),
  file: z.string().optional(),
  line: z.int().optional(),
  message: z.string(),
})

export const checkSchema = z
  .object({
    passed: z.boolean().describe('There are no errors.'),
    tasks: z.int().describe('How many were checked.'),
    variants: z.int().describe('How many were checked, over all tasks.'),
    errors: z.array(problemSchema),
    warnings: z.array(problemSchema),
  })
  .meta({ id: 'SuiteCheck' })
export type CheckView = z.infer<typeof checkSchema>

export const addedSchema = z.looseObject({ ...suiteSchema.shape, check: checkSchema.nullable() })
export type AddedView = z.infer<typeof addedSchema>

export function builtInView(suite: Suite): SuiteView {
  return { id: suite.id, version: suite.version, kind: suite.kind, ...summaryOf(suite), createdAt: null }
}

export function rowView({ id, version, kind, summary, createdAt }: SuiteRow): SuiteView {
  return { id, version, kind, ...(summary as SuiteSummary), createdAt: new Date(createdAt).toISOString() }
}
