// How full the database is. D1 refuses every write once it reaches its limit.

import { log } from '../core/log.ts'
import type { Store } from './store.ts'

/** A warning starts at this share of the limit, which leaves time to make room. */
const WARNING_SHARE = 0.7
const LOG_EVERY_MS = 3_600_000

let loggedAt = 0

const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6).toLocaleString('en-US')} MB`

export async function databaseBytes({ d1 }: Store): Promise<number> {
  return (await d1.prepare('select 1').run()).meta.size_after
}

export function sizeWarning({ limitBytes }: Store, bytes: number): string | null {
  if (!limitBytes || bytes < WARNING_SHARE * limitBytes) return null
  return (
    `The database holds ${megabytes(bytes)} of its ${megabytes(limitBytes)}, and takes no write once it is full. ` +
    'Remove old evaluations with `rostrum evaluations remove`, or move to a new deployment.'
  )
}

/** For a writer, whom D1 tells the size at no cost. */
export function warnIfFilling(store: Store, bytes: number): void {
  const warning = sizeWarning(store, bytes)
  if (!warning || Date.now() < loggedAt + LOG_EVERY_MS) return
  loggedAt = Date.now()
  log('warn', 'database_filling', { bytes, warning })
}
