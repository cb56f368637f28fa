import { z } from 'zod'

const rate = z.number().min(0).max(1)
const modelName = z.string().min(1).max(200)

export const compareOptionsSchema = z.object({
  baseModel: modelName.optional().describe('Take only this model of the base.'),
  headModel: modelName.optional().describe('Take only this model of the head.'),
  subset: z.boolean().optional(),
})
export type CompareOptions = z.infer<typeof compareOptionsSchema>

const noteSchema = z.object({
  code: z.string(),
  message: z.string().describe("It holds none of a user's text."),
  names: z.array(z.string()).describe('The models, suites or versions that it is about.'),
})
export type Note = z.infer<typeof noteSchema>

const modelComparisonSchema = z.object({
  model: z.string().describe('Its name in the head.'),
  baseModel: z.string(),
  verdict: z.enum(['better', 'worse', 'undecided']),
  tasks: z.int().describe('The tasks that both sides have a grade for. Scores and costs are on these alone.'),
  baseScore: rate.nullable(),
  headScore: rate.nullable(),
  difference: z.number().nullable().describe("The head's score less the base's. Null if `tasks` is 0."),
  interval: z.tuple([z.number(), z.number()]).nullable().describe('A 95% interval for the difference.'),
  p: z.number().nullable().describe('From the exact two-sided sign-flip test, before any correction.'),
  baseCostUsd: z.number().nullable().describe('The mean cost of an episode. Null if any is unknown.'),
  headCostUsd: z.number().nullable(),
  costRatio: z
    .number()
    .nullable()
    .describe("The head's cost over the base's. Null if one is unknown, or the base's is 0."),
  broke: z.array(z.string()).describe('The tasks that pass less often in the head, the largest drop first.'),
  fixed: z.array(z.string()).describe('The tasks that pass more often, the largest rise first.'),
  changes: z.array(z.object({ task: z.string(), baseRate: rate, headRate: rate })).describe('The rates of both lists.'),
  missing: z.array(z.string()).describe('The tasks with a grade in the base that could not be paired.'),
  errors: z.int().describe("The head's episodes that ended in an error."),
})
export type ModelComparison = z.infer<typeof modelComparisonSchema>

export const comparisonSchema = z
  .object({
    data: z.array(modelComparisonSchema),
    problems: z.array(noteSchema).describe('Why this cannot vouch for the head. A gate should not pass with any.'),
    warnings: z.array(noteSchema).describe('What else differs between the two sides, or is left out.'),
  })
  .meta({ id: 'Comparison' })
export type EvaluationComparison = z.infer<typeof comparisonSchema>
