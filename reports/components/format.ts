// Formats numbers, dates and lists in English. A report goes through its `Wording`, which has each language's own.

import { formatUsd, type Nano, toUsd } from '../../src/core/money.ts'
import { formatPercent, formatRate, NOTHING } from '../../src/core/rates.ts'
import { type Content, type Html, html, join } from './html.ts'

export { formatPercent as percent, signedPoints } from '../../src/core/rates.ts'

const integers = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 })
const dates = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' })

export function formatInteger(value: number): string {
  return integers.format(value)
}

/** "17.5–100.0", for a table. As precise as the score beside it, which could otherwise seem to lie outside it. */
export function scoreRange(low: number, high: number): string {
  return `${formatRate(low, 1)}–${formatRate(high, 1)}`
}

/** "17.5–100%", for a sentence. */
export function percentRange(low: number, high: number): string {
  return `${Number(formatRate(low, 1))}–${formatPercent(high)}`
}

/** An estimate, to two digits. */
export function roughly(value: number): string {
  return `about ${formatInteger(Number(value.toPrecision(2)))}`
}

/** "1 task", "1,200 tasks". */
export function count(value: number, noun: string): string {
  return `${formatInteger(value)} ${noun}${value === 1 ? '' : 's'}`
}

const SMALL_NUMBERS = ['no', 'one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine']

/** A number at the start of a sentence: "Three", "12". */
export function spellNumber(value: number): string {
  return capitalise(SMALL_NUMBERS[value] ?? formatInteger(value))
}

export function formatCost(cost: Nano | null): string {
  return formatUsd(toUsd(cost))
}

export function duration(milliseconds: number | null): string {
  if (milliseconds === null) return NOTHING
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`
  return milliseconds < 120_000 ? `${(milliseconds / 1000).toFixed(1)} s` : `${(milliseconds / 60_000).toFixed(1)} min`
}

export function formatDate(time: number): string {
  return dates.format(time)
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1)
}

export function shorten(text: string, max: number): string {
  return text.length > max ? `${text.slice(0, max - 1).toWellFormed()}…` : text
}

/** "a, b and c", or "a, b and 5 more" when there are over `max`. */
export function proseList(items: readonly Content[], max = 4): Html {
  const shown =
    items.length > max ? [...items.slice(0, max - 1), `${formatInteger(items.length - max + 1)} more`] : items
  return shown.length < 2 ? html`${shown}` : html`${join(shown.slice(0, -1), ', ')} and ${shown.at(-1)}`
}

export function formatP(p: number): string {
  return p < 0.001 ? '< 0.001' : p.toFixed(p < 0.1 ? 3 : 2)
}

/** "p = 0.031", "p < 0.001". */
export function pValue(p: number): string {
  return p < 0.001 ? `p ${formatP(p)}` : `p = ${formatP(p)}`
}
