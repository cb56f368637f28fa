// A diagnosis as data, from which a report writes it in its own language.

import { z } from 'zod'

const record = z.object({
  verb: z.string().describe('What making it is called, in the past tense.'),
  label: z.string(),
  neutralLabel: z.string().optional().describe('The label without English words.'),
})
export type NamedRecord = z.infer<typeof record>

const json = z.string().nullable().describe('As JSON, which may be cut. Null if there is none.')
const field = z.object({ path: z.string(), actual: json, expected: json })

function finding<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> {
  return z.object({ type: z.literal(type), ...shape })
}

export const findingSchema = z
  .discriminatedUnion('type', [
    finding('wrong_record', { made: record, expected: record }),
    finding('wrong_fields', { made: record, fields: z.array(field), more: z.int() }),
    finding('missing_record', { expected: record }),
    finding('unwanted_record', { made: record }),
    finding('untold_fact', { fact: z.string() }),
    finding('wrong_answer', { given: json, expected: z.string(), judge: z.string().optional() }),
    finding('no_tool_call', {}),
    finding('refused_calls', { count: z.int(), tool: z.string(), problem: z.string() }),
    finding('too_many_refusals', {}),
    finding('swallowed_call', { tokens: z.int() }),
    finding('turn_limit', { turns: z.int() }),
    finding('cost_limit', {}),
    finding('cut_off', { tokens: z.int().optional() }),
    finding('failed_assertions', { assertions: z.array(z.object({ call: z.string(), value: z.boolean() })) }),
    finding('unmet_claims', { claims: z.array(z.string()) }),
    finding('message_for_tool_call', {}),
    finding('ended_as', { termination: z.string() }),
    finding('program_limit', { limit: z.enum(['turn_limit', 'cost_limit']) }),
    finding('program_timeout', {}),
    finding('program_failed', { line: z.string().optional() }),
    finding('no_verdict', {}),
    finding('no_reason', {}),
    finding('suite_reason', { text: z.string() }),
    finding('more', { count: z.int() }),
  ])
  .meta({ id: 'Finding' })

export type Finding = z.infer<typeof findingSchema>
type FindingOf<Type extends Finding['type']> = Extract<Finding, { type: Type }>

/** One language's clause for each type of finding. */
export type FindingClauses = { [Type in Finding['type']]: (finding: FindingOf<Type>) => string }

/** A diagnosis is read in lists, and the transcript has the rest. */
export const DIAGNOSIS_LENGTH = 1000

export function describeFindings(findings: readonly Finding[], clauses: FindingClauses): string {
  const describe = <Type extends Finding['type']>(type: Type, one: FindingOf<Type>): string => clauses[type](one)
  const texts = findings.map((one) => describe(one.type, one))
  return texts.join('; ').slice(0, DIAGNOSIS_LENGTH).toWellFormed()
}
