// Puts experts and Rostrum's own tools beside a suite's, as an orchestrator offers them to its conductor.

import { quote } from '../core/errors.ts'
import type { Message } from '../core/messages.ts'
import type { Preferences } from '../core/preferences.ts'
import type { CallContext, Reply } from '../models/model.ts'
import { expertTool, explainSetback, HAND_OVER, handOverTool, handTurnTo } from '../routing/orchestrator/delegate.ts'
import { withSystem } from '../routing/orchestrator/notes.ts'
import { describePreferences } from '../routing/orchestrator/preferences.ts'
import { DEFAULT_PROMPTS } from '../routing/orchestrator/prompts.ts'
import { MAX_CALLS_A_TURN } from '../routing/orchestrator/tool-format.ts'
import type { Environment, ToolRequest, ToolResult } from '../suites/suite.ts'
import { withDistinctNames } from '../tools/catalog.ts'
import type { LoggingContext, ToolLog } from '../tools/tool.ts'
import { definitionOf, readCall, refusal, type Tool, type ToolOutput, useTool } from '../tools/tool.ts'
import { pathOf, type Randomization } from './draw.ts'

/** Names the expert on a message that it wrote in the policy's place, so that a trainer can leave it out of the loss. */
export const EXPERT_FIELD = 'rostrum_expert'

export interface OfferOptions extends Omit<Randomization, 'tools'> {
  tools: Tool[]
  context: CallContext
  /** The conversation so far, with the policy's present turn. */
  history(): Message[]
  onOutput(output: ToolOutput): void
  /** Receives an expert's turn, which is to be played next. */
  onHandOver(reply: Reply): void
}

/** The conversation without the calls of these tools and their results. */
function without(names: Set<string>, messages: Message[]): Message[] {
  const hidden = new Set<string | undefined>()
  return messages.flatMap((message) => {
    if (message.role === 'tool') return hidden.has(message.tool_call_id) ? [] : [message]
    if (!message.tool_calls?.length) return [message]
    for (const call of message.tool_calls) if (names.has(call.function.name)) hidden.add(call.id)
    const kept = message.tool_calls.filter((call) => !names.has(call.function.name))
    return kept.length > 0 ? [{ ...message, tool_calls: kept }] : []
  })
}

/** What an orchestrator will tell the policy, once it is trained and serves as the conductor. */
function briefed(messages: Message[], tools: Tool[], preferences: Preferences | undefined): Message[] {
  const wishes = `The user's preferences: ${describePreferences(preferences, tools)}`
  if (tools.length > 0) return withSystem(messages, `${DEFAULT_PROMPTS.system}\n\n${wishes}`)
  return preferences ? withSystem(messages, wishes) : messages
}

/** The suite numbers its own calls, and grades as in an evaluation: added tools' calls are logged, and experts' are not. */
export function withOffer(inner: Environment, options: OfferOptions): Environment {
  const { experts, withheld } = options
  const toolLog: ToolLog = { calls: [], position: () => asSuiteSees(options.history().slice(0, -1)).length }
  const context: LoggingContext = { ...options.context, toolLog }
  const suiteTools = inner.tools.filter((tool) => !withheld.includes(tool.function.name))
  const taken = inner.tools.map((tool) => tool.function.name)
  const tools = withDistinctNames(
    [...experts.map((expert) => expertTool(expert)), ...options.tools],
    [...taken, HAND_OVER],
  )
  const added = experts.length > 0 && !taken.includes(HAND_OVER) ? [...tools, handOverTool(experts)] : tools
  const addedNames = new Set(added.map(({ name }) => name))
  const opening = briefed(inner.messages, tools, context.preferences)
  let suiteCalls = 0

  function asSuiteSees(messages: Message[]): Message[] {
    return [...inner.messages, ...without(addedNames, messages.slice(opening.length))]
  }

  async function handTurn({ arguments: written, index }: ToolRequest): Promise<ToolOutput> {
    const reading = readCall(handOverTool(experts), written)
    const expert = 'args' in reading && experts.find(({ alias }) => alias === reading.args.expert)
    if (!expert) return refusal('problem' in reading ? reading.problem : 'There is no such expert.')
    const request = { messages: asSuiteSees(options.history()), ...(suiteTools.length > 0 && { tools: suiteTools }) }
    const tried = await handTurnTo(expert, request, { ...context, path: pathOf(expert.alias, index) })
    if ('setback' in tried) return explainSetback(expert, tried.setback)
    options.onHandOver({ ...tried.value, message: { ...tried.value.message, [EXPERT_FIELD]: expert.alias } })
    return { content: `${expert.alias} takes this turn.` }
  }

  async function callAdded(request: ToolRequest): Promise<ToolOutput> {
    const calls = options.history().at(-1)?.tool_calls?.length ?? 0
    if (calls > MAX_CALLS_A_TURN) return refusal(`A turn takes at most ${MAX_CALLS_A_TURN} calls.`)
    if (request.name === HAND_OVER && calls > 1) return refusal(`${HAND_OVER} must be the only call of its turn.`)
    const tool = tools.find(({ name }) => name === request.name)
    if (!tool) return handTurn(request)
    const owner = experts[tools.indexOf(tool)]?.alias ?? tool.name
    return useTool(tool, request.arguments, { ...context, path: pathOf(owner, request.index) })
  }

  return {
    ...inner,
    messages: opening,
    tools: [...suiteTools, ...added.map(definitionOf)],
    // The additions keep their own journal, and must run again on a replay to hand their turns over.
    external: false,
    async call(request) {
      const { name, by } = request
      if (by === 'agent' && addedNames.has(name)) {
        const output = await callAdded(request)
        options.onOutput(output)
        return { content: output.content, failed: output.failed ?? false }
      }
      if (by === 'agent' && withheld.includes(name)) {
        return { content: inner.refuse(`There is no tool named ${quote(name)}.`), failed: true }
      }
      const index = suiteCalls++
      const run = async (): Promise<ToolResult> => inner.call({ ...request, index })
      return inner.external ? context.journal.once(`tool/${index}`, run) : run()
    },
    grade: (trace, judge) =>
      inner.grade({ ...trace, messages: asSuiteSees(trace.messages), addedToolCalls: toolLog.calls }, judge),
  }
}
