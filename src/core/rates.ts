// The one way to round a rate for display, on a page or in a terminal.

/** Shown in place of a missing value. */
export const NOTHING = '–'

/** Two ways to one value, such as 3.75, may end a floating-point error apart, on either side of the half. */
function rounded(value: number, digits: number): number {
  return Math.round(value * 10 ** digits + 1e-6) / 10 ** digits
}

/** A rate in points out of 100. Rounding never turns a near miss into a perfect or an empty score. */
export function formatRate(rate: number | null, digits = 0): string {
  if (rate === null) return NOTHING
  const step = 10 ** -digits
  const value = rate > 1e-9 && rate < 1 - 1e-9 ? Math.min(100 - step, Math.max(step, rate * 100)) : rate * 100
  return rounded(value, digits).toFixed(digits)
}

/** "91.7%", and "100%" without a trailing zero. */
export function formatPercent(rate: number | null): string {
  return rate === null ? NOTHING : `${Number(formatRate(rate, 1))}%`
}

/** The size of a difference between two rates, in points. Unlike a rate, a small one does round to 0. */
export function differenceInPoints(difference: number, digits = 0): number {
  return rounded(Math.abs(difference * 100), digits)
}

/** A difference of rates in points, with its sign. */
export function signedPoints(difference: number, digits = 0): string {
  const size = differenceInPoints(difference, digits)
  return size === 0 ? '0' : `${difference > 0 ? '+' : '−'}${size}`
}
