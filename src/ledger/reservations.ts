// Opens and closes calls in the ledger, with a reservation or without.

import { createBatcher } from '../core/batch.ts'
import type { Call } from '../core/call.ts'
import { BudgetError, ModelError, messageOf } from '../core/errors.ts'
import { log } from '../core/log.ts'
import { isOverloaded, retry } from '../core/retry.ts'
import type { ReservationRequest } from './budget.ts'
import type { Ledger } from './ledger.ts'
import { type Reservation, unpricedError } from './meter.ts'

/** A durable record of the calls that were sent without a reservation. `lost` were still in flight at a crash. */
export interface InFlightCalls {
  lost: Call[]
  add(call: Call): void
  remove(call: Call): void
}

const writeTogether = createBatcher<Call>(200)

/** Retries a close that failed, as when the ledger restarts. The first one may have taken effect, so this is idempotent. */
function closeAgain(ledger: Ledger, id: string, call: Call | null): Promise<void> {
  return retry(async () => ledger.rewrite(id, call))
}

/** With no budget to hold, a call reaches the ledger only once it has ended. Until then `inFlight` knows of it. */
export function unreserved(ledger: Ledger, request: ReservationRequest, inFlight?: InFlightCalls): Reservation {
  const { extras: _, ...ifLost } = request
  inFlight?.add(ifLost)
  return {
    async close(call) {
      const written = !call || (await writeTogether(call, async (calls) => ledger.write(calls)))
      if (!written) await closeAgain(ledger, ifLost.id, call)
      inFlight?.remove(ifLost)
    },
  }
}

/** Tells the ledger of the unreserved calls that were in flight at a crash. */
export async function reportLost(ledger: Ledger, inFlight: InFlightCalls): Promise<void> {
  for (const call of inFlight.lost) {
    await closeAgain(ledger, call.id, call)
    inFlight.remove(call)
  }
}

/** Waits until a call's worst case fits all its budgets, and reserves it. */
export async function reserve(ledger: Ledger, ifLost: ReservationRequest, signal: AbortSignal): Promise<Reservation> {
  for (;;) {
    signal.throwIfAborted()
    const result = await retry(async () => {
      try {
        return await ledger.reserve(ifLost)
      } catch (error) {
        // The ledger may have reserved before it failed, and would then count the call as lost.
        if (!isOverloaded(error)) await ledger.rewrite(ifLost.id, null)
        throw error
      }
    })
    if (result.verdict === 'spent') throw new BudgetError(result.message)
    if (result.verdict === 'unpriced') throw unpricedError(ifLost.model, 'budgetUsd')
    if (result.verdict === 'unbounded') {
      throw new ModelError(422, 'unbounded_cost', result.message, { model: ifLost.model, fatal: true })
    }
    if (result.verdict === 'wait') continue
    return {
      fee: result.fee,
      async close(call) {
        // If the ledger cannot be reached, disposing books the worst case. The paid reply must not be lost over that.
        using hold = result.hold
        await hold
          .close(call)
          .catch(() => closeAgain(ledger, ifLost.id, call))
          .catch((error: unknown) => log('warn', 'call_not_closed', { call: ifLost.id, error: messageOf(error) }))
      },
    }
  }
}
