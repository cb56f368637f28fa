import { isObject, setField } from './json.ts'

type Path = (string | number)[]

/** One edit of a JSON value. Without `value` or `splice`, it removes the field at `path`. */
export interface Change {
  path: Path
  value?: unknown
  splice?: { start: number; remove: number; insert: unknown[] }
}

/** The edits that turn `before` into `after`. */
export function changesBetween(before: unknown, after: unknown, path: Path): Change[] {
  if (before === after) return []
  if (Array.isArray(before) && Array.isArray(after)) return listChanges(before, after, path)
  if (!isObject(before) || !isObject(after)) return [after === undefined ? { path } : { path, value: after }]
  const own = (object: Record<string, unknown>, field: string): unknown =>
    Object.hasOwn(object, field) ? object[field] : undefined
  const fields = new Set([...Object.keys(before), ...Object.keys(after)])
  return [...fields].flatMap((field) => changesBetween(own(before, field), own(after, field), [...path, field]))
}

/** Walks both lists, skipping to the next row that they share, so that taking a row out does not edit every later one. */
function listChanges(before: unknown[], after: unknown[], path: Path): Change[] {
  const [old, now] = [before.map((row) => JSON.stringify(row)), after.map((row) => JSON.stringify(row))]
  const changes: Change[] = []
  for (let from = 0, at = 0; from < old.length || at < now.length; from++, at++) {
    if (old[from] === now[at]) continue
    const { remove, add } = gapAt(old, from, now, at)
    if (remove === 1 && add === 1) changes.push(...changesBetween(before[from], after[at], [...path, at]))
    else changes.push({ path, splice: { start: at, remove, insert: after.slice(at, at + add) } })
    from += remove
    at += add
  }
  return changes
}

/** The fewest rows to pass over in both lists until they agree again. */
function gapAt(old: string[], from: number, now: string[], at: number): { remove: number; add: number } {
  const [passedOld, passedNow] = [new Map<string, number>(), new Map<string, number>()]
  for (let step = 0; from + step < old.length || at + step < now.length; step++) {
    const [oldRow, newRow] = [old[from + step], now[at + step]]
    if (oldRow !== undefined) passedOld.set(oldRow, step)
    if (newRow !== undefined) passedNow.set(newRow, step)
    const remove = newRow === undefined ? undefined : passedOld.get(newRow)
    if (remove !== undefined) return { remove, add: step }
    const add = oldRow === undefined ? undefined : passedNow.get(oldRow)
    if (add !== undefined) return { remove: step, add }
  }
  return { remove: old.length - from, add: now.length - at }
}

/** Edits `root` in place. It then shares values with `changes`. */
export function applyChanges(root: object, changes: Change[]): void {
  for (const { path, value, splice } of changes) {
    const parent = path.slice(0, -1).reduce<object>((node, step) => Reflect.get(node, step), root)
    const field = path.at(-1) ?? ''
    if (splice) {
      const list: unknown[] = Reflect.get(parent, field)
      const { start, remove, insert } = splice
      setField(parent, field, list.slice(0, start).concat(insert, list.slice(start + remove)))
    } else if (value === undefined) Reflect.deleteProperty(parent, field)
    else setField(parent, field, value)
  }
}
