// The released Orchestrator-8B's format for questions. It picks a step and a model, and that model does the writing.
import { oneOf, quote } from '../../core/errors.ts'
import { type Message, type ToolCall, textOf } from '../../core/messages.ts'
import type { CallContext, ChatRequest, Reply } from '../../models/model.ts'
import { withDistinctNames } from '../../tools/catalog.ts'
import { definitionOf, oneString, readCall, type Tool } from '../../tools/tool.ts'
import { askExpert } from './delegate.ts'
import type { Expert } from './experts.ts'
import {
  type ConductorFormat,
  type ConductorSetup,
  type ConductorTurn,
  flawOf,
  handOver,
  record,
  under,
  unwrapped,
} from './format.ts'
import { fitTogether, NOTES_LENGTH, type Note } from './notes.ts'
import { type AliasKind, aliased, describeChoices, findAliased } from './released.ts'
import { MAX_CALLS_A_TURN } from './tool-format.ts'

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

function problemOf(messages: Message[]): string {
  const said = messages.filter(({ role }) => role !== 'system' && role !== 'developer')
  return said.map((message) => (said.length > 1 ? `${message.role}: ` : '') + textOf(message)).join('\n\n')
}

/** The problem and all that is known of it, which is the whole of what the conductor remembers. */
function stateOf({ request }: ConductorSetup, findings: Note[]): string {
  const isWork = ({ asked }: Note): boolean => asked.startsWith(CODE) || asked.startsWith(REASONING)
  const documents = findings.filter((finding) => !isWork(finding) && !finding.failed).map(({ content }) => content)
  const work = findings.filter(isWork).map(({ asked, content }) => `${asked}\nOutput:\n${content}`)
  const distinct = [...new Set(documents)]
  const problem = `Problem: ${problemOf(request.messages)}`
  const fitted = fitTogether([...distinct, ...work], Math.max(0, NOTES_LENGTH - problem.length))
  return [problem, ...(distinct.length > 0 ? ['Documents:'] : []), ...fitted].join('\n\n')
}

export function questionFormat(
  setting: ConductorSetup,
  wishes: (offered: { id: string; name: string }[]) => string,
): ConductorFormat {
  const { request, prompts } = setting
  const steps = STEPS.map(({ kinds, ...step }) => {
    const experts = aliased(setting.experts, ...kinds)
    return { ...step, experts, parameters: oneString('model', describeChoices(experts)) }
  })
  const interpreter = setting.tools.find(({ id }) => id === 'code_interpreter')
  const searches = setting.tools.filter((tool) => !tool.foreign && tool !== interpreter)
  const foreign = withDistinctNames(
    setting.tools.filter((tool) => tool.foreign),
    steps.map(({ name }) => name),
  )
  const named = [
    ...steps.flatMap(({ experts }) => experts.map(({ id, alias }) => ({ id, name: alias }))),
    ...searches.map(({ id }) => ({ id, name: 'search' })),
    ...(interpreter ? [{ id: interpreter.id, name: 'enhance_reasoning' }] : []),
    ...foreign,
  ]
  const system = `${prompts.questions}\n\n${wishes(named)}`
  /** What went wrong in the last turn. Without it the same prompt would get the same reply. */
  let problems: string[] = []

  function keep(turn: ConductorTurn, context: CallContext, finding: Note): undefined {
    record(setting, turn, context, finding)
    if (finding.failed && !finding.asked.startsWith(CODE)) problems.push(finding.content)
  }

  async function run(
    tool: Tool,
    args: Record<string, unknown>,
    asked: string,
    turn: ConductorTurn,
    context: CallContext,
  ): Promise<undefined> {
    keep(turn, context, { ...(await tool.run(args, context)), source: tool.id, asked })
  }

  async function work(name: string, expert: Expert, turn: ConductorTurn, context: CallContext): Promise<undefined> {
    const searching = name === 'search'
    const tools = searching ? searches : interpreter ? [interpreter] : []
    const [withTool, alone] = searching ? [prompts.query, prompts.recall] : [prompts.code, prompts.reason]
    const prompt = `${stateOf(setting, turn.findings)}\n\n${tools.length > 0 ? withTool : alone}`
    const written = await askExpert(expert, prompt, context, request)
    const text = written.content
    const code = text.match(/```[\w-]*\n(.*?)```/s)?.[1]?.trim()
    if (written.failed || tools.length === 0 || (!searching && code === undefined)) {
      const asked = searching || written.failed ? `Asked ${expert.alias}` : `${REASONING} by ${expert.alias}`
      return keep(turn, context, { ...written, source: expert.id, asked })
    }
    context.explain({
      path: context.path,
      by: setting.by,
      chose: expert.id,
      reason: `Chose ${expert.alias} for ${name}.`,
    })
    const query = (text.match(/<query>(.*?)<\/query>/s)?.[1] ?? text).trim()
    const asked = searching ? `Search: ${query}` : `${CODE}\n\`\`\`javascript\n${code}\n\`\`\``
    for (const tool of tools) await run(tool, searching ? { query } : { code }, asked, turn, under(context, tool.id))
  }

  /** A reply for the caller, what is wrong with the call, or nothing once it has run. */
  async function take(
    { function: call }: ToolCall,
    turn: ConductorTurn,
    place: string,
  ): Promise<Reply | string | undefined> {
    const step = steps.find(({ name }) => name === call.name)
    const tool = foreign.find(({ name }) => name === call.name)
    const known = step ?? tool
    if (!known) return `There is no tool ${quote(call.name)}.`
    const reading = readCall(known, call.arguments)
    if ('problem' in reading) return reading.problem
    const context = under(turn.context, place)
    if (tool) return run(tool, reading.args, `${tool.name} ${call.arguments}`, turn, context)
    const offered = step?.experts ?? []
    const expert = findAliased(offered, String(reading.args.model))
    if (!expert) return `The model of ${call.name} must be one of ${oneOf(offered.map(({ alias }) => alias))}.`
    if (call.name !== 'answer') return work(call.name, expert, turn, context)
    const handed = await handOver(setting, turn, expert, place)
    return 'reply' in handed ? handed.reply : handed.finding.content
  }

  return {
    prompt(findings): ChatRequest {
      // These shape the answer, which an expert writes.
      const { response_format: _, stop: __, tool_choice: ___, ...fields } = request
      const remark = problems.length > 0 ? `\n\nYour last turn failed. ${problems.join(' ')}` : ''
      const messages: Message[] = [
        { role: 'system', content: system },
        { role: 'user', content: stateOf(setting, findings) + remark },
      ]
      return { ...fields, messages, tools: [...steps, ...foreign].map(definitionOf) }
    },
    async act(written, turn) {
      const reply = unwrapped(written)
      const calls = reply.message.tool_calls?.slice(0, MAX_CALLS_A_TURN) ?? []
      const flaw = calls.length === 0 ? flawOf(reply) : undefined
      if (calls.length === 0 && !flaw) return reply
      problems = flaw ? [flaw] : []
      for (const [index, call] of calls.entries()) {
        const result = reply.brokenCalls?.[call.id]?.problem ?? (await take(call, turn, `call/${index + 1}`))
        if (typeof result === 'object') return result
        if (result) problems.push(result)
      }
      return undefined
    },
  }
}
