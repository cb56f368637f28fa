import { noJournal } from '../models/journal.ts'
import { createMeter, type Reservation, unpricedError } from '../models/meter.ts'
import { BudgetError, type CallContext, type Host, type Model } from '../models/model.ts'
import { asPinned } from '../models/pins.ts'
import { findModel } from '../models/registry.ts'
import { createModel } from '../routing/create-model.ts'
import type { Call, Payer } from '../scoring/call.ts'
import type { Pin } from '../scoring/plan.ts'
import { recent } from '../store/recent.ts'
import { relay } from './device.ts'
import { documentsOf, type Env, ledgerOf, registryOf, storeOf } from './env.ts'
import { retrying } from './retry.ts'
import type { Memory } from './storage.ts'

async function admit(env: Env, id: string, maxConcurrency: number, signal: AbortSignal): Promise<Disposable> {
  const place = await retrying(async () => env.GATES.getByName(`model:${id}`).join(maxConcurrency))
  const { promise: aborted, reject } = Promise.withResolvers<never>()
  const onAbort = (): void => reject(signal.reason)
  signal.addEventListener('abort', onAbort)
  try {
    signal.throwIfAborted()
    await Promise.race([place.admitted(), aborted])
    return place
  } catch (error) {
    place[Symbol.dispose]()
    throw error
  } finally {
    signal.removeEventListener('abort', onAbort)
  }
}

/** The server as models see it. It reads each model once, so make one for each request or episode. */
export function createHost(env: Env, pins: Record<string, Pin> = {}): Host {
  const models = new Map<string, Model>()
  return {
    store: storeOf(env),
    async resolve(id) {
      const pin = Object.hasOwn(pins, id) ? pins[id] : undefined
      const model =
        models.get(id) ?? createModel(asPinned(pin, await recent(`model/${id}`, () => findModel(registryOf(env), id))))
      models.set(id, model)
      return model
    },
    admit: (id, maxConcurrency, signal) => admit(env, id, maxConcurrency, signal),
    relay: (id, body, signal) => relay(env, id, body, signal),
    search: async (query, limit) => documentsOf(env).search(query, limit),
  }
}

/** For a closing that failed, as when the ledger restarts. Nobody can tell whether it took effect. */
function closeAgain(env: Env, id: string, call: Call | null): Promise<void> {
  return retrying(async () => ledgerOf(env).rewrite(id, call))
}

/** With no budget to hold, a call reaches the ledger only once it has ended. */
async function unreserved(env: Env, { id }: Call): Promise<Reservation> {
  return {
    async close(call) {
      if (call)
        await ledgerOf(env)
          .write(call)
          .catch(() => closeAgain(env, id, call))
    },
  }
}

async function reserve(env: Env, ifLost: Call, signal: AbortSignal): Promise<Reservation> {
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
    if (ruling.verdict === 'wait') continue
    return {
      async close(call) {
        await ruling.hold.close(call).catch(() => closeAgain(env, ifLost.id, call))
        ruling.hold[Symbol.dispose]()
      },
    }
  }
}

type Given = 'host' | 'role' | 'signal' | 'preferences' | 'constraints' | 'explain' | 'onDelta' | 'interactive'

export interface ContextOptions extends Partial<Pick<CallContext, Given>> {
  payer: Payer
  /** Whether each call is capped and reserved before it leaves: true in an episode or a job, and under a key's budget. */
  reserves: boolean
  /** The journal and earlier calls, for work that must outlive a crash. */
  memory?: Memory
}

/** The context of one request or episode, with a meter of its own. */
export function createContext(env: Env, { payer, reserves, memory, ...given }: ContextOptions): CallContext {
  const meter = createMeter({
    payer,
    capped: reserves,
    history: memory?.history,
    reserve: (ifLost, signal) => (reserves ? reserve(env, ifLost, signal) : unreserved(env, ifLost)),
  })
  return {
    meter,
    journal: memory?.journal ?? noJournal,
    path: 'request',
    host: given.host ?? createHost(env),
    role: given.role ?? 'agent',
    signal: given.signal ?? new AbortController().signal,
    preferences: given.preferences,
    constraints: given.constraints ?? {},
    explain: given.explain ?? (() => undefined),
    onDelta: given.onDelta,
    interactive: given.interactive,
  }
}
