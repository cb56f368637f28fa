import { createLoadingCache } from '../../core/cache.ts'
import { ApiError, quote } from '../../core/errors.ts'
import { getJson } from '../../store/blobs.ts'
import type { Store } from '../../store/store.ts'
import { getSuiteRow, type SuiteRow } from '../../store/suites.ts'
import type { Suite } from '../suite.ts'
import { type Bundle, type Domain, loadBundle } from './bundle.ts'
import type { Mode } from './prompts.ts'
import { tau2Suite } from './tau2-suite.ts'

interface Loaded {
  domain: Domain
  suites: Map<string, Suite>
}

/** The three domains, and an earlier version of one that an evaluation still uses. */
const kept = createLoadingCache<Loaded>(4)

/** A version is the hash of a domain's data, so all of telecom's modes share one blob. */
export function bundleKey(version: string): string {
  return `tau2/${version}`
}

function load(store: Store, { id, version }: SuiteRow): Promise<Loaded> {
  return kept(version, async () => {
    const bundle = await getJson<Bundle>(store, bundleKey(version))
    if (!bundle) throw new Error(`The data of ${id} is gone from the database. Import it again.`)
    return { domain: loadBundle(bundle), suites: new Map() }
  })
}

/** The data behind the current version of a suite, which has to be one of τ²-bench's. */
export async function requireDomain(
  store: Store,
  id: string,
): Promise<{ domain: Domain; version: string; mode: Mode }> {
  const row = await getSuiteRow(store, id)
  if (row?.kind !== 'tau2') {
    const remedy = '`rostrum suites import tau2 CHECKOUT` makes tau2-retail, tau2-airline and tau2-telecom.'
    throw new ApiError(404, 'suite_not_found', `There is no τ²-bench suite ${quote(id)}. ${remedy}`, 'suite')
  }
  return { domain: (await load(store, row)).domain, version: row.version, mode: row.settings as Mode }
}

export async function loadTau2Suite(store: Store, row: SuiteRow): Promise<Suite> {
  const { domain, suites } = await load(store, row)
  const suite = suites.get(row.id) ?? tau2Suite(domain, row.settings as Mode, row.version)
  suites.set(row.id, suite)
  return suite
}
