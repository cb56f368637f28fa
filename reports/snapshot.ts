import type { Price } from '../src/core/call.ts'
import type { Counts, EpisodeResult, Tally, Transcript } from '../src/core/episode-result.ts'
import type { Nano } from '../src/core/money.ts'
import type { Settings } from '../src/core/plan.ts'
import type { Preferences } from '../src/core/preferences.ts'

/** A finished episode as a report sees it. Its tally is summed into its model's `totals`, which saves memory. */
export type ReportedEpisode = Omit<EpisodeResult, 'tally'>

/** The tallies of all of one model's episodes, summed. */
export interface Totals {
  toolCalls: Counts
  failedCalls: number
  answeredBy: Counts
  callsBy: Counts
  costBy: Record<string, Nano>
  repairs: Counts
  /** How many episodes gave each warning. */
  warnings: Counts
}

/** What a report may say of a model. It never holds a key or an address. */
export interface ModelFacts {
  id: string
  kind: string
  family?: string
  /** The user runs it. */
  local?: boolean
  /** The price that its calls were charged at, or null if it has none. */
  price: Price | null
  /** The list that the price came from, unless the user set it. */
  priceList?: string
  pricedAt?: number
  /** Its calls of unknown cost, such as those from before it was given a price. */
  unknownCalls?: number
  /** The output cap of its replies. */
  maxOutputTokens?: number
  /** Its sampling settings, such as `temperature`. */
  params?: Record<string, unknown>
  /** A router's or an orchestrator's models. */
  members?: string[]
  conductor?: string
  preferences?: Preferences
  policyVersion?: number
  /** How many of the tasks a router learnt from: as they ran here, or only as other variants. */
  trainedOn?: { same: number; related: number }
  /** Who did an evaluated orchestrator's work. One model may be both its conductor and an expert. */
  work?: MemberUsage[]
}

/** The calls that one model or tool took in one role. */
export interface MemberUsage {
  id: string
  role: 'conductor' | 'expert' | 'tool'
  calls: number
  /** Null when any call's is unknown. */
  cost: Nano | null
  meanLatencyMs: number
}

export interface TaskFacts {
  id: string
  name?: string
  summary?: string
  prompt?: string
}

/** Everything that a report shows: the page is a pure function of it. Whatever may not be shared is already gone. */
export interface Snapshot {
  id: string
  name: string | null
  /** The author's own, in Markdown. */
  notes: string | null
  status: 'running' | 'done' | 'stopped' | 'cancelled'
  reason: string | null
  createdAt: number
  finishedAt: number | null
  repetitions: number
  settings: Settings
  /** How the request chose its tasks. */
  selection?: { tasks?: string[]; split?: string }
  /** Where its episodes came from, if they were run elsewhere. */
  importedFrom?: string
  budget: Nano | null
  /** All that the ledger holds for the evaluation: judge, simulated user and retried attempts included. */
  spent: {
    cost: Nano
    calls: number
    unknownCalls: number
    estimatedCalls: number
    judge: Nano | null
    user: Nano | null
  }
  /** A `summary` has no prompts, no transcripts, and of each diagnosis only the kind. */
  detail: 'full' | 'summary'
  suite: {
    id: string
    version: string
    description: string
    /** How many tasks it has, of which the evaluation may have run only some. */
    size: number
    maxTurns?: number
    distractors: string[]
    writtenBy?: string
    /** It is a question suite, whose answers are matched and then perhaps judged. */
    isQuestions?: boolean
  }
  tasks: TaskFacts[]
  /** The ids of the evaluated models. */
  models: string[]
  /** The evaluated models, those that they call, the judge and the simulated user. */
  facts: ModelFacts[]
  /** By evaluated model. */
  totals: Map<string, Totals>
  episodes: ReportedEpisode[]
}

/** What a transcript's page shows. */
export interface EpisodeSnapshot {
  result: ReportedEpisode
  transcript: Transcript
}

/** Names can be a model's own inventions, so only so many are kept. */
const MAX_NAMES = 1000

/** Without a prototype, so that a tool called `constructor` counts like any other. */
const noCounts = (): Counts => Object.create(null)

export function emptyTotals(): Totals {
  return {
    toolCalls: noCounts(),
    failedCalls: 0,
    answeredBy: noCounts(),
    callsBy: noCounts(),
    costBy: noCounts(),
    repairs: noCounts(),
    warnings: noCounts(),
  }
}

function add(sums: Counts, amounts: [name: string, amount: number][]): void {
  for (const [name, amount] of amounts) {
    if (name in sums || Object.keys(sums).length < MAX_NAMES) sums[name] = (sums[name] ?? 0) + amount
  }
}

export function addTally(totals: Totals, tally: Tally): void {
  for (const name of ['toolCalls', 'answeredBy', 'callsBy', 'costBy', 'repairs'] as const) {
    add(totals[name], Object.entries(tally[name] ?? {}))
  }
  add(
    totals.warnings,
    (tally.warnings ?? []).map((warning) => [warning, 1]),
  )
  totals.failedCalls += tally.failedCalls ?? 0
}
