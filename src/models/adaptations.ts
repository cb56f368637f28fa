// What one call learns of a server from its refusals, and what of that is remembered for the model.

import { messageOf } from '../core/errors.ts'
import { stringOf } from '../core/json.ts'
import { log } from '../core/log.ts'
import { saveAdaptations } from '../store/models.ts'
import type { Store } from '../store/store.ts'
import type { LeafRecord } from './spec.ts'
import type { Failure } from './wire/failure.ts'
import type { Adaptations } from './wire/protocol.ts'

/** Callers can invent parameter names, so the number of stored adaptations needs a limit. */
const MAX_ADAPTATIONS = 64

export interface Learner {
  /** The model's adaptations, with those learned so far. */
  current(): Adaptations
  /** Takes up the first of these changes that has not been tried, and says whether there was one. */
  learn(changes: (Adaptations | undefined)[], failure?: Failure): boolean
  /** Stores what was learned. Call it once the changed request has been answered. */
  remember(store: Store): Promise<void>
}

/** Whether a refusal names a field inside this parameter. It is then about one caller's value, and not the parameter. */
function isAboutValue(name: string, { serverMessage, error }: Failure): boolean {
  return `${stringOf(error?.param)} ${serverMessage}`
    .split(`${name}.`)
    .slice(1)
    .some((after) => /^\w/.test(after))
}

export function createLearner(record: LeafRecord): Learner {
  const stored = record.adaptations
  const learned: Adaptations = {}
  const lasting: Adaptations = {}
  const isNew = ([name, change]: [string, string]): boolean => !Object.hasOwn(learned, name) && stored[name] !== change

  return {
    current: () => ({ ...stored, ...learned }),
    learn(changes, failure) {
      const entries = changes.map((change) => Object.entries(change ?? {})).find((each) => each.some(isNew)) ?? []
      for (const [name, change] of entries) {
        learned[name] = change
        if (!failure || !isAboutValue(name, failure)) lasting[name] = change
      }
      return entries.length > 0
    },
    async remember(store) {
      const adaptations = { ...record.adaptations, ...lasting }
      const isChanged = Object.entries(lasting).some(([name, change]) => record.adaptations[name] !== change)
      if (!isChanged || Object.keys(adaptations).length > MAX_ADAPTATIONS) return
      record.adaptations = adaptations
      // A failed save must not lose the paid reply. The adaptation can be learned again.
      await saveAdaptations(store, record.spec.id, adaptations).catch((error: unknown) => {
        log('warn', 'adaptations_unsaved', { model: record.spec.id, error: messageOf(error) })
      })
    },
  }
}
