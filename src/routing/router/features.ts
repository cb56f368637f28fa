// What a policy sees of a conversation. Stored policies hold these hashes: a change here needs a new policy format.
import type { ChatRequest } from '../../models/model.ts'
import { type Message, textOf } from '../../scoring/messages.ts'
import { hashText, mix } from '../hash.ts'

const FEATURE_BITS = 20
export const FEATURE_SPACE = 2 ** FEATURE_BITS

const MOST_REQUEST_LENGTH = 4000
const MOST_RESULT_LENGTH = 300
const STEM_LENGTH = 4

/** Scripts that are written without spaces are read a character at a time. */
const TOKEN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}]+|\p{N}+|\S/gu

/** Keeps features of different kinds apart. */
const KIND = { pair: 1, stem: 2, number: 3, cue: 4, result: 5 }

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
  const view = { request: clip(asked.map(textOf).join('\n'), MOST_REQUEST_LENGTH), cues: cuesOf(request, asked) }

  const turns = messages.filter(({ role }) => role === 'assistant').map(toolsCalled)
  const [after] = turns.slice(-1)
  const last = messages.at(-1)
  if (after === undefined || !last) return view
  const cues = [...view.cues, `turn ${Math.min(turns.length, 20)}`, `path ${turns.slice(-2).join(' ')}`]
  const result = last.role === 'user' ? '' : clip(textOf(last), MOST_RESULT_LENGTH)
  return { ...view, cues, step: { after, result } }
}

/** Words, pairs of words, stems, and the size of each number beside what precedes it. */
function hashWords(text: string): number[] {
  const hashes: number[] = []
  let previous = 0
  for (const token of text.toLowerCase().match(TOKEN) ?? []) {
    const hash = hashText(token)
    hashes.push(hash, hashText(token, mix(previous, KIND.pair)))
    if (token >= '0' && token < ':') hashes.push(mix(mix(previous, KIND.number), token.length))
    else if (token.length > STEM_LENGTH) hashes.push(mix(hashText(token.slice(0, STEM_LENGTH)), KIND.stem))
    previous = hash
  }
  return hashes
}

/** The view's distinct features, each a number below `FEATURE_SPACE`. */
export function featuresOf({ request, cues, step }: View): Set<number> {
  const features = new Set<number>()
  const add = (hash: number): unknown => features.add(Math.imul(hash, 0x9e3779b1) >>> (32 - FEATURE_BITS))
  const words = hashWords(request)
  for (const hash of words) add(hash)
  for (const cue of cues) add(mix(hashText(cue), KIND.cue))
  if (!step) return features

  // A step is hard only for some requests, so words count a second time, tied to the step.
  const situation = hashText(step.after)
  add(situation)
  for (const hash of words) add(mix(hash, situation))
  for (const hash of hashWords(step.result)) add(mix(mix(hash, situation), KIND.result))
  return features
}
