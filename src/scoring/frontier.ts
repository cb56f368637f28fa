// Score against cost: a router's curve, compared with the best random mix of single models.
import { EPSILON } from './statistics.ts'

export interface Point {
  cost: number
  score: number
}

function byCost<Item extends Point>(points: readonly Item[]): Item[] {
  return points.toSorted((a, b) => a.cost - b.cost || b.score - a.score)
}

/** The cheapest of the points that score at least this, if any does. */
export function cheapestFrom<Item extends Point>(points: readonly Item[], score: number): Item | undefined {
  return byCost(points).find((point) => point.score >= score - EPSILON)
}

export function topScore(points: readonly Point[]): number {
  return Math.max(...points.map(({ score }) => score))
}

/** Whether the middle point lies no higher than the line between the other two. */
function isBelowChord(left: Point | undefined, middle: Point | undefined, right: Point): boolean {
  return left !== undefined && middle !== undefined && middle.score <= scoreAt([left, right], middle.cost)
}

/** The best that picking among single models at random can do: their convex hull, from the cheapest to the best. */
export function randomMix(singles: readonly Point[]): Point[] {
  const hull: Point[] = []
  for (const point of byCost(singles)) {
    if (point.score <= topScore(hull)) continue
    while (isBelowChord(hull.at(-2), hull.at(-1), point)) hull.pop()
    hull.push(point)
  }
  return hull
}

/** Interpolates between points that are sorted by cost. Beyond the ends, it gives the nearest end's score. */
export function scoreAt(line: readonly Point[], cost: number): number {
  const next = line.findIndex((point) => point.cost >= cost)
  const [left, right] = [line[next - 1], line[next]]
  if (!left || !right) return (right ?? line.at(-1))?.score ?? 0
  return left.score + ((right.score - left.score) * (cost - left.cost)) / (right.cost - left.cost)
}

/** A router's points in order of cost, with the cheapest and the best single model as their ends. */
export function joinCurve(points: readonly Point[], singles: readonly Point[]): Point[] {
  const mix = randomMix(singles)
  return byCost([...points, ...mix.slice(0, 1), ...mix.slice(-1)])
}

function areaUnder(line: readonly Point[], from: number, to: number): number {
  let area = 0
  for (const [index, right] of line.entries()) {
    const left = line[index - 1] ?? right
    const [start, end] = [Math.max(from, left.cost), Math.min(to, right.cost)]
    if (end > start) area += (end - start) * scoreAt([left, right], (start + end) / 2)
  }
  return area
}

/**
 * How far a router scores above the random mix, on average over the budgets between the cheapest model and the best.
 * Where one model is both, it is how far the router's first point, which has no weight on cost, scores above that one.
 */
export function gainOverMix(points: readonly Point[], singles: readonly Point[]): number {
  const mix = randomMix(singles)
  const [from = 0, to = 0] = [mix[0]?.cost, mix.at(-1)?.cost]
  if (from === to) return (points[0]?.score ?? 0) - topScore(singles)
  return (areaUnder(joinCurve(points, singles), from, to) - areaUnder(mix, from, to)) / (to - from)
}
