// Adds experts and Rostrum's own tools to a suite's environment, as an orchestrator offers them to its conductor.

import { quote } from '../core/errors.ts'
import type { Message } from '../core/messages.ts'
import type { AgentTurn } from '../episodes/conversation.ts'
import type { CallContext, Reply } from '../models/model.ts'
import { expertTool, handOverTool, handTurnTo } from '../routing/orchestrator/delegate.ts'
import type { Expert } from '../routing/orchestrator/experts.ts'
import { DEFAULT_PROMPTS, describePreferences } from '../routing/orchestrator/prompts.ts'
import { withSystemText } from '../routing/orchestrator/session.ts'
import type { Environment, ToolResult } from '../suites/suite.ts'
import { createToolset, type PlannedCall, planAsFormat1, planCalls, withDistinctNames } from '../tools/dispatch.ts'
import { type LoggingContext, type Tool, type ToolLog, type ToolOutput, toolError } from '../tools/tool.ts'
import { journalPathOf, type Randomization } from './randomization.ts'
import type { PinnedOptions } from './setup.ts'

/** Names the expert on a message that it wrote in the policy's place, so that a trainer can leave it out of the loss. */
export const EXPERT_FIELD = 'rostrum_expert'

interface ConductorOptions extends Omit<Randomization, 'tools'> {
  tools: Tool[]
  format: PinnedOptions['format']
  context: CallContext
  /** The conversation so far, with the current turn. */
  history(): Message[]
  onOutput(output: ToolOutput): void
  /** Receives an expert's turn, which is to be played next. */
  onHandOver(reply: Reply): void
}

export interface ConductorEnvironment extends Environment {
  /** Call it before each turn is played: what a tool call does depends on the other calls of its turn. */
  beginTurn(turn: AgentTurn): void
}

/** The conversation without these tool calls and their results. */
function withoutCalls(ids: Set<string | undefined>, messages: Message[]): Message[] {
  return messages.flatMap((message) => {
    if (!message.tool_calls?.length) return ids.has(message.tool_call_id) ? [] : [message]
    const kept = message.tool_calls.filter(({ id }) => !ids.has(id))
    return kept.length > 0 ? [{ ...message, tool_calls: kept }] : []
  })
}

/** Adds the system prompt that the policy will get from an orchestrator, once it serves as the conductor. */
function withConductorPrompt(messages: Message[], tools: Tool[], { preferences }: CallContext): Message[] {
  const described = describePreferences(preferences, tools)
  if (tools.length > 0) return withSystemText(messages, `${DEFAULT_PROMPTS.system}\n\n${described}`)
  return preferences ? withSystemText(messages, described) : messages
}

/** The suite numbers its own calls, and grades as in an evaluation: added tools' calls are logged, and experts' are not. */
export function conductorEnvironment(suite: Environment, options: ConductorOptions): ConductorEnvironment {
  const { experts, withheld, format } = options
  const toolLog: ToolLog = { calls: [], position: () => asSuiteSees(options.history().slice(0, -1)).length }
  const context: LoggingContext = { ...options.context, toolLog }
  const suiteTools = suite.tools.filter((tool) => !withheld.includes(tool.function.name))
  const tools = withDistinctNames([...experts.map((expert) => expertTool(expert)), ...options.tools], withheld)
  const toolset = createToolset(suiteTools, tools, handOverTool(experts))
  const planTurn = format === 1 ? planAsFormat1 : planCalls
  const opening = withConductorPrompt(suite.messages, toolset.innerTools, context)
  /** The ids of the calls that were dispatched here, which neither the suite nor an expert sees. */
  const hiddenCalls = new Set<string>()
  /** The current turn's readable calls, in order. Each is undefined if it goes to the suite. */
  let pendingCalls: (PlannedCall<Expert> | undefined)[] = []
  let isInnerTurn = false
  let suiteCalls = 0

  function asSuiteSees(messages: Message[]): Message[] {
    return [...suite.messages, ...withoutCalls(hiddenCalls, messages.slice(opening.length))]
  }

  async function handOver(expert: Expert, index: number): Promise<ToolOutput> {
    const request = { messages: asSuiteSees(options.history()), ...(suiteTools.length > 0 && { tools: suiteTools }) }
    const result = await handTurnTo(expert, request, { ...context, path: journalPathOf(expert.alias, index) })
    if ('content' in result) return result
    options.onHandOver({ ...result, message: { ...result.message, [EXPERT_FIELD]: expert.alias } })
    return { content: `${expert.alias} takes this turn.` }
  }

  async function runPlanned(planned: PlannedCall<Expert>, index: number): Promise<ToolOutput> {
    if ('problem' in planned) return toolError(planned.problem)
    if ('expert' in planned) return handOver(planned.expert, index)
    const { tool, args } = planned
    const name = experts[toolset.innerTools.indexOf(tool)]?.alias ?? tool.name
    return tool.run(args, { ...context, path: journalPathOf(name, index) })
  }

  return {
    ...suite,
    messages: opening,
    tools: toolset.definitions,
    // Inner calls journal their own results, and must run again on a replay to repeat their hand-overs.
    external: false,
    beginTurn(turn) {
      // As in serving, an expert's turn is the suite's, and so is every turn of a policy without inner tools.
      const isConducted = tools.length > 0 && (format === 1 || !turn.message[EXPERT_FIELD])
      const plan = isConducted ? planTurn(toolset, turn) : []
      for (const { call } of plan) hiddenCalls.add(call.id)
      const readable = (turn.message.tool_calls ?? []).filter(({ id }) => !Object.hasOwn(turn.brokenCalls ?? {}, id))
      pendingCalls = readable.map((call) => plan.find((each) => each.call === call))
      isInnerTurn = format !== 1 && plan.length > 0
    },
    async call(request) {
      const planned = request.by === 'agent' && pendingCalls.shift()
      if (planned) {
        const output = await runPlanned(planned, request.index)
        options.onOutput(output)
        return { content: output.content, failed: output.failed ?? false }
      }
      if (request.by === 'agent' && withheld.includes(request.name)) {
        return { content: suite.refuse(`There is no tool named ${quote(request.name)}.`), failed: true }
      }
      const index = suiteCalls++
      const run = async (): Promise<ToolResult> => suite.call({ ...request, index })
      return suite.external ? context.journal.once(`tool/${index}`, run) : run()
    },
    refuse: (problem) => (isInnerTurn ? toolError(problem).content : suite.refuse(problem)),
    stops: (message, by) => !isInnerTurn && (suite.stops?.(message, by) ?? false),
    grade: (trace, judge) =>
      suite.grade({ ...trace, messages: asSuiteSees(trace.messages), addedToolCalls: toolLog.calls }, judge),
  }
}
