import { fieldsOf, stringOf } from '../../../core/json.ts'
import { quoteStateAfter, UNQUOTED } from '../quoting.ts'

const THINK = '<think>'
export const THINK_END = '</think>'
const TOOL_CALL = '<tool_call>'

export interface Split {
  answer: string
  reasoning: string
}

export interface ContentSplitter {
  /** Takes the next piece of content and of the server's own reasoning field, and gives what can be passed on by now. */
  push(content: unknown, serverReasoning: string): Split
  /**
   * Gives the rest. `isFinal` says that the model ended by itself and called no tool, so its text holds its answer.
   * `held` is everything from the first `<tool_call>` on, and `wasAnswer` takes back what was given as reasoning.
   */
  end(isFinal: boolean): Split & { held: string; wasAnswer?: boolean }
}

/** How many characters at the end of a text could be the start of a tag. */
function partialTag(text: string, tag: string): number {
  const start = text.lastIndexOf('<')
  return start >= 0 && tag.startsWith(text.slice(start)) ? text.length - start : 0
}

function wordsOf(value: unknown): string {
  if (typeof value === 'string') return value
  return Array.isArray(value) ? value.map(wordsOf).join('') : stringOf(fieldsOf(value).text)
}

/** Content as a string, a list of parts or a single part. */
function readParts(content: unknown): Split {
  if (typeof content === 'string') return { answer: content, reasoning: '' }
  const split = { answer: '', reasoning: '' }
  for (const part of [content].flat()) {
    const { type, thinking, reasoning } = fieldsOf(part)
    if (/thinking|reasoning/.test(stringOf(type))) split.reasoning += wordsOf(thinking ?? reasoning ?? part)
    else split.answer += wordsOf(part)
  }
  return split
}

/**
 * Some chat templates write the opening `<think>` themselves, so that a whole reply only closes it. The tag is taken to
 * close reasoning only where it cannot well be part of the answer: it is the only one, it follows the end of a line or
 * a sentence outside quotes and code, and an answer or a tool call comes after it.
 */
export function restoreThinkTag(content: string, hasCalls: boolean): string {
  const [before = '', after = '', ...further] = content.split(THINK_END, 3)
  const { quoted, fenced } = quoteStateAfter(UNQUOTED, before)
  const endsThought = before === '' || /[\n.!?。！？]/.test(before.slice(-1))
  const closes = endsThought && !quoted && !fenced && further.length === 0 && (hasCalls || after.trim() !== '')
  return closes && !content.includes(THINK) ? THINK + content : content
}

/** Separates reasoning from the answer as text arrives, even where a chunk ends inside a tag. */
export function createSplitter(holdToolCalls: boolean): ContentSplitter {
  let state: 'opening' | 'thinking' | 'closing' | 'answering' | 'holding' = 'opening'
  let pending = ''
  /** The text after `<think>`, and how much of it has been passed on as reasoning. */
  let thought = ''
  let passedOn = 0
  /** What the server sent in a reasoning field of its own. */
  let separate = ''

  function take(length: number, skip = 0): string {
    const taken = pending.slice(0, length)
    pending = pending.slice(length + skip)
    return taken
  }

  function open(): void {
    const start = pending.trimStart()
    if (start.startsWith(THINK)) {
      pending = start.slice(THINK.length)
      state = 'thinking'
    } else if (!THINK.startsWith(start)) state = 'answering'
  }

  function think(): string {
    const end = pending.indexOf(THINK_END)
    const piece = end < 0 ? take(pending.length - partialTag(pending, THINK_END)) : take(end, THINK_END.length)
    if (end >= 0) state = 'closing'
    thought += piece
    // Beside a reasoning field the tag may be a stray one, which only the end of the reply can tell.
    if (separate) return ''
    passedOn += piece.length
    return piece
  }

  function close(): void {
    pending = pending.trimStart()
    if (pending) state = 'answering'
  }

  function answer(): string {
    if (!holdToolCalls) return take(pending.length)
    const start = pending.indexOf(TOOL_CALL)
    if (start < 0) return take(pending.length - partialTag(pending, TOOL_CALL))
    state = 'holding'
    return take(start)
  }

  function endUnclosed(isFinal: boolean): ReturnType<ContentSplitter['end']> {
    const text = thought + pending
    const isStray = separate.trim() !== '' && text.trim() !== separate.trim()
    if (isStray) {
      pending = text.trimStart()
      const start = answer()
      const held = state === 'holding' ? take(pending.length) : ''
      return { reasoning: '', answer: start + pending, held, wasAnswer: true }
    }
    if (isFinal && !separate.trim() && text.trim())
      return { reasoning: '', answer: THINK + text, held: '', wasAnswer: true }
    return { reasoning: separate.trim() ? '' : text.slice(passedOn), answer: '', held: '' }
  }

  return {
    push(content, serverReasoning) {
      const parts = readParts(content)
      pending += parts.answer
      separate += serverReasoning
      if (state === 'opening') open()
      const reasoning = state === 'thinking' ? think() : ''
      if (state === 'closing') close()
      return { reasoning: parts.reasoning + reasoning, answer: state === 'answering' ? answer() : '' }
    },
    end(isFinal) {
      if (state === 'thinking') return endUnclosed(isFinal)
      if (state === 'holding') return { reasoning: '', answer: '', held: pending }
      return { reasoning: '', answer: pending, held: '' }
    },
  }
}
