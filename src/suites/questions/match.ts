import { choicesIn, letterOf } from './choices.ts'
import { extractFinalAnswer } from './final-answer.ts'
import { sameNumber } from './numbers.ts'
import type { Question } from './schema.ts'
import { normalizeAnswer, sameText } from './text.ts'

export interface Match {
  /** `unsure` is for a judge to decide, and counts as wrong without one. */
  verdict: 'right' | 'wrong' | 'unsure'
  /** The answer that the reply marks as such, or else all of it. */
  given: string
}

/** Grades a reply without a model: as a choice, as text, as a number or as a date. */
export function matchAnswer({ question, answer, alternatives = [], choices }: Question, reply: string): Match {
  const whole = reply.trim()
  if (whole === '') return { verdict: 'wrong', given: '' }
  const rightAnswers = [answer, ...alternatives]
  const given = rightAnswers.some((right) => right.trim() === whole) ? whole : extractFinalAnswer(whole) || whole

  const offered = choices ?? choicesIn(question)
  const letters = rightAnswers.flatMap((right) => letterOf(right, offered) ?? [])
  const chosen = letters.length > 0 ? letterOf(given, offered) : undefined
  if (chosen) return { verdict: letters.includes(chosen) ? 'right' : 'wrong', given }

  const matches = rightAnswers.some(
    (right) => sameText(right, given) || sameNumber(right, given, question) || sameDate(right, given),
  )
  return { verdict: matches ? 'right' : 'unsure', given }
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ')

const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`
const NAME = String.raw`(?<month>[a-z]{3,9})\.?`
const YEAR = String.raw`(?<year>\d{4})`

/** Only unambiguous formats: 04/03/1987 is in March in London, and in April in New York. */
const DATE_FORMATS = [
  String.raw`${YEAR}[-/](?<month>\d\d?)[-/]${DAY}`,
  `${DAY}(?: of)?[ -]${NAME},?[ -]${YEAR}`,
  `${NAME} ${DAY},? ${YEAR}`,
].map((format) => new RegExp(`^${format}$`))

function readDate(text: string): string | undefined {
  const simplified = normalizeAnswer(text)
  const { year, month = '', day } = DATE_FORMATS.map((format) => simplified.match(format)?.groups).find(Boolean) ?? {}
  const number = Number(month) || MONTHS.findIndex((name) => name.startsWith(month)) + 1
  return year && number > 0 ? `${year}-${number}-${Number(day)}` : undefined
}

function sameDate(first: string, second: string): boolean {
  const date = readDate(first)
  return date !== undefined && date === readDate(second)
}
