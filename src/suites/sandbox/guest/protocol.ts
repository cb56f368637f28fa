import type { Outline } from '../../runtime/engine.ts'

/** The name under which a suite's source is compiled, and so appears in stack traces. */
export const SOURCE_NAME = 'suite.js'

/** Where a module's functions are, each as a line of a stack trace. */
export interface Traces {
  tasks: [id: string, trace: string][]
  tools: [name: string, trace: string][]
}

export interface Loaded {
  outline: Outline
  traces: Traces
}

/** What crosses out of the sandbox, as JSON. */
export type Answer<Value> = { value: Value } | { fault: string; trace: string; exhausted: boolean }
