import { formatUsd } from '../../../src/core/money.ts'
import { differenceInPoints, formatRate, signedPoints } from '../../../src/core/rates.ts'
import {
  duration,
  formatCost,
  formatDate,
  formatInteger,
  formatP,
  percent,
  proseList,
  scoreRange,
} from '../../components/format.ts'

const prices = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD', maximumFractionDigits: 6 })
const ticks = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 })

/** The size of a difference between two rates: "3.8 points". */
export function points(difference: number): string {
  const size = differenceInPoints(difference, 1)
  if (size === 0) return 'under 0.1 points'
  return `${size} ${size === 1 ? 'point' : 'points'}`
}

/** Values as they stand alone, in a cell or on a chart. */
export const format = {
  integer: formatInteger,
  percent,
  rate: formatRate,
  scoreRange,
  signedPoints,
  ratio: (ratio: number): string => `${ratio.toFixed(2)}×`,
  p: formatP,
  usd: formatUsd,
  cost: formatCost,
  price: (usd: number): string => prices.format(usd),
  costTick: (usd: number): string => `$${ticks.format(usd)}`,
  duration,
  date: formatDate,
  list: proseList,
  between: (low: string, high: string): string => `${low} to ${high}`,
}
