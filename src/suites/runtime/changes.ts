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

function listChanges(before: unknown[], after: unknown[], path: Path): Change[] {
  const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b)
  // Without the common tail, taking one row out of a long list is one edit instead of an edit of every later row.
  let shared = Math.min(before.length, after.length)
  let tail = 0
  while (before.length !== after.length && shared > 0 && same(before.at(-1 - tail), after.at(-1 - tail))) {
    shared--
    tail++
  }
  const edits = after
    .slice(0, shared)
    .flatMap((item, index) => (same(before[index], item) ? [] : changesBetween(before[index], item, [...path, index])))
  if (before.length === after.length) return edits
  const insert = after.slice(shared, after.length - tail)
  return [...edits, { path, splice: { start: shared, remove: before.length - tail - shared, insert } }]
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
