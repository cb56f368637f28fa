// Finds room for the labels of a scatter plot. All measures are pixels.
import { FONT_SIZE, textWidth } from './figure.ts'

export interface Point {
  x: number
  y: number
}

export interface Box {
  left: number
  top: number
  right: number
  bottom: number
}

export interface Placed {
  text: string
  /** Its near end, or its middle if it stands above or below. Widths are estimates, so the far end takes the slack. */
  at: Point
  anchor: 'start' | 'middle' | 'end'
  /** A line from the dot to its label, where the two stand apart. */
  leader: [Point, Point] | null
}

const DOT = 6
const GAP = 3
const DISTANCES = [8, 18, 30, 44, 60, 80]
const DIRECTIONS = [
  [1, 0],
  [-1, 0],
  [0, -1],
  [0, 1],
  [0.7, -0.7],
  [0.7, 0.7],
  [-0.7, -0.7],
  [-0.7, 0.7],
  [0.35, 0.94],
  [-0.35, 0.94],
  [0.35, -0.94],
  [-0.35, -0.94],
] as const

function around({ x, y }: Point, halfWidth: number, halfHeight = halfWidth): Box {
  return { left: x - halfWidth, right: x + halfWidth, top: y - halfHeight, bottom: y + halfHeight }
}

function grow({ left, top, right, bottom }: Box, across: number, down: number): Box {
  return { left: left - across, right: right + across, top: top - down, bottom: bottom + down }
}

function overlap(first: Box, second: Box): boolean {
  return (
    first.left < second.right && second.left < first.right && first.top < second.bottom && second.top < first.bottom
  )
}

function contains(outer: Box, inner: Box): boolean {
  return (
    inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom
  )
}

/** A line, as small boxes along it. */
export function trail(from: Point, to: Point): Box[] {
  const steps = Math.max(1, Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / 4))
  return Array.from({ length: steps + 1 }, (_, step) =>
    around({ x: from.x + ((to.x - from.x) * step) / steps, y: from.y + ((to.y - from.y) * step) / steps }, 1),
  )
}

/** Where a label could go, the nearest places first. */
function* candidates(dot: Point, text: string, inRow: boolean): Generator<Placed & { box: Box }> {
  const [halfWidth, halfHeight] = [textWidth(text) / 2, FONT_SIZE / 2 + 1]
  // Between two dots of one row, a name could belong to either.
  const directions = inRow ? [[0, -1] as const, ...DIRECTIONS] : DIRECTIONS
  for (const distance of DISTANCES) {
    for (const [dx, dy] of directions) {
      const along = (length: number): Point => ({ x: dot.x + dx * length, y: dot.y + dy * length })
      const end = along(distance + 2)
      const centre = { x: end.x + Math.sign(dx) * halfWidth, y: end.y + Math.sign(dy) * halfHeight }
      const leader: Placed['leader'] = distance > DOT + GAP ? [along(DOT), along(distance)] : null
      const anchor = dx === 0 ? 'middle' : dx > 0 ? 'start' : 'end'
      yield { text, at: { x: end.x, y: centre.y }, anchor, leader, box: around(centre, halfWidth, halfHeight) }
    }
  }
}

/**
 * Labels as many dots as there is room for, in the order given. A label never covers a dot, a line or another label,
 * and never leaves the frame. One that stands by another dot too gets a leader line, so that it is plain whose it is.
 */
export function placeLabels(dots: (Point & { text: string })[], frame: Box, lines: Box[]): Placed[] {
  const marks = dots.map((dot) => around(dot, DOT))
  const taken: Box[] = []
  const placed: Placed[] = []
  for (const [index, dot] of dots.entries()) {
    const others = marks.filter((_, other) => other !== index)
    const apart = others.filter((mark) => !overlap(mark, around(dot, DOT)))
    const inRow = dots.some((other) => other !== dot && Math.abs(other.y - dot.y) < DOT)
    for (const { box, ...label } of candidates(dot, dot.text, inRow)) {
      const halo = label.leader ? grow(box, GAP, GAP) : grow(box, 4 * DOT, DOT)
      const path = label.leader ? trail(...label.leader) : []
      const blocked =
        others.some((mark) => overlap(halo, mark)) ||
        [...lines, ...taken].some((obstacle) => overlap(box, obstacle)) ||
        path.some((step) => [...apart, ...taken].some((obstacle) => overlap(step, obstacle)))
      if (blocked || !contains(frame, box)) continue
      taken.push(grow(box, GAP, 0), ...path)
      placed.push(label)
      break
    }
  }
  return placed
}
