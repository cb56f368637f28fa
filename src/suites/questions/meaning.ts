import { readDate } from './dates.ts'
import { type Mathematics, readMathematics } from './math/structure.ts'
import { anyOf, normalizeText, undecorated } from './text.ts'

/** What an answer says, apart from how it is spelt. Answers with the same `normalized` are the same answer. */
export interface Meaning extends Mathematics {
  kind: 'choice' | 'boolean' | 'date' | 'mathematics' | 'text'
}

export const YES = anyOf('yes true sì sí vero oui vrai ja wahr sim verdadero да 是')
export const NO = anyOf('no false falso non faux nein falsch não нет 否')
const BOOLEAN = new RegExp(`^(?:(${YES})|${NO})$`, 'iu')

/** Only the end of a long question is searched for the unit and the order that it asks for. */
const MAX_QUESTION_CHARACTERS = 10_000

/** The meaning of a short answer, be it a model's or the right one. */
export function meaningOf(answer: string, question: string): Meaning {
  const text = undecorated(answer)
  const boolean = text.match(BOOLEAN)
  if (boolean) return { kind: 'boolean', normalized: boolean[1] ? 'yes' : 'no' }
  const date = readDate(text)
  if (date) return { kind: 'date', normalized: date }
  const mathematics = readMathematics(text, question.slice(-MAX_QUESTION_CHARACTERS))
  if (mathematics) return { kind: 'mathematics', ...mathematics }
  return { kind: 'text', normalized: normalizeText(text.replace(/^\(([\p{L} ]+)\)$|^\[([\p{L} ]+)\]$/u, '$1$2')) }
}
