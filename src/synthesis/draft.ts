// A synthesis as plain data. It is stored between the job's steps.
import type { Schema } from './world.ts'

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

/** ToolScale's three filters, and one for a task that never became code which loads. */
export const FILTERS = ['unreadable', 'referenceFails', 'idlePasses', 'unsolved'] as const
export type Filter = (typeof FILTERS)[number]

/** Something that the author wrote, and that goes back to it. */
export class Flaw extends Error {
  constructor(
    message: string,
    readonly filter: Filter = 'unreadable',
  ) {
    super(message)
  }
}

/** The last attempt at a piece, while it is under repair. */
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

export interface Draft {
  format: 1
  schema?: Schema
  records?: Record<string, Record<string, unknown>[]>
  /** Code that declares `tools`. */
  tools?: string
  tasks?: TaskDraft[]
  /** Of the part of the world that is being written. */
  rejection?: Rejection
  /** How many replies went back to the author. */
  repairs: number
  warnings: string[]
}

export function unwritten(id: string, intent: string, harderThan?: string): TaskDraft {
  return { id, intent, harderThan, status: 'unwritten', tries: 0, errors: 0 }
}

export const HARDER = '-harder'

/** A name that can stand in a path and in a file's name. */
export function slugOf(text: string): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z\d]+/g)
  return (words ?? []).slice(0, 8).join('-').slice(0, 60)
}
