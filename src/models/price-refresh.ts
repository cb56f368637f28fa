// Keeps a copy of the list prices current: one download a day for the whole server, which no call waits long for.
import { messageOf } from '../core/errors.ts'
import { fingerprint } from '../core/hash.ts'
import { sendRequest, withTimeout } from '../core/http.ts'
import { log } from '../core/log.ts'
import { sleep } from '../core/retry.ts'
import { claimPriceRefresh, getPriceFile, getPriceListRow, savePriceFile } from '../store/price-list.ts'
import type { Store } from '../store/store.ts'
import { parsePriceFile } from './price-file.ts'
import { BUNDLED, loadPriceLibrary, type PriceList } from './price-library.ts'

const DAY_MS = 86_400_000

/** How long calls wait for a refresh, counted from its start. After that they use the prices at hand. */
const WAIT_MS = 1500
const POLL_MS = 10

/** A deployed Worker's background work is ended after 30 s. */
const DOWNLOAD_SECONDS = 20
const MAX_FILE_BYTES = 8_000_000

/** When to read D1 again, after it failed or while another isolate may be downloading. */
const RECHECK_MS = 5000

/** No refresh lasts longer, so one that has not ended by then was cancelled. */
const REFRESH_MS = 30_000

export interface PriceRefreshOptions {
  store: Store
  source: URL | 'default'
  download?(url: string): Promise<string>
  /** Keeps work going after the request that started it has been answered. */
  waitUntil(work: Promise<unknown>): void
}

export interface FetchedPriceList extends PriceList {
  fetchedAt: number
}

/** Gives the last good copy, if there is one. It never throws. */
export type PriceRefresher = () => Promise<FetchedPriceList | undefined>

export function downloadPriceFile(url: string): Promise<string> {
  return withTimeout(DOWNLOAD_SECONDS, async (signal) => {
    const response = await sendRequest(url, { apiKey: undefined, maxBytes: MAX_FILE_BYTES, signal })
    if (response.ok) return response.text()
    await response.body?.cancel()
    throw new Error(`answered ${response.status}.`)
  })
}

async function fetchList({ source, download = downloadPriceFile }: PriceRefreshOptions): Promise<FetchedPriceList> {
  const { library } = await loadPriceLibrary()
  const text = await download(source === 'default' ? library.REMOTE_DATA_JSON_URL : source.href)
  const fetchedAt = Date.now()
  // Reports are shared, so the name leaves out an address that the user chose.
  const origin = source === 'default' ? '@pydantic/genai-prices' : 'the server’s own price source'
  const name = `${origin} (fetched ${new Date(fetchedAt).toISOString().slice(0, 10)})`
  return { name, fetchedAt, providers: parsePriceFile(library, text) }
}

/** Make one for each isolate. D1 has what they share. */
export function createPriceRefresher(options: PriceRefreshOptions): PriceRefresher {
  const { store, source, waitUntil } = options
  // An address may hold a token, so it is not stored.
  const sourceHash = fingerprint(String(source)).toString(36)
  let copy: FetchedPriceList | undefined
  let nextCheckAt = 0
  let waitEndsAt = 0

  /** It is checked again, since another version of the library may have accepted it. */
  async function loadStored(name: string, fetchedAt: number): Promise<void> {
    if (fetchedAt < BUNDLED.madeBy || fetchedAt <= (copy?.fetchedAt ?? 0)) return
    const [{ library }, text = ''] = await Promise.all([loadPriceLibrary(), getPriceFile(store)])
    try {
      copy = { name, fetchedAt, providers: parsePriceFile(library, text) }
    } catch (error) {
      log('warn', 'stored_prices_unusable', { error: messageOf(error).slice(0, 500) })
    }
  }

  async function refresh(): Promise<void> {
    copy = await fetchList(options)
    await savePriceFile(store, copy.name, copy.fetchedAt, JSON.stringify(copy.providers))
    log('info', 'prices_refreshed', { providers: copy.providers.length })
  }

  /** Returns the time of the next check. */
  async function check(): Promise<number> {
    const row = await getPriceListRow(store)
    if (row?.name && row.fetchedAt) await loadStored(row.name, row.fetchedAt)
    const now = Date.now()
    if (row?.source === sourceHash && row.attemptedAt > now - DAY_MS) {
      const mayBeRunning = (row.fetchedAt ?? 0) < row.attemptedAt && now < row.attemptedAt + REFRESH_MS
      return mayBeRunning ? now + RECHECK_MS : row.attemptedAt + DAY_MS
    }
    if (!(await claimPriceRefresh(store, sourceHash, now - DAY_MS))) return now + RECHECK_MS
    await refresh()
    return now + DAY_MS
  }

  async function checkInBackground(): Promise<void> {
    nextCheckAt = await check().catch((error: unknown) => {
      log('warn', 'prices_not_refreshed', { error: messageOf(error).slice(0, 500) })
      return Date.now() + RECHECK_MS
    })
    waitEndsAt = 0
  }

  return async () => {
    if (Date.now() >= nextCheckAt) {
      nextCheckAt = Date.now() + REFRESH_MS
      waitEndsAt = Date.now() + WAIT_MS
      waitUntil(checkInBackground())
    }
    // A promise cannot be shared: it never settles if the request that made it is cancelled.
    while (Date.now() < waitEndsAt) await sleep(POLL_MS)
    return copy
  }
}
