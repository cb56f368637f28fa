import type { Schema } from '@cfworker/json-schema'
import { messageOf, oneOf, quote } from '../../core/errors.ts'
import { isJsonObject } from '../../core/json.ts'
import type { ToolDefinition } from '../../core/messages.ts'
import { ModuleError } from '../errors.ts'
import { argumentChecker, type ParsedArguments, parseArguments } from './arguments.ts'
import { type CallErrors, ENGLISH } from './error-messages.ts'

/** A suite's tools as a model sees them. */
export interface Signatures {
  definitions: ToolDefinition[]
  /** The arguments as the tool gets them, or what is wrong with the call and what would be accepted. */
  check(name: string, args: Record<string, unknown>): ParsedArguments
}

export function signaturesOf(tools: (ToolDefinition['function'] & { run?: unknown })[], errors = ENGLISH): Signatures {
  const definitions: ToolDefinition[] = []
  const checkers = new Map<string, ReturnType<typeof argumentChecker>>()
  for (const { name, description, parameters: given, run } of tools) {
    const parameters: Schema = { type: 'object', properties: {}, ...given }
    definitions.push({ type: 'function', function: { name, description, parameters } })
    try {
      checkers.set(name, argumentChecker(parameters, errors))
    } catch (error) {
      throw new ModuleError(`Tool ${quote(name)}: ${messageOf(error)}.`, run)
    }
  }
  return { definitions, check: (name, args) => withUsage(definitions, name, errors, checkers.get(name)?.(args)) }
}

/** Parses a call as a model wrote it. It uses no schema, so it is safe outside the sandbox. */
export function parseToolCall(tools: ToolDefinition[], name: string, text: string, errors = ENGLISH): ParsedArguments {
  return withUsage(tools, name, errors, parseArguments(text, errors))
}

function withUsage(tools: ToolDefinition[], name: string, errors: CallErrors, call?: ParsedArguments): ParsedArguments {
  const tool = tools.find((candidate) => candidate.function.name === name)
  if (!tool || !call) {
    const known = tools.map((candidate) => candidate.function.name)
    return { problem: errors.unknownTool(quote(name), oneOf(known, 64)) }
  }
  if ('args' in call) return call
  const signature = `${name}(${parameterList(tool.function.parameters).join(', ')})`
  return { problem: `${call.problem} ${errors.usage(signature)}` }
}

function parameterList({ properties = {}, required = [] }: Schema = {}): string[] {
  return Object.entries(properties).map(([field, schema]) => {
    const type = isJsonObject(schema) && schema.type ? `: ${[schema.type].flat().join(' | ')}` : ''
    return `${field}${required.includes(field) ? '' : '?'}${type}`
  })
}
