// Score against cost: a router's curve, and the line that it has to beat.
import { EPSILON, mean } from '../../../scoring/statistics.ts'

export interface Point {
  cost: number
  score: number
}

const BUDGETS = 400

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

function liesAbove(middle: Point, left: Point, right: Point): boolean {
  return (middle.score - left.score) * (right.cost - left.cost) > (right.score - left.score) * (middle.cost - left.cost)
}

/** The best that picking among single models at random can do: their convex hull, from the cheapest to the best. */
export function randomMix(singles: readonly Point[]): Point[] {
  const hull: Point[] = []
  for (const point of byCost(singles)) {
    if (point.score <= topScore(hull)) continue
    for (let [left, middle] = hull.slice(-2); left && middle && !liesAbove(middle, left, point); ) {
      hull.pop()
      ;[left, middle] = hull.slice(-2)
    }
    hull.push(point)
  }
  return hull
}

/** Reads a line of points that are sorted by cost. Beyond its ends it is level. */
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

/**
 * How far a router scores above the random mix, on average over the budgets between the cheapest model and the best.
 * Where one model is both, it is how far the router's first point, which has no weight on cost, scores above that one.
 */
export function gainOverMix(points: readonly Point[], singles: readonly Point[]): number {
  const mix = randomMix(singles)
  const [from = 0, to = 0] = [mix[0]?.cost, mix.at(-1)?.cost]
  if (from === to) return (points[0]?.score ?? 0) - topScore(singles)
  const curve = joinCurve(points, singles)
  const budgets = Array.from({ length: BUDGETS }, (_, index) => from + ((to - from) * index) / (BUDGETS - 1))
  return mean(budgets.map((budget) => scoreAt(curve, budget) - scoreAt(mix, budget)))
}
