// What a policy sees of a conversation. Stored policies hold these hashes: a change here needs a new policy format.

import { hashText, mix } from '../../core/hash.ts'
import { type Message, textOf } from '../../core/messages.ts'
import type { ChatRequest } from '../../models/model.ts'
import { hashWords } from './words.ts'

const FEATURE_BITS = 20
export const FEATURE_SPACE = 2 ** FEATURE_BITS

const MAX_REQUEST_LENGTH = 4000
const MAX_RESULT_LENGTH = 300

/** Keeps features of different kinds apart. */
const KIND = { cue: 4, result: 5 }

/** The part of a conversation that a decision depends on. It is small, so that training can store many. */
export interface View {
  /** What the user asked first and last. */
  request: string
  /** Facts about the whole, such as that it holds an image. */
  cues: string[]
  /** Where an agent stands: the tools that it called last, and the start and end of what came back. */
  step?: { after: string; result: string }
}

/** Instructions and questions stand at the two ends of a long text. */
function clip(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most / 2)}\n${text.slice(-most / 2)}`
}

function toolsCalled({ tool_calls }: Message): string {
  return [...new Set(tool_calls?.map((call) => call.function?.name))].sort().join('+')
}

function cuesOf({ messages, tools }: ChatRequest, asked: readonly Message[]): string[] {
  const system = messages.find(({ role }) => role === 'system' || role === 'developer')
  const parts = asked.flatMap(({ content }) => (Array.isArray(content) ? content : []))
  return [
    ...(system ? [`system ${hashText(textOf(system).slice(0, 200))}`] : []),
    ...(tools?.length ? ['tools'] : []),
    ...new Set(parts.filter(({ type }) => type !== 'text').map(({ type }) => `part ${type}`)),
  ]
}

export function viewOf(request: ChatRequest): View {
  const { messages } = request
  const users = messages.filter(({ role }) => role === 'user')
  const asked = users.filter((_, index) => index === 0 || index === users.length - 1)
  const view = { request: clip(asked.map(textOf).join('\n'), MAX_REQUEST_LENGTH), cues: cuesOf(request, asked) }

  const turns = messages.filter(({ role }) => role === 'assistant').map(toolsCalled)
  const [after] = turns.slice(-1)
  const last = messages.at(-1)
  if (after === undefined || !last) return view
  const cues = [...view.cues, `turn ${Math.min(turns.length, 20)}`, `path ${turns.slice(-2).join(' ')}`]
  const result = last.role === 'user' ? '' : clip(textOf(last), MAX_RESULT_LENGTH)
  return { ...view, cues, step: { after, result } }
}

/** Marks the features found so far, and is all zeros between calls. A `Set` would double the time of a decision. */
const found = new Uint8Array(FEATURE_SPACE)

/** The view's distinct features, each a number below `FEATURE_SPACE`. */
export function featuresOf({ request, cues, step }: View): number[] {
  const features: number[] = []
  function add(hash: number): void {
    const feature = Math.imul(hash, 0x9e3779b1) >>> (32 - FEATURE_BITS)
    if (found[feature] === 0) features.push(feature)
    found[feature] = 1
  }

  const words = hashWords(request)
  for (const hash of words) add(hash)
  for (const cue of cues) add(mix(hashText(cue), KIND.cue))
  if (step) {
    // A step is hard only for some requests, so words count a second time, tied to the step.
    const situation = hashText(step.after)
    add(situation)
    for (const hash of words) add(mix(hash, situation))
    for (const hash of hashWords(step.result)) add(mix(mix(hash, situation), KIND.result))
  }
  for (const feature of features) found[feature] = 0
  return features
}
