// Lets several models take turns in one conversation. The proxy keeps no conversation, so each reply is marked with
// its producer: at the end of its tool-call ids, which every client echoes, and in a field for replies without calls.

import { ModelError } from '../core/errors.ts'
import { hashText } from '../core/hash.ts'
import { type Message, ORIGINAL, type ToolCall } from '../core/messages.ts'
import type { CallContext, ChatRequest, Delta, Model, Reply } from '../models/model.ts'
import { baseUrlOf, type ModelSpec, upstreamNameOf } from '../models/spec.ts'
import { withoutReasoning } from '../models/wire/foreign-turn.ts'
import { membersOf } from './kinds.ts'

export const PRODUCER_FIELD = 'rostrum_producer'

/** What Gemini takes in place of a signature on a call that it did not make. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } }

/** What a provider requires of tool calls that another model made. */
type Requirement = 'signature' | 'reasoning_content'

/** Providers keep inventing fields for their state, so we list what may cross instead of what may not. */
const PORTABLE_FIELDS = ['role', 'content', 'name', 'refusal', 'function_call']
const PORTABLE_PARTS = ['text', 'refusal']

function addressOf(spec: ModelSpec): { baseUrl: string; name: string } {
  return { baseUrl: baseUrlOf(spec) ?? '', name: upstreamNameOf(spec) }
}

function base36(hash: number): string {
  return hash.toString(36).padStart(7, '0')
}

/** Reasoning state belongs to one model at one address, so an id that is pointed elsewhere gets a new mark. */
function markOf(spec: ModelSpec): string {
  const { baseUrl, name } = addressOf(spec)
  return `_r${base36(hashText(`${spec.id} ${baseUrl} ${name}`))}`
}

function hasMark(message: Message, mark: string): boolean {
  const [call] = message.tool_calls ?? []
  return call ? call.id?.endsWith(mark) : message[PRODUCER_FIELD] === mark
}

/** The index of the last message that this model wrote, or -1. */
export function lastTurnOf(spec: ModelSpec, messages: readonly Message[]): number {
  const mark = markOf(spec)
  return messages.findLastIndex((message) => message.role === 'assistant' && hasMark(message, mark))
}

function requirementOf(spec: ModelSpec): Requirement | undefined {
  const { baseUrl, name } = addressOf(spec)
  if (/gemini/i.test(`${name} ${spec.family}`) || baseUrl.includes('.googleapis.com')) return 'signature'
  if (/^deepseek-(chat|reasoner)/i.test(name) || baseUrl.includes('//api.deepseek.com')) return 'reasoning_content'
  return undefined
}

/** A model gets its own ids back as it wrote them. Others become nine letters and digits, which every provider takes. */
function idFor(mark: string, id = ''): string {
  if (id.endsWith(mark)) return id.slice(0, -mark.length)
  const hash = hashText(id)
  return base36(hash) + base36(hashText(id, hash)).slice(-2)
}

function withoutState(message: Message): Message {
  const kept = Object.entries(message).filter(([field]) => PORTABLE_FIELDS.includes(field))
  const portable: Message = { ...Object.fromEntries(kept), role: message.role }
  if (message[ORIGINAL]) portable[ORIGINAL] = withoutReasoning(message[ORIGINAL])
  if (Array.isArray(message.content)) {
    const parts = message.content.filter((part) => PORTABLE_PARTS.includes(part.type))
    portable.content = parts.length > 0 ? parts : ''
  }
  if (!message.tool_calls?.length) return portable
  const calls = message.tool_calls.map(({ extra_content: _, provider_specific_fields: __, ...call }) => call)
  return { ...portable, tool_calls: calls }
}

function applyRequirement(requirement: Requirement | undefined, message: Message, calls: ToolCall[]): Message {
  if (requirement === 'reasoning_content') return { reasoning_content: '', ...message, tool_calls: calls }
  // Gemini signs only the first of parallel calls, and checks only that one.
  const signed = (call: ToolCall, index: number): ToolCall =>
    index === 0 ? { extra_content: UNSIGNED, ...call } : call
  return { ...message, tool_calls: requirement === 'signature' ? calls.map(signed) : calls }
}

/** The conversation as one model may see it: its own turns as it wrote them, and the others' without their state. */
export function handOver(messages: readonly Message[], to: ModelSpec, requirement = requirementOf(to)): Message[] {
  const mark = markOf(to)
  return messages.map((message) => {
    if (typeof message.tool_call_id === 'string') return { ...message, tool_call_id: idFor(mark, message.tool_call_id) }
    if (message.role !== 'assistant') return message
    const { [PRODUCER_FIELD]: _, ...own } = message
    const visible = hasMark(message, mark) ? (own as Message) : withoutState(message)
    const calls = visible.tool_calls?.map((call) => ({ ...call, id: idFor(mark, call.id) }))
    return calls?.length ? applyRequirement(requirement, visible, calls) : visible
  })
}

function markCalls<Part extends Message | Delta>(part: Part, mark: string): Part {
  if (!part.tool_calls) return part
  return { ...part, tool_calls: part.tool_calls.map((call) => (call.id ? { ...call, id: `${call.id}${mark}` } : call)) }
}

function markReply(reply: Reply, mark: string): Reply {
  const broken = Object.entries(reply.brokenCalls ?? {}).map(([id, call]) => [`${id}${mark}`, call] as const)
  return {
    ...reply,
    message: { ...markCalls(reply.message, mark), [PRODUCER_FIELD]: mark },
    ...(reply.brokenCalls && { brokenCalls: Object.fromEntries(broken) }),
  }
}

function markDeltas(context: CallContext, mark: string): CallContext {
  const { onDelta } = context
  if (!onDelta) return context
  let opening: Delta = { [PRODUCER_FIELD]: mark }
  return {
    ...context,
    onDelta(delta, model) {
      onDelta({ ...markCalls(delta, mark), ...opening }, model)
      // Clients join the pieces of a text field, so the mark is sent once.
      opening = {}
    },
  }
}

/** Reads the requirement from an error, for a provider that cannot be recognised by its URL or model name. */
function requirementInError(error: unknown): Requirement | undefined {
  if (!(error instanceof ModelError)) return undefined
  if (/thought.?signature/i.test(error.message)) return 'signature'
  return /reasoning_content.*(missing|passed back)|missing.*reasoning_content/i.test(error.message)
    ? 'reasoning_content'
    : undefined
}

/** Has one model take the next turn of a conversation that others may have had a part in. */
export async function takeTurn(model: Model, request: ChatRequest, context: CallContext): Promise<Reply> {
  const { spec } = model.record
  // A composite hands over to its own members, and needs the marks to do so.
  if (membersOf(spec).length > 0) return model.complete(request, context)

  const mark = markOf(spec)
  const known = requirementOf(spec)
  const ask = (requirement: Requirement | undefined): Promise<Reply> =>
    model.complete({ ...request, messages: handOver(request.messages, spec, requirement) }, markDeltas(context, mark))
  const reply = await ask(known).catch((error: unknown) => {
    const learned = requirementInError(error)
    if (learned === undefined || learned === known) throw error
    return ask(learned)
  })
  return markReply(reply, mark)
}
