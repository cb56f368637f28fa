// How Python formats and rounds numbers. τ²-bench's tool outputs and verdicts depend on both.

/** A number written like `2.0`. Python keeps it apart from `2`, and JavaScript would not. */
export class WholeFloat {
  constructor(readonly value: number) {}

  toJSON(): number {
    return this.value
  }
}

/** A value as a number, if it is one. Python counts booleans as numbers. */
export function numberOf(value: unknown): number | undefined {
  if (value instanceof WholeFloat) return value.value
  return typeof value === 'number' || typeof value === 'boolean' ? Number(value) : undefined
}

export function isFloat(value: unknown): boolean {
  return value instanceof WholeFloat || (typeof value === 'number' && !Number.isInteger(value))
}

/** Python's `repr` of a float: `4.0`, `-0.0`, `1e+16`, `1e-05`. */
export function floatText(value: number): string {
  if (Number.isNaN(value)) return 'nan'
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf'
  if (Object.is(value, -0)) return '-0.0'
  const size = Math.abs(value)
  if (size >= 1e16 || (size > 0 && size < 1e-4)) return value.toExponential().replace(/([+-])(\d)$/, '$10$2')
  return Number.isInteger(value) ? `${value}.0` : String(value)
}

/** A number as it was given: `2` or `2.0`. */
export function numberText(value: number | WholeFloat): string {
  if (value instanceof WholeFloat) return floatText(value.value)
  return Number.isInteger(value) ? BigInt(value).toString() : floatText(value)
}

/** Python's `f'{value:.2f}'`: it rounds the exact binary value, and a true tie goes to the even digit. */
export function twoDecimals(value: number): string {
  if (!Number.isFinite(value)) return floatText(value)
  if (Number.isInteger(value)) return `${BigInt(value)}.00`
  // Only odd eighths are ties in binary. `toFixed` rounds them away from zero, which is wrong for .125 and .625.
  const tiesDown = Math.abs(value * 8) % 4 === 1
  return tiesDown ? value.toFixed(3).slice(0, -1) : value.toFixed(2)
}

/** Python's `round(value, 2)`. */
export function round2(value: number): number {
  return Number.isFinite(value) && !Number.isInteger(value) ? Number(twoDecimals(value)) : value
}
