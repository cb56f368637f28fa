// The time that a program's request spends waiting on Rostrum, and not on a model. It must not count against the model.

import type { CallContext } from '../../models/model.ts'
import { sum } from '../../scoring/statistics.ts'

const CAUSES = "a model's maxConcurrency, room in a budget, or a server that was failing"
const REMEDY = 'Lower --concurrency or raise the budget, and extend.'
export const GAVE_UP_WAITING = `The program gave up on a request that was waiting for ${CAUSES}. ${REMEDY}`
export const TIMED_OUT_WAITING = `The program ran out of time after waiting for ${CAUSES}. ${REMEDY}`

/** Any request has a little overhead. */
export const MIN_WAIT_MS = 1000

export interface Waits {
  totalMs(): number
  isMostOfIt(): boolean
}

export function timeWaits(given: CallContext): { context: CallContext; waits: Waits } {
  const { host, meter } = given
  const startedAt = Date.now()
  let queuedMs = 0

  function timed<Value>(wait: Promise<Value>): Promise<Value> {
    const from = Date.now()
    return wait.finally(() => {
      queuedMs += Date.now() - from
    })
  }

  /** Retries show only as time outside any call. Queues are also timed, since calls made at once hide them from that. */
  const totalMs = (): number =>
    Math.max(queuedMs, Date.now() - startedAt - sum(meter.calls.map((call) => call.latencyMs)))

  return {
    context: {
      ...given,
      host: { ...host, admit: (...slot) => timed(host.admit(...slot)) },
      meter: { ...meter, open: (...call) => timed(meter.open(...call)) },
    },
    waits: { totalMs, isMostOfIt: () => totalMs() >= Math.max(MIN_WAIT_MS, (Date.now() - startedAt) / 2) },
  }
}
