import type { Settings } from '../../../scoring/plan.ts'
import type { Candidate } from '../options.ts'
import type { Policy } from '../policy.ts'
import type { Trial } from './held-out.ts'

/** What the rows of a table have come to so far. They are stored in shards, numbered from 0. */
export interface Stock {
  shards: number
  rows: number
  /** Missing in a job that an earlier release began. */
  features?: number
  /** Outcomes by candidate. */
  outcomes: number[]
}

export interface RolloutSource {
  kind: 'rollouts'
  suite: string
  suiteVersion: string
  tasks: string[]
  variants: number | undefined
  groups: number | undefined
  budget: number
  settings: Pick<Settings, 'maxTurns' | 'maxOutputTokens' | 'judge' | 'user'>
}

export type RecordedSource =
  { kind: 'outcomes'; stock: Stock; warnings: string[] } | { kind: 'evaluations'; evaluations: string[] }

/** A training job's input. */
export interface Run<Source = RecordedSource | RolloutSource> {
  /** Names its working data. */
  id: string
  router: string
  /** Tells the router from a later one of the same name. */
  routerCreatedAt: number
  /** With their prices at the start. */
  candidates: Candidate[]
  seed: number
  source: Source
}

/** What a finished run hands over to be kept. */
export interface Learnt {
  policy: Policy
  trial: Trial | null
  tasks: number
  seen: number[]
  warnings: string[]
}

export type Advance<State> =
  { state: State; progress: { finished: number; total: number; stage: string } } | { learnt: Learnt }
