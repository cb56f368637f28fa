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

/** A date as 1987-03-04, if that is all that the text is. */
export function readDate(text: string): string | undefined {
  const lowered = text.toLowerCase()
  const { year, month = '', day } = DATE_FORMATS.map((format) => lowered.match(format)?.groups).find(Boolean) ?? {}
  const number = Number(month) || MONTHS.findIndex((name) => name.startsWith(month)) + 1
  if (!year || number === 0) return undefined
  return [year, number, day].map((part) => String(part).padStart(2, '0')).join('-')
}
