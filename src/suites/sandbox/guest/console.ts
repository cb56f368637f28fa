// The program inside the sandbox that gives a script its console. The host provides `$print`.
import './globals.ts'

/** Returns false once the output is full. It is then no longer called, because time on the host uses no fuel. */
const print: (line: string) => boolean = Reflect.get(globalThis, '$print')
let hasRoom = true

function readable(_field: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value)
  return value instanceof Map || value instanceof Set ? [...value] : value
}

function show(value: unknown): string {
  if (typeof value !== 'object' || value === null || value instanceof Error) return String(value)
  try {
    return JSON.stringify(value, readable)
  } catch {
    return String(value)
  }
}

function log(...values: unknown[]): void {
  if (hasRoom) hasRoom = print(values.map(show).join(' '))
}

Object.assign(globalThis, { $print: log, print: log, console: { log, info: log, warn: log, error: log, debug: log } })
