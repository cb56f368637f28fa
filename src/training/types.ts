// What a training job takes and returns. Inputs are stored, so a field that release 0.1.0 lacked is optional.

import type { Plan, Settings } from '../core/plan.ts'
import type { JobProgress } from '../jobs/job.ts'
import type { Policy } from '../routing/router/policy.ts'
import type { Candidate } from '../routing/router/ranking.ts'
import type { HeldOut, KnownTasks, SingleModelScore, Versioned } from '../routing/router/summary.ts'
import type { Accept } from '../scoring/savings/outcomes.ts'
import { scratchPrefix } from '../store/policies.ts'

/** The size of a table so far. Its rows are stored in shards, numbered from 0. */
export interface TableSize {
  shards: number
  rows: number
  features?: number
  /** The number of outcomes of each model. */
  outcomes: number[]
}

export interface RolloutSource {
  kind: 'rollouts'
  suite: string
  suiteVersion: string
  tasks: string[]
  /** For each task, a number that near-identical ones share. */
  taskGroups?: number[]
  /** The candidates, their members, the judge, the user and the documents, as they were at the start. */
  pins?: Plan['pins']
  variants: number | undefined
  groups: number | undefined
  budget: number
  settings: Pick<Settings, 'maxTurns' | 'maxOutputTokens' | 'judge' | 'user'>
}

/** A candidate that has changed since an evaluation, so that its episodes there are left out. */
export interface OutdatedModel {
  evaluation: string
  model: string
  reason: string
}

export type RecordedSource =
  | {
      kind: 'outcomes'
      stock: TableSize
      /** The models that the shards' outcomes are numbered by, where those are not the candidates. */
      columns?: string[]
      warnings: string[]
    }
  | { kind: 'evaluations'; evaluations: string[]; outdated?: OutdatedModel[] }
  | LiveSource

/** The graded and recorded episodes that these trials, all of one pair of models, assigned at random. */
export interface LiveSource {
  kind: 'live'
  trials: { id: string; control: string; candidate: string }[]
  key?: string | undefined
  since?: number | undefined
  warnings: string[]
}

/** The candidates that are cascades without outcomes of their own, and the other models that their chains need. */
export interface Replay {
  chains: { id: string; models: string[] }[]
  models: Candidate[]
}

/** A training that chooses a cascade's chain, or the simplest of all designs. */
export interface Goal {
  kind: 'cascade' | 'auto'
  /** The rules that a cascade may have. */
  accepts: Accept[]
  within: number
}

export interface TrainingInput<Source = RecordedSource | RolloutSource> {
  /** Names its working data. */
  id: string
  /** The model in training: a router or a cascade. */
  router: string
  /** Tells the router from a later one of the same name. */
  routerCreatedAt: number
  /** With their prices at the start. */
  candidates: Candidate[]
  /** The settings that the new version changes. The router keeps its own until then. */
  changes?: Partial<Pick<Versioned, 'models' | 'preferences'>>
  /** Without one, it fits a router. */
  goal?: Goal | undefined
  replay?: Replay | undefined
  /** False leaves the new version out of use. */
  activate?: boolean
  seed: number
  source: Source
}

/** Enough to find a training's working data. */
export type TrainingRef = Pick<TrainingInput, 'id' | 'router'>

export const scratchKey = ({ router, id }: TrainingRef, name: string): string => `${scratchPrefix(router, id)}${name}`

export interface TrainingResult {
  policy: Policy
  heldOut: HeldOut | null
  /** Only where `heldOut` shows no gain. */
  knownTasks: KnownTasks | undefined
  singles: SingleModelScore[]
  tasks: number
  /** The fingerprints of the tasks and draws that it learnt from. */
  seen: number[]
  warnings: string[]
}

export interface Unfinished<State> {
  state: State
  progress: JobProgress
}

export type TrainingStep<State> = Unfinished<State> | { trained: TrainingResult }
