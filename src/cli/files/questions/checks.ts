// Checks of ids, choices and suspect values, on rows that have been parsed.
import { quote } from '../../../core/errors.ts'
import { LETTERS, letterOf } from '../../../suites/questions/choices.ts'
import type { Question } from '../../../suites/questions/schema.ts'
import { normalizeText } from '../../../suites/questions/text.ts'
import { CliError } from '../../output.ts'
import type { TableReadOptions } from './table.ts'

/** A question with its place in the file and its raw answer, for messages. */
export interface QuestionRow extends Question {
  place: string
  answerCell: unknown
}

export function checkIds(rows: QuestionRow[]): void {
  const remedy = 'Give each row its own, or name another column with --id-column.'
  const places = new Map<string, string>()
  for (const { id, place } of rows) {
    if (id === '') throw new CliError(`The id is missing at ${place}. ${remedy}`)
    if (places.has(id)) throw new CliError(`The id ${quote(id)} is at both ${places.get(id)} and ${place}. ${remedy}`)
    places.set(id, place)
  }
}

/** Turns the answer to a question with choices into its letter. */
export function resolveChoice(row: QuestionRow, { answerIndex }: TableReadOptions): QuestionRow {
  const { answer, choices, place } = row
  if (!choices) return row
  if (choices.length < 2 || choices.length > LETTERS.length || choices.includes('')) {
    const remedy = 'Give 2 to 26, none of them empty, as a JSON list or with "|" between them.'
    throw new CliError(`The choices at ${place} read as ${quote(choices)}. ${remedy}`)
  }
  const isNumber = /^\d+$/.test(answer)
  const isPosition = isNumber && answerIndex !== undefined
  const letter = isPosition ? LETTERS.slice(0, choices.length)[Number(answer) - answerIndex] : letterOf(answer, choices)
  if (letter) return { ...row, answer: letter }
  const remedy = isNumber
    ? 'If it is a position, say whether the first choice is 0 or 1 with --answer-index.'
    : "Give the right one's letter or its text."
  throw new CliError(`The answer ${quote(answer)} at ${place} is none of its choices, ${quote(choices)}. ${remedy}`)
}

/** "Maths", "maths" and "Maths." are one category, spelt as it first was. */
export function mergeCategories(rows: QuestionRow[]): QuestionRow[] {
  const spellings = new Map<string, string>()
  return rows.map((row) => {
    if (row.category === undefined) return row
    const key = normalizeText(row.category)
    const category = spellings.get(key) ?? row.category
    spellings.set(key, category)
    return { ...row, category }
  })
}

export function warnOfSuspectValues(rows: QuestionRow[], { warn }: TableReadOptions): void {
  function warnOfFirst(isSuspect: (row: QuestionRow) => boolean, problem: string): void {
    const found = rows.find(isSuspect)
    if (found) warn(`The answer ${quote(found.answer)} at ${found.place} ${problem}`)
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
  const hasDecimalCommas = rows.some(({ answer }) => /^-?[\d.]+,(\d{1,2}|\d{4,})$/.test(answer))
  warnOfFirst(
    ({ answer }) => hasDecimalCommas && /^-?[1-9]\d{0,2}[.,]\d{3}$/.test(answer),
    'is graded as in English, where a comma marks thousands, but other answers have decimal commas. Check it.',
  )

  const seen = new Map<string, QuestionRow>()
  for (const row of rows) {
    const key = [row.question, ...(row.choices ?? [])].join('\n')
    const earlier = seen.get(key)
    if (earlier) {
      const how = earlier.answer === row.answer ? 'and counts twice' : 'with different answers'
      warn(`The same question is at ${earlier.place} and ${row.place}, ${how}.`)
      return
    }
    seen.set(key, row)
  }
}
