// The ordinary tool loop: the caller's conversation and tools, with ours beside them.
import { oneOf, quote } from '../../core/errors.ts'
import type { Message, ToolCall, ToolDefinition } from '../../core/messages.ts'
import type { ChatRequest, Reply } from '../../models/model.ts'
import { withDistinctNames } from '../../tools/catalog.ts'
import { definitionOf, readCall, refusal, type Tool } from '../../tools/tool.ts'
import type { Expert } from './experts.ts'
import {
  type ConductorFormat,
  type ConductorSetup,
  type ConductorTurn,
  flawOf,
  handOver,
  record,
  under,
} from './format.ts'
import { withRemark, withSystem } from './notes.ts'

export const MAX_CALLS_A_TURN = 16

export interface ToolFormatOptions {
  /** What the conductor sees of the caller's request, where that is not all of it. */
  seen?: ChatRequest
  /** Added to the system message, given the names that the tools ended up with. */
  system?(offered: Tool[]): string
  handOver?: { tool: Omit<Tool, 'id' | 'run'>; find(alias: string): Expert | undefined }
  /** Cleans a reply of the conductor before it is read. */
  read?(reply: Reply): Reply
}

const nameOf = (tool: ToolDefinition): string => tool.function?.name

/** `tool_choice: "none"` speaks of the caller's tools, and must not keep the conductor from ours. */
function callable({ tool_choice, tools = [], ...request }: ChatRequest): ChatRequest & { tools: ToolDefinition[] } {
  return tool_choice === 'none'
    ? { ...request, tools: [] }
    : { ...request, tools, ...(tool_choice ? { tool_choice } : {}) }
}

export function toolFormat(setting: ConductorSetup, options: ToolFormatOptions = {}): ConductorFormat {
  const seen = callable(options.seen ?? setting.request)
  const theirs = seen.tools.map(nameOf)
  const [door] = options.handOver ? withDistinctNames([{ ...options.handOver.tool, id: setting.by }], theirs) : []
  const ours = withDistinctNames(setting.tools, door ? [...theirs, door.name] : theirs)
  const tools = [...seen.tools, ...ours.map(definitionOf), ...(door ? [definitionOf(door)] : [])]
  let messages = options.system ? withSystem(seen.messages, options.system(ours)) : seen.messages

  async function handTurn({ function: call }: ToolCall, turn: ConductorTurn, step: string): Promise<Reply | string> {
    const reading = readCall({ parameters: door?.parameters ?? {} }, call.arguments)
    if ('problem' in reading) return refusal(reading.problem).content
    const expert = options.handOver?.find(String(reading.args.expert))
    if (!expert) return refusal(`Name one of ${oneOf(setting.experts.map(({ alias }) => alias))}.`).content
    const handed = await handOver(setting, turn, expert, step)
    return 'reply' in handed ? handed.reply : handed.finding.content
  }

  async function use({ function: call }: ToolCall, turn: ConductorTurn, step: string): Promise<string> {
    const tool = ours.find(({ name }) => name === call.name)
    // The caller would get this call without the results beside it, which only this request holds.
    if (theirs.includes(call.name)) return refusal('This was not run. Call it again, in a turn of its own.').content
    if (!tool)
      return refusal(`There is no tool ${quote(call.name)}. Use one of ${oneOf(tools.map(nameOf), 30)}.`).content
    const reading = readCall(tool, call.arguments)
    if ('problem' in reading) return refusal(reading.problem).content
    const context = under(turn.context, step)
    const output = await tool.run(reading.args, context)
    return record(setting, turn, context, { ...output, source: tool.id, asked: `${tool.name} ${call.arguments}` })
      .content
  }

  async function runCalls({ message, brokenCalls = {} }: Reply, turn: ConductorTurn): Promise<Reply | undefined> {
    const calls = message.tool_calls ?? []
    const handsOver = (call: ToolCall): boolean => call.function.name === door?.name
    const results = new Map<ToolCall, string>()
    // A hand-over goes last, so that the expert has what the other calls found.
    for (const [index, call] of calls.toSorted((a, b) => Number(handsOver(a)) - Number(handsOver(b))).entries()) {
      const tooMany = index >= MAX_CALLS_A_TURN ? `A turn takes at most ${MAX_CALLS_A_TURN} calls.` : undefined
      const problem = Object.hasOwn(brokenCalls, call.id) ? brokenCalls[call.id]?.problem : tooMany
      const act = handsOver(call) ? handTurn : use
      const result = problem ? refusal(problem).content : await act(call, turn, `call/${index + 1}`)
      if (typeof result !== 'string') return result
      results.set(call, result)
    }
    const answers = calls.map((call): Message => ({ role: 'tool', tool_call_id: call.id, content: results.get(call) }))
    messages = [...messages, message, ...answers]
    return undefined
  }

  return {
    prompt: () => ({ ...seen, messages, tools: tools.length > 0 ? tools : undefined }),
    async act(written, turn) {
      const reply = options.read?.(written) ?? written
      const calls = reply.message.tool_calls ?? []
      if (calls.some((call) => !theirs.includes(call.function.name))) return runCalls(reply, turn)
      const flaw = calls.length === 0 ? flawOf(reply) : undefined
      if (!flaw) return reply
      messages = withRemark(messages, flaw)
      return undefined
    },
  }
}
