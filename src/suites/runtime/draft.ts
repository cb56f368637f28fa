// Copy on write: code changes what looks like its own state, and pays only for the records that it touches.
import { ModuleFault } from './fault.ts'
import { plain, setField } from './json.ts'

type Container = Record<string | symbol, unknown>

const DRAFT = Symbol('draft')

const isContainer = (value: unknown): value is Container => typeof value === 'object' && value !== null

/** The handler of a proxy over a shallow copy of `source`. Children get their own when they are first read. */
class CopyOnWriteHandler implements ProxyHandler<Container> {
  written = false
  readonly copy: Container

  constructor(
    readonly source: Container,
    readonly parent?: CopyOnWriteHandler,
  ) {
    this.copy = (Array.isArray(source) ? source.slice() : { ...source }) as Container
  }

  get(copy: Container, field: string | symbol): unknown {
    if (field === DRAFT) return this
    const value = copy[field]
    if (!isContainer(value) || value !== this.source[field] || !Object.hasOwn(copy, field)) return value
    const child = new CopyOnWriteHandler(value, this)
    copy[field] = new Proxy(child.copy, child)
    return copy[field]
  }

  set(copy: Container, field: string | symbol, value: unknown): boolean {
    this.markWritten()
    // A model may choose the name of a field, and `__proto__` must then be data like any other.
    if (field === '__proto__') setField(copy, field, value)
    else copy[field] = value
    return true
  }

  defineProperty(copy: Container, field: string | symbol, descriptor: PropertyDescriptor): boolean {
    this.markWritten()
    return Reflect.defineProperty(copy, field, descriptor)
  }

  deleteProperty(copy: Container, field: string | symbol): boolean {
    this.markWritten()
    return Reflect.deleteProperty(copy, field)
  }

  markWritten(): void {
    if (this.written) return
    this.written = true
    this.parent?.markWritten()
  }
}

/** A stand-in for `state` that can be changed freely. `state` itself never is. */
export function draftOf(state: object): Record<string, unknown> {
  const draft = new CopyOnWriteHandler(state as Container)
  return new Proxy(draft.copy, draft)
}

/** The JSON value that a draft, or anything built from drafts, has become. What was not changed is shared with its source. */
export function settle(value: unknown): unknown {
  if (!isContainer(value)) return value
  const draft = value[DRAFT] as CopyOnWriteHandler | undefined
  if (draft && !draft.written) return draft.source
  if (value instanceof Map || value instanceof Set) {
    throw new ModuleFault('A state or an outcome holds a Map or a Set, which JSON would lose. Use an object or a list.')
  }
  if (typeof value.toJSON === 'function') return plain(value)

  const own = draft?.copy ?? value
  const settleField = (child: unknown, field: string | number): unknown =>
    draft && child === draft.source[field] ? child : settle(child)
  if (Array.isArray(own)) return Array.from(own, (child, index) => settleField(child, index) ?? null)
  const settled = {}
  for (const [field, child] of Object.entries(own)) {
    if (child !== undefined) setField(settled, field, settleField(child, field))
  }
  return settled
}
