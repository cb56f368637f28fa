import { ApiError, oneOf, quote } from '../core/errors.ts'
import type { Store } from '../store/store.ts'
import { getSuiteRow, listSuiteRows, type SuiteRow } from '../store/suites.ts'
import { loadHostedSuite, loadModuleSuite } from './loaders.ts'
import { loadQuestionSuite } from './questions/load.ts'
import type { Suite } from './suite.ts'
import { loadTau2Suite } from './tau2/load.ts'
import { viaggiSuites } from './viaggi/index.ts'

export const builtInSuites: Suite[] = viaggiSuites

const LOADERS: Record<SuiteRow['kind'], (store: Store, row: SuiteRow) => Promise<Suite>> = {
  module: loadModuleSuite,
  hosted: loadHostedSuite,
  questions: loadQuestionSuite,
  tau2: loadTau2Suite,
}

async function notFound(store: Store, id: string, version: string | undefined): Promise<ApiError> {
  if (version !== undefined) {
    const message = `Version ${version} of the suite ${quote(id)} is no longer on this server. Start a new evaluation.`
    return new ApiError(409, 'suite_changed', message, 'suite')
  }
  const ids = new Set([...builtInSuites, ...(await listSuiteRows(store))].map((suite) => suite.id))
  return new ApiError(404, 'suite_not_found', `There is no suite ${quote(id)}. There are: ${oneOf([...ids])}.`, 'suite')
}

/** A suite at that version, or else at its current one. */
export async function loadSuite(store: Store, id: string, version?: string): Promise<Suite> {
  const builtIn = builtInSuites.find((suite) => suite.id === id && (version ?? suite.version) === suite.version)
  if (builtIn) return builtIn
  const row = await getSuiteRow(store, id, version)
  if (!row) throw await notFound(store, id, version)
  return LOADERS[row.kind](store, row)
}
