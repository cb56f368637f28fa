// Charts of one line, which stand in a table's rows. Their positions are percentages, so they fit any column.
import type { Interval } from '../../src/scoring/statistics.ts'
import { type Html, html } from './html.ts'

export interface Range {
  value: number
  interval: Interval
  /** The ends of the scale. */
  domain: Interval
  /** Where to draw guide lines. */
  guides: number[]
  /** Drawn hollow and grey: a script, an unranked model, or a difference that may be chance. */
  muted: boolean
}

export function rangeBar({ value, interval, domain: [from, to], guides, muted }: Range): Html {
  const at = (position: number): string => `${Number((((position - from) / (to - from)) * 100).toFixed(1))}%`
  return html`<svg class="range${muted && ' muted'}" aria-hidden="true">${guides.map(
    (guide) => html`<line class="guide" x1="${at(guide)}" x2="${at(guide)}" y2="100%"/>`,
  )}<line x1="${at(interval[0])}" x2="${at(interval[1])}" y1="50%" y2="50%"/><circle cx="${at(value)}" cy="50%" r="3.5"/></svg>`
}
