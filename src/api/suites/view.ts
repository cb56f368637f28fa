import { z } from 'zod'
import type { SuiteRow } from '../../store/suites.ts'
import { checkReportSchema } from '../../suites/check/check-suite.ts'
import { SUITE_KINDS } from '../../suites/kinds.ts'
import { type SuiteSummary, suiteSummarySchema, summarizeSuite } from '../../suites/storage.ts'
import type { Suite } from '../../suites/suite.ts'

export const suiteSchema = z
  .object({
    id: z.string(),
    version: z.string().describe('Changes whenever its content does.'),
    kind: z.enum(SUITE_KINDS),
    ...suiteSummarySchema.shape,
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

export const addedSchema = z.looseObject({ ...suiteSchema.shape, check: checkReportSchema.nullable() })
export type AddedView = z.infer<typeof addedSchema>

export function builtInView(suite: Suite): SuiteView {
  return { id: suite.id, version: suite.version, kind: suite.kind, ...summarizeSuite(suite), createdAt: null }
}

export function rowView({ id, version, kind, summary, createdAt }: SuiteRow): SuiteView {
  return { id, version, kind, ...(summary as SuiteSummary), createdAt: new Date(createdAt).toISOString() }
}
