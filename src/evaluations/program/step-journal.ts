// The journal of one request that a program sends to a composite. Its steps are kept by the episode's Runner, so that a
// request which a budget or a crash cuts off pays for no member's reply twice.

import type { Call } from '../../core/call.ts'
import type { JournalStore } from '../../episodes/journal.ts'
import type { RequestHandle, Step } from './exchange.ts'

export interface StepJournal extends Pick<JournalStore, 'journal' | 'history'> {
  /** Call it once the request is admitted. Returns the calls of its earlier steps. */
  open(path: string, steps: string[], handle: RequestHandle): Call[]
}

export function createStepJournal(): StepJournal {
  const unsent: Call[] = []
  let request: { path: string; earlier: Map<string, Step>; handle: RequestHandle } | undefined

  return {
    open(path, texts, handle) {
      const steps = texts.map((text): Step => JSON.parse(text))
      request = { path, earlier: new Map(steps.map((step) => [step.path, step])), handle }
      return steps.flatMap(({ calls }) => calls)
    },
    history: { calls: [], keep: (call) => void unsent.push(call) },
    journal: {
      async once<Value>(fullPath: string, produce: () => Promise<Value>): Promise<Value> {
        // A request's number differs between runs. Its whole reply is journaled when it ends.
        const path = fullPath.slice(request?.path.length)
        if (!request || path === '') return produce()
        const earlier = request.earlier.get(path)
        if (earlier) return earlier.value as Value
        const value = await produce()
        await request.handle.keep(JSON.stringify({ path, value, calls: unsent.splice(0) } satisfies Step))
        return value
      },
    },
  }
}
