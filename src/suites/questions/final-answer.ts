// Finds the one answer that a reply commits to. Merely mentioning the right answer does not count.
import { normalizeAnswer } from './text.ts'

/** The rest of the label's line, or else all that is below it. */
const AFTER_LABEL = String.raw`[*_ ]{0,4}[:：](?:[*_]{2}(?=\s))?(?:[ \t]*(\S.*)|[ \t]*\n([^]+))`
const LINE_START = String.raw`(?:^[ \t>#*_-]{0,8}|(?<=[.!?] {1,2}[*_]{0,2}))`
const SO = '(?:(?:so|thus|hence|therefore),? )?'

/** Ways to state an answer, the most explicit first. The first that a reply uses is the one that counts. */
const MARKERS = [
  new RegExp(`${LINE_START}(?:final|exact) answer${AFTER_LABEL}`, 'gim'),
  /<answer>((?:(?!<\/?answer>).)*)<\/answer>/gis,
  new RegExp(`${LINE_START}(?:correct )?answer${AFTER_LABEL}`, 'gim'),
  /\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}/g,
  new RegExp(String.raw`${LINE_START}${SO}(?:the|my) (?:final |correct )?answer is:?\s+(\S.*)`, 'gim'),
]

const HEDGE = /^[\s$.,;(*_-]{0,20}(or|and|but|alternatively|maybe|perhaps|actually|wait)\b/i

/** The answer that a reply marks as such. There is none if it marks several that differ, or goes on with "or". */
export function extractFinalAnswer(reply: string): string | undefined {
  const text = reply.replace(/\r\n?/g, '\n')
  for (const marker of MARKERS) {
    const found = [...text.matchAll(marker)]
    const last = found.at(-1)
    if (!last) continue
    const answers = found.map(([, inline, below]) => withoutOpenEmphasis((inline ?? below ?? '').trim()))
    const isHedged = HEDGE.test(text.slice(last.index + last[0].length))
    return isHedged || new Set(answers.map(normalizeAnswer)).size > 1 ? undefined : answers.at(-1)
  }
  return undefined
}

/** In "**Answer: Paris**" the emphasis opens before the label. */
function withoutOpenEmphasis(answer: string): string {
  return answer.replace(/^([^*]+)\*\*\.?$/, '$1')
}
