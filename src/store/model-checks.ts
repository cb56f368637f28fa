// The last check of each registered model, kept as a blob.

import { getBlobs, putJson } from './blobs.ts'
import type { Store } from './store.ts'

export interface StoredCheck {
  ok: boolean
  message: string
  latencyMs: number
  costUsd: number | null
  repairs: string[]
  checkedAt: string
}

const PREFIX = 'model-check/'

export function saveCheck(store: Store, model: string, check: StoredCheck): Promise<void> {
  return putJson(store, PREFIX + model, check)
}

/** By model, in one query however many there are. */
export async function getChecks(store: Store, models: string[]): Promise<Map<string, StoredCheck>> {
  const texts = await getBlobs(
    store,
    models.map((model) => PREFIX + model),
  )
  return new Map([...texts].map(([key, text]) => [key.slice(PREFIX.length), JSON.parse(text)]))
}

export async function forgetCheck({ d1 }: Store, model: string): Promise<void> {
  await d1
    .prepare('delete from blobs where key = ?')
    .bind(PREFIX + model)
    .run()
}
