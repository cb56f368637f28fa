import { ApiError, quote } from '../../errors.ts'
import { getJson } from '../../store/blobs.ts'
import type { Store } from '../../store/store.ts'
import { getSuiteRow, type SuiteRow } from '../../store/suites.ts'
import type { Suite } from '../suite.ts'
import { type Bundle, type Domain, loadBundle } from './bundle.ts'
import type { Mode } from './prompts.ts'
import { tau2Suite } from './suite.ts'

/** The three domains, and an earlier version of one that an evaluation still uses. */
const MOST_LOADED = 4
const POLL_MS = 20
const PATIENCE_MS = 10_000

interface Loaded {
  domain: Domain
  suites: Map<string, Suite>
}

const loaded = new Map<string, Loaded>()
/** When each load that is under way began. */
const loading = new Map<string, number>()

/** A version is the hash of a domain's data, so all of telecom's modes share one blob. */
export function bundleKey(version: string): string {
  return `tau2/${version}`
}

async function read(store: Store, { id, version }: SuiteRow): Promise<Loaded> {
  loading.set(version, Date.now())
  try {
    const bundle = await getJson<Bundle>(store, bundleKey(version))
    if (!bundle) throw new Error(`The data of ${id} is gone from the database. Import it again.`)
    return { domain: loadBundle(bundle), suites: new Map() }
  } finally {
    loading.delete(version)
  }
}

/**
 * Fifty episodes that start together would not fit in memory if each parsed the data. They cannot share a promise
 * either: it would never settle if the request that made it went away. So the others watch for the first one's result.
 */
async function load(store: Store, row: SuiteRow): Promise<Loaded> {
  const { version } = row
  while (!loaded.has(version) && Date.now() - (loading.get(version) ?? 0) < PATIENCE_MS) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS))
  }
  const entry = loaded.get(version) ?? (await read(store, row))
  loaded.delete(version)
  loaded.set(version, entry)
  for (const stale of [...loaded.keys()].slice(0, -MOST_LOADED)) loaded.delete(stale)
  return entry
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
