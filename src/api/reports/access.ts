import { ApiError } from '../../errors.ts'
import { privateParamValues } from '../../models/public-params.ts'
import type { ModelSpec } from '../../models/spec.ts'
import type { Plan } from '../../scoring/plan.ts'
import { type Redactor, redactorOf } from '../../scoring/redaction.ts'
import type { Snapshot } from '../../scoring/snapshot.ts'
import type { Store } from '../../store/store.ts'
import { loadSuite } from '../../suites/catalog.ts'
import type { Suite } from '../../suites/suite.ts'

export type Detail = Snapshot['detail']

/** Undefined once the suite is removed, or an upgrade has replaced a built-in one. Results outlive their suite. */
export function findSuite(store: Store, id: string, version?: string): Promise<Suite | undefined> {
  return loadSuite(store, id, version).catch((error: unknown) => {
    if (error instanceof ApiError && ['suite_changed', 'suite_not_found'].includes(error.code)) return undefined
    throw error
  })
}

export function redactorFor(detail: Detail, { pins }: Plan): Redactor {
  const specs = Object.values(pins).map(({ spec }) => spec as ModelSpec)
  const hosts = specs.flatMap((spec) => (spec.kind === 'endpoint' ? new URL(spec.baseUrl).hostname : []))
  const values = specs.flatMap((spec) => ('params' in spec ? privateParamValues(spec.params) : []))
  // What is also a model's id is on the page anyway, and messages read badly without it.
  const unlessModelId = (words: string[]): Set<string> => new Set(words.filter((word) => !Object.hasOwn(pins, word)))
  return redactorOf(detail, unlessModelId(hosts), unlessModelId(values))
}
