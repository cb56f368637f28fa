import { setTimeout as sleep } from 'node:timers/promises'
import type { Activity, Permit } from '../../ledger/permit.ts'
import type { Client } from '../client.ts'

const POLL_MS = 50

/** A request with no call in flight costs nothing to drop, and a steady stream of them must not hold a shutdown. */
const REQUEST_GRACE_MS = 5000

/** Whether a server may exit. `busyAt` is when a command last used it, or it last had work pending. */
export function isIdle({ pending, requests }: Activity, busyAt: number): boolean {
  return pending === 0 && (requests === 0 || Date.now() - busyAt > REQUEST_GRACE_MS)
}

/** The server process's side of src/api/control.ts. */
export interface Control {
  /** Runs these evaluations and jobs, and pauses the rest. */
  allow(work: Permit['work']): Promise<Activity>
  activity(): Promise<Activity>
  /** Blocks all new paid calls until the server exits. Returns once those in flight are billed and journaled. */
  drain(onStart?: (activity: Activity) => void): Promise<void>
}

/** `client` has the control token as its key. */
export function createControl(client: Client): Control {
  let shuttingDown = false

  const allow = (work: Permit['work']): Promise<Activity> =>
    client.call('PUT', '/control', { work, shuttingDown } satisfies Permit)
  const activity = (): Promise<Activity> => client.call('GET', '/control')

  async function drain(onStart?: (activity: Activity) => void): Promise<void> {
    shuttingDown = true
    let current = await allow([])
    onStart?.(current)
    let busyAt = Date.now()
    while (!isIdle(current, busyAt)) {
      if (current.pending > 0) busyAt = Date.now()
      await sleep(POLL_MS)
      current = await activity()
    }
    // The last replies are still on their way to their clients.
    await sleep(POLL_MS)
  }

  return { allow, activity, drain }
}
