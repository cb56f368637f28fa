import type { Interval } from '../../src/scoring/statistics.ts'
import { type Html, html } from './html.ts'

interface IntervalBar {
  value: number
  interval: Interval
  /** The ends of the scale. */
  domain: Interval
  /** Where to draw guide lines. */
  guides: number[]
  /** Drawn hollow and grey: a baseline, an unranked model, or a difference that may be chance. */
  muted: boolean
}

/** A value and its interval, drawn in a table cell. Positions are percentages, so it fits a column of any width. */
export function intervalBar({ value, interval, domain: [from, to], guides, muted }: IntervalBar): Html {
  const at = (position: number): string => `${Number((((position - from) / (to - from)) * 100).toFixed(1))}%`
  const guideLines = guides.map((guide) => html`<line class="guide" x1="${at(guide)}" x2="${at(guide)}" y2="100%"/>`)
  return html`<svg class="range${muted && ' muted'}" aria-hidden="true">${guideLines}<line x1="${at(interval[0])}" x2="${at(interval[1])}" y1="50%" y2="50%"/><circle cx="${at(value)}" cy="50%" r="3.5"/></svg>`
}
