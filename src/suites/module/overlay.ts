import { isJsonObject } from '../../core/json.ts'
import { setField } from '../json.ts'

/** An episode's state, as a JSON list of edits to the starting state that all episodes share. */
export type Overlay = string

export const EMPTY_OVERLAY: Overlay = '[]'

type Path = (string | number)[]

/** One edit of a JSON value. Without `value` or `splice`, it removes the field at `path`. */
interface Change {
  path: Path
  value?: unknown
  splice?: { start: number; remove: number; insert: unknown[] }
}

/** Parts that the two states share are skipped, so this takes time only where they differ. */
export function overlayBetween(base: object, state: unknown): Overlay {
  return JSON.stringify(changesBetween(base, state, []))
}

function changesBetween(before: unknown, after: unknown, path: Path): Change[] {
  if (before === after) return []
  if (Array.isArray(before) && Array.isArray(after)) return listChanges(before, after, path)
  if (!isJsonObject(before) || !isJsonObject(after)) return [{ path, value: after }]
  const removed = Object.keys(before).filter((field) => !Object.hasOwn(after, field))
  const edited = Object.keys(after).filter((field) => before[field] !== after[field])
  return [
    ...removed.map((field) => ({ path: [...path, field] })),
    ...edited.flatMap((field) =>
      changesBetween(Object.hasOwn(before, field) ? before[field] : undefined, after[field], [...path, field]),
    ),
  ]
}

/** Diffs two lists by skipping to their next common row, so that removing a row does not count as editing all later ones. */
function listChanges(before: unknown[], after: unknown[], path: Path): Change[] {
  const changes: Change[][] = []
  for (let from = 0, at = 0; from < before.length || at < after.length; from++, at++) {
    if (before[from] === after[at]) continue
    const { remove, add } = gapAt(before, from, after, at)
    const insert = after.slice(at, at + add)
    if (remove !== add) changes.push([{ path, splice: { start: at, remove, insert } }])
    else changes.push(insert.flatMap((row, step) => changesBetween(before[from + step], row, [...path, at + step])))
    from += remove
    at += add
  }
  return changes.flat()
}

/** The fewest rows to pass over in both lists until they agree again. */
function gapAt(before: unknown[], from: number, after: unknown[], at: number): { remove: number; add: number } {
  const [passedBefore, passedAfter] = [new Map<unknown, number>(), new Map<unknown, number>()]
  for (let step = 0; from + step < before.length || at + step < after.length; step++) {
    const [oldRow, newRow] = [before[from + step], after[at + step]]
    if (oldRow !== undefined) passedBefore.set(oldRow, step)
    if (newRow !== undefined) passedAfter.set(newRow, step)
    const remove = passedBefore.get(newRow)
    if (remove !== undefined) return { remove, add: step }
    const add = passedAfter.get(oldRow)
    if (add !== undefined) return { remove: step, add }
  }
  return { remove: before.length - from, add: after.length - at }
}

/** Applies an overlay. The result shares its unchanged parts with `base`, so it must not be written to. */
export function applyOverlay(base: object, overlay: Overlay): object {
  const state = { ...base }
  const copies = new Set<object>()
  function writable(parent: object, field: string | number): object {
    const child: object = Reflect.get(parent, field)
    if (copies.has(child)) return child
    const copy = Array.isArray(child) ? child.slice() : { ...child }
    copies.add(copy)
    setField(parent, field, copy)
    return copy
  }

  for (const { path, value, splice } of JSON.parse(overlay) as Change[]) {
    const parent = path.slice(0, -1).reduce(writable, state)
    const field = path.at(-1) ?? ''
    if (splice) {
      const list: unknown[] = Reflect.get(parent, field)
      const { start, remove, insert } = splice
      setField(parent, field, list.slice(0, start).concat(insert, list.slice(start + remove)))
    } else if (value === undefined) Reflect.deleteProperty(parent, field)
    else setField(parent, field, value)
  }
  return state
}
