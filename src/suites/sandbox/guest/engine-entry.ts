// The program inside the sandbox that serves a suite module. It leaves two functions for the host to take.
// biome-ignore-all assist/source/organizeImports: the first two imports prepare the globals for the others.
import { reseed, setClock } from './surroundings.ts'
import { withdrawUrl } from './url.ts'
import { messageOf } from '../../../core/errors.ts'
import type { SuiteModule } from '../../module.ts'
import { createEngine, type Engine } from '../../runtime/engine.ts'
import { isExhaustion, ModuleFault } from '../../runtime/fault.ts'
import type { Answer, Loaded } from './protocol.ts'

withdrawUrl()

let engine: Engine

function traceOf(origin: unknown): string {
  if (origin instanceof Error) return origin.stack ?? ''
  if (typeof origin !== 'function') return ''
  // QuickJS tells where a function was written.
  return ['fileName', 'lineNumber', 'columnNumber'].map((field) => Reflect.get(origin, field)).join(':')
}

function answer(work: () => unknown): string {
  try {
    return JSON.stringify({ value: work() })
  } catch (error) {
    const trace = traceOf(error instanceof ModuleFault ? error.origin : error)
    return JSON.stringify({ fault: messageOf(error), trace, exhausted: isExhaustion(error) } satisfies Answer<never>)
  }
}

function load(exports: { default: SuiteModule }): Loaded {
  engine = createEngine(exports.default, { reseed })
  const { now, tasks, tools } = exports.default
  if (now) setClock(now)
  return {
    outline: engine.outline(),
    traces: {
      tasks: tasks.map(({ id, solve }) => [id, traceOf(solve)]),
      tools: Object.entries(tools).map(([name, { run }]) => [name, traceOf(run)]),
    },
  }
}

Object.assign(globalThis, {
  $load: (exports: { default: SuiteModule }) => answer(() => load(exports)),
  $ask: (operation: keyof Engine, input: string) => answer(() => engine[operation](JSON.parse(input))),
})
