import type { Call } from './call.ts'
import type { Finding } from './finding.ts'
import type { Message, ToolDefinition } from './messages.ts'
import type { Nano } from './money.ts'
import type { Preferences } from './preferences.ts'

/** Why an episode's conversation ended. `stop` is the suite's own signal, such as a simulated user who is done. */
export type Ending = 'reply' | 'stop' | 'turn_limit' | 'error_limit' | 'cost_limit' | 'cut_off'

export const DIAGNOSIS_KINDS = [
  'wrong_choice',
  'missing_step',
  'unwanted_action',
  'wrong_detail',
  'fact_not_told',
  'wrong_answer',
  'test_failed',
  'timeout',
  'turn_limit',
  'cost_limit',
  'cut_off_reply',
  'bad_tool_calls',
  'error',
] as const

export interface Diagnosis {
  kind: (typeof DIAGNOSIS_KINDS)[number]
  /** In English. */
  text: string
  /** The same as data. An error's message has none, nor has a row that an earlier release stored. */
  findings?: Finding[]
  /** Of an error that has one, such as `upstream_key`. */
  code?: string
}

/** One record of an episode's outcome, described so that a diagnosis can name it. */
export interface OutcomeRecord {
  /** Records of one kind can stand in for each other: a hotel for a hotel, never for a flight. */
  kind: string
  /** What was chosen, such as a hotel's id. The same subject with other fields is a wrong detail. */
  subject: string
  /** For people: "Miradouro Azul, 4 stars, 129". */
  label: string
  /** The label without English words, for a report in another language. */
  neutralLabel?: string
  /** What making this record is called, in the past tense: "booked". */
  verb?: string
  fields: Record<string, unknown>
}

/** A suite's verdict on an episode. */
export interface Grade {
  passed: boolean
  /** The state that counts, after the reference solution and after the episode. An overlay, never a large base. */
  expected: unknown
  actual: unknown
  /** Their difference. */
  missing: OutcomeRecord[]
  unexpected: OutcomeRecord[]
  /** Facts that a reply had to hold and none did. */
  untold: string[]
  /** A suite's own explanation of a failure that the lists above cannot show. */
  diagnosis?: Diagnosis
  /** It failed only for want of a judge, who might have passed it. */
  unjudged?: boolean
}

/** Tool calls of the simulated user and their results, which the agent never sees. */
export interface Aside {
  /** How many of the agent's messages came before. */
  after: number
  messages: Message[]
}

/** What happened in an episode, as grading and diagnosis see it. */
export interface Trace {
  /** The conversation as the agent saw it. */
  messages: Message[]
  asides: Aside[]
  ending: Ending
  turns: number
  /** The agent's calls that ran nothing or were refused. */
  failedCalls: { id: string; name: string; problem: string }[]
  /** The output cap that its replies had, if there was one. */
  maxOutputTokens?: number
}

export type Counts = Record<string, number>

export interface Attempt {
  model: string
  /** The grader's verdict, and the check's. */
  status: EpisodeStatus
  verified: boolean
}

/** An episode's counts. Empty ones are left out. */
export interface Tally {
  /** The agent's calls of the suite's tools, by name. */
  toolCalls?: Counts
  failedCalls?: number
  /** Turns by the model that answered them. */
  answeredBy?: Counts
  /** Calls, and their known cost, by the model or paid tool that took them. Without judge and user. */
  callsBy?: Counts
  costBy?: Record<string, Nano>
  judgeCost?: Nano | null
  userCost?: Nano | null
  /** 1 for a failure that a judge might have passed, had one been named. */
  unjudged?: number
  /** Of an episode of one turn: what a cascade would compare of its reply. Null agrees with nothing. */
  answer?: string | null
  /** The verdict of the user's own check, where there is one. */
  verified?: boolean
  /** What that check's own calls cost, where they are not in the episode's cost. A cascade that verifies would pay it. */
  checkCost?: Nano | undefined
  /** Under a cascade that verifies: each member's try at the episode, in order. */
  attempts?: Attempt[]
  /** Of an episode that a trainer drove: the group that it is scored in, and its cost at that group's drawn prices. */
  group?: string
  drawnCost?: Nano | null
  /** The preferences that it was told, which its reward then follows. */
  preferences?: Preferences
  /** Of a copy that `reuse` made: the id of the episode that really ran, which all its copies share. */
  copiedFrom?: string
  repairs?: Counts
  warnings?: string[]
}

export type EpisodeStatus = 'passed' | 'failed' | 'error'

/** A finished episode, without its transcript. */
export interface EpisodeResult {
  id: string
  model: string
  task: string
  /** From 1, or null for the task as it is written. */
  variant: number | null
  /** From 1. */
  repetition: number
  status: EpisodeStatus
  turns: number
  /** The model's own cost: no judge, simulated user or retried attempt. Null when any call's is unknown. */
  cost: Nano | null
  /** The time in the model's own calls. */
  latencyMs: number
  diagnosis: Diagnosis | null
  tally: Tally
}

/** Why a composite acted as it did at one point of a request or an episode. */
export interface Decision {
  path: string
  /** The composite. */
  by: string
  /** The model or tool that it chose. */
  chose: string
  reason: string
  /** From a cascade that verifies: how many members come after this one. */
  attemptsLeft?: number
}

/** Everything else that is kept of an episode. */
export interface Transcript extends Pick<Trace, 'messages' | 'asides' | 'failedCalls'> {
  tools: ToolDefinition[]
  ending: Ending | null
  calls: Call[]
  decisions: Decision[]
  expected: unknown
  actual: unknown
  /** Facts that a reply had to hold and none did. */
  untold?: string[]
  /** The end of what a program printed. */
  output?: string
}
