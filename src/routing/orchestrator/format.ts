import type { Role } from '../../core/call.ts'
import type { CallContext, ChatRequest, Model, Reply } from '../../models/model.ts'
import { liftCalls } from '../../models/wire/tool-arguments.ts'
import { clip, type Tool } from '../../tools/tool.ts'
import { explainSetback, handTurnTo } from './delegate.ts'
import type { Expert } from './experts.ts'
import { type Note, withNotes } from './notes.ts'
import type { Prompts } from './prompts.ts'

const SHOWN_LENGTH = 1500

/** What one request has to work with. */
export interface ConductorSetup {
  /** The id of the orchestrator, or of the plain model that was given tools. */
  by: string
  request: ChatRequest
  tools: Tool[]
  experts: Expert[]
  prompts: Prompts
}

export interface ConductorSession extends ConductorSetup {
  conductor: Model
  role: Role
  maxTurns: number
}

/** One turn of the conductor. */
export interface ConductorTurn {
  /** Its `maxCostUsd` keeps back what a closing answer needs. */
  context: CallContext
  /** With all of `maxCostUsd`, for a call that ends the request. */
  last: CallContext
  /** All so far. A format adds to them with `record`. */
  findings: Note[]
}

/** How a conductor is spoken to. It serves one request. */
export interface ConductorFormat {
  prompt(findings: Note[]): ChatRequest
  /** Acts on the conductor's reply, and returns the reply for the caller if the work is done. */
  act(reply: Reply, turn: ConductorTurn): Promise<Reply | undefined>
}

export function under(context: CallContext, step: string): CallContext {
  return { ...context, path: `${context.path}/${step}` }
}

/** Keeps a finding, and shows it in the episode's transcript, whose messages hold nothing of the inner work. */
export function record({ by }: ConductorSetup, { findings }: ConductorTurn, context: CallContext, finding: Note): Note {
  const reason = `${clip(finding.asked, SHOWN_LENGTH)} → ${clip(finding.content, SHOWN_LENGTH)}`
  context.explain({ path: context.path, by, chose: finding.source, reason })
  findings.push(finding)
  return finding
}

/** The expert's reply to the caller, or else what kept it from replying. */
export async function handOver(
  setting: ConductorSetup,
  turn: ConductorTurn,
  expert: Expert,
  step: string,
): Promise<{ reply: Reply } | { finding: Note }> {
  const context = under(turn.last, step)
  const asked = `Handed the turn to ${expert.alias}`
  const tried = await handTurnTo(expert, withNotes(setting.request, turn.findings, setting.prompts), context)
  if ('setback' in tried) {
    const finding = { ...explainSetback(expert, tried.setback), source: expert.id, asked }
    return { finding: record(setting, turn, context, finding) }
  }
  context.explain({ path: context.path, by: setting.by, chose: expert.id, reason: `${asked}.` })
  return { reply: tried.value }
}

/** Why a reply without tool calls is no answer, if it is none. One that was cut off or refused is passed on as it is. */
export function flawOf({ message, finishReason }: Reply): string | undefined {
  if (finishReason === 'length' || finishReason === 'content_filter' || message.refusal) return undefined
  if (!message.content?.trim()) return 'Your reply was empty. Call a tool, or reply to the user.'
  const { calls } = liftCalls('', message.content, [])
  return calls.length > 0 ? 'Your tool call could not be read. Write it again.' : undefined
}

/** The released conductor may wrap what it says in a tag. */
export function unwrapped(reply: Reply): Reply {
  const inner = reply.message.content?.match(/^\s*<message>(.*?)(<\/message>\s*)?$/s)?.[1]
  return inner === undefined ? reply : { ...reply, message: { ...reply.message, content: inner.trim() } }
}
