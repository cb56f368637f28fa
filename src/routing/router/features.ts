// Turns a conversation into hashed features. Stored policies hold these hashes: a change here needs a new policy format.

import { FNV_OFFSET, fnvStep, hashText } from '../../core/hash.ts'
import { type Message, textOf } from '../../core/messages.ts'
import type { ChatRequest } from '../../models/model.ts'

const FEATURE_BITS = 20
export const FEATURE_SPACE = 2 ** FEATURE_BITS

const MAX_REQUEST_LENGTH = 4000
const MAX_RESULT_LENGTH = 300
const STEM_LENGTH = 4

/** Mixed into each hash, so that features of different types do not collide. */
const SALT = { pair: 1, stem: 2, number: 3, cue: 4, result: 5 }

/** The part of a conversation that a decision depends on. It is small, so that training can store many. */
export interface ConversationView {
  /** The user's first and last message. */
  request: string
  /** Facts about the whole conversation, such as that it holds an image. */
  cues: string[]
  /** In a tool loop: the tools that were called last, and the start and end of their result. */
  step?: { after: string; result: string }
}

/** Keeps both ends of a long text, since instructions and questions are usually there. */
function clip(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength / 2)}\n${text.slice(-maxLength / 2)}`
}

function toolsCalled({ tool_calls }: Message): string {
  return [...new Set(tool_calls?.map((call) => call.function?.name))].sort().join('+')
}

function cuesOf({ messages, tools }: ChatRequest, userMessages: readonly Message[]): string[] {
  const system = messages.find(({ role }) => role === 'system' || role === 'developer')
  const parts = userMessages.flatMap(({ content }) => (Array.isArray(content) ? content : []))
  return [
    ...(system ? [`system ${hashText(textOf(system).slice(0, 200))}`] : []),
    ...(tools?.length ? ['tools'] : []),
    ...new Set(parts.filter(({ type }) => type !== 'text').map(({ type }) => `part ${type}`)),
  ]
}

export function viewOf(request: ChatRequest): ConversationView {
  const { messages } = request
  const users = messages.filter(({ role }) => role === 'user')
  const userMessages = users.filter((_, index) => index === 0 || index === users.length - 1)
  const view = {
    request: clip(userMessages.map(textOf).join('\n'), MAX_REQUEST_LENGTH),
    cues: cuesOf(request, userMessages),
  }

  const turns = messages.filter(({ role }) => role === 'assistant').map(toolsCalled)
  const [after] = turns.slice(-1)
  const last = messages.at(-1)
  if (after === undefined || !last) return view
  const cues = [...view.cues, `turn ${Math.min(turns.length, 20)}`, `path ${turns.slice(-2).join(' ')}`]
  const result = last.role === 'user' ? '' : clip(textOf(last), MAX_RESULT_LENGTH)
  return { ...view, cues, step: { after, result } }
}

/** Character classes. A run of letters, or of digits, is one token. A sign is a token by itself. */
const [UNKNOWN, SPACE, LETTER, DIGIT, SIGN] = [0, 1, 2, 3, 4]

const classes = new Uint8Array(2 ** 16)

function classify(character: string): number {
  if (/\s/.test(character)) return SPACE
  // Scripts that are written without spaces are read a character at a time.
  if (/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(character)) return SIGN
  if (/[\p{L}\p{M}]/u.test(character)) return LETTER
  return /\p{N}/u.test(character) ? DIGIT : SIGN
}

function classOf(unit: number): number {
  if (classes[unit] === UNKNOWN) classes[unit] = classify(String.fromCharCode(unit))
  return classes[unit] ?? SIGN
}

/**
 * Hashes of words, word pairs, stems, and each number's length paired with the word before it. It makes one pass and
 * allocates no substrings, because every routed request waits for it.
 */
function hashWords(written: string): number[] {
  const text = written.toLowerCase()
  const hashes: number[] = []
  let previous = 0
  let index = 0
  while (index < text.length) {
    const kind = classOf(text.charCodeAt(index))
    if (kind === SPACE) {
      index += 1
      continue
    }
    const start = index
    let word = FNV_OFFSET
    let pair = fnvStep(previous, SALT.pair)
    let stem = 0
    do {
      const unit = text.charCodeAt(index++)
      word = fnvStep(word, unit)
      pair = fnvStep(pair, unit)
      if (index - start === STEM_LENGTH) stem = word
    } while (kind !== SIGN && index < text.length && classOf(text.charCodeAt(index)) === kind)

    hashes.push(word, pair)
    if (kind === DIGIT) hashes.push(fnvStep(fnvStep(previous, SALT.number), index - start))
    else if (index - start > STEM_LENGTH) hashes.push(fnvStep(stem, SALT.stem))
    previous = word
  }
  return hashes
}

/** Marks the features found so far, and is all zeros between calls. A `Set` would double the time of a decision. */
const found = new Uint8Array(FEATURE_SPACE)

/** The view's distinct features, each a number below `FEATURE_SPACE`. */
export function featuresOf({ request, cues, step }: ConversationView): number[] {
  const features: number[] = []
  function add(hash: number): void {
    const feature = Math.imul(hash, 0x9e3779b1) >>> (32 - FEATURE_BITS)
    if (found[feature] === 0) features.push(feature)
    found[feature] = 1
  }

  const words = hashWords(request)
  for (const hash of words) add(hash)
  for (const cue of cues) add(fnvStep(hashText(cue), SALT.cue))
  if (step) {
    // A step is hard only for some requests, so each word is added again, crossed with the step.
    const stepHash = hashText(step.after)
    add(stepHash)
    for (const hash of words) add(fnvStep(hash, stepHash))
    for (const hash of hashWords(step.result)) add(fnvStep(fnvStep(hash, stepHash), SALT.result))
  }
  for (const feature of features) found[feature] = 0
  return features
}
