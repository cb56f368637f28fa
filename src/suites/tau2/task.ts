// A task, converted from the benchmark's format. Its field names are stored, and hashed into the suite's version.
// Arguments stay JSON text, which keeps `2.0` apart from `2`.
import { z } from 'zod'
import type { Side } from '../suite.ts'
import { dumps } from './python/json.ts'
import { listOrEmpty } from './schema-fields.ts'

const COMPONENTS = ['DB', 'ENV_ASSERTION', 'COMMUNICATE', 'ACTION', 'NL_ASSERTION'] as const
export type Component = (typeof COMPONENTS)[number]

const DEFAULT_BASIS: Component[] = ['DB', 'COMMUNICATE']

const text = z.string()

const sideSchema = z
  .enum(['assistant', 'user'])
  .nullish()
  .transform((side): Side => (side === 'user' ? 'user' : 'agent'))
export const argumentsSchema = z
  .record(text, z.unknown())
  .nullish()
  .transform((args) => dumps(args ?? {}))

const stepSchema = z
  .object({
    env_type: sideSchema,
    func_name: text,
    arguments: argumentsSchema,
    assert_value: z.boolean().default(true),
  })
  .transform((step) => ({
    by: step.env_type,
    name: step.func_name,
    arguments: step.arguments,
    expected: step.assert_value,
  }))

const actionSchema = z
  .object({
    action_id: text,
    requestor: sideSchema,
    name: text,
    arguments: argumentsSchema,
    compare_args: z.array(text).nullish(),
  })
  .transform(({ action_id, requestor, compare_args, ...call }) => ({
    id: action_id,
    by: requestor,
    ...call,
    compared: compare_args ?? null,
  }))

const instructionsSchema = z.object({
  domain: text,
  reason_for_call: text,
  known_info: text.nullish(),
  unknown_info: text.nullish(),
  task_instructions: text.nullish(),
})

const scenarioSchema = z.object({ persona: text.nullish(), instructions: z.union([text, instructionsSchema]) })

/** A heading over text whose lines, unless blank, are indented by a tab. Empty if there is no text. */
function section(heading: string, body: string | null | undefined): string[] {
  return typeof body === 'string' ? [`${heading}:\n${body.replace(/^(?=.*\S)/gm, '\t')}`] : []
}

function describeScenario({ persona, instructions }: z.output<typeof scenarioSchema>): string {
  const parts =
    typeof instructions === 'string'
      ? [instructions]
      : [
          `Domain: ${instructions.domain}`,
          ...section('Reason for call', instructions.reason_for_call),
          ...section('Known info', instructions.known_info),
          ...section('Unknown info', instructions.unknown_info),
          ...section('Task instructions', instructions.task_instructions),
        ]
  return [...section('Persona', persona), ...section('Instructions', parts.join('\n'))].join('\n')
}

export const tau2TaskSchema = z
  .object({
    id: text,
    description: z.object({ purpose: text.nullish() }).nullish(),
    user_scenario: scenarioSchema,
    ticket: text.nullish(),
    initial_state: z.object({ initialization_actions: listOrEmpty(stepSchema) }).nullish(),
    evaluation_criteria: z.object({
      actions: listOrEmpty(actionSchema),
      env_assertions: listOrEmpty(stepSchema),
      communicate_info: listOrEmpty(text),
      nl_assertions: listOrEmpty(text),
      reward_basis: z.array(z.enum(COMPONENTS)).nullish(),
    }),
  })
  .transform(({ user_scenario: scenario, evaluation_criteria: criteria, ...task }) => ({
    id: task.id,
    purpose: task.description?.purpose ?? null,
    reason: typeof scenario.instructions === 'string' ? scenario.instructions : scenario.instructions.reason_for_call,
    scenario: describeScenario(scenario),
    ticket: task.ticket ?? null,
    setUp: task.initial_state?.initialization_actions ?? [],
    actions: criteria.actions,
    assertions: criteria.env_assertions,
    /** Strings that the agent has to say. */
    facts: criteria.communicate_info,
    /** Assertions in natural language, for the judge. */
    claims: criteria.nl_assertions,
    basis: criteria.reward_basis ?? DEFAULT_BASIS,
  }))

export type Tau2Task = z.output<typeof tau2TaskSchema>
export type Action = Tau2Task['actions'][number]
export type TaskFunctionCall = Tau2Task['setUp'][number]

export function needsJudge({ basis, claims }: Tau2Task): boolean {
  return basis.includes('NL_ASSERTION') && claims.length > 0
}
