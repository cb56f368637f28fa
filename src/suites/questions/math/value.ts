// The value of an expression: an exact fraction where it has one, and always its floating-point value at sample points.
// Two expressions that agree at those points are taken to be the same, which needs no algebra and bounds the work.
import { hashSeed } from '../../../core/random.ts'

type Fraction = [numerator: bigint, denominator: bigint]

export interface Value {
  exact?: Fraction
  /** NaN where it is undefined, or cannot be computed precisely enough to compare. */
  samples: number[]
}

/** The negative point tells |x| from x. Points near 1 keep high powers in range. */
const SAMPLE_POINTS = [0.6, 1.1, -0.9]

const MAX_BITS = 4096
/** Reducing a fraction takes time that grows with the square of its smaller part's length. */
const MAX_SMALLER_PART = 2n ** 1024n
const MAX_FACTORIAL = 170

/** Samples are compared to 12 digits, so a term that is this much smaller than another would go unnoticed. */
const MAX_TERM_RATIO = 1e9
const DIGITS = 12

const UNDEFINED: Value = { samples: SAMPLE_POINTS.map(() => Number.NaN) }

const magnitude = (number: bigint): bigint => (number < 0n ? -number : number)
const bitsOf = ([numerator, denominator]: Fraction): number => (magnitude(numerator) | denominator).toString(2).length

export function greatestCommonDivisor(first: bigint, second: bigint): bigint {
  let [larger, smaller] = [magnitude(first), magnitude(second)]
  while (smaller > 0n) [larger, smaller] = [smaller, larger % smaller]
  return larger
}

export function constant(number: number): Value {
  return { samples: SAMPLE_POINTS.map(() => number) }
}

function fraction(numerator: bigint, denominator: bigint): Value {
  const isTooLarge = magnitude(numerator) > MAX_SMALLER_PART && magnitude(denominator) > MAX_SMALLER_PART
  if (denominator === 0n || isTooLarge) return UNDEFINED
  const divisor = greatestCommonDivisor(numerator, denominator) * (denominator < 0n ? -1n : 1n)
  const exact: Fraction = [numerator / divisor, denominator / divisor]
  return bitsOf(exact) > MAX_BITS ? UNDEFINED : { exact, ...constant(Number(exact[0]) / Number(exact[1])) }
}

/** A number such as 12, 0.5 or 4.5e33, whose exponent has at most three digits. */
export function decimal(text: string): Value {
  const [mantissa = '', exponent = '0'] = text.toLowerCase().split('e')
  const [whole, decimals = ''] = mantissa.split('.')
  const shift = BigInt(Number(exponent) - decimals.length)
  const digits = BigInt(whole + decimals)
  return shift < 0n ? fraction(digits, 10n ** -shift) : fraction(digits * 10n ** shift, 1n)
}

export function variable(name: string): Value {
  return { samples: SAMPLE_POINTS.map((point, index) => point + hashSeed(index, name) / 2 ** 34) }
}

export function apply(operation: (operand: number) => number, { samples }: Value): Value {
  return { samples: samples.map((sample) => operation(sample)) }
}

function combine(left: Value, right: Value, operation: (left: number, right: number) => number): Value {
  return { samples: left.samples.map((sample, index) => operation(sample, right.samples[index] ?? Number.NaN)) }
}

function addSamples(left: number, right: number): number {
  const [smaller, larger] = [Math.min(Math.abs(left), Math.abs(right)), Math.max(Math.abs(left), Math.abs(right))]
  return smaller > 0 && larger / smaller > MAX_TERM_RATIO ? Number.NaN : left + right
}

export function add(left: Value, right: Value): Value {
  if (!left.exact || !right.exact) return combine(left, right, addSamples)
  const [[a, b], [c, d]] = [left.exact, right.exact]
  return fraction(a * d + c * b, b * d)
}

export function multiply(left: Value, right: Value): Value {
  if (!left.exact || !right.exact) return combine(left, right, (first, second) => first * second)
  return fraction(left.exact[0] * right.exact[0], left.exact[1] * right.exact[1])
}

export function power(base: Value, exponent: Value): Value {
  if (!base.exact || exponent.exact?.[1] !== 1n) return combine(base, exponent, Math.pow)
  const times = magnitude(exponent.exact[0])
  if (Number(times) * (bitsOf(base.exact) - 1) > MAX_BITS || times > MAX_BITS) return UNDEFINED
  const [numerator, denominator] = [base.exact[0] ** times, base.exact[1] ** times]
  return exponent.exact[0] < 0n ? fraction(denominator, numerator) : fraction(numerator, denominator)
}

export const negate = (value: Value): Value => multiply(fraction(-1n, 1n), value)
export const divide = (left: Value, right: Value): Value => multiply(left, power(right, fraction(-1n, 1n)))

export function factorial({ exact }: Value): Value {
  if (exact?.[1] !== 1n || exact[0] < 0n || exact[0] > MAX_FACTORIAL) return UNDEFINED
  let product = 1n
  for (let factor = 2n; factor <= exact[0]; factor++) product *= factor
  return fraction(product, 1n)
}

/** The number that a value without variables is. */
export function numberOf({ samples: [first, ...others] }: Value): number | undefined {
  return others.every((sample) => sample === first) ? first : undefined
}

/** The same text for equal values. Undefined for one that could not be computed. */
export function formatValue(value: Value): string | undefined {
  if (value.exact) return value.exact[1] === 1n ? String(value.exact[0]) : value.exact.join('/')
  // Overflow and underflow make unlike expressions alike.
  if (!value.samples.some((sample) => Number.isFinite(sample) && sample !== 0)) return undefined
  const rounded = value.samples.map((sample) => Number(sample.toPrecision(DIGITS)))
  const number = numberOf({ samples: rounded })
  if (number === undefined) return `f(${rounded.join(' ')})`
  // A root that comes out even, as √4 does, is that number.
  const isShort = Math.abs(number) < MAX_TERM_RATIO && number === Number(number.toPrecision(DIGITS - 4))
  return isShort ? formatValue(decimal(String(number))) : `≈${number}`
}
