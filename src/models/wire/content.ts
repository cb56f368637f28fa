import { fieldsOf, stringOf } from './json.ts'

const THINK = '<think>'
const THINK_END = '</think>'
const TOOL_CALL = '<tool_call>'

export interface Split {
  answer: string
  reasoning: string
}

export interface ContentSplitter {
  /** Takes the next piece of content, and gives what can be passed on by now. */
  push(content: unknown): Split
  /** Gives the rest. `held` is everything from the first `<tool_call>` on. */
  end(): Split & { held: string }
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

/** Some chat templates write the opening `<think>` themselves, so that a whole reply only closes it. */
export function restoreThinkTag(content: unknown): unknown {
  if (typeof content !== 'string' || content.includes(THINK)) return content
  // After a space or a quote, the tag is being talked about.
  return /(?<![ `'"])<\/think>/.test(content) ? THINK + content : content
}

/** Parts reasoning from the answer as text arrives, wherever the pieces happen to break. */
export function createSplitter(holdToolCalls: boolean): ContentSplitter {
  let state: 'opening' | 'thinking' | 'closing' | 'answering' | 'holding' = 'opening'
  let pending = ''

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
    if (end < 0) return take(pending.length - partialTag(pending, THINK_END))
    state = 'closing'
    return take(end, THINK_END.length)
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

  return {
    push(content) {
      const parts = readParts(content)
      pending += parts.answer
      if (state === 'opening') open()
      const thought = state === 'thinking' ? think() : ''
      if (state === 'closing') close()
      return { reasoning: parts.reasoning + thought, answer: state === 'answering' ? answer() : '' }
    },
    end() {
      if (state === 'thinking') return { reasoning: pending, answer: '', held: '' }
      if (state === 'holding') return { reasoning: '', answer: '', held: pending }
      return { reasoning: '', answer: pending, held: '' }
    },
  }
}
