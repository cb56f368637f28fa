import * as Plot from '@observablehq/plot'
import { groupBy, type Standing } from '../../../src/scoring/leaderboard.ts'
import { formatUsd } from '../../../src/scoring/money.ts'
import { extent } from '../../../src/scoring/statistics.ts'
import { type Priced, scoreOf } from '../../findings.ts'
import { COLOURS } from '../../parts/figure.ts'
import { briefNames, modelText } from '../../parts/labels.ts'
import { type Point, placeLabels, trail } from '../../parts/placement.ts'
import { percent } from '../../parts/words.ts'

const MARGIN = { top: 44, right: 4, bottom: 44, left: 40 }
const tickNumber = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 2 })

interface Axis {
  place(cost: number | null): number
  ticks: { x: number; text: string }[]
  /** Where a lane meets the scale. */
  borders: number[]
}

/** Round costs between two ends, as many as fit. */
function roundCosts(low: number, high: number, most: number): number[] {
  const first = Math.floor(Math.log10(low))
  const decades = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, index) => 10 ** (first + index))
  const choices = [[1, 2, 5], [1, 3], [1]].map((digits) =>
    decades.flatMap((decade) => digits.map((digit) => digit * decade)).filter((cost) => cost >= low && cost <= high),
  )
  const ticks = choices.find(({ length }) => length <= most) ?? choices.at(-1) ?? []
  return ticks.filter((_, index) => index % Math.ceil(ticks.length / most) === 0)
}

/** A logarithmic scale has no place for zero or for unknown, so each of those gets a lane beside it. */
function costAxis(costs: (number | null)[], width: number, narrow: boolean): Axis {
  const paid = extent(costs.flatMap((cost) => cost || []))
  const [hasFree, hasUnknown] = [costs.includes(0), costs.includes(null)]
  const room = width - MARGIN.left - MARGIN.right
  const lane = paid ? (narrow ? 56 : 84) : room / (Number(hasFree) + Number(hasUnknown))
  const left = MARGIN.left + (hasFree ? lane : 0)
  const right = width - MARGIN.right - (hasUnknown ? lane : 0)
  const [low, high] = paid ? [paid[0] / 1.8, paid[1] * 1.8] : [1, 10]
  const place = (cost: number | null): number => {
    if (cost === null) return right + lane / 2
    return cost === 0 ? left - lane / 2 : left + ((right - left) * Math.log(cost / low)) / Math.log(high / low)
  }
  const scale = (paid ? roundCosts(low, high, Math.floor((right - left) / 64)) : [])
    .map((cost) => ({ x: place(cost), text: `$${tickNumber.format(cost)}` }))
    .filter(({ x }) => x > left + 12 && x < right - 20)
  const lanes = [hasFree && { x: place(0), text: 'free' }, hasUnknown && { x: place(null), text: 'unknown' }]
  return {
    place,
    ticks: [...scale, ...lanes.filter((tick) => tick !== false)],
    borders: [hasFree && left, hasUnknown && right].filter((border) => border !== false),
  }
}

/** Rows must come in the order in which they deserve a label. Everything is laid out in pixels, which labels need. */
export function costChart(rows: Standing[], frontier: Priced[], width: number, narrow: boolean): Plot.PlotOptions {
  const height = rows.length > 12 ? 520 : 380
  const floor = height - MARGIN.bottom
  const axis = costAxis(
    rows.map(({ costPerRunUsd }) => costPerRunUsd),
    width,
    narrow,
  )
  const lowest = Math.min(0.6, Math.max(0, Math.floor(((extent(rows.map(scoreOf))?.[0] ?? 0) - 0.04) * 5) / 5))
  const yOf = (score: number): number => floor - 10 - ((score - lowest) / (1 - lowest)) * (floor - 10 - MARGIN.top)
  const pointOf = (row: Standing): Point => ({ x: axis.place(row.costPerRunUsd), y: yOf(scoreOf(row)) })
  const step = lowest >= 0.4 ? 0.1 : 0.2
  const levels = Array.from({ length: Math.round((1 - lowest) / step) + 1 }, (_, index) => lowest + index * step)

  const names = briefNames(narrow || rows.length > 10 ? rows.map(({ model }) => model) : [])
  const spots = groupBy(rows, (row) => `${Math.round(pointOf(row).x)} ${Math.round(pointOf(row).y)}`)
  const dots = [...spots.values()].flatMap(([row, ...hidden]) => {
    if (!row) return []
    const text =
      modelText(names.get(row.model) ?? row.model, narrow ? 24 : 36) + (hidden.length > 0 ? ` +${hidden.length}` : '')
    const tips = [row, ...hidden].map(
      (each) => `${modelText(each.model, 200)}: ${percent(each.mean)}, ${formatUsd(each.costPerRunUsd)} a run`,
    )
    const style = frontier.some((best) => best === row) ? 'best' : row.scripted || row.rank === null ? 'aside' : 'other'
    return [{ ...pointOf(row), text, tip: tips.join('\n'), style }]
  })
  // The frontier is a staircase: between two models' costs, the best that money buys is the cheaper one's score.
  const stairs = frontier
    .map(pointOf)
    .flatMap((point, index, all) => [point, { x: all[index + 1]?.x ?? point.x, y: point.y }])
  const lines = stairs.flatMap((point, index) => trail(point, stairs[index + 1] ?? point))
  const labels = placeLabels(dots, { left: MARGIN.left + 2, right: width, top: 18, bottom: floor - 10 }, lines)

  const styled = (wanted: string): typeof dots => dots.filter(({ style }) => style === wanted)
  const dot = { x: 'x', y: 'y', r: 4.5, title: 'tip' }
  return {
    height,
    margin: 0,
    x: { type: 'identity', axis: null },
    y: { type: 'identity', axis: null },
    marks: [
      Plot.ruleY(levels, { y: yOf, x1: MARGIN.left, x2: width - MARGIN.right, stroke: COLOURS.rule }),
      Plot.ruleX(axis.borders, { y1: MARGIN.top, y2: floor, stroke: COLOURS.quiet, strokeDasharray: '2 4' }),
      Plot.ruleX(axis.ticks, { x: 'x', y1: floor - 10, y2: floor - 4, stroke: COLOURS.quiet }),
      Plot.text(levels, {
        x: MARGIN.left - 6,
        y: yOf,
        text: (level: number) => `${Math.round(level * 100)}%`,
        textAnchor: 'end',
        fill: COLOURS.quiet,
      }),
      Plot.text(axis.ticks, { x: 'x', y: floor + 8, text: 'text', fill: COLOURS.quiet }),
      Plot.text(['↑ Score'], { x: 1, y: 9, textAnchor: 'start', fill: COLOURS.quiet }),
      Plot.text(['Cost per run →'], {
        x: width - MARGIN.right,
        y: height - 12,
        textAnchor: 'end',
        fill: COLOURS.quiet,
      }),
      Plot.line(stairs, { x: 'x', y: 'y', stroke: COLOURS.good, strokeWidth: 1.5 }),
      Plot.link(
        labels.flatMap(({ leader }) => (leader ? [leader] : [])),
        {
          x1: ([from]) => from.x,
          y1: ([from]) => from.y,
          x2: ([, to]) => to.x,
          y2: ([, to]) => to.y,
          stroke: COLOURS.quiet,
          strokeWidth: 0.75,
        },
      ),
      Plot.dot(styled('aside'), { ...dot, r: 4, fill: COLOURS.paper, stroke: COLOURS.quiet }),
      Plot.dot(styled('other'), { ...dot, fill: COLOURS.quiet, stroke: COLOURS.paper, strokeWidth: 1 }),
      Plot.dot(styled('best'), { ...dot, r: 5.5, fill: COLOURS.good, stroke: COLOURS.paper, strokeWidth: 1 }),
      Plot.text(labels, {
        x: ({ at }) => at.x,
        y: ({ at }) => at.y,
        text: 'text',
        fill: COLOURS.ink,
        stroke: COLOURS.paper,
        strokeWidth: 4,
      }),
    ],
  }
}
