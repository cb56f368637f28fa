// Reads the one answer that a reply commits to. The right answer plays no part, so a reply gains nothing by naming many.
import { choicesIn, LETTERS, letterOf } from '../choices.ts'
import { leadingUnit, unitFit } from '../math/units.ts'
import { type Meaning, meaningOf } from '../meaning.ts'
import type { Question } from '../schema.ts'
import { countWords, MAX_ANSWER_CHARACTERS, wordPattern } from '../text.ts'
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
}

type Reading = Pick<Answer, 'text' | 'meaning' | 'isInferred'>

const ASKS_FOR_NUMBER = wordPattern(`how_(?:many|much|long|far|old|tall|fast) calculate compute solve find
  what_(?:year|percent(?:age)?|number) quant[aeio]s? cuánt[oa]s? combien wie_?viele? calcola`)

const CONCLUDES = new RegExp(String.raw`^\W{0,4}${CONNECTIVES}(?!\p{sc=Latin})`, 'iu')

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
  return readChoice(text, prompt) ?? { text, meaning: meaningOf(text, prompt.question) }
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

function readContent({ content, nextWords }: Pick<Statement, 'content' | 'nextWords'>, prompt: Prompt): Reading {
  if (content.length > 2 * MAX_ANSWER_CHARACTERS) return { text: content }
  const choice = readChoice(content, prompt)
  if (choice) return choice
  const [text, explanation] = splitExplanation(content)
  // What is left of "B. Lead" is a letter, which the whole has just been found not to stand by.
  const isLoneLetter = prompt.choices?.length && /^\W*(?:\p{L}+ )?\W*[a-z]\W*$/iu.test(text)
  if (isHedged(explanation) || (isLoneLetter && explanation !== '')) return { text: content }
  const reading = readShort(
    withUnit(text, nextWords ?? explanation.match(/^ \((\p{L}+)\)/u)?.[1], prompt.question),
    prompt,
  )
  return isDefinite(reading) ? reading : (readSentence(text, prompt) ?? reading)
}

/** Without a marker, an answer is a whole short reply, a first or last line by itself, or a closing sentence. */
function readUnmarked(text: string, prompt: Prompt): Reading {
  const lines = text.split('\n').filter((line) => line.trim() !== '')
  const [first = '', last = ''] = [lines[0], lines.at(-1)]
  const closing =
    last
      .slice(-MAX_ANSWER_CHARACTERS)
      .split(/(?<=[.!?]) (?=\p{Lu})/u)
      .at(-1) ?? ''
  const concludes = CONCLUDES.test(closing) || (closing === last && lines.length > 1 && /^\p{Lu}[^*]*\.$/u.test(last))
  const concluded = concludes ? readSentence(closing, prompt) : undefined
  if (concluded) return concluded
  if (lines.length === 1) return { ...readContent({ content: text }, prompt), isInferred: countWords(text) > 3 }

  const alone = (line: string): Reading | undefined => {
    const reading = line.length <= MAX_ANSWER_CHARACTERS ? readShort(line, prompt) : undefined
    return reading && isDefinite(reading) ? { ...reading, isInferred: true } : undefined
  }
  // Several lines that each read as an answer are a list of candidates, or working.
  const nearEnds = lines.length > 20 ? [...lines.slice(0, 10), ...lines.slice(-10)] : lines
  const isOnlyOne = new Set(nearEnds.flatMap((line) => alone(line)?.meaning?.normalized ?? [])).size === 1
  const opening = isHedged(text.slice(first.length)) ? undefined : alone(first)
  const ending = isOnlyOne ? (alone(last) ?? opening) : undefined
  return (
    ending ?? (text.length <= MAX_ANSWER_CHARACTERS ? { text, meaning: meaningOf(text, prompt.question) } : { text })
  )
}

export function readAnswer({ question, choices = choicesIn(question) }: Prompt, reply: string): Answer {
  const prompt = { question, choices }
  const text = visibleText(reply)
  const whole = { stated: text, conclusion: text, text }
  if (text === '') return whole
  const statement = lastStatement(answerStatements(text, choices.length > 0))
  if (!statement) return { ...whole, ...readUnmarked(text, prompt) }
  const after = text.slice(statement.end)
  if (isHedged(after)) return whole
  const reading = readContent(statement, prompt)
  const conclusion =
    countWords(after) > 0 ? `${statement.content}\n${after.replace(/^[\s$.]+|^\\[)\]]\.?/, '')}` : statement.content
  const stated = reading.text.length > statement.content.length ? reading.text : statement.content
  return { stated, conclusion, ...reading, isInferred: reading.isInferred || statement.isTentative }
}

/**
 * The reply's answer in one form for all its spellings, or undefined if it commits to none. Two replies to a question
 * give the same answer if these are equal. A choice is its letter, and a rational number is a fraction in lowest terms.
 */
export function normalizedAnswer(prompt: Prompt, reply: string): string | undefined {
  return readAnswer(prompt, reply).meaning?.normalized
}
