// The released Orchestrator-8B's format for a caller without tools. It picks a step and the model that performs it.

import { oneOf, quote } from '../../core/errors.ts'
import type { Fields } from '../../core/json.ts'
import { type Message, type ToolCall, textOf } from '../../core/messages.ts'
import type { CallContext, ChatRequest, Reply } from '../../models/model.ts'
import { MAX_CALLS_PER_TURN, withDistinctNames } from '../../tools/dispatch.ts'
import { definitionOf, parseToolArguments, stringParameters, type Tool } from '../../tools/tool.ts'
import { askExpert, replyByExpert } from './delegate.ts'
import type { Expert } from './experts.ts'
import { type ConductorFormat, type ConductorTurn, problemWithReply, withoutMessageTag, withSubpath } from './format.ts'
import { type AliasKind, describeChoices, findByAlias, withAliases } from './orchestrator-8b.ts'
import { describePreferences } from './prompts.ts'
import { addNote, type ConductorSession, logDecision, NOTES_LENGTH, type Note, truncateToFit } from './session.ts'

const STEPS = [
  { name: 'search', kinds: ['search'], description: 'Looks for missing information. The model writes the query.' },
  {
    name: 'enhance_reasoning',
    kinds: ['reasoner'],
    description: 'Works out a step. The model writes code, which is run.',
  },
  { name: 'answer', kinds: ['answer', 'answer-math'], description: 'Gives the final answer. The model writes it.' },
] satisfies { name: string; kinds: AliasKind[]; description: string }[]

const CODE = 'Code:'
const REASONING = 'Reasoning:'

function problemStatementOf(messages: Message[]): string {
  const dialogue = messages.filter(({ role }) => role !== 'system' && role !== 'developer')
  return dialogue.map((message) => (dialogue.length > 1 ? `${message.role}: ` : '') + textOf(message)).join('\n\n')
}

/** The problem and the results so far. This format has no history, so it is all that the conductor sees. */
function describeState({ request, notes }: ConductorSession): string {
  const isWork = ({ asked }: Note): boolean => asked.startsWith(CODE) || asked.startsWith(REASONING)
  const documents = new Set(notes.filter((note) => !isWork(note) && !note.failed).map(({ content }) => content))
  const work = notes.filter(isWork).map(({ asked, content }) => `${asked}\nOutput:\n${content}`)
  const problem = `Problem: ${problemStatementOf(request.messages)}`
  const fitted = truncateToFit([...documents, ...work], Math.max(0, NOTES_LENGTH - problem.length))
  return [problem, ...(documents.size > 0 ? ['Documents:'] : []), ...fitted].join('\n\n')
}

export function orchestrator8bQuestionFormat(session: ConductorSession): ConductorFormat {
  const { request, preferences, prompts } = session
  const steps = STEPS.map(({ kinds, ...step }) => {
    const experts = withAliases(session.experts, ...kinds)
    return { ...step, experts, parameters: stringParameters('model', describeChoices(experts)) }
  })
  const interpreters = session.tools.filter(({ id }) => id === 'code_interpreter')
  const searches = session.tools.filter((tool) => !tool.isMcp && !interpreters.includes(tool))
  const mcpTools = withDistinctNames(
    session.tools.filter((tool) => tool.isMcp),
    steps.map(({ name }) => name),
  )
  const offered = [
    ...steps.flatMap(({ experts }) => experts.map(({ id, alias }) => ({ id, name: alias }))),
    ...searches.map(({ id }) => ({ id, name: 'search' })),
    ...interpreters.map(({ id }) => ({ id, name: 'enhance_reasoning' })),
    ...mcpTools,
  ]
  /** What went wrong in the last turn. Without it the same prompt would get the same reply. */
  let problems: string[] = []

  function addResult(context: CallContext, note: Note): undefined {
    addNote(session, context, note)
    if (note.failed && !note.asked.startsWith(CODE)) problems.push(note.content)
  }

  async function runTool(tool: Tool, args: Fields, asked: string, context: CallContext): Promise<undefined> {
    addResult(context, { ...(await tool.run(args, context)), source: tool.id, asked })
  }

  /** The expert writes a query or code, and the step's tools run it. Without tools, the expert's text is the result. */
  async function runStep(name: string, expert: Expert, context: CallContext): Promise<undefined> {
    const searching = name === 'search'
    const tools = searching ? searches : interpreters
    const [withTool, withoutTool] = searching ? [prompts.query, prompts.recall] : [prompts.code, prompts.reason]
    const prompt = `${describeState(session)}\n\n${tools.length > 0 ? withTool : withoutTool}`
    const written = await askExpert(expert, prompt, context, request)
    const text = written.content
    const code = text.match(/```[\w-]*\n(.*?)```/s)?.[1]?.trim()
    if (written.failed || tools.length === 0 || (!searching && code === undefined)) {
      const asked = searching || written.failed ? `Asked ${expert.alias}` : `${REASONING} by ${expert.alias}`
      return addResult(context, { ...written, source: expert.id, asked })
    }
    logDecision(session, context, expert.id, `Chose ${expert.alias} for ${name}.`)
    const query = (text.match(/<query>(.*?)<\/query>/s)?.[1] ?? text).trim()
    const asked = searching ? `Search: ${query}` : `${CODE}\n\`\`\`javascript\n${code}\n\`\`\``
    for (const tool of tools)
      await runTool(tool, searching ? { query } : { code }, asked, withSubpath(context, tool.id))
  }

  /** Returns a reply for the caller, or what is wrong with the call, or nothing once it has run. */
  async function runCall(
    { function: call }: ToolCall,
    turn: ConductorTurn,
    subpath: string,
  ): Promise<Reply | string | undefined> {
    const called = [...steps, ...mcpTools].find(({ name }) => name === call.name)
    if (!called) return `There is no tool ${quote(call.name)}.`
    const parsed = parseToolArguments(called, call.arguments)
    if ('problem' in parsed) return parsed.problem
    const context = withSubpath(turn.context, subpath)
    if ('run' in called) return runTool(called, parsed.args, `${call.name} ${call.arguments}`, context)
    const expert = findByAlias(called.experts, String(parsed.args.model))
    if (!expert) return `The model of ${call.name} must be one of ${oneOf(called.experts.map(({ alias }) => alias))}.`
    if (call.name === 'answer') return replyByExpert(session, expert, withSubpath(turn.finalContext, subpath))
    return runStep(call.name, expert, context)
  }

  return {
    prompt(): ChatRequest {
      // These fields apply to the answer, which an expert writes.
      const { response_format: _, stop: __, tool_choice: ___, ...fields } = request
      const feedback = problems.length > 0 ? `\n\nYour last turn failed. ${problems.join(' ')}` : ''
      const messages: Message[] = [
        { role: 'system', content: `${prompts.questions}\n\n${describePreferences(preferences, offered)}` },
        { role: 'user', content: describeState(session) + feedback },
      ]
      return { ...fields, messages, tools: [...steps, ...mcpTools].map(definitionOf) }
    },
    async act(written, turn) {
      const reply = withoutMessageTag(written)
      const calls = reply.message.tool_calls?.slice(0, MAX_CALLS_PER_TURN) ?? []
      const problem = calls.length === 0 && problemWithReply(reply)
      if (calls.length === 0 && !problem) return reply
      problems = problem ? [problem] : []
      for (const [index, call] of calls.entries()) {
        const result = reply.brokenCalls?.[call.id]?.problem ?? (await runCall(call, turn, `call/${index + 1}`))
        if (typeof result === 'object') return result
        if (result) problems.push(result)
      }
      return undefined
    },
  }
}
