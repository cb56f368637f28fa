// The last good copy of the list prices, and the last attempt to refresh it. The table has one row.
import { lte, ne, or } from 'drizzle-orm'
import { blobStatements, getBlob } from './blobs.ts'
import { priceList } from './schema.ts'
import type { Store } from './store.ts'

const BLOB_KEY = 'price-list'

export type PriceListRow = typeof priceList.$inferSelect

export function getPriceListRow({ db }: Store): Promise<PriceListRow | undefined> {
  return db.select().from(priceList).get()
}

/** Records an attempt, unless this source has had one after `since`. Of all isolates that ask, one gets true. */
export async function claimPriceRefresh({ db }: Store, source: string, since: number): Promise<boolean> {
  const attempt = { source, attemptedAt: Date.now() }
  const isDue = or(ne(priceList.source, source), lte(priceList.attemptedAt, since))
  const claimed = await db
    .insert(priceList)
    .values({ id: 1, ...attempt })
    .onConflictDoUpdate({ target: priceList.id, set: attempt, setWhere: isDue })
    .returning({ id: priceList.id })
  return claimed.length > 0
}

export function getPriceFile(store: Store): Promise<string | undefined> {
  return getBlob(store, BLOB_KEY)
}

export async function savePriceFile(store: Store, name: string, fetchedAt: number, text: string): Promise<void> {
  const update = store.d1.prepare('update price_list set name = ?, fetchedAt = ?').bind(name, fetchedAt)
  await store.d1.batch([...blobStatements(store, [BLOB_KEY, text]), update])
}
