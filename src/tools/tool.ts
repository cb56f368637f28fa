import { isOverhead, type Role } from '../core/call.ts'
import type { ToolDefinition } from '../core/messages.ts'
import type { CallContext } from '../models/model.ts'
import { argumentChecker, parseArguments } from '../suites/runtime/arguments.ts'
import type { LoggedToolCall } from '../suites/suite.ts'

/** What the model that called a tool is told. Plain data, because it is journaled. */
export interface ToolOutput {
  content: string
  failed?: boolean
  /** It was not run, because `maxCostUsd` leaves too little. */
  tooDear?: boolean
  /** What the results should show of it, such as an expert that was down. */
  warnings?: string[]
}

/** Anything that a conductor can call: a search, the sandbox, one tool of an MCP server, or another model. */
export interface Tool {
  /** What the ledger and `preferences.tools` call it. An MCP server's tools share its id. */
  id: string
  /** What the conductor calls it. */
  name: string
  description: string
  parameters: Record<string, unknown>
  /** An MCP server's. It checks the arguments itself, against a schema that we may not be able to read. */
  foreign?: boolean
  /** Metered, and journaled under the context's path. */
  run(args: Record<string, unknown>, context: CallContext): Promise<ToolOutput>
}

export function definitionOf({ name, description, parameters }: Omit<Tool, 'id' | 'run'>): ToolDefinition {
  return { type: 'function', function: { name, description, parameters } }
}

/** The parameters of a tool that takes one string. */
export function oneString(name: string, description: string, choices?: string[]): Record<string, unknown> {
  const property = { type: 'string', description, ...(choices && { enum: choices }) }
  return { type: 'object', properties: { [name]: property }, required: [name] }
}

export function refusal(problem: string): ToolOutput {
  return { content: `Error: ${problem}`, failed: true }
}

/** A call's arguments, checked against the tool's parameters. */
export function readCall(
  { parameters, foreign }: Pick<Tool, 'parameters' | 'foreign'>,
  written: string,
): ReturnType<typeof parseArguments> {
  const parsed = parseArguments(written)
  return 'problem' in parsed || foreign ? parsed : argumentChecker(parameters)(parsed.args)
}

/** Runs a call as a model wrote it. Wrong arguments cost nothing, and are explained in the output. */
export async function useTool(tool: Tool, written: string, context: CallContext): Promise<ToolOutput> {
  const reading = readCall(tool, written)
  return 'problem' in reading ? refusal(reading.problem) : tool.run(reading.args, context)
}

/** The context in another role. Whatever a judge or a simulated user calls stays theirs, and out of the agent's cost. */
export function inRole(role: Role, context: CallContext): CallContext {
  return isOverhead(context) ? context : { ...context, role }
}

/** The start of a text, with a note where it was cut. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()} [cut short]` : text
}

/** An episode's calls of added tools. They run outside the suite, which learns of them from this log when it grades. */
export interface ToolLog {
  calls: LoggedToolCall[]
  /** How many of the messages that the suite sees come before the agent's present turn. */
  position(): number
}

/** Only the agent of an episode has a log. */
export interface LoggingContext extends CallContext {
  toolLog?: ToolLog
}
