import { createLoadingCache } from '../core/cache.ts'
import { getBlob } from '../store/blobs.ts'
import { unseal } from '../store/secrets.ts'
import type { Store } from '../store/store.ts'
import type { SuiteRow } from '../store/suites.ts'
import { hostedSuite } from './hosted/hosted-suite.ts'
import { sandboxedSuite } from './sandbox/sandboxed-suite.ts'
import { suiteBlob } from './stored.ts'
import type { Suite } from './suite.ts'

export interface HostedSettings {
  url: string
}

const kept = createLoadingCache<Suite>(6)

/** Loads a suite once for all the episodes that start together, since each copy of a large one takes megabytes. */
export function once(row: SuiteRow, load: () => Promise<Suite>): Promise<Suite> {
  // The same content may be added again with another key or source map, which only `createdAt` shows.
  return kept(`${row.id} ${row.version} ${row.createdAt}`, load)
}

/** A module's source, or what a hosted suite's server said of itself. */
export async function contentOf(store: Store, row: SuiteRow): Promise<string> {
  const content = await getBlob(store, suiteBlob(row, 'content'))
  if (content === undefined) throw new Error(`Version ${row.version} of the suite ${row.id} has lost its content.`)
  return content
}

export function loadModuleSuite(store: Store, row: SuiteRow): Promise<Suite> {
  return once(row, async () =>
    sandboxedSuite({ id: row.id, version: row.version, source: await contentOf(store, row) }),
  )
}

export function loadHostedSuite(store: Store, row: SuiteRow): Promise<Suite> {
  const { id, version, sealedKey } = row
  const { url } = row.settings as HostedSettings
  return once(row, async () => {
    const apiKey = sealedKey === null ? undefined : await unseal(store, sealedKey, id)
    return hostedSuite({ id, version }, { url, apiKey }, JSON.parse(await contentOf(store, row)))
  })
}
