import { fail } from './values.ts'

/** A Python int is a bigint here, and a float is a number. */
export type Operand = bigint | number

/** A larger integer would take long to compute, and then fail to convert to a float anyway. */
const MAX_BITS = 100_000

export function toFloat(operand: Operand): number {
  const value = Number(operand)
  return typeof operand === 'bigint' && !Number.isFinite(value) ? fail('int too large to convert to float') : value
}

function floorDivide(left: number, right: number): number {
  if (right === 0) fail('float floor division by zero')
  // Python starts from the exact remainder, so 1 // 0.1 is 9 where flooring 1 / 0.1 would give 10.
  const remainder = left % right
  const borrows = remainder !== 0 && remainder < 0 !== right < 0
  const quotient = Math.round((left - remainder) / right) - (borrows ? 1 : 0)
  return quotient === 0 ? 0 * (left / right) : quotient
}

function power(base: number, exponent: number): number {
  if (base === 0 && exponent < 0) fail('0.0 cannot be raised to a negative power')
  if (base < 0 && !Number.isInteger(exponent)) fail("float() argument must be a string or a real number, not 'complex'")
  const result = base ** exponent
  return Number.isFinite(result) ? result : fail("(34, 'Numerical result out of range')")
}

function onFloats(operator: string, left: number, right: number): number {
  if (operator === '+') return left + right
  if (operator === '-') return left - right
  if (operator === '*') return left * right
  if (operator === '/') return right === 0 ? fail('float division by zero') : left / right
  return operator === '//' ? floorDivide(left, right) : power(left, right)
}

function checkBits(bits: number): void {
  if (bits > MAX_BITS) fail('int too large to convert to float')
}

function bitsOf(value: bigint): number {
  return value >= -1n && value <= 1n ? 0 : value.toString(16).length * 4
}

function onInts(operator: string, left: bigint, right: bigint): Operand {
  if (operator === '+') return left + right
  if (operator === '-') return left - right
  if (operator === '*') {
    checkBits(bitsOf(left) + bitsOf(right))
    return left * right
  }
  if (operator === '/') return right === 0n ? fail('division by zero') : toFloat(left) / toFloat(right)
  if (operator === '//') {
    if (right === 0n) fail('integer division or modulo by zero')
    const borrows = left % right !== 0n && left < 0n !== right < 0n
    return left / right - (borrows ? 1n : 0n)
  }
  if (right < 0n) return power(toFloat(left), toFloat(right))
  checkBits(bitsOf(left) * Number(right))
  return left ** right
}

export function apply(operator: string, left: Operand, right: Operand): Operand {
  if (typeof left === 'bigint' && typeof right === 'bigint') return onInts(operator, left, right)
  return onFloats(operator, toFloat(left), toFloat(right))
}
