// Reads the one answer that a reply commits to. The right answer plays no part, so a reply gains nothing by naming many.
import { choicesIn, LETTERS, letterOf } from '../choices.ts'
import { withEnglishSeparators } from '../math/separators.ts'
import { leadingUnit, unitFit } from '../math/units.ts'
import { type Meaning, meaningOf } from '../meaning.ts'
import type { Question } from '../schema.ts'
import { countWords, MAX_ANSWER_CHARACTERS, wordPattern } from '../text.ts'
import { isOverturned } from './afterthoughts.ts'
import { highlightIn, isHedged, numberIn, splitExplanation } from './explanation.ts'
import { lastStatement, type Statement, visibleText } from './labels.ts'
import { answerStatements } from './statements.ts'
import { CONNECTIVES } from './words.ts'

export type Prompt = Pick<Question, 'question' | 'choices'>

export interface Answer {
  /** What the reply marks as its answer, or else all of it. */
  stated: string
  /** That and all that follows it, which a judge needs in order to see a qualification. */
  conclusion: string
  /** The answer alone, without an explanation. */
  text: string
  /** Undefined if the reply commits to no one answer. */
  meaning?: Meaning
  /** It was picked out of prose, so a judge might read the reply otherwise. */
  isInferred?: boolean
  /** It follows a label such as "Answer:", or stands in a box. */
  isMarked?: boolean
}

type Reading = Pick<Answer, 'text' | 'meaning' | 'isInferred'>

export const ASKS_FOR_NUMBER = wordPattern(`how_(?:many|much|long|far|old|tall|fast) calculate compute solve find
  what_(?:year|percent(?:age)?|number) quant[aeio]s? cuánt[oa]s? combien wie_?viele? calcola`)

const CONCLUDES = new RegExp(String.raw`^\W{0,4}${CONNECTIVES}(?!\p{sc=Latin})`, 'iu')

/** As in "120 (hours)" and "120, in hours". */
const UNIT_AS_REMARK = /^(?: \((?:in )?|, in )(\p{L}+)(?:\)|\.?$)/u

/** A line by itself is looked for among this many at each end of a reply. */
const LINES_AT_EACH_END = 4

function asksForNumber(question: string): boolean {
  return ASKS_FOR_NUMBER.test(question) || /多少|\d\D{1,200}\d/.test(question)
}

/** Words beside a number, outside its box or in its sentence, matter only if they are another unit than the one asked. */
function withUnit(number: string, nextWords: string | undefined, question: string): string {
  const isDifferent = nextWords && leadingUnit(nextWords) && unitFit(nextWords, question) === 'different'
  return isDifferent ? `${number} ${nextWords}` : number
}

function readChoice(text: string, { question, choices = [] }: Prompt): Reading | undefined {
  const letter = letterOf(text, choices, question)
  if (!letter) return undefined
  // Some published questions have the same choice twice.
  const first = LETTERS[choices.indexOf(choices[LETTERS.indexOf(letter)] ?? '')] ?? letter
  return { text, meaning: { kind: 'choice', normalized: first } }
}

function readShort(text: string, prompt: Prompt): Reading {
  const { question } = prompt
  return readChoice(text, prompt) ?? { text, meaning: meaningOf(withEnglishSeparators(text, question), question) }
}

/** Whether it reads as more than some words. A sentence that starts with a number has the rest of them for a unit. */
function isDefinite({ meaning }: Reading): boolean {
  return meaning !== undefined && meaning.kind !== 'text' && meaning.unit?.fit !== 'unknown'
}

function readSentence(sentence: string, prompt: Prompt): Reading | undefined {
  const highlight = highlightIn(sentence)
  if (highlight) return { ...readShort(highlight, prompt), isInferred: true }
  const isSentence = countWords(sentence) >= 2 && !/^\W*\d/.test(sentence)
  const found = isSentence && asksForNumber(prompt.question) ? numberIn(sentence, prompt.question) : undefined
  return found && { ...readShort(withUnit(...found, prompt.question), prompt), isInferred: true }
}

function standsBy({ text, meaning }: Reading, after: string, { question }: Prompt): boolean {
  const letter = meaning?.kind === 'choice' ? meaning.normalized : undefined
  return !isHedged(after) && !isOverturned({ text, letter }, after, question)
}

function readContent({ content, nextWords }: Pick<Statement, 'content' | 'nextWords'>, prompt: Prompt): Reading {
  const uncommitted = { text: content }
  if (content.length > 2 * MAX_ANSWER_CHARACTERS) return uncommitted
  const choice = readChoice(content, prompt)
  if (choice) {
    const letter = choice.meaning?.normalized ?? ''
    // The choice's own text may read as a second thought: "D. No, it cannot".
    const own = prompt.choices?.[LETTERS.indexOf(letter)] ?? ''
    const [, remarks = ''] = content.replace(own, '').match(/[.!] (.+)/s) ?? []
    return isOverturned({ text: content, letter }, remarks, prompt.question) ? uncommitted : choice
  }
  const [text, explanation] = splitExplanation(content)
  // What is left of "B. Lead" is a letter, which the whole has just been found not to stand by.
  const isLoneLetter = prompt.choices?.length && /^\W*(?:\p{L}+ )?\W*[a-z]\W*$/iu.test(text)
  if (isLoneLetter && explanation !== '') return uncommitted

  const unit = nextWords ?? explanation.match(UNIT_AS_REMARK)?.[1]
  const short = readShort(withUnit(text, unit, prompt.question), prompt)
  const reading = isDefinite(short) ? short : (readSentence(text, prompt) ?? short)
  return standsBy(reading, explanation, prompt) ? reading : uncommitted
}

/** The last sentence, if it starts with "So" or the like, or is a paragraph by itself below the working. */
function readClosingSentence(lines: string[], prompt: Prompt): Reading | undefined {
  const last = lines.at(-1) ?? ''
  const sentences = last.slice(-MAX_ANSWER_CHARACTERS).split(/(?<=[.!?]) (?=\p{Lu})/u)
  const closing = sentences.at(-1) ?? ''
  const standsAlone = closing === last && lines.length > 1 && /^\p{Lu}[^*]*\.$/u.test(last)
  return CONCLUDES.test(closing) || standsAlone ? readSentence(closing, prompt) : undefined
}

/** A last or first line that is an answer and nothing else. Several such lines are a list of candidates, or working. */
function readLoneLine(lines: string[], prompt: Prompt): Reading | undefined {
  const nearEnds = lines.filter((_line, index) => Math.min(index, lines.length - 1 - index) < LINES_AT_EACH_END)
  const readings = nearEnds.map((line) => {
    const reading = line.length <= MAX_ANSWER_CHARACTERS ? readShort(line, prompt) : undefined
    return reading && isDefinite(reading) ? { ...reading, isInferred: true } : undefined
  })
  if (new Set(readings.flatMap((reading) => reading?.meaning?.normalized ?? [])).size !== 1) return undefined
  const [first] = readings
  return readings.at(-1) ?? (first && standsBy(first, `\n${lines.slice(1).join('\n')}`, prompt) ? first : undefined)
}

/** Without a marker, an answer is a closing sentence, a whole short reply, or a line by itself. */
function readUnmarked(text: string, prompt: Prompt): Reading {
  const lines = text.split('\n').filter((line) => line.trim() !== '')
  const closing = readClosingSentence(lines, prompt)
  if (closing) return closing
  if (lines.length === 1) return { ...readContent({ content: text }, prompt), isInferred: countWords(text) > 3 }
  const meaning = text.length <= MAX_ANSWER_CHARACTERS ? meaningOf(text, prompt.question) : undefined
  return readLoneLine(lines, prompt) ?? { text, meaning }
}

export function readAnswer({ question, choices = choicesIn(question) }: Prompt, reply: string): Answer {
  const prompt = { question, choices }
  const text = visibleText(reply)
  const whole = { stated: text, conclusion: text, text }
  if (text === '') return whole
  const statement = lastStatement(answerStatements(text, choices.length > 0))
  if (!statement) return { ...whole, ...readUnmarked(text, prompt) }

  const { content, end, isTentative } = statement
  const reading = readContent(statement, prompt)
  const after = text.slice(end)
  if (!standsBy(reading, after, prompt)) return whole
  // The end of the formula that held the answer is no remark.
  const remarks = countWords(after) > 0 ? `\n${after.replace(/^[\s$.]+|^\\[)\]]\.?/, '')}` : ''
  const stated = reading.text.length > content.length ? reading.text : content
  const isInferred = reading.isInferred || isTentative
  return { stated, conclusion: content + remarks, ...reading, isInferred, isMarked: !isInferred }
}

/**
 * The reply's answer in one form for all its spellings, or undefined if it commits to none. Two replies to a question
 * give the same answer if these are equal. A choice is its letter, and a rational number is a fraction in lowest terms.
 */
export function normalizedAnswer(prompt: Prompt, reply: string): string | undefined {
  return readAnswer(prompt, reply).meaning?.normalized
}
