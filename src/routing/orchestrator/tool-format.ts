// The ordinary tool loop: the caller's conversation and tools, with the inner tools added.

import type { Message, ToolCall } from '../../core/messages.ts'
import type { ChatRequest, Reply } from '../../models/model.ts'
import { createToolset, type HandOverTool, type PlannedCall, planCalls, resolveCall } from '../../tools/dispatch.ts'
import { wasTried } from '../../tools/recovery.ts'
import { type Tool, toolError } from '../../tools/tool.ts'
import { expertTool, handOverTool, replyByExpert } from './delegate.ts'
import type { Expert } from './experts.ts'
import { type ConductorFormat, type ConductorTurn, problemWithReply, withSubpath } from './format.ts'
import { describePreferences } from './prompts.ts'
import { addNote, type ConductorSession, withSystemText, withUserText } from './session.ts'

interface ToolFormatOptions {
  /** Added to the system message, given the tools under their final names. */
  system?(tools: Tool[]): string
  handOver?: HandOverTool<Expert>
  /** What the conductor sees in place of the caller's request. */
  request?: ChatRequest
}

export function toolFormat(session: ConductorSession, options: ToolFormatOptions = {}): ConductorFormat {
  const { tool_choice, tools: callerTools = [], ...request } = options.request ?? session.request
  // `tool_choice: "none"` applies to the caller's tools, and must not disable the inner ones.
  const toolset = createToolset(tool_choice === 'none' ? [] : callerTools, session.tools, options.handOver)
  const toolChoice = tool_choice && tool_choice !== 'none' ? { tool_choice } : {}
  const system = options.system?.(toolset.innerTools)
  let messages = system ? withSystemText(request.messages, system) : request.messages

  /** Returns the call's result, or an expert's reply to the caller. */
  async function runCall(planned: PlannedCall<Expert>, turn: ConductorTurn): Promise<Reply | string> {
    const { call, position } = planned
    const context = withSubpath(turn.context, `call/${position}`)
    // Release 0.1.0 ran a hand-over beside other calls. Where a journal holds one, the later entries depend on it.
    const action = 'problem' in planned && (await wasTried(context)) ? resolveCall(toolset, call) : planned
    if ('problem' in action) return toolError(action.problem).content
    if ('expert' in action) return replyByExpert(session, action.expert, { ...turn.finalContext, path: context.path })
    const { tool, args } = action
    const output = await tool.run(args, context)
    return addNote(session, context, { ...output, source: tool.id, asked: `${tool.name} ${call.function.arguments}` })
  }

  return {
    prompt: () => ({ ...request, messages, tools: toolset.definitions, ...toolChoice }),
    async act(reply, turn) {
      const calls = reply.message.tool_calls ?? []
      const plan = planCalls(toolset, reply)
      if (plan.length === 0) {
        const problem = calls.length === 0 && problemWithReply(reply)
        if (!problem) return reply
        messages = withUserText(messages, problem)
        return undefined
      }
      const results = new Map<ToolCall, string>()
      for (const planned of plan) {
        const result = await runCall(planned, turn)
        if (typeof result !== 'string') return result
        results.set(planned.call, result)
      }
      const answer = (call: ToolCall): Message => ({ role: 'tool', tool_call_id: call.id, content: results.get(call) })
      messages = [...messages, reply.message, ...calls.map(answer)]
      return undefined
    },
  }
}

/** The default format: each expert is a tool that takes a question, and `call_expert` hands one the turn. */
export function defaultFormat(session: ConductorSession): ConductorFormat {
  const { request, preferences, experts, prompts } = session
  const tools = [...experts.map((expert) => expertTool(expert, request)), ...session.tools]
  const system = (offered: Tool[]): string => `${prompts.system}\n\n${describePreferences(preferences, offered)}`
  return toolFormat({ ...session, tools }, { system, handOver: handOverTool(experts) })
}
