// What a hosted suite's server answers: see docs/hosted-suites.md.
import { z } from 'zod'

/** Servers in other languages write a missing value as null. */
const optional = <Schema extends z.ZodType>(schema: Schema) =>
  schema
    .nullish()
    .transform((value) => value ?? undefined)
    .optional()

const nonBlank = z.string().trim().min(1)

const unique = (names: string[]): boolean => new Set(names).size === names.length

const toolSchema = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/, 'Use 1 to 64 letters, digits, _ and -'),
  description: optional(z.string()),
  parameters: optional(z.looseObject({ type: z.literal('object').optional() })),
  distractor: optional(z.boolean()),
})

const taskSchema = z.strictObject({
  id: nonBlank,
  prompt: nonBlank,
  name: optional(z.string()),
  summary: optional(z.string()),
  user: optional(nonBlank),
})

export const descriptionSchema = z.strictObject({
  apiVersion: z.literal(1).default(1),
  version: optional(z.string()),
  description: optional(z.string()),
  system: optional(z.string()),
  tools: z.array(toolSchema).refine((tools) => unique(tools.map(({ name }) => name)), 'Two tools have the same name'),
  tasks: z
    .array(taskSchema)
    .min(1)
    .refine((tasks) => unique(tasks.map(({ id }) => id)), 'Two tasks have the same id'),
  hasVariants: optional(z.boolean()),
  hasVerify: optional(z.boolean()),
  maxTurns: optional(z.int().min(1).max(1000)),
  splits: optional(z.record(z.string(), z.array(z.string()))),
  defaultSplit: optional(nonBlank),
  userSystem: optional(nonBlank),
  private: optional(z.boolean()),
})
export type Description = z.infer<typeof descriptionSchema>

const scriptSchema = z.strictObject({
  calls: z.array(z.strictObject({ name: z.string(), arguments: z.record(z.string(), z.unknown()).default({}) })),
  reply: z.string().default('Done.'),
})

export const resetResponseSchema = z.strictObject({
  version: optional(z.string()),
  prompt: optional(nonBlank),
  user: optional(nonBlank),
  solution: optional(scriptSchema),
  mistake: optional(scriptSchema),
})

export const callResponseSchema = z
  .strictObject({ result: z.unknown().optional(), error: optional(z.string()) })
  .refine((answer) => 'result' in answer || answer.error !== undefined, 'Give either result or error')

export const verifyResponseSchema = z.strictObject({ accepted: z.boolean() })

export const gradeResponseSchema = z.strictObject({
  passed: z.boolean(),
  reason: optional(z.string()),
  expected: z.unknown().optional(),
  actual: z.unknown().optional(),
  mustSay: optional(z.array(z.union([nonBlank, z.number()]))),
})
