import { blobStatements } from './blobs.ts'
import type { Store } from './store.ts'

const KEY = 'health'

/** Several pages, because a full database may still fit a small row into a page that it has. */
const PROBE_LENGTH = 20_000

/** Throws if the database cannot take a new row. It leaves nothing behind. */
export async function probeWrite(store: Store): Promise<void> {
  const remove = store.d1.prepare('delete from blobs where key = ?').bind(KEY)
  await store.d1.batch([...blobStatements(store, [KEY, ' '.repeat(PROBE_LENGTH)]), remove])
}
