// Runs inside the sandbox and serves a suite module. It defines two global functions, which the host takes and removes.
// biome-ignore-all assist/source/organizeImports: the first two imports prepare the globals for the others.
import { reseed, setClock } from '../../sandbox/guest/globals.ts'
import { removeUrlStub } from './url-stub.ts'
import { messageOf } from '../../../core/errors.ts'
import type { SuiteModule } from '../published-types.ts'
import { createEngine, type Engine, type ModuleMetadata } from '../engine.ts'
import { isOutOfResources, ModuleError } from '../../errors.ts'

export interface LoadedModule {
  metadata: ModuleMetadata
  /** The source position of each task's solution and of each tool, as a line of a stack trace. */
  traces: Record<'tasks' | 'tools', [name: string, trace: string][]>
}

/** What the guest returns to the host, as JSON. */
export type GuestResponse<Value> = { value: Value } | { fault: string; trace: string; exhausted: boolean }

removeUrlStub()

let engine: Engine

function traceOf(origin: unknown): string {
  if (origin instanceof Error) return origin.stack ?? ''
  if (typeof origin !== 'function') return ''
  // QuickJS gives every function its source position.
  return ['fileName', 'lineNumber', 'columnNumber'].map((field) => Reflect.get(origin, field)).join(':')
}

function respond(work: () => unknown): string {
  try {
    return JSON.stringify({ value: work() })
  } catch (error) {
    const trace = traceOf(error instanceof ModuleError ? error.origin : error)
    const response: GuestResponse<never> = { fault: messageOf(error), trace, exhausted: isOutOfResources(error) }
    return JSON.stringify(response)
  }
}

function load(exports: { default: SuiteModule }): LoadedModule {
  engine = createEngine(exports.default, { reseed })
  const { now, tasks, tools } = exports.default
  if (now) setClock(now)
  return {
    metadata: engine.metadata(),
    traces: {
      tasks: tasks.map(({ id, solve }) => [id, traceOf(solve)]),
      tools: Object.entries(tools).map(([name, { run }]) => [name, traceOf(run)]),
    },
  }
}

Object.assign(globalThis, {
  $load: (exports: { default: SuiteModule }) => respond(() => load(exports)),
  $invoke: (operation: keyof Engine, input: string) => respond(() => engine[operation](JSON.parse(input))),
})
