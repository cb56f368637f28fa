import { choicesIn, letterOf, rightLetters } from './choices.ts'
import { sameDate } from './dates.ts'
import { sameNumber } from './numbers.ts'
import type { Question } from './schema.ts'
import { statedAnswer } from './stated.ts'
import { sameText } from './text.ts'

export interface Match {
  /** `unsure` is for a judge to decide, and is wrong without one. */
  verdict: 'right' | 'wrong' | 'unsure'
  /** The answer that the reply marks as such, or else all of it. */
  given: string
}

/** Grades a reply without a model: as a choice, as text, as a number or as a date. */
export function matchAnswer({ question, answer, alternatives = [], choices }: Question, reply: string): Match {
  const whole = reply.trim()
  if (whole === '') return { verdict: 'wrong', given: '' }
  const rights = [answer, ...alternatives]
  const given = rights.some((right) => right.trim() === whole) ? whole : statedAnswer(whole) || whole

  const offered = choices ?? choicesIn(question)
  const letters = rightLetters(rights, offered)
  const chosen = letters.length > 0 ? letterOf(given, offered) : undefined
  if (chosen) return { verdict: letters.includes(chosen) ? 'right' : 'wrong', given }

  const matches = rights.some(
    (right) => sameText(right, given) || sameNumber(right, given, question) || sameDate(right, given),
  )
  return { verdict: matches ? 'right' : 'unsure', given }
}
