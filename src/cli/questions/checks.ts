// What can be wrong or in doubt about rows that were read well.
import { quote } from '../../core/errors.ts'
import { LETTERS, letterOf } from '../../suites/questions/choices.ts'
import type { Question } from '../../suites/questions/schema.ts'
import { simplify } from '../../suites/questions/text.ts'
import { CliError } from '../output.ts'
import type { TableSource } from './table.ts'

/** A question that still knows its row. */
export interface QuestionRow extends Question {
  place: string
  answerCell: unknown
}

export function checkIds(drafts: QuestionRow[]): void {
  const remedy = 'Give each row its own, or name another column with --id-column.'
  const places = new Map<string, string>()
  for (const { id, place } of drafts) {
    if (id === '') throw new CliError(`The id is missing at ${place}. ${remedy}`)
    if (places.has(id)) throw new CliError(`The id ${quote(id)} is at both ${places.get(id)} and ${place}. ${remedy}`)
    places.set(id, place)
  }
}

function resolveChoice(draft: QuestionRow, { answerIndex }: TableSource): QuestionRow {
  const { answer, choices, place } = draft
  if (!choices) return draft
  if (choices.length < 2 || choices.length > LETTERS.length || choices.includes('')) {
    const remedy = 'Give 2 to 26, none of them empty, as a JSON list or with "|" between them.'
    throw new CliError(`The choices at ${place} read as ${quote(choices)}. ${remedy}`)
  }
  const isNumber = /^\d+$/.test(answer)
  const isPosition = isNumber && answerIndex !== undefined
  const letter = isPosition ? LETTERS.slice(0, choices.length)[Number(answer) - answerIndex] : letterOf(answer, choices)
  if (letter) return { ...draft, answer: letter }
  const remedy = isNumber
    ? 'If it is a position, say whether the first choice is 0 or 1 with --answer-index.'
    : "Give the right one's letter or its text."
  throw new CliError(`The answer ${quote(answer)} at ${place} is none of its choices, ${quote(choices)}. ${remedy}`)
}

/** Turns the answer to each question with choices into its letter. */
export function resolveChoices(drafts: QuestionRow[], reading: TableSource): QuestionRow[] {
  return drafts.map((draft) => resolveChoice(draft, reading))
}

/** "Maths", "maths" and "Maths." are one category, spelt as it first was. */
export function mergeCategories(drafts: QuestionRow[]): QuestionRow[] {
  const spellings = new Map<string, string>()
  return drafts.map((draft) => {
    if (draft.category === undefined) return draft
    const key = simplify(draft.category)
    const category = spellings.get(key) ?? draft.category
    spellings.set(key, category)
    return { ...draft, category }
  })
}

export function warnOfDoubts(drafts: QuestionRow[], { warn }: TableSource): void {
  function warnOfFirst(isDoubtful: (draft: QuestionRow) => boolean, doubt: string): void {
    const found = drafts.find(isDoubtful)
    if (found) warn(`The answer ${quote(found.answer)} at ${found.place} ${doubt}`)
  }
  warnOfFirst(
    ({ answerCell }) => answerCell instanceof Date,
    'is stored as a date. If it was typed otherwise, such as 1/2, format the column as text.',
  )
  warnOfFirst(
    ({ question, answer }) => /^[1-6]\d{4}$/.test(answer) && /^when\b|\bdate\b/i.test(question),
    "may be a date that a spreadsheet saved as a count of days. If so, give its cell a date's format, or write it as 2024-01-31.",
  )
  warnOfFirst(
    ({ answerCell }) => Array.isArray(answerCell) && answerCell.length > 1,
    'is the first of a list, any one of which counts as right. If all are needed, join them into one text.',
  )
  warnOfFirst(
    ({ answer }) => /^\d[.,]\d+E\+\d\d$/.test(answer),
    'looks like a long number that a spreadsheet has rounded. If so, format the column as text and type it again.',
  )
  warnOfFirst(
    ({ answer, choices = [] }) =>
      LETTERS.includes(answer) && ![-1, LETTERS.indexOf(answer)].includes(choices.indexOf(answer)),
    'is the text of one choice and the letter of another. It was read as the letter.',
  )
  warnOfFirst(
    ({ answer }) => /^\d\d?([./-])\d\d?\1\d{4}$/.test(answer),
    'is matched as text, since day and month could be either way round. Write dates as 2024-01-31 to match any spelling.',
  )
  const hasDecimalCommas = drafts.some(({ answer }) => /^-?[\d.]+,(\d{1,2}|\d{4,})$/.test(answer))
  warnOfFirst(
    ({ answer }) => hasDecimalCommas && /^-?[1-9]\d{0,2}[.,]\d{3}$/.test(answer),
    'is graded as in English, where a comma marks thousands, but other answers have decimal commas. Check it.',
  )

  const seen = new Map<string, QuestionRow>()
  for (const draft of drafts) {
    const key = [draft.question, ...(draft.choices ?? [])].join('\n')
    const earlier = seen.get(key)
    if (earlier) {
      const how = earlier.answer === draft.answer ? 'and counts twice' : 'with different answers'
      warn(`The same question is at ${earlier.place} and ${draft.place}, ${how}.`)
      return
    }
    seen.set(key, draft)
  }
}
