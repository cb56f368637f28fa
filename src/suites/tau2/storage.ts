import { createLoadingCache } from '../../core/cache.ts'
import { ApiError, quote } from '../../core/errors.ts'
import { getJson, putBlob } from '../../store/blobs.ts'
import type { Store } from '../../store/store.ts'
import { getSuiteRow, type SuiteRow } from '../../store/suites.ts'
import { storeSuite, versionOf } from '../storage.ts'
import type { Suite } from '../suite.ts'
import { type Bundle, type Domain, loadBundle, readBundle } from './bundle.ts'
import type { DomainName } from './files.ts'
import { type Mode, policyFiles } from './prompts.ts'
import { tau2Suite } from './tau2-suite.ts'

interface LoadedDomain {
  domain: Domain
  suites: Map<string, Suite>
}

/** Room for the three domains, and an earlier version of one that an evaluation still uses. */
const cache = createLoadingCache<LoadedDomain>(4)

/** A version is the hash of a domain's data, so all of telecom's modes share one blob. */
const bundleKey = (version: string): string => `tau2/${version}`

function load(store: Store, { id, version }: SuiteRow): Promise<LoadedDomain> {
  return cache(version, async () => {
    const bundle = await getJson<Bundle>(store, bundleKey(version))
    if (!bundle) throw new Error(`The data of ${id} is gone from the database. Import it again.`)
    return { domain: loadBundle(bundle), suites: new Map() }
  })
}

type DomainVersion = { domain: Domain; version: string; mode: Mode }

/** The data behind the current version of a suite, which has to be one of τ²-bench's. */
export async function requireDomain(store: Store, id: string): Promise<DomainVersion> {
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

/** Only telecom has policies for more than the first. */
const MODES: Mode[] = [false, true].flatMap((workflow) => [false, true].map((solo) => ({ solo, workflow })))

/** Stores a domain's data, and a suite for each mode that it has the policy for. The same files give the same version. */
export async function importDomain(store: Store, name: DomainName, files: Record<string, string>): Promise<Suite[]> {
  const bundle = await readBundle(name, files)
  const text = JSON.stringify(bundle)
  const version = await versionOf(text)
  await putBlob(store, bundleKey(version), text)

  const domain = loadBundle(bundle)
  const modes = name === 'telecom' ? MODES : MODES.slice(0, 1)
  const suites: Suite[] = []
  for (const mode of modes.filter((mode) => policyFiles(domain, mode).every((file) => file in domain.texts))) {
    const { suite } = await storeSuite(store, tau2Suite(domain, mode, version), { settings: mode })
    suites.push(suite)
  }
  return suites
}
