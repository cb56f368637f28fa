// Reads one number or expression, with its unit.
import { wordPattern } from '../text.ts'
import { evaluate, MATH_WORD } from './expression.ts'
import { leadingUnit, normalizeUnit, type UnitFit, unitFit } from './units.ts'
import { decimal, formatValue, multiply, numberOf, type Value } from './value.ts'

export interface Quantity {
  /** The value, and the unit unless the question asks for it. */
  normalized: string
  /** Its value, if it has no variables. */
  number?: number
  unit?: { name: string; measure?: string; fit: UnitFit }
}

const SMALL_NUMBERS = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
  sixteen seventeen eighteen nineteen`.split(/\s+/)
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ')
const NUMBER_IN_WORDS = new RegExp(
  `^(?:(${TENS.join('|')})(?:[- ](${SMALL_NUMBERS.slice(1, 10).join('|')}))?|(${SMALL_NUMBERS.join('|')}))(?= |$)`,
  'i',
)

const MULTIPLIERS: [word: RegExp, factor: string][] = [
  [/^hundred\b/i, '100'],
  [/^(?:thousand|mila)\b/i, '1e3'],
  [/^(?:millions?|milion[ei]|millones|millionen)\b/i, '1e6'],
  [/^(?:billion|miliard[oi])\b/i, '1e9'],
  [/^trillion\b/i, '1e12'],
]

/** Words after a number that change it, or that leave it open. */
const NOT_A_UNIT = wordPattern('or and not o e squared cubed factorial')

const CURRENCY_FIRST = /^(-?) ?(\p{Sc}|(?:Rs|USD|EUR|GBP)\.?(?= ?\d)) ?(.+)$/u
/** As in ASDiv's "9 (apples)". */
const UNIT_IN_BRACKETS = /(?<=\d) \((\p{L}{2}[\p{L} ]*)\)$/u
const UNIT_LAST = /^(.*?[\d)}π.])( ?)((?:[%°\p{Sc}]|\p{L})(?:[\p{L}\p{M}\p{Sc} %°/*.'-]|\^\{?-?[123]\}?)*)$/u

export function startsWithMultiplier(words: string): boolean {
  return MULTIPLIERS.some(([word]) => word.test(words))
}

function inDigits(text: string): string {
  return text.replace(NUMBER_IN_WORDS, (_words, tens = '', ones = '', small = '') => {
    const fromTens = tens ? 10 * (TENS.indexOf(tens.toLowerCase()) + 2) : 0
    return String(fromTens + Math.max(0, SMALL_NUMBERS.indexOf((ones || small).toLowerCase())))
  })
}

/** 1,234 is read as in English. A comma that cannot mark thousands is a decimal comma. */
function withPlainDigits(text: string): string {
  return text
    .replace(/(?<![\d.,])[1-9]\d{0,2}(?:(?:[, ]\d{3})+(?![\d/])|(?:\.\d{3})+(?=,\d)|(?:\.\d{3}){2,})/g, (grouped) =>
      grouped.replace(/\D/g, ''),
    )
    .replace(/^(-?\d+),(\d+)$/, '$1.$2')
}

/** Letters after a number are its unit if they are words, or a unit's symbol. Others are variables, as in 4ab. */
function splitUnit(text: string, question: string): [amount: string, unit: string] {
  const [, amount, space, unit = ''] = text.match(UNIT_LAST) ?? []
  const [word = ''] = unit.match(/^\p{L}+/u) ?? []
  if (!amount || MATH_WORD.test(word) || word.startsWith('π') || NOT_A_UNIT.test(word)) return [text, '']
  if (!leadingUnit(unit)) return (space && word.length > 2) || /^\p{Lo}/u.test(word) ? [amount, unit] : [text, '']
  const isLetter = /^[a-z]$/i.test(word)
  return !isLetter || space || unitFit(unit, question) === 'asked' ? [amount, unit] : [text, '']
}

function describe(value: Value, unit: string, question: string): Quantity | undefined {
  const formatted = formatValue(value)
  const number = numberOf(value)
  if (formatted === undefined) return undefined
  if (unit === '') return { normalized: formatted, number }
  if (number === undefined || /\b(?:or|not)\b/i.test(unit)) return undefined

  const [name, fit] = [normalizeUnit(unit), unitFit(unit, question)]
  // Where no percentage is asked for, 50% is a half.
  if (name === 'percent' && fit === 'unknown') return describe(multiply(value, decimal('0.01')), '', question)
  const normalized = fit === 'asked' ? formatted : `${formatted} ${name}`
  return { normalized, number, unit: { name, measure: leadingUnit(unit)?.name, fit } }
}

/** Undefined for text that is no number or expression. */
export function readQuantity(text: string, question: string): Quantity | undefined {
  const plain = text.replace(UNIT_IN_BRACKETS, ' $1')
  const [, sign = '', currency = '', unsigned = plain] = plain.match(CURRENCY_FIRST) ?? []
  const [amount, words] = splitUnit(sign + inDigits(unsigned), question)
  const value = evaluate(withPlainDigits(amount))
  if (!value) return undefined

  // In "how many million", the word is the unit.
  const [multiplier, factor] = MULTIPLIERS.find(([word]) => word.test(words)) ?? []
  const isAsked =
    multiplier && question.split(/\b(?:many|in) /).some((rest) => multiplier.test(rest.replace(/s\b/, '')))
  const scaled = factor && !isAsked ? multiply(value, decimal(factor)) : value
  const rest = multiplier ? words.replace(multiplier, '').trim() : words
  const repeatsCurrency = currency !== '' && leadingUnit(rest)?.name === leadingUnit(currency)?.name
  return describe(scaled, repeatsCurrency ? rest : `${currency} ${rest}`.trim(), question)
}
