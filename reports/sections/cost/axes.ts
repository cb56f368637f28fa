// The scales of the cost chart, from data to pixels.

import type { Standing } from '../../../src/scoring/leaderboard.ts'
import { extent } from '../../../src/scoring/statistics.ts'
import type { Wording } from '../../text/index.ts'

export const MARGIN = { top: 44, right: 4, bottom: 54, left: 40 }

interface CostAxis {
  toPixel(cost: number | null): number
  ticks: { x: number; text: string }[]
  /** Where the lanes for free and for unknown costs meet the logarithmic scale. */
  borders: number[]
}

/** Round numbers between two costs, for at most `max` ticks. */
function costTicks(low: number, high: number, max: number): number[] {
  const first = Math.floor(Math.log10(low))
  const decades = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, index) => 10 ** (first + index))
  const choices = [[1, 2, 5], [1, 3], [1]].map((digits) =>
    decades.flatMap((decade) => digits.map((digit) => digit * decade)).filter((cost) => cost >= low && cost <= high),
  )
  const ticks = choices.find(({ length }) => length <= max) ?? choices.at(-1) ?? []
  return ticks.filter((_, index) => index % Math.ceil(ticks.length / max) === 0)
}

/** A logarithmic scale has no place for zero or for unknown, so each of those gets a lane beside it. */
export function costAxis({ text, format }: Wording, rows: Standing[], width: number, narrow: boolean): CostAxis {
  const costs = rows.map(({ costPerRunUsd }) => costPerRunUsd)
  const paid = extent(costs.flatMap((cost) => cost || []))
  const [hasFree, hasUnknown] = [costs.includes(0), costs.includes(null)]
  const room = width - MARGIN.left - MARGIN.right
  const lane = paid ? (narrow ? 56 : 84) : room / (Number(hasFree) + Number(hasUnknown))
  const left = MARGIN.left + (hasFree ? lane : 0)
  const right = width - MARGIN.right - (hasUnknown ? lane : 0)
  const [low, high] = paid ? [paid[0] / 1.8, paid[1] * 1.8] : [1, 10]
  const toPixel = (cost: number | null): number => {
    if (cost === null) return right + lane / 2
    return cost === 0 ? left - lane / 2 : left + ((right - left) * Math.log(cost / low)) / Math.log(high / low)
  }
  const scale = (paid ? costTicks(low, high, Math.floor((right - left) / 64)) : [])
    .map((cost) => ({ x: toPixel(cost), text: format.costTick(cost) }))
    .filter(({ x }) => x > left + 12 && x < right - 20)
  const lanes = [
    hasFree && { x: toPixel(0), text: text.terms.free },
    hasUnknown && { x: toPixel(null), text: text.terms.unknown },
  ]
  return {
    toPixel,
    ticks: [...scale, ...lanes.filter((tick) => tick !== false)],
    borders: [hasFree && left, hasUnknown && right].filter((border) => border !== false),
  }
}

interface ScoreAxis {
  toPixel(score: number): number
  levels: number[]
}

/** It always reaches 100%, and starts no higher than 60%, so that small gaps look small. */
export function scoreAxis(scores: number[], floor: number): ScoreAxis {
  const worst = extent(scores)?.[0] ?? 0
  const lowest = Math.min(0.6, Math.max(0, Math.floor((worst - 0.02) * 5) / 5))
  const step = lowest >= 0.4 ? 0.1 : 0.2
  return {
    toPixel: (score) => floor - ((score - lowest) / (1 - lowest)) * (floor - MARGIN.top),
    levels: Array.from({ length: Math.round((1 - lowest) / step) + 1 }, (_, index) => lowest + index * step),
  }
}
