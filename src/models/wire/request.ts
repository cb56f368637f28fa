import type { Message } from '../../scoring/messages.ts'
import type { ChatRequest } from '../model.ts'
import { SEPARATED } from './choice.ts'
import { amountOf, type Fields, fieldsOf } from './json.ts'

/**
 * What a server needs changed, and how: `{"temperature": "dropped", "max_tokens": "max_completion_tokens"}`. A key is a
 * parameter, one value of it (`tool_choice=required`), a field of messages (`messages.reasoning`) or a role (`role.system`).
 */
export type Adaptations = Record<string, string>

export const DROPPED = 'dropped'

export const CAP_NAMES = ['max_tokens', 'max_completion_tokens'] as const
export type CapName = (typeof CAP_NAMES)[number]

/** The output cap among some parameters. Local servers take -1 for "none". */
export function outputCapOf(params: Fields | undefined): number | undefined {
  const caps = CAP_NAMES.flatMap((name) => amountOf(params?.[name]) || [])
  return caps.length > 0 ? Math.min(...caps) : undefined
}

export function choicesAskedFor({ n, best_of }: Fields): number {
  return Math.ceil(Math.max(1, amountOf(n) ?? 1, amountOf(best_of) ?? 1))
}

/** Parameters of which a server may refuse one value and need the others. */
export function adaptationKey(name: string, value: unknown): string {
  if (name !== 'tool_choice' && name !== 'reasoning_effort') return name
  return `${name}=${typeof value === 'string' ? value.slice(0, 40) : 'named'}`
}

function adaptMessage(message: Message, adaptations: Adaptations, repairs: Set<string>): Fields {
  const adapted: Fields = { ...message }
  if (message[SEPARATED]) delete adapted.reasoning_content
  for (const name of Object.keys(adapted)) {
    if (name.startsWith('rostrum_')) delete adapted[name]
    if (adaptations[`messages.${name}`] !== DROPPED) continue
    delete adapted[name]
    repairs.add(`dropped_${name}`)
  }
  // Twice, since a server may take neither `developer` nor the `system` that stands in for it.
  for (const role of ['developer', 'system']) {
    const replacement = adaptations[`role.${role}`]
    if (adapted.role !== role || !replacement) continue
    adapted.role = replacement
    repairs.add(`renamed_${role}_role`)
  }
  return adapted
}

export interface BodyOptions {
  model: string
  stream: boolean
  cap: number | undefined
  capName: CapName
  adaptations: Adaptations
}

/** The body to send upstream, and the names of the changes that the adaptations made to it. */
export function buildBody(request: ChatRequest, options: BodyOptions): { body: Fields; repairs: Set<string> } {
  const { model, stream, cap, capName, adaptations } = options
  const { messages, tools, max_tokens: _cap, max_completion_tokens: _newerCap, stream_options, ...params } = request
  if (cap !== undefined) params[capName] = cap
  if (stream) params.stream = true
  if (stream && !adaptations.stream) params.stream_options = { ...fieldsOf(stream_options), include_usage: true }

  const repairs = new Set<string>()
  const adapted = Object.entries(params).flatMap(([name, value]) => {
    const key = adaptationKey(name, value)
    const change = Object.hasOwn(adaptations, key) ? adaptations[key] : undefined
    if (change) repairs.add(change === DROPPED ? `dropped_${name}` : `renamed_${name}`)
    return change === DROPPED ? [] : [[change ?? name, value]]
  })
  const body = {
    ...Object.fromEntries(adapted),
    model,
    messages: messages.map((message) => adaptMessage(message, adaptations, repairs)),
    // Several servers refuse an empty list of tools.
    ...(tools?.length ? { tools } : {}),
  }
  return { body, repairs }
}
