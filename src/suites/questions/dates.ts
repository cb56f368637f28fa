import { simplify } from './text.ts'

const MONTHS = 'january february march april may june july august september october november december'.split(' ')

const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`
const NAME = String.raw`(?<month>[a-z]{3,9})\.?`
const YEAR = String.raw`(?<year>\d{4})`

/** Only spellings with one reading: 04/03/1987 is in March in London, and in April in New York. */
const SPELLINGS = [
  String.raw`${YEAR}[-/](?<month>\d\d?)[-/]${DAY}`,
  `${DAY}(?: of)?[ -]${NAME},?[ -]${YEAR}`,
  `${NAME} ${DAY},? ${YEAR}`,
].map((spelling) => new RegExp(`^${spelling}$`))

function readDate(text: string): string | undefined {
  const plain = simplify(text)
  const { year, month = '', day } = SPELLINGS.map((spelling) => plain.match(spelling)?.groups).find(Boolean) ?? {}
  const number = Number(month) || MONTHS.findIndex((name) => name.startsWith(month)) + 1
  return year && number > 0 ? `${year}-${number}-${Number(day)}` : undefined
}

export function sameDate(first: string, second: string): boolean {
  const date = readDate(first)
  return date !== undefined && date === readDate(second)
}
