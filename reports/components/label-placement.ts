// Finds room for the labels of a scatter plot. All measures are pixels.
import { FONT_SIZE, textWidth } from './figure.ts'

export interface Pixel {
  x: number
  y: number
}

interface Box {
  left: number
  top: number
  right: number
  bottom: number
}

export interface PlacedLabel {
  text: string
  /** The end nearest its dot, or its middle if it is above or below. Any error in its width falls at the far end. */
  at: Pixel
  anchor: 'start' | 'middle' | 'end'
  /** A line from the dot to its label, if they are far apart. */
  leader: [Pixel, Pixel] | null
}

const DOT_RADIUS = 6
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

function padBox({ left, top, right, bottom }: Box, across: number, down: number): Box {
  return { left: left - across, right: right + across, top: top - down, bottom: bottom + down }
}

function boxAround({ x, y }: Pixel, halfWidth: number, halfHeight = halfWidth): Box {
  return padBox({ left: x, right: x, top: y, bottom: y }, halfWidth, halfHeight)
}

function overlap(a: Box, b: Box): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom
}

function contains(frame: Box, box: Box): boolean {
  return box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom
}

/** A line, as small boxes along it. */
export function boxesAlong(from: Pixel, to: Pixel): Box[] {
  const steps = Math.max(1, Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / 4))
  return Array.from({ length: steps + 1 }, (_, step) =>
    boxAround({ x: from.x + ((to.x - from.x) * step) / steps, y: from.y + ((to.y - from.y) * step) / steps }, 1),
  )
}

/** Where a label could go, the nearest places first. */
function* candidates(dot: Pixel, text: string, inRow: boolean): Generator<PlacedLabel & { box: Box }> {
  const [halfWidth, halfHeight] = [textWidth(text) / 2, FONT_SIZE / 2 + 1]
  // Between two dots of one row, a name could belong to either.
  const directions = inRow ? [[0, -1] as const, ...DIRECTIONS] : DIRECTIONS
  for (const distance of DISTANCES) {
    for (const [dx, dy] of directions) {
      const along = (length: number): Pixel => ({ x: dot.x + dx * length, y: dot.y + dy * length })
      const end = along(distance + 2)
      const centre = { x: end.x + Math.sign(dx) * halfWidth, y: end.y + Math.sign(dy) * halfHeight }
      const leader: PlacedLabel['leader'] = distance > DOT_RADIUS + GAP ? [along(DOT_RADIUS), along(distance)] : null
      const anchor = dx === 0 ? 'middle' : dx > 0 ? 'start' : 'end'
      yield { text, at: { x: end.x, y: centre.y }, anchor, leader, box: boxAround(centre, halfWidth, halfHeight) }
    }
  }
}

/**
 * Labels as many dots as there is room for, in the order given. A label never covers a dot, a line or another label,
 * and never leaves the frame. One that would also be near another dot gets a leader line to its own.
 */
export function placeLabels(dots: (Pixel & { text: string })[], frame: Box, lines: Box[]): PlacedLabel[] {
  const marks = dots.map((dot) => boxAround(dot, DOT_RADIUS))
  const taken: Box[] = []
  const placed: PlacedLabel[] = []
  for (const [index, dot] of dots.entries()) {
    const others = marks.filter((_, other) => other !== index)
    const apart = others.filter((mark) => !overlap(mark, boxAround(dot, DOT_RADIUS)))
    const inRow = dots.some((other) => other !== dot && Math.abs(other.y - dot.y) < DOT_RADIUS)
    for (const { box, ...label } of candidates(dot, dot.text, inRow)) {
      const halo = label.leader ? padBox(box, GAP, GAP) : padBox(box, 4 * DOT_RADIUS, DOT_RADIUS)
      const path = label.leader ? boxesAlong(...label.leader) : []
      const blocked =
        others.some((mark) => overlap(halo, mark)) ||
        [...lines, ...taken].some((obstacle) => overlap(box, obstacle)) ||
        path.some((step) => [...apart, ...taken].some((obstacle) => overlap(step, obstacle)))
      if (blocked || !contains(frame, box)) continue
      taken.push(padBox(box, GAP, 0), ...path)
      placed.push(label)
      break
    }
  }
  return placed
}
