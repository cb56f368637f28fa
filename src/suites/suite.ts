import type { Grade, Trace } from '../core/episode-result.ts'
import type { AssistantMessage, Message, ToolDefinition } from '../core/messages.ts'
import type { ChatRequest, Reply, Script } from '../models/model.ts'
import type { SuiteRow } from '../store/suites.ts'
import type { SourceLocation } from './errors.ts'
import type { AddedToolCall } from './module/published-types.ts'

export type SuiteKind = 'built-in' | SuiteRow['kind']

export interface Task {
  id: string
  prompt: string
  name?: string
  summary?: string
  /** A question's answer, which only admins see. */
  answer?: string
  /** The extra models that it needs. An evaluation that lacks one is refused before anything is spent. */
  needs?: ('user' | 'judge')[]
}

/** Tasks and a way to grade them. test/contracts/suite.test.ts holds every kind to this interface. */
export interface Suite {
  id: string
  /** Changes whenever its content does. */
  version: string
  /** Changes whenever Rostrum's own rules for grading this kind of suite do. */
  gradingVersion?: number
  kind: SuiteKind
  description: string
  tasks: Task[]
  /** Task ids by split. An evaluation that names neither tasks nor a split takes `defaultSplit`, or else all tasks. */
  splits?: Record<string, string[]>
  defaultSplit?: string
  /** Whether it can generate variants of its tasks from a seed. */
  hasVariants: boolean
  /** Whether its environments have a `verify`. */
  hasVerify?: boolean | undefined
  maxTurns: number
  /** The names of the tools that no task needs. */
  distractors: string[]
  /** Its prompts, answers and transcripts stay out of shared reports. */
  private?: boolean
  /** The id of the model that wrote it. */
  writtenBy?: string
  checkHints?: CheckHints
  /** Set if the user's own program plays its episodes. It then has no environment to open. */
  program?: ProgramTasks
  /** Opens a fresh environment, independent of all others. It throws for an unknown task. */
  open(start: EpisodeStart): Promise<Environment>
}

export interface ProgramTasks {
  /** What the program is told of a task. */
  inputOf(task: string): { id: string; [field: string]: unknown }
  /** Undefined for a task without an answer, which the program's exit status alone decides. */
  grade(task: string, stdout: string, judge: Judge | undefined): Promise<Grade | undefined>
}

export type SuiteIdentity = Pick<Suite, 'id' | 'version'>

/** How a kind of suite adjusts `checkSuite`. */
export interface CheckHints {
  /** How many tasks and variants one request may check. Default: 10,000. */
  maxInstances?: number
  /** The tasks are a third party's, so the user cannot fix them. Only the default split is checked, and no advice is given. */
  isPublishedBenchmark?: boolean
  /** Checking a task takes so little time that the check need not yield to other requests. */
  isInstant?: boolean
  /** The ids of the tasks that have no variants. */
  fixedTasks?: string[]
  /** Where a task's solution is in the source. */
  locateTask?(task: string): SourceLocation | undefined
}

export interface EpisodeStart {
  task: string
  /** Selects a variant: the same seed gives the same one. Without it, the task runs as written. */
  seed?: number
  /** A unique id for this attempt at the episode. It stays the same when the episode is replayed. */
  episode: string
}

export type Side = 'agent' | 'user'

export interface ToolRequest {
  name: string
  /** JSON text, exactly as the model wrote it. */
  arguments: string
  by: Side
  /** Its position among all the episode's tool calls, from 0. With `Start.episode` it makes a call idempotent. */
  index: number
}

export interface ToolResult {
  content: string
  /** The call was refused, and the content says why. */
  failed: boolean
  /** Whether the call changed the state, if the suite can tell. */
  changed?: boolean
}

export interface LoggedToolCall extends AddedToolCall {
  /** What the agent was told. */
  result: string
  /** How many of the trace's messages came before. */
  position: number
}

/** The trace, and the agent's calls of added tools, which are not in its messages. */
export interface GradedTrace extends Trace {
  addedToolCalls?: LoggedToolCall[]
}

export type Scripts = { solution: Script; mistake?: Script }

/** Asks the evaluation's judge. Each call is metered and journaled. */
export type Judge = (request: ChatRequest) => Promise<Reply>

/**
 * One episode's state and tools. After a crash it is opened again and the same calls are replayed, so it must be
 * deterministic. A bad call is a `failed` result; a throw from any method ends the episode as an error.
 */
export interface Environment {
  /** How the conversation opens. If the last message is the assistant's, the simulated user speaks next. */
  messages: Message[]
  tools: ToolDefinition[]
  /** With a simulated user, a reply without tool calls passes the turn instead of ending the episode. */
  user?: { system: string; tools: ToolDefinition[]; params?: Record<string, unknown> }
  /** Fields for the agent's requests, such as a benchmark's temperature. A model's own `params` override them. */
  params?: Record<string, unknown>
  /** Limits on steps (a model's message, or a batch of tool results) and on both sides' failed calls. */
  limits?: { steps: number; failedCalls: number }
  /** Its state lives outside Rostrum, so its results are journaled instead of recomputed. */
  external?: boolean
  call(request: ToolRequest): Promise<ToolResult> | ToolResult
  /** The tool result for a call that could not be parsed, in the suite's own format. */
  refuse(problem: string): string
  /** Whether this message ends the episode as `stop`. None of its calls then run. */
  stops?(message: AssistantMessage, by: Side): boolean
  grade(trace: GradedTrace, judge: Judge | undefined): Promise<Grade> | Grade
  /** The user's own check, as it would run in production. It never sees the solution, and has no part in the grade. */
  verify?: ((trace: Pick<Trace, 'messages'>) => Promise<boolean>) | undefined
  /** The task's reference solution and its typical mistake, for baselines. */
  scripts(): Promise<Scripts>
  /** Frees what it holds. Called once, however the episode ended. */
  close?(): void
}
