// Verdicts and numbers, as harnesses, databases and spreadsheets write them.

const wordsOf = (text: string): Set<string> => new Set(text.split(' '))

/** The last five words of the first two lists are what Excel writes in other languages. */
const PASSED = wordsOf(
  'true t yes y pass passed ok correct success resolved ✓ ✔ ✅ wahr vero vrai verdadero verdadeiro',
)
const FAILED = wordsOf('false f no n fail failed incorrect wrong failure unresolved ✗ ✘ ❌ falsch falso faux')
const UNGRADED = wordsOf('error errored skip skipped')
const MISSING = wordsOf('null none nil nan na n/a #n/a <na> \\n - – — ? unknown')

export function isMissing(text: string): boolean {
  return text === '' || MISSING.has(text.toLowerCase())
}

/** Null for an episode that has no verdict, and undefined for text that is none, such as a partial score. */
export function parseVerdict(text: string): boolean | null | undefined {
  const word = text.toLowerCase().replace('\ufe0f', '')
  if (PASSED.has(word) || /^1([.,]0+)?$/.test(word)) return true
  if (FAILED.has(word) || /^0([.,]0+)?$/.test(word)) return false
  return isMissing(word) || UNGRADED.has(word) ? null : undefined
}

export type DecimalMark = '.' | ','

const NUMBER_WITH: Record<DecimalMark, RegExp> = {
  '.': /^(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?(e[+-]?\d+)?$/i,
  ',': /^(?=,?\d)(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?$/i,
}

/** Without a plus sign, or the spaces and apostrophes that group thousands. */
function digitsOf(text: string): string {
  return text.replace(/^\+/, '').replace(/(?<=\d)[\s'’](?=\d{3}(?!\d))/g, '')
}

function readWith(digits: string, mark: DecimalMark): number | undefined {
  if (!NUMBER_WITH[mark].test(digits)) return undefined
  return Number(digits.replaceAll(mark === '.' ? ',' : '.', '').replace(',', '.'))
}

/** The marks that some of these numbers can only be read with: "0,25" shows a decimal comma, and "1,250" nothing. */
export function decimalMarksIn(texts: string[]): Set<DecimalMark> {
  const marks = new Set<DecimalMark>()
  for (const digits of texts.map(digitsOf)) {
    const fitsPoint = NUMBER_WITH['.'].test(digits)
    if (fitsPoint !== NUMBER_WITH[','].test(digits)) marks.add(fitsPoint ? '.' : ',')
  }
  return marks
}

/** A number that is not negative. `marks` are those of the whole file, which settle what "1,250" and "1.250" mean. */
export function parseNumber(text: string, marks: ReadonlySet<DecimalMark>): number | 'ambiguous' | undefined {
  const digits = digitsOf(text)
  const withPoint = readWith(digits, '.')
  const withComma = readWith(digits, ',')
  if (withPoint === undefined || withComma === undefined || withPoint === withComma) return withPoint ?? withComma
  if (marks.size === 1) return marks.has('.') ? withPoint : withComma
  return marks.size === 0 && digits.includes('.') ? withPoint : 'ambiguous'
}
