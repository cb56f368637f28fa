import type { Price } from '../src/core/call.ts'
import type { Counts, Diagnosis, EpisodeResult, EpisodeStatus, Tally, Transcript } from '../src/core/episode-result.ts'
import type { Language } from '../src/core/language.ts'
import type { Nano } from '../src/core/money.ts'
import type { Plan } from '../src/core/plan.ts'
import type { Preferences } from '../src/core/preferences.ts'
import type { Evidence } from '../src/scoring/savings/outcomes.ts'

/** A diagnosis whose text is in the report's language, unless there was nothing but an English text to go by. */
export type ReportedDiagnosis = Pick<Diagnosis, 'kind' | 'text'> & {
  isEnglish?: true
  /** What an error's English message comes to, in the report's language. */
  gist?: string | undefined
}

/** A finished episode as a report sees it. Its tally is summed into its model's `totals`, which saves memory. */
export type ReportedEpisode = Omit<EpisodeResult, 'tally' | 'diagnosis'> &
  Evidence & { diagnosis: ReportedDiagnosis | null }

/** The verdicts of the user's check, and how many of them the grader contradicted. */
export interface CheckCounts {
  accepted: number
  acceptedWrong: number
  rejected: number
  rejectedRight: number
}

/** The tallies of all of one model's episodes, summed. */
export interface Totals extends Required<Pick<Tally, 'toolCalls' | 'failedCalls' | 'callsBy' | 'costBy' | 'repairs'>> {
  /** How many episodes gave each warning. */
  warnings: Counts
  /** Failures that a judge might have passed. */
  unjudged: number
  check: CheckCounts
}

/** What a report may say of a model. It never holds a key or an address. */
export interface ModelFacts {
  id: string
  /** The name of its kind, for display only. Sections decide by the other facts. */
  kindLabel?: string
  /** What a cascade stops at. */
  accept?: 'agree' | 'verify'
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
  /** An evaluated orchestrator's calls, by who took them. One model may be both its conductor and an expert. */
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

/** Everything that a report shows: the page is a pure function of it. It is already redacted. */
export interface Snapshot
  extends Pick<Plan, 'settings' | 'importedFrom' | 'hasInlineSuite' | 'reused' | 'leftOut' | 'race' | 'fromClone'> {
  id: string
  name: string | null
  /** The author's notes, in Markdown. */
  notes: string | null
  language: Language
  /** What to call its models, by id. */
  labels: Map<string, string>
  /** Search engines may list it. */
  isPublic: boolean
  /** Its models all have a bounded cost, so a command may set a budget. */
  takesBudget: boolean
  status: 'running' | 'done' | 'stopped' | 'cancelled'
  reason: string | null
  createdAt: number
  finishedAt: number | null
  repetitions: number
  selection?: Plan['selection']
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
    /** The user's own program played its episodes. */
    isProgram?: boolean
    /** Its episodes were graded by rules that an upgrade has since changed. */
    hasEarlierGrading?: boolean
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

/** A model can invent any number of tool names, so only this many are counted. */
const MAX_NAMES = 1000

export function emptyTotals(): Totals {
  // Without a prototype, so that a tool called `constructor` counts like any other.
  const empty = (): Counts => Object.create(null)
  const counts = { toolCalls: empty(), callsBy: empty(), costBy: empty(), repairs: empty(), warnings: empty() }
  const check = { accepted: 0, acceptedWrong: 0, rejected: 0, rejectedRight: 0 }
  return { ...counts, failedCalls: 0, unjudged: 0, check }
}

function addCount(counts: Counts, name: string, amount: number): void {
  if (name in counts || Object.keys(counts).length < MAX_NAMES) counts[name] = (counts[name] ?? 0) + amount
}

export function addTally(totals: Totals, tally: Tally): void {
  for (const field of ['toolCalls', 'callsBy', 'costBy', 'repairs'] as const) {
    for (const [name, amount] of Object.entries(tally[field] ?? {})) addCount(totals[field], name, amount)
  }
  for (const warning of tally.warnings ?? []) addCount(totals.warnings, warning, 1)
  totals.failedCalls += tally.failedCalls ?? 0
  totals.unjudged += tally.unjudged ?? 0
}

export function addCheck({ check }: Totals, ownStatus: EpisodeStatus, tally: Tally): void {
  for (const { status, verified } of tally.attempts ?? [{ status: ownStatus, verified: tally.verified }]) {
    if (verified === undefined || status === 'error') continue
    check[verified ? 'accepted' : 'rejected'] += 1
    if (verified !== (status === 'passed')) check[verified ? 'acceptedWrong' : 'rejectedRight'] += 1
  }
}
