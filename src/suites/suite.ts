import type { Grade, Trace } from '../core/episode-result.ts'
import type { AssistantMessage, Message, ToolDefinition } from '../core/messages.ts'
import type { ChatRequest, Reply, Script } from '../models/model.ts'
import type { AddedToolCall } from './module.ts'

export type SuiteKind = 'built-in' | 'module' | 'hosted' | 'questions' | 'tau2'

export interface Task {
  id: string
  prompt: string
  name?: string
  summary?: string
  /** A question's answer, which only admins see. */
  answer?: string
  /** The models that it cannot run without. An evaluation that lacks one is refused before anything is spent. */
  needs?: ('user' | 'judge')[]
}

/** Tools, a starting state, tasks and a way to grade. */
export interface Suite {
  id: string
  /** Changes whenever its content does. */
  version: string
  kind: SuiteKind
  description: string
  tasks: Task[]
  /** Task ids by split. An evaluation that names neither tasks nor a split takes `defaultSplit`, or else all tasks. */
  splits?: Record<string, string[]>
  defaultSplit?: string
  /** Whether it can draw its tasks from a seed. */
  hasVariants: boolean
  maxTurns: number
  /** The names of the tools that no task needs. */
  distractors: string[]
  /** Its prompts, answers and transcripts stay out of shared reports. */
  private?: boolean
  /** The id of the model that wrote it. */
  writtenBy?: string
  open(start: Start): Promise<Environment>
}

export interface Start {
  task: string
  /** Draws a variant: the same seed gives the same one. Without it, the task is as written. */
  seed?: number
  /** Names this attempt at this episode, and stays the same when it is replayed. */
  episode: string
}

export type Side = 'agent' | 'user'

export interface ToolRequest {
  name: string
  /** JSON, spelt as the model wrote it. */
  arguments: string
  by: Side
  /** Its place among all the episode's tool calls, from 0. With `Start.episode` it makes a call idempotent. */
  index: number
}

export interface ToolResult {
  content: string
  /** The call was refused, and the content says why. */
  failed: boolean
}

export interface LoggedToolCall extends AddedToolCall {
  /** What the agent was told. */
  result: string
  /** How many of the trace's messages came before. */
  position: number
}

/** The trace, with what the agent did outside its messages. */
export interface GradedTrace extends Trace {
  addedToolCalls?: LoggedToolCall[]
}

/** Asks the evaluation's judge. Each call is metered and journaled. */
export type Judge = (request: ChatRequest) => Promise<Reply>

/**
 * One episode's world. After a crash it is opened afresh and the same calls are made again, so it must answer them as
 * it did before. A bad call is a `failed` result; a throw from any method ends the episode as an error.
 */
export interface Environment {
  /** How the conversation opens. If the last message is the assistant's, the simulated user speaks next. */
  messages: Message[]
  tools: ToolDefinition[]
  /** With a simulated user, a reply without tool calls passes the turn instead of ending the episode. */
  user?: { system: string; tools: ToolDefinition[]; params?: Record<string, unknown> }
  /** Fields for the agent's requests, such as a benchmark's temperature. A model's own `params` outrank them. */
  params?: Record<string, unknown>
  /** Ceilings on steps (a model's message, or a batch of tool results) and on both sides' failed calls. */
  limits?: { steps: number; failedCalls: number }
  /** Its state lives outside Rostrum, so its results are journaled instead of recomputed. */
  external?: boolean
  call(request: ToolRequest): Promise<ToolResult> | ToolResult
  /** The tool result for a call that could not be read at all, in the suite's own format. */
  refuse(problem: string): string
  /** Whether this message ends the episode as `stop`. None of its calls then run. */
  stops?(message: AssistantMessage, by: Side): boolean
  grade(trace: GradedTrace, judge: Judge | undefined): Promise<Grade> | Grade
  /** The task's recorded solution and its tempting mistake, for baselines. */
  scripts(): Promise<{ solution: Script; mistake?: Script }>
  /** Frees what it holds. Called once, however the episode ended. */
  close?(): void
}
