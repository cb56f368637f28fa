import type { Settings } from '../core/plan.ts'
import type { Candidate } from '../routing/router/options.ts'
import type { Policy } from '../routing/router/policy.ts'
import type { HeldOut, KnownTasks, Single, Versioned } from '../routing/router/summary.ts'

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
  /** For each task, a number that near-identical ones share. Missing in a job that an earlier release began. */
  taskGroups?: number[]
  variants: number | undefined
  groups: number | undefined
  budget: number
  settings: Pick<Settings, 'maxTurns' | 'maxOutputTokens' | 'judge' | 'user'>
}

export type RecordedSource =
  | {
      kind: 'outcomes'
      stock: Stock
      /** The models that the shards' outcomes are numbered by, where those are not the candidates. */
      columns?: string[]
      warnings: string[]
    }
  | { kind: 'evaluations'; evaluations: string[] }

/** A training job's input. */
export interface TrainingInput<Source = RecordedSource | RolloutSource> {
  /** Names its working data. */
  id: string
  router: string
  /** Tells the router from a later one of the same name. */
  routerCreatedAt: number
  /** With their prices at the start. */
  candidates: Candidate[]
  /** The settings that the new version changes. The router keeps its own until then. */
  changes?: Partial<Versioned>
  seed: number
  source: Source
}

/** What a finished run hands over to be kept. */
export interface Learnt {
  policy: Policy
  heldOut: HeldOut | null
  /** Only where `heldOut` shows no gain. If this shows one, the policy has the templates of its tasks. */
  knownTasks: KnownTasks | undefined
  singles: Single[]
  tasks: number
  seen: number[]
  warnings: string[]
}

export type Advance<State> =
  { state: State; progress: { finished: number; total: number; stage: string } } | { learnt: Learnt }
