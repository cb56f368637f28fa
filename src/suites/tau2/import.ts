import { putBlob } from '../../store/blobs.ts'
import type { Store } from '../../store/store.ts'
import { storeSuite, versionOf } from '../stored.ts'
import type { Suite } from '../suite.ts'
import { loadBundle, readBundle } from './bundle.ts'
import type { DomainName } from './files.ts'
import { bundleKey } from './load.ts'
import { type Mode, policyFiles } from './prompts.ts'
import { tau2Suite } from './tau2-suite.ts'

const STANDARD: Mode = { solo: false, workflow: false }
const TELECOM_MODES: Mode[] = [
  STANDARD,
  { solo: true, workflow: false },
  { solo: false, workflow: true },
  { solo: true, workflow: true },
]

/** Stores a domain's data, and a suite for each mode that it has the policy for. The same files give the same version. */
export async function importDomain(store: Store, name: DomainName, files: Record<string, string>): Promise<Suite[]> {
  const bundle = await readBundle(name, files)
  const text = JSON.stringify(bundle)
  const version = await versionOf(text)
  await putBlob(store, bundleKey(version), text)

  const domain = loadBundle(bundle)
  const modes = name === 'telecom' ? TELECOM_MODES : [STANDARD]
  const suites: Suite[] = []
  for (const mode of modes.filter((mode) => policyFiles(domain, mode).every((file) => file in domain.texts))) {
    const suite = tau2Suite(domain, mode, version)
    await storeSuite(store, suite, { settings: mode })
    suites.push(suite)
  }
  return suites
}
