import { applyChanges, type Change, changesBetween } from './changes.ts'
import { setField } from './json.ts'

/** A starting state that episodes share: the JSON of each of its top-level fields. Text cannot be changed by mistake. */
export type Base = Map<string, string>

/** All that an episode keeps of its state: for each top-level field that it changed, the JSON of the edits. */
export type Overlay = [field: string, changes: string][]

export function baseOf(state: object, under: Base = new Map()): Base {
  const fields = Object.entries(state).filter(([, value]) => value !== undefined)
  return new Map([...under, ...fields.map(([field, value]): [string, string] => [field, JSON.stringify(value)])])
}

export interface Draft {
  state: Record<string, unknown>
  /** The overlay that holds whatever has been done to `state`. Not calling it undoes everything. */
  commit(): Overlay
}

/** A private copy of a state. Each top-level field is copied when it is first read, so a call pays for what it uses. */
export function draftOf(base: Base, overlay: Overlay): Draft {
  const edits = new Map(overlay)
  const unread = new Set([...base.keys()].filter((field) => !edits.has(field)))
  const state: Record<string, unknown> = {}

  for (const [field, json] of base) {
    const settle = (value: unknown): unknown => {
      unread.delete(field)
      setField(state, field, value)
      return value
    }
    const get = (): unknown => settle(JSON.parse(json))
    Object.defineProperty(state, field, { get, set: settle, enumerable: true, configurable: true })
  }
  for (const changes of edits.values()) applyChanges(state, JSON.parse(changes))

  function changesOf(field: string): Change[] {
    const present = Object.hasOwn(state, field)
    if (present && unread.has(field)) return []
    const [before, after] = [base.get(field), present ? JSON.stringify(state[field]) : undefined]
    if (before === after) return []
    return changesBetween(before && JSON.parse(before), after && JSON.parse(after), [field])
  }

  function commit(): Overlay {
    const fields = new Set([...base.keys(), ...Object.keys(state)])
    return [...fields].flatMap((field): Overlay => {
      const changes = changesOf(field)
      return changes.length > 0 ? [[field, JSON.stringify(changes)]] : []
    })
  }

  return { state, commit }
}
