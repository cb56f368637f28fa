import * as Plot from '@observablehq/plot'
import { extent } from '../../src/scoring/statistics.ts'
import { COLOURS, marginFor } from './figure.ts'

export interface Series {
  label: string
  colour: string
  dashed?: boolean
  points: { time: number; value: number; tip: string }[]
}

interface TimeChart {
  /** Of the vertical axis. */
  title: string
  series: Series[]
  domain: [number, number]
  format(value: number): string
}

const DAY_MS = 86_400_000

/** Formats times in UTC, as finely as a stretch of this length needs. */
export function timeFormat(spanMs: number): (time: number) => string {
  const day = spanMs > DAY_MS && ({ day: 'numeric', month: 'short' } as const)
  const hour = spanMs < 12 * DAY_MS && ({ hour: '2-digit', minute: '2-digit' } as const)
  const second = spanMs < 15 * 60_000 && ({ second: '2-digit' } as const)
  const { format } = new Intl.DateTimeFormat('en-GB', { ...day, ...hour, ...second, timeZone: 'UTC' })
  return format
}

/** Lines over time. Their labels stand above the chart, where they cannot meet the lines or each other. */
export function timeChart({ title, series, domain, format }: TimeChart, width: number): Plot.PlotOptions {
  const [first, last] = extent(series.flatMap(({ points }) => points.map(({ time }) => time))) ?? [0, 0]
  const levels = Plot.scale({ y: { domain, nice: 4 } }).domain as [number, number]
  const ticks = [0, 1, 2, 3, 4].map((step) => levels[0] + (step * (levels[1] - levels[0])) / 4)
  const marginLeft = marginFor(ticks.map(format))
  const steps = width < 500 ? 2 : 4
  const formatTime = timeFormat(last - first)
  const spaced = Array.from({ length: steps + 1 }, (_, step) => first + (step * (last - first)) / steps)
  const times = [...new Map(spaced.map((time) => [formatTime(time), time])).values()]
  const lines = series.flatMap(({ label, colour, dashed, points }, index) => [
    Plot.line(points, {
      x: 'time',
      y: 'value',
      stroke: colour,
      strokeWidth: 2,
      strokeDasharray: dashed ? '5 3' : undefined,
    }),
    Plot.dot(points, { x: 'time', y: 'value', title: 'tip', r: 3, fill: colour }),
    series.length > 1 &&
      Plot.text([`${dashed ? '- -' : '—'} ${label}`], {
        frameAnchor: 'top-right',
        dx: 30 - 84 * (series.length - 1 - index),
        dy: -28,
        fill: colour,
      }),
  ])
  return {
    height: 230,
    marginTop: 32,
    marginLeft,
    marginRight: 44,
    x: { type: 'linear', axis: null, label: null, inset: 10 },
    y: { domain: levels, axis: null, label: null },
    marks: [
      Plot.ruleY(ticks, { stroke: COLOURS.rule }),
      Plot.axisY(ticks, { tickFormat: format, tickSize: 0, fill: COLOURS.quiet }),
      Plot.axisX(times, { tickFormat: formatTime, color: COLOURS.quiet }),
      Plot.text([`↑ ${title}`], { frameAnchor: 'top-left', dx: 1 - marginLeft, dy: -28, fill: COLOURS.quiet }),
      lines.filter((mark) => mark !== false),
    ],
  }
}
