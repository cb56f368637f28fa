// A synthesis as plain data. It is stored between the job's steps.
import type { DatabaseSchema } from './validate-data.ts'

export interface SynthesisInput {
  id: string
  domain: string
  /** The author. */
  model: string
  solvers: string[]
  /** How many to write, before their harder versions. */
  tasks: number
  /** For each task and solver. */
  tries: number
  maxOutputTokens?: number
}

/** Why a task is dropped: ToolScale's three filters, and `unreadable` for code that never loaded. */
export const FILTERS = ['unreadable', 'referenceFails', 'idlePasses', 'unsolved'] as const
export type Filter = (typeof FILTERS)[number]

/** A mistake in what the author wrote. Its message is sent back to the author, to be repaired. */
export class DraftError extends Error {
  constructor(
    message: string,
    readonly filter: Filter = 'unreadable',
  ) {
    super(message)
  }
}

/** The last failed attempt at a piece, kept until it is repaired. */
export interface Rejection {
  attempts: number
  reply: string
  problem: string
}

export interface TaskDraft {
  id: string
  intent: string
  /** The task of which this is the harder version. */
  harderThan?: string
  /** `checked` has passed in the sandbox, and no model has solved it yet. */
  status: 'unwritten' | 'checked' | 'solved' | 'dropped'
  /** An object literal. */
  code?: string
  rejection?: Rejection
  /** Graded episodes, and episodes that ended as errors. */
  tries: number
  errors: number
  dropped?: { filter: Filter; reason: string }
}

export interface SuiteDraft {
  format: 1
  schema?: DatabaseSchema
  records?: Record<string, Record<string, unknown>[]>
  /** Code that declares `tools`. */
  tools?: string
  tasks?: TaskDraft[]
  /** For the stage that is being written: the schema, records, tools or intents. */
  rejection?: Rejection
  /** How many replies went back to the author. */
  repairs: number
  warnings: string[]
}

/** What was asked for, and what is written so far. */
export type Synthesis = { input: SynthesisInput; draft: SuiteDraft }

export function newTaskDraft(id: string, intent: string, harderThan?: string): TaskDraft {
  return { id, intent, harderThan, status: 'unwritten', tries: 0, errors: 0 }
}

export const HARDER_SUFFIX = '-harder'

/** A name that is safe in a URL path and as a file name. */
export function slugOf(text: string): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z\d]+/g)
  return (words ?? []).slice(0, 8).join('-').slice(0, 60)
}
