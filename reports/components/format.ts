// Numbers and lists, as a sentence would have them.
import { formatRate, NOTHING } from '../../src/core/rates.ts'
import { type Content, type Html, html, join } from './html.ts'

export { formatRate as points, formatRateRange as span, NOTHING } from '../../src/core/rates.ts'

const whole = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 })
const days = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' })

export function integer(value: number): string {
  return whole.format(value)
}

/** An estimate, to two digits. */
export function roughly(value: number): string {
  return `about ${integer(Number(value.toPrecision(2)))}`
}

/** "1 task", "1,200 tasks". */
export function count(value: number, singular: string, plural = `${singular}s`): string {
  return `${integer(value)} ${value === 1 ? singular : plural}`
}

const SMALL_NUMBERS = ['no', 'one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine']

/** A number that opens a sentence. */
export function spelt(value: number): string {
  return capitalise(SMALL_NUMBERS[value] ?? integer(value))
}

/** "91.7%", and "100%" without an idle decimal. */
export function percent(rate: number | null): string {
  return rate === null ? NOTHING : `${Number(formatRate(rate, 1))}%`
}

/** A difference of rates in points, with its sign. */
export function signed(difference: number, digits = 0): string {
  const size = Number(Math.abs(difference * 100).toFixed(digits))
  if (size === 0) return '0'
  return `${difference > 0 ? '+' : '−'}${size}`
}

export function duration(milliseconds: number | null): string {
  if (milliseconds === null) return NOTHING
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`
  return milliseconds < 120_000 ? `${(milliseconds / 1000).toFixed(1)} s` : `${(milliseconds / 60_000).toFixed(1)} min`
}

export function day(time: number): string {
  return days.format(time)
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1)
}

export function shorten(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text
}

/** "a, b and c", or "a, b and 5 more" when there are over `most`. */
export function list(items: readonly Content[], most = 4): Html {
  const shown = items.length > most ? [...items.slice(0, most - 1), `${integer(items.length - most + 1)} more`] : items
  return shown.length < 2 ? html`${shown}` : html`${join(shown.slice(0, -1), ', ')} and ${shown.at(-1)}`
}

export function chance(p: number): string {
  if (p < 0.001) return '< 0.001'
  return p.toFixed(p < 0.1 ? 3 : 2)
}

export function pValue(p: number): string {
  return p < 0.001 ? `p ${chance(p)}` : `p = ${chance(p)}`
}
