import type { ModuleMetadata } from '../engine.ts'

/** The name under which a suite's source is compiled, and so appears in stack traces. */
export const SOURCE_NAME = 'suite.js'

export interface LoadedModule {
  metadata: ModuleMetadata
  /** The source position of each task's solution and of each tool, as a line of a stack trace. */
  traces: Record<'tasks' | 'tools', [name: string, trace: string][]>
}

/** What the guest returns to the host, as JSON. */
export type GuestResponse<Value> = { value: Value } | { fault: string; trace: string; exhausted: boolean }
