import type { Interval } from '../../scoring/statistics.ts'

/** A low and a high cost in nano-dollars, or null if it is unknown. */
export type CostRange = Interval | null

export function addRanges(ranges: CostRange[]): CostRange {
  const total: Interval = [0, 0]
  for (const range of ranges) {
    if (!range) return null
    total[0] += range[0]
    total[1] += range[1]
  }
  return total
}

export function scaleRange(range: CostRange, low: number, high = low): CostRange {
  return range && [range[0] * low, range[1] * high]
}

/** The range of any one of these. */
export function eitherRange(ranges: CostRange[]): CostRange {
  const known = ranges.filter((range) => range !== null)
  if (known.length < ranges.length) return null
  if (known.length === 0) return [0, 0]
  return [Math.min(...known.map(([low]) => low)), Math.max(...known.map(([, high]) => high))]
}
