// A call's way into the ledger.
import type { Claim } from '../models/budget.ts'
import { type Reservation, unboundedError, unpricedError } from '../models/meter.ts'
import { BudgetError } from '../models/model.ts'
import type { Call } from '../scoring/call.ts'
import { batching } from './batch.ts'
import { type Env, ledgerOf } from './env.ts'
import { retrying } from './retry.ts'
import type { Memory } from './storage.ts'

const writeTogether = batching<Call>(200)

/** For a closing that failed, as when the ledger restarts. Nobody can tell whether it took effect. */
function closeAgain(env: Env, id: string, call: Call | null): Promise<void> {
  return retrying(async () => ledgerOf(env).rewrite(id, call))
}

/** With no budget to hold, a call reaches the ledger only once it has ended. Until then its `memory` knows of it. */
export function unreserved(env: Env, { extras: _, ...ifLost }: Claim, memory: Memory | undefined): Reservation {
  memory?.inFlight.add(ifLost)
  return {
    async close(call) {
      const written = !call || (await writeTogether(call, async (calls) => ledgerOf(env).write(calls)))
      if (!written) await closeAgain(env, ifLost.id, call)
      memory?.inFlight.remove(ifLost)
    },
  }
}

/** Tells the ledger of the unreserved calls that were in flight at a crash. */
export async function reportLost(env: Env, { inFlight }: Memory): Promise<void> {
  for (const call of inFlight.lost) {
    await closeAgain(env, call.id, call)
    inFlight.remove(call)
  }
}

/** Waits until a call's worst case fits all its budgets, and reserves it. */
export async function reserve(env: Env, ifLost: Claim, signal: AbortSignal): Promise<Reservation> {
  for (;;) {
    signal.throwIfAborted()
    const ruling = await retrying(async () => {
      try {
        return await ledgerOf(env).reserve(ifLost)
      } catch (error) {
        // The ledger may have reserved before it failed, and would then count the call as lost.
        await ledgerOf(env).rewrite(ifLost.id, null)
        throw error
      }
    })
    if (ruling.verdict === 'spent') throw new BudgetError(ruling.message)
    if (ruling.verdict === 'unpriced') throw unpricedError(ifLost.model, 'budgetUsd')
    if (ruling.verdict === 'unbounded') throw unboundedError(ifLost.model, ruling.message)
    if (ruling.verdict === 'wait') continue
    return {
      fee: ruling.fee,
      async close(call) {
        await ruling.hold.close(call).catch(() => closeAgain(env, ifLost.id, call))
        ruling.hold[Symbol.dispose]()
      },
    }
  }
}
