// What passes between an episode of a program, the runner that plays it, and the proxy that takes its calls.

import { z } from 'zod'
import type { Call } from '../../core/call.ts'
import type { Decision } from '../../core/episode-result.ts'
import type { Message, ToolDefinition } from '../../core/messages.ts'
import type { Reply } from '../../models/model.ts'
import type { EvaluationConfig } from '../assignment.ts'

/** How much of a program's standard output is graded, and how much of all its output is kept. Both are its end. */
export const STDOUT_LENGTH = 50_000
export const OUTPUT_LENGTH = 8000

export const handoutSchema = z
  .object({
    id: z.string(),
    model: z.string(),
    repetition: z.int(),
    attempt: z.int().describe('From 1. Under a cascade, an episode that its check rejects is handed out again.'),
    task: z.looseObject({ id: z.string() }).describe("For the program's standard input. It never holds the answer."),
    token: z.string().describe("The program's API key. It makes this episode's calls, and ends with the episode."),
    timeoutSeconds: z.number(),
  })
  .meta({ id: 'Handout' })
export type Handout = z.infer<typeof handoutSchema>

const ended = {
  stdout: z.string().max(STDOUT_LENGTH).optional().describe('Its end, which is graded if the task has an answer.'),
  output: z
    .string()
    .max(OUTPUT_LENGTH)
    .optional()
    .describe('The end of its standard output and error, for the report.'),
}
const checked = {
  verified: z.boolean().optional().describe("The verdict of the user's check, in an evaluation that `verifies`."),
  verifyError: z.string().max(OUTPUT_LENGTH).optional().describe('Why the check gave no verdict.'),
}
const token = z.string().max(200)

export const outcomeSchema = z.union([
  z.strictObject({
    token,
    exitCode: z.int().describe('0 passes, 1 fails, and any other is an error.'),
    ...ended,
    ...checked,
  }),
  z.strictObject({ token, timedOut: z.literal(true), ...ended }),
  z.strictObject({
    token,
    running: z.literal(true).describe('Renews the lease.'),
    checking: z.boolean().optional().describe("The program has ended, and further calls are its check's."),
  }),
  z.strictObject({ token, abandoned: z.literal(true).describe('The run does not count, and is handed out again.') }),
])
export type ReportedOutcome = z.infer<typeof outcomeSchema>
export type ProgramOutcome = Exclude<ReportedOutcome, { running: true } | { abandoned: true }>

/** What the proxy needs to make an episode's calls. */
export interface EpisodeAccess extends Pick<EvaluationConfig, 'evaluation' | 'key' | 'settings' | 'pins'> {
  episode: string
  model: string
  attempt: number
  isChecking: boolean
}

export interface RequestStart {
  /** The same for the same request. */
  digest: string
  /** Whether the model under test answers it. Else it is for a judge, or for embeddings. */
  isTurn: boolean
  /** Of its messages. */
  keys: string[]
}

/** A request that has been answered and paid for. It is journaled. */
export interface Answered {
  reply?: Reply
  calls: Call[]
  decisions: Decision[]
  /** What a cascade would compare of the reply. */
  answer?: string | null | undefined
}

export interface RequestTerms {
  path: string
  /** The indexes of the messages that the transcript lacks. */
  wanted: number[]
  /** What is left of the episode's `maxCostUsd`. */
  maxCostUsd?: number | undefined
  /** As JSON, the `Answered` of an earlier run of this episode, which was cut off. */
  kept?: string | undefined
  /** As JSON, each `Step` of this request that such a run did not get to the end of. */
  steps: string[]
}

/** A part of a request to a composite, such as one member's reply, with the calls that were made since the last one. */
export interface Step {
  path: string
  value: unknown
  calls: Call[]
}

/** Why a request was not answered. */
export type RequestFailure =
  | { cause: 'budget' | 'cost_limit' | 'hung_up'; message: string }
  | { cause: 'fault'; message: string; fatal: boolean; outage: boolean; modelFailed?: boolean }

export interface RequestEnd extends Answered {
  failure?: RequestFailure | undefined
  /** The time that it waited for a slot, for room in a budget, or to try again, and not for a model. */
  waitedMs: number
  /** The wanted messages and the reply, each with its key. */
  messages: [key: string, message: Message][]
  tools: ToolDefinition[]
}

/** Dispose of it on every path. The runtime does if its holder dies. */
export interface RequestHandle extends Disposable {
  /** Takes a `RequestEnd` as JSON: the types of calls between objects cannot express a message's open shape. */
  end(json: string): Promise<void> | void
  /** Journals a `Step`, given as JSON. */
  keep(json: string): Promise<void> | void
}

export type RequestAdmission = (RequestTerms & { handle: RequestHandle }) | { refusal: 'ended' | 'turn_limit' }
