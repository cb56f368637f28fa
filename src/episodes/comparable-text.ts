// The one answer that a reply in words stands for, if it has one. A grader may look past a reply's other words, because it
// knows what was asked for. A cascade does not, so it reads less into a reply.

import { withEnglishSeparators } from '../suites/questions/math/separators.ts'
import { type Meaning, meaningOf } from '../suites/questions/meaning.ts'
import { ASKS_FOR_NUMBER, readAnswer } from '../suites/questions/reply/answer.ts'
import { countWords } from '../suites/questions/text.ts'

/** An unmarked reply of more words is prose. */
const MAX_BARE_WORDS = 8

/** Fenced blocks and lines of code, in which `answer` is a variable. */
const CODE = /```[\s\S]*?(?:```|$)|^[ \t]*(?:[a-z_]{2,}(?:: \w+)? =|def|return) .*$/gm

const MARK = /\\boxed|answer\W{0,3}:/i
const MAX_MARKS_READ = 10

/** Such words mean the same in any case. A symbol, an id, a command or a quoted string does not. */
const PLAIN_WORDS = /^\p{Lu}?[\p{Ll}\p{Lo}\p{M}]*(?:(?:[,.]? |['-])(?:\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\d+))*$/u

const CURRENCIES = {
  dollar: /\$\s?\d[^$]*$|\bUSD\b|dollar/i,
  euro: /€|\bEUR\b|\beuro/i,
  pound: /£|\bGBP\b/,
  yen: /¥|\b(JPY|CNY)\b/,
  franc: /\bCHF\b/,
  rupee: /₹|\bINR\b/,
}

function currencyIn(text: string): string | undefined {
  return Object.entries(CURRENCIES).find(([, pattern]) => pattern.test(text))?.[0]
}

/** What a number's value leaves out: a currency that the question does not imply, or the digits of a code or a version. */
function beyondValue(text: string, question: string): string[] {
  const currency = currencyIn(text)
  const isImplied = currency === undefined || currency === (currencyIn(question) ?? 'dollar')
  const isLabel = /^\W*0\d+\W*$/.test(text) || /\b(version|release)/i.test(question)
  return [...(isImplied ? [] : [currency]), ...(isLabel ? (text.match(/[\d.]*\d/g) ?? []) : [])]
}

function spellingOf(text: string, { kind, normalized }: Meaning, question: string): string {
  const bare = text.replace(/^\*+|[*.!]+$/g, '').trim()
  if (kind === 'text') return PLAIN_WORDS.test(bare) ? normalized : bare || text
  if (kind !== 'mathematics') return normalized
  // A command such as `ls -R` also reads as algebra.
  return /^\p{L}{2}/u.test(bare) && !/^[\p{L}]+\W?\d/u.test(bare)
    ? bare
    : [normalized, ...beyondValue(text, question)].join(' ')
}

/** As in a reply to several questions at once. */
function hasSeveralAnswers(question: string, text: string): boolean {
  const marked = text
    .split('\n')
    .filter((line) => MARK.test(line))
    .slice(-MAX_MARKS_READ)
  if (marked.length < 2) return false
  return new Set(marked.flatMap((line) => readAnswer({ question }, line).meaning?.normalized ?? [])).size > 1
}

/** Undefined for prose. An agent's message is never reduced to a number or a choice that it mentions. */
export function comparableText(question: string, reply: string, isAgent: boolean): string | undefined {
  const isOneLine = !reply.includes('\n')
  const words = isOneLine ? reply : reply.replace(CODE, '')
  const { meaning, text, stated, isMarked, isInferred } = readAnswer({ question }, words)
  if (meaning && isMarked) {
    if (hasSeveralAnswers(question, words)) return undefined
    // What follows a name may be what tells it from another: "Bush (the father)".
    return meaning.kind === 'text'
      ? spellingOf(stated, meaningOf(stated, question), question)
      : spellingOf(text, meaning, question)
  }
  if (meaning?.kind === 'choice' && !(isAgent && isInferred)) return meaning.normalized
  if (isOneLine && countWords(reply) <= MAX_BARE_WORDS) {
    return spellingOf(reply, meaningOf(withEnglishSeparators(reply, question), question), question)
  }
  const endsWorking = meaning?.kind === 'mathematics' && !isOneLine && words === reply && ASKS_FOR_NUMBER.test(question)
  return endsWorking && !isAgent ? spellingOf(text, meaning, question) : undefined
}
