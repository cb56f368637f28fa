import { ApiError, oneOf, quote } from '../core/errors.ts'
import type { Store } from '../store/store.ts'
import { getSuiteRow, listSuiteRows, type SuiteRow } from '../store/suites.ts'
import { builtInSuites, SUITE_LOADERS } from './kinds.ts'
import type { Suite } from './suite.ts'

async function notFound(store: Store, id: string, version: string | undefined): Promise<ApiError> {
  if (version !== undefined) {
    const message = `Version ${version} of the suite ${quote(id)} is no longer on this server. Start a new evaluation.`
    return new ApiError(409, 'suite_changed', message, 'suite')
  }
  const ids = new Set([...builtInSuites, ...(await listSuiteRows(store))].map((suite) => suite.id))
  return new ApiError(404, 'suite_not_found', `There is no suite ${quote(id)}. There are: ${oneOf([...ids])}.`, 'suite')
}

export function findBuiltIn(id: string, version?: string): Suite | undefined {
  return builtInSuites.find((suite) => suite.id === id && (version ?? suite.version) === suite.version)
}

export async function requireSuiteRow(store: Store, id: string, version?: string): Promise<SuiteRow> {
  const row = await getSuiteRow(store, id, version)
  if (row) return row
  const what = version === undefined ? `stored suite ${quote(id)}` : `version ${quote(version)} of ${quote(id)}`
  throw new ApiError(404, 'suite_not_found', `There is no ${what}. GET /v1/suites lists the suites.`, 'id')
}

/** A suite at that version, or else at its current one. */
export async function loadSuite(store: Store, id: string, version?: string): Promise<Suite> {
  const builtIn = findBuiltIn(id, version)
  if (builtIn) return builtIn
  const row = await getSuiteRow(store, id, version)
  if (!row) throw await notFound(store, id, version)
  return SUITE_LOADERS[row.kind](store, row)
}
