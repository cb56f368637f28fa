// Checks of ids and of doubtful values, on rows that have been read.
import { oneOf, quote } from '../../../core/errors.ts'
import { usesDecimalComma } from '../../../suites/questions/math/separators.ts'
import { countWords } from '../../../suites/questions/text.ts'
import { CliError } from '../../output.ts'
import type { QuestionRow, TableReadOptions } from './table.ts'

export function checkIds(rows: QuestionRow[]): void {
  const remedy = 'Give each row its own, or name another column with --id-column.'
  const places = new Map<string, string>()
  for (const { id, place } of rows) {
    if (id === '') throw new CliError(`The id is missing at ${place}. ${remedy}`)
    if (places.has(id)) throw new CliError(`The id ${quote(id)} is at both ${places.get(id)} and ${place}. ${remedy}`)
    places.set(id, place)
  }
}

export function dropIncomplete(rows: QuestionRow[], { skipIncomplete }: TableReadOptions): QuestionRow[] {
  const isComplete = ({ question, answer }: QuestionRow): boolean => question !== '' && answer !== ''
  const [first, ...others] = rows.filter((row) => !isComplete(row))
  if (!first || skipIncomplete) return rows.filter(isComplete)
  const lack = first.question === '' ? 'The question is missing' : `The answer to ${quote(first.question)} is missing`
  const places = others.map(({ place }) => place)
  const also = others.length > 0 ? ` Also incomplete: ${oneOf(places, 5)}.` : ''
  const remedy = rows.some(({ answer }) => answer !== '')
    ? 'Fill it in, or leave such rows out with --skip-incomplete.'
    : 'No row has one. Take a split that is published with its answers, or name their column with --answer-column.'
  throw new CliError(`${lack} at ${first.place}.${also} ${remedy}`)
}

/** A key of this many words is a sentence, which a right reply seldom repeats to the letter. */
const SENTENCE_WORDS = 6

export function warnOfDoubtfulRows(rows: QuestionRow[], { warn }: TableReadOptions): void {
  function warnOfFirst(isDoubtful: (row: QuestionRow) => boolean | undefined, problem: string): void {
    const found = rows.find(isDoubtful)
    if (found) warn(`The answer ${quote(found.answer)} at ${found.place} ${problem}`)
  }
  warnOfFirst(
    ({ isList }) => isList,
    'is the first of a list, any one of which counts as right. If all are needed, join them into one text.',
  )
  warnOfFirst(
    ({ answer }) => /^\[\s*['"].*['"]\s*\]$/.test(answer),
    'is matched as one text. If it lists answers of which any is right, call its column "answers".',
  )
  warnOfFirst(
    ({ answer }) => /^\d\d?([./-])\d\d?\1\d{4}$/.test(answer),
    'is matched as text, since day and month could be either way round. Write dates as 2024-01-31 to match any spelling.',
  )
  const hasDecimalCommas = rows.some(({ answer }) => /^-?[\d.]+,(\d{1,2}|\d{4,})$/.test(answer))
  warnOfFirst(
    ({ answer, question }) =>
      /^-?[1-9]\d{0,2}[.,]\d{3}$/.test(answer) && (hasDecimalCommas || usesDecimalComma(question)),
    'is graded as in English, where a comma marks thousands, but the file may use decimal commas. Check it.',
  )
  const sentences = rows.filter(({ answer }) => countWords(answer) >= SENTENCE_WORDS).length
  if (2 * sentences > rows.length)
    warn('Most answers are sentences, which few replies will match. Evaluate with --judge.')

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
