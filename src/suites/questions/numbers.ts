import { normalizeAnswer } from './text.ts'

/** An exact fraction, since answers may have more digits than a float, with its currency and unit. */
interface Quantity {
  numerator: bigint
  denominator: bigint
  form: 'whole' | 'point' | 'comma' | 'fraction'
  currency: string
  unit: string
}

const MAX_CHARACTERS = 400

/** A leading zero, as in "06", marks a code and not a number. */
const WHOLE = String.raw`0|[1-9]\d{0,2}(?:[, ]\d{3})+|[1-9]\d*`
const QUANTITY = new RegExp(
  `^(?<sign>[+-])?(?<before>[$€£¥])? ?(?<whole>${WHOLE})?` +
    String.raw`(?:(?<mark>[.,])(?<decimals>\d+))?(?:e(?<exponent>[+-]?\d{1,3}))?(?:/(?<divisor>[1-9]\d*))?` +
    String.raw`(?: ?(?<after>[$€£¥])| ?(?<sym>%|°[cf]?)| (?<word>\p{L}+))?$`,
  'u',
)

/** Words that change a number instead of naming what it counts. */
const MULTIPLIERS = /^(dozen|hundred|thousand|million|billion|trillion|squared|cubed|factorial|pi|π|\p{L})s?$/u

function readQuantity(text: string): Quantity | undefined {
  const simplified = normalizeAnswer(text.slice(0, MAX_CHARACTERS + 1))
    .replace(/\\[dt]?frac\{(\d+)\}\{(\d+)\}/, '$1/$2')
    .replace(/ per ?cent$|\\%$/, '%')
  const parts = text.length > MAX_CHARACTERS ? undefined : simplified.match(QUANTITY)?.groups
  if (!parts) return undefined
  const { sign, before, whole = '', mark, decimals = '', exponent = '0', divisor, after, sym, word } = parts
  if (whole + decimals === '') return undefined

  const digits = BigInt(whole.replace(/\D/g, '') + decimals) * (sign === '-' ? -1n : 1n)
  const shift = Number(exponent) - decimals.length
  const decimalForm = mark === ',' ? 'comma' : 'point'
  const plainForm = mark ? decimalForm : 'whole'
  return {
    numerator: digits * 10n ** BigInt(Math.max(0, shift)),
    denominator: BigInt(divisor ?? 1) * 10n ** BigInt(Math.max(0, -shift)),
    form: divisor ? 'fraction' : plainForm,
    currency: before ?? after ?? '',
    unit: sym ?? word ?? '',
  }
}

/** "2,5" may be a list, so it only matches "2.5". Two fractions must be written alike, since reducing one may be the task. */
function areComparable(one: Quantity, other: Quantity): boolean {
  const forms = [one.form, other.form]
  if (forms.includes('comma')) return forms.includes('point')
  return forms.some((form) => form !== 'fraction')
}

/** Whether the question has named the unit already, so that an answer may leave it out. */
function isImplied(unit: string, question: string): boolean {
  const asked = question.toLowerCase()
  if (unit === '%') return /%|per ?cent/.test(asked)
  if (unit.startsWith('°')) return /°|degree/.test(asked)
  return !MULTIPLIERS.test(unit) && asked.split(/\P{L}+/u).includes(unit)
}

/** Whether two answers to a question are the same number, however each is spelt. Nothing is rounded. */
export function sameNumber(first: string, second: string, question: string): boolean {
  const [one, other] = [readQuantity(first), readQuantity(second)]
  if (!one || !other || !areComparable(one, other)) return false
  if (one.numerator * other.denominator !== other.numerator * one.denominator) return false
  if (one.currency && other.currency && one.currency !== other.currency) return false
  if (one.unit === other.unit) return true
  return !(one.unit && other.unit) && isImplied(one.unit || other.unit, question)
}
