import { isOverhead, type Role } from '../core/call.ts'
import type { ToolDefinition } from '../core/messages.ts'
import type { CallContext } from '../models/model.ts'
import type { LoggedToolCall } from '../suites/suite.ts'
import { argumentChecker, type ParsedArguments, parseArguments } from '../suites/tool-calls/arguments.ts'
import { coerceArguments } from '../suites/tool-calls/coerce.ts'
import { readSchema } from '../suites/tool-calls/json-schema.ts'

/** What the model that called a tool is told. Plain data, because it is journaled. */
export interface ToolOutput {
  content: string
  failed?: boolean
  /** It was not run, because `maxCostUsd` leaves too little. */
  overCostLimit?: boolean
  /** Problems for the evaluation's results to show, such as an expert that was down. */
  warnings?: string[]
}

/** A function as a model is offered it. */
export interface ToolFunction {
  name: string
  description: string
  parameters: Record<string, unknown>
}

/** Anything that a conductor can call: a search, the sandbox, one tool of an MCP server, or another model. */
export interface Tool extends ToolFunction {
  /** What the ledger and `preferences.tools` call it. An MCP server's tools share its id. */
  id: string
  isMcp?: boolean
  /** Metered, and journaled under the context's path. */
  run(args: Record<string, unknown>, context: CallContext): Promise<ToolOutput>
}

export function definitionOf({ name, description, parameters }: ToolFunction): ToolDefinition {
  return { type: 'function', function: { name, description, parameters } }
}

/** The parameters of a tool that takes one string. */
export function stringParameters(name: string, description: string, choices?: string[]): Record<string, unknown> {
  const property = { type: 'string', description, ...(choices && { enum: choices }) }
  return { type: 'object', properties: { [name]: property }, required: [name] }
}

export function toolError(problem: string): ToolOutput {
  return { content: `Error: ${problem}`, failed: true }
}

/**
 * Coerces arguments as a suite's are, and leaves their validation to the server, whose schema we may not be able to
 * read. Its patterns are left out: they may be in another dialect, and a slow one would block the Worker.
 */
function coerceForMcp(args: Record<string, unknown>, parameters: Tool['parameters']): Record<string, unknown> {
  const schema = JSON.parse(JSON.stringify(parameters), (keyword, value) =>
    keyword === 'pattern' && typeof value === 'string' ? undefined : value,
  )
  try {
    return coerceArguments(args, schema, readSchema(schema))
  } catch {
    return args
  }
}

/** Parses the arguments that a model wrote, and checks them against the tool's parameters. */
export function parseToolArguments(
  { parameters, isMcp }: Pick<Tool, 'parameters' | 'isMcp'>,
  written: string,
): ParsedArguments {
  const parsed = parseArguments(written)
  if ('problem' in parsed) return parsed
  return isMcp ? { args: coerceForMcp(parsed.args, parameters) } : argumentChecker(parameters)(parsed.args)
}

/** The context with another role. A judge's or a simulated user's calls keep theirs, to stay out of the agent's cost. */
export function inRole(role: Role, context: CallContext): CallContext {
  return isOverhead(context) ? context : { ...context, role }
}

/** The start of a text, with a note where it was cut. */
export function truncateText(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()} [cut short]` : text
}

/** An episode's calls of added tools. They run outside the suite, which learns of them from this log when it grades. */
export interface ToolLog {
  calls: LoggedToolCall[]
  /** How many of the messages that the suite sees come before the agent's current turn. */
  position(): number
}

/** Only the agent of an episode has a log. */
export interface LoggingContext extends CallContext {
  toolLog?: ToolLog
}
