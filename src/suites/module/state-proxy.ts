// A copy-on-write proxy. A tool changes the state as usual, and only the records that it touches are copied.
import { ModuleError } from '../errors.ts'
import { cloneJson, setField } from '../json.ts'

type Container = Record<string | symbol, unknown>

const HANDLER = Symbol('handler')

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
    if (field === HANDLER) return this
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

/** A proxy that can be changed freely, and never changes `state` itself. */
export function copyOnWrite(state: object): Record<string, unknown> {
  const handler = new CopyOnWriteHandler(state as Container)
  return new Proxy(handler.copy, handler)
}

/** The plain JSON value of a proxy, or of anything that holds proxies. Unchanged parts are shared with the source. */
export function unwrapProxies(value: unknown): unknown {
  if (!isContainer(value)) return value
  const handler = value[HANDLER] as CopyOnWriteHandler | undefined
  if (handler && !handler.written) return handler.source
  if (value instanceof Map || value instanceof Set) {
    throw new ModuleError('A state or an outcome holds a Map or a Set, which JSON would lose. Use an object or a list.')
  }
  if (typeof value.toJSON === 'function') return cloneJson(value)

  const own = handler?.copy ?? value
  const unwrapField = (child: unknown, field: string | number): unknown =>
    handler && child === handler.source[field] ? child : unwrapProxies(child)
  if (Array.isArray(own)) return Array.from(own, (child, index) => unwrapField(child, index) ?? null)
  const result = {}
  for (const [field, child] of Object.entries(own)) {
    if (child !== undefined) setField(result, field, unwrapField(child, field))
  }
  return result
}
