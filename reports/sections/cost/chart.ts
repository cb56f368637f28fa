import * as Plot from '@observablehq/plot'
import { groupBy } from '../../../src/core/group-by.ts'
import type { Standing } from '../../../src/scoring/leaderboard.ts'
import { COLOURS } from '../../components/figure.ts'
import { boxesAlong, type Pixel, type PlacedLabel, placeLabels } from '../../components/label-placement.ts'
import { modelText, shortNames } from '../../components/labels.ts'
import { scoreOf } from '../../findings.ts'
import type { Wording } from '../../text/index.ts'
import { costAxis, MARGIN, scoreAxis } from './axes.ts'

const DOT_STYLES = {
  muted: { r: 4, fill: COLOURS.paper, stroke: COLOURS.quiet },
  other: { r: 4.5, fill: COLOURS.quiet, stroke: COLOURS.paper, strokeWidth: 1 },
  best: { r: 5.5, fill: COLOURS.good, stroke: COLOURS.paper, strokeWidth: 1 },
}

interface Dot extends Pixel {
  text: string
  tip: string
  style: keyof typeof DOT_STYLES
}

/** Models on the very same spot share a dot, which is named for the first. */
function dotsOf(
  wording: Wording,
  rows: Standing[],
  frontier: Standing[],
  pointOf: (row: Standing) => Pixel,
  narrow: boolean,
): Dot[] {
  const { dotTip, sharedDot } = wording.text.cost
  const tipOf = ({ model, mean, costPerRunUsd }: Standing): string =>
    dotTip(modelText(model, 200, wording), mean, costPerRunUsd)
  const unlabelled = rows.map(({ model }) => model).filter((model) => !wording.labels.has(model))
  const names = shortNames(narrow || rows.length > 10 ? unlabelled : [])
  const spots = groupBy(rows, (row) => `${Math.round(pointOf(row).x)} ${Math.round(pointOf(row).y)}`)
  return [...spots.values()].flatMap((sharing) => {
    const [row, ...hidden] = sharing
    if (!row) return []
    const name = modelText(names.get(row.model) ?? row.model, narrow ? 24 : 36, wording)
    const plain = row.scripted || row.rank === null ? 'muted' : 'other'
    return {
      ...pointOf(row),
      text: hidden.length > 0 ? sharedDot(name, hidden.length) : name,
      tip: sharing.map(tipOf).join('\n'),
      style: frontier.includes(row) ? 'best' : plain,
    }
  })
}

function labelMarks(labels: PlacedLabel[]): Plot.Markish[] {
  const leaders = labels.flatMap(({ leader }) => (leader ? [[leader[0].x, leader[0].y, leader[1].x, leader[1].y]] : []))
  const style = { text: 'text', fill: COLOURS.ink, stroke: COLOURS.paper, strokeWidth: 4 }
  const texts = [...groupBy(labels, ({ anchor }) => anchor)].map(([textAnchor, anchored]) =>
    Plot.text(anchored, { ...style, x: ({ at }) => at.x, y: ({ at }) => at.y, textAnchor }),
  )
  return [texts, Plot.link(leaders, { x1: '0', y1: '1', x2: '2', y2: '3', stroke: COLOURS.quiet, strokeWidth: 0.75 })]
}

/** Earlier rows are labelled first. The chart is laid out in pixels, because placing the labels needs them. */
export function costChart(
  wording: Wording,
  rows: Standing[],
  frontier: Standing[],
  width: number,
  narrow: boolean,
): Plot.PlotOptions {
  const height = rows.length > 12 ? 520 : 370
  const [floor, right] = [height - MARGIN.bottom, width - MARGIN.right]
  const costs = costAxis(wording, rows, width, narrow)
  const scores = scoreAxis(rows.map(scoreOf), floor)
  const pointOf = (row: Standing): Pixel => ({ x: costs.toPixel(row.costPerRunUsd), y: scores.toPixel(scoreOf(row)) })
  const dots = dotsOf(wording, rows, frontier, pointOf, narrow)

  // The frontier is a staircase: between two models' costs, the best available score is the cheaper one's.
  const stairs = frontier
    .map(pointOf)
    .flatMap((point, index, all) => [point, { x: all[index + 1]?.x ?? point.x, y: point.y }])
  const lines = stairs.flatMap((point, index) => boxesAlong(point, stairs[index + 1] ?? point))
  const labels = placeLabels(dots, { left: MARGIN.left + 2, right: width, top: 18, bottom: floor }, lines)

  const dotMarks = Object.entries(DOT_STYLES).map(([name, style]) => {
    const styled = dots.filter((dot) => dot.style === name)
    return Plot.dot(styled, { ...style, x: 'x', y: 'y', title: 'tip' })
  })
  const { terms } = wording.text
  const quiet = { fill: COLOURS.quiet }
  return {
    height,
    margin: 0,
    x: { type: 'identity', axis: null },
    y: { type: 'identity', axis: null },
    marks: [
      Plot.ruleY(scores.levels, { y: scores.toPixel, x1: MARGIN.left, x2: right, stroke: COLOURS.rule }),
      Plot.ruleX(costs.borders, { y1: MARGIN.top, y2: floor, stroke: COLOURS.rule, strokeWidth: 2 }),
      Plot.ruleX(costs.ticks, { x: 'x', y1: floor, y2: floor + 6, stroke: COLOURS.quiet }),
      Plot.text(scores.levels, {
        ...quiet,
        x: MARGIN.left - 6,
        y: scores.toPixel,
        text: wording.format.percent,
        textAnchor: 'end',
      }),
      Plot.text(costs.ticks, { ...quiet, x: 'x', y: floor + 18, text: 'text' }),
      Plot.text([`↑ ${terms.score}`], { ...quiet, x: 1, y: 9, textAnchor: 'start' }),
      Plot.text([`${terms.costPerRun} →`], { ...quiet, x: right, y: height - 12, textAnchor: 'end' }),
      Plot.line(stairs, { x: 'x', y: 'y', stroke: COLOURS.good, strokeWidth: 1.5 }),
      labelMarks(labels),
      dotMarks,
    ],
  }
}
