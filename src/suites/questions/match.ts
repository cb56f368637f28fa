import { choicesIn, LETTERS, letterOf } from './choices.ts'
import { finalAnswerOf } from './keys.ts'
import { plainLatex } from './math/latex.ts'
import { withEnglishSeparators } from './math/separators.ts'
import { greatestCommonDivisor } from './math/value.ts'
import { type Meaning, meaningOf } from './meaning.ts'
import { type Answer, readAnswer } from './reply/answer.ts'
import type { Question } from './schema.ts'
import { normalizeText, plainTypography, undecorated, wordPattern } from './text.ts'

/** `unsure` is for a judge to decide, and counts as wrong without one. */
type Verdict = 'right' | 'wrong' | 'unsure'

export interface Match {
  verdict: Verdict
  /** The answer that the reply marks as such, or else all of it. */
  given: string
  /** What a judge is shown. */
  conclusion: string
}

const ASKS_FOR_LOWEST_TERMS = wordPattern(
  String.raw`simpl(?:if|est)\p{L}* reduc\p{L}* lowest_terms common_fraction semplific\p{L}* riduci minimi_termini`,
)

const MAX_QUESTION_CHARACTERS = 3000

/** A judge may accept a number that is this close to the key, as a rounding. */
const MAX_ROUNDING = 0.05

/** Mathematics as it is written, without what differs between LaTeX and typing. */
function spellingOf(text: string): string {
  return plainLatex(text)
    .replace(/\\frac ?\{([^{}]*)\} ?\{([^{}]*)\}/g, '$1/$2')
    .replace(/(?<!\p{L}{2}) (?!\p{L}{2})|[{}]/gu, '')
}

/** An equal value is no answer where the task is to rewrite it: 6/8 to "Reduce 6/8", or x² - 1 to "Factor x² - 1". */
function leavesWorkUndone(given: string, key: string, question: string): boolean {
  const asked = spellingOf(plainTypography(question.slice(-MAX_QUESTION_CHARACTERS)))
  const [spelling, keySpelling] = [spellingOf(undecorated(given)), spellingOf(undecorated(key))]
  const [, numerator, denominator] = spelling.match(/^-?(\d+)\/(\d+)$/) ?? []
  const isReducible = numerator && denominator && greatestCommonDivisor(BigInt(numerator), BigInt(denominator)) > 1n
  if (spelling === keySpelling) return false
  if (isReducible && ASKS_FOR_LOWEST_TERMS.test(asked)) return true

  const isInQuestion = (text: string): boolean =>
    new RegExp(String.raw`(?<![\d+*/^-])${text.replace(/[\\^$.*+?()[\]|]/g, '\\$&')}(?![\d+*/^-])`).test(asked)
  const isRewritable = /.[-+*/^!(]|\\/.test(spelling) || (/^[\d.]+$/.test(spelling) && keySpelling.includes('/'))
  return isRewritable && !/[=,]/.test(spelling) && isInQuestion(spelling) && !isInQuestion(keySpelling)
}

/** Equal values that the two answers attach to different things: $5 and €5, or x = 4 and y = 4. */
function conflict(given: Meaning, key: Meaning): boolean {
  const differ = (one?: string, other?: string): boolean => one !== undefined && other !== undefined && one !== other
  const measures = [given.unit?.measure, key.unit?.measure]
  return differ(given.name, key.name) || (differ(...measures) && !measures.includes('degree'))
}

/** Whether a judge could take one number for the other: rounded, or as a percentage or in thousands. */
function couldBeMeant(given: number, key: number): boolean {
  const isNear = (value: number): boolean => Math.abs(value - key) <= MAX_ROUNDING * Math.abs(key)
  const roundsTo = (value: number, rounded: number): boolean =>
    [1, 2, 3, 4, 5].some((digits) => Number(value.toPrecision(digits)) === rounded)
  if ([1e2, 1e3, 1e6, 1e9].some((scale) => given * scale === key || key * scale === given)) return true
  if (Number.isSafeInteger(given) && Number.isSafeInteger(key)) {
    return isNear(given) && Math.abs(key) >= 1000 && (roundsTo(given, key) || roundsTo(key, given))
  }
  return isNear(given) || roundsTo(given, key) || roundsTo(key, given)
}

function isCertainlyWrong(given: Meaning, key: Meaning): boolean {
  if (given.kind === 'boolean' && key.kind === 'boolean') return true
  if (given.number === undefined || key.number === undefined) return false
  const [givenFit, keyFit] = [given.unit?.fit ?? 'asked', key.unit?.fit ?? 'asked']
  if (given.number === key.number) return givenFit === 'different' && keyFit === 'asked'
  const isSameUnit = given.unit?.name === key.unit?.name || (givenFit === 'asked' && keyFit === 'asked')
  return isSameUnit && !couldBeMeant(given.number, key.number)
}

/** "√2 ≈ 1.41" is read as its right side, and gives the exact value as well. */
function isRoundedFrom(text: string, given: Meaning, key: Meaning, question: string): boolean {
  const [exact = '', rounded] = undecorated(text).split('≈')
  if (rounded === undefined || given.number === undefined || key.number === undefined) return false
  const hasAskedUnit = (given.unit?.fit ?? 'asked') === 'asked'
  return (
    hasAskedUnit && couldBeMeant(given.number, key.number) && meaningOf(exact, question).normalized === key.normalized
  )
}

function compare(answer: Answer, key: string, question: string): Verdict {
  const keyText = normalizeText(key)
  if (normalizeText(answer.stated) === keyText) return 'right'
  if (!answer.meaning) return 'unsure'
  if (normalizeText(answer.text) === keyText) return 'right'
  const given = answer.meaning.kind === 'choice' ? meaningOf(answer.text, question) : answer.meaning
  // Files write 1,250 as in English whatever their language, so a key is read so unless the reply spells it alike.
  const expected = meaningOf(answer.text.includes(key) ? withEnglishSeparators(key, question) : key, question)
  if (given.normalized !== expected.normalized) {
    if (isRoundedFrom(answer.text, given, expected, question)) return 'right'
    return !answer.isInferred && isCertainlyWrong(given, expected) ? 'wrong' : 'unsure'
  }
  if (given.kind !== 'mathematics') return 'right'
  // A key with a leading zero is a code, and of two answers such as 1,10 and 1,1 either may be a list.
  const isCode = /^0\d+$/.test(keyText)
  const mayBeLists = [keyText, normalizeText(answer.text)].every((text) => /^\d+,\d\d?$/.test(text))
  const isDoubtful = isCode || mayBeLists || conflict(given, expected) || leavesWorkUndone(answer.text, key, question)
  return isDoubtful ? 'unsure' : 'right'
}

function verdictOf(answer: Answer, keys: string[], { question, choices = [], match }: Question): Verdict {
  if (answer.stated === '') return 'wrong'
  const fold = (text: string): string => plainTypography(text).toLowerCase()
  if (match === 'contains' && keys.some((key) => fold(answer.stated).includes(fold(key)))) return 'right'

  const choiceAt = (letter = ''): string | undefined => choices[LETTERS.indexOf(letter)]
  const rightChoices = keys.flatMap((key) => choiceAt(letterOf(key, choices, question)) ?? [])
  if (rightChoices.length > 0 && answer.meaning?.kind === 'choice') {
    return rightChoices.includes(choiceAt(answer.meaning.normalized) ?? '') ? 'right' : 'wrong'
  }
  const verdicts = keys.map((key) => compare(answer, key, question))
  if (verdicts.includes('right')) return 'right'
  return verdicts.includes('unsure') || match === 'contains' ? 'unsure' : 'wrong'
}

/** Grades a reply without a model. */
export function matchAnswer(asked: Question, reply: string): Match {
  const question = { ...asked, choices: asked.choices ?? choicesIn(asked.question) }
  const keys = [question.answer, ...(question.alternatives ?? [])]
  const whole = reply.trim()
  if (keys.some((key) => key.trim() === whole)) return { verdict: 'right', given: whole, conclusion: whole }
  const answer = readAnswer(question, reply)
  const verdict = verdictOf(answer, keys.map(finalAnswerOf), question)
  return { verdict, given: answer.stated, conclusion: answer.conclusion }
}
