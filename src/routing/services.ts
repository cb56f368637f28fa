import type { Recordings } from '../episodes/live/recordings.ts'
import type { KeyServices } from '../ledger/keys.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { Host } from '../models/model.ts'
import type { Document } from '../store/documents.ts'
import type { CollectionState } from '../tools/document-index.ts'
import type { Registry } from './registry.ts'

/**
 * The platform, as application logic sees it. `servicesOf` in src/durable/services.ts builds it from the Worker's
 * bindings. Higher layers extend it with the objects that only they use.
 */
export interface Services extends Registry, KeyServices {
  ledger: Ledger
  /** Whether an evaluation or a job may run on this server. A deployment runs all. */
  mayRun(id: string): boolean
  admit: Host['admit']
  devices: {
    relay: Host['relay']
    isOnline(id: string): Promise<boolean>
    disconnect(id: string): Promise<void>
    /** Disconnects every connector that connected with this key. */
    disconnectKey(key: string): Promise<void>
  }
  recordings(key: string): Recordings
  documents(): {
    search: Host['search']
    /** The same, or null if the documents do not have this digest. */
    searchAt(digest: string, query: string, limit: number): Promise<Document[] | null>
    state(): Promise<CollectionState>
  }
}
