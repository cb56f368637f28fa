// Decides what each of a conductor's tool calls does. Serving and training both use it, so that a policy is trained
// under the rules that it is served under.

import { oneOf, quote } from '../core/errors.ts'
import type { ToolCall, ToolDefinition } from '../core/messages.ts'
import type { Reply } from '../models/model.ts'
import { definitionOf, parseToolArguments, type Tool } from './tool.ts'

export const MAX_CALLS_PER_TURN = 16
const TOO_MANY_CALLS = `A turn takes at most ${MAX_CALLS_PER_TURN} calls.`

/** The tool that hands the turn to an expert. Its result is a reply and not a text, so it has no `run`. */
export interface HandOverTool<Expert> extends Omit<Tool, 'run'> {
  aliases: string[]
  find(alias: string): Expert | undefined
}

/** A conductor's reply, as far as its tool calls go. */
type CallingTurn = Pick<Reply, 'message' | 'brokenCalls'>

/** What a conductor is offered. The caller runs its own tools, and Rostrum the inner ones. */
export interface Toolset<Expert> {
  callerNames: string[]
  innerTools: Tool[]
  handOver: HandOverTool<Expert> | undefined
  definitions: ToolDefinition[]
}

type CallAction<Expert> = { tool: Tool; args: Record<string, unknown> } | { expert: Expert } | { problem: string }

/** `position` counts from 1, and is part of the call's path in the journal. */
export type PlannedCall<Expert> = CallAction<Expert> & { call: ToolCall; position: number }

const nameOf = (tool: ToolDefinition): string => tool.function?.name

/** Gives each tool a name that providers accept, and that neither an earlier tool nor one in `taken` has. */
export function withDistinctNames<Named extends Omit<Tool, 'run'>>(tools: Named[], taken: string[] = []): Named[] {
  const used = new Set(taken)
  return tools.map((tool) => {
    const plain = tool.name.replace(/[^\w-]/g, '_').slice(0, 64)
    const prefixed = `${tool.isMcp ? tool.id : 'rostrum'}_${plain}`.slice(0, 60)
    let name = used.has(plain) ? prefixed : plain
    for (let count = 2; used.has(name); count++) name = `${prefixed}_${count}`
    used.add(name)
    return { ...tool, name }
  })
}

/** The caller's tools keep their names. An inner tool with the same name is renamed. */
export function createToolset<Expert>(
  callerTools: ToolDefinition[],
  tools: Tool[],
  handOver?: HandOverTool<Expert>,
): Toolset<Expert> {
  const callerNames = callerTools.map(nameOf)
  const handOvers = withDistinctNames(handOver ? [handOver] : [], callerNames)
  const innerTools = withDistinctNames(tools, [...callerNames, ...handOvers.map(({ name }) => name)])
  const definitions = [...callerTools, ...[...innerTools, ...handOvers].map(definitionOf)]
  return { callerNames, innerTools, handOver: handOvers[0], definitions }
}

/** What a call asks for, without the rules that depend on the other calls of its turn. */
export function resolveCall<Expert>(toolset: Toolset<Expert>, { function: call }: ToolCall): CallAction<Expert> {
  const { callerNames, innerTools, handOver, definitions } = toolset
  // The caller would get this call without the results of the inner calls beside it, which only this request holds.
  if (callerNames.includes(call.name)) return { problem: 'This was not run. Call it again, in a turn of its own.' }
  const tool = innerTools.find(({ name }) => name === call.name)
  const called = call.name === handOver?.name ? handOver : tool
  if (!called)
    return { problem: `There is no tool ${quote(call.name)}. Use one of ${oneOf(definitions.map(nameOf), 30)}.` }
  const parsed = parseToolArguments(called, call.arguments)
  if ('problem' in parsed) return parsed
  if (tool) return { tool, args: parsed.args }
  const expert = handOver?.find(String(parsed.args.expert))
  return expert ? { expert } : { problem: `Name one of ${oneOf(handOver?.aliases ?? [])}.` }
}

/** Plans a turn's calls, in the order to run them. Empty if all are of the caller's tools: that turn is the caller's. */
export function planCalls<Expert>(toolset: Toolset<Expert>, turn: CallingTurn): PlannedCall<Expert>[] {
  const { message, brokenCalls = {} } = turn
  const calls = message.tool_calls ?? []
  if (calls.every((call) => toolset.callerNames.includes(call.function.name))) return []
  const isHandOver = (call: ToolCall): boolean => call.function.name === toolset.handOver?.name

  function actionOf(call: ToolCall, position: number): CallAction<Expert> {
    const broken = Object.hasOwn(brokenCalls, call.id) && brokenCalls[call.id]
    if (broken) return { problem: broken.problem }
    if (position > MAX_CALLS_PER_TURN) return { problem: TOO_MANY_CALLS }
    if (isHandOver(call) && calls.length > 1)
      return { problem: `${call.function.name} must be the only call of its turn.` }
    return resolveCall(toolset, call)
  }

  // Hand-overs are numbered last, as they are in stored journals.
  return calls
    .toSorted((a, b) => Number(isHandOver(a)) - Number(isHandOver(b)))
    .map((call, index) => ({ call, position: index + 1, ...actionOf(call, index + 1) }))
}

/** In a trainer's episode, release 0.1.0 planned only the inner calls, and refused them all if the turn had too many. */
export function planAsFormat1<Expert>(toolset: Toolset<Expert>, turn: CallingTurn): PlannedCall<Expert>[] {
  const plan = planCalls(toolset, turn)
  const innerNames = [...toolset.innerTools, toolset.handOver].map((tool) => tool?.name)
  const inner = plan.filter(({ call }) => innerNames.includes(call.function.name))
  return plan.length > MAX_CALLS_PER_TURN ? inner.map((planned) => ({ ...planned, problem: TOO_MANY_CALLS })) : inner
}
