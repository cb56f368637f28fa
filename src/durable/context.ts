import { noJournal } from '../models/journal.ts'
import { createMeter, type Reservation } from '../models/meter.ts'
import type { CallContext, Host, Model } from '../models/model.ts'
import { asPinned } from '../models/pins.ts'
import { findModel } from '../models/registry.ts'
import { createModel } from '../routing/create-model.ts'
import type { Payer } from '../scoring/call.ts'
import type { Pin } from '../scoring/plan.ts'
import { recent } from '../store/recent.ts'
import { relay } from './device.ts'
import { type Env, registryOf, storeOf } from './env.ts'
import type { GracefulStop } from './graceful-stop.ts'
import { countingCall, isShuttingDown, mayRun, ShuttingDownError } from './local-server.ts'
import { searchPinned } from './pinned-documents.ts'
import { reserve, unreserved } from './reserve.ts'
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
    search: (query, limit) => searchPinned(env, pins, query, limit),
  }
}

type Given = 'host' | 'role' | 'signal' | 'preferences' | 'constraints' | 'explain' | 'onDelta' | 'interactive'

export interface ContextOptions extends Partial<Pick<CallContext, Given>> {
  payer: Payer
  /** Whether each call is capped and, unless `budgeted` says no, reserved: in an episode or a job, or under a budget. */
  reserves: boolean
  /** Spares a call its reservation, though not its cap, while this says that no budget applies. It needs a `memory`. */
  budgeted?(): boolean
  /** The journal and earlier calls, for work that must outlive a crash. */
  memory?: Memory
  /** For an evaluation's episode or a job's step, in place of `signal`. */
  stop?: GracefulStop
}

/** Reserves a call and counts it as in flight, unless its work is being stopped or the server is shutting down. */
async function openCall(
  env: Env,
  { payer, stop }: ContextOptions,
  reserveCall: () => Promise<Reservation>,
): Promise<Reservation> {
  const mayLeave = (): boolean =>
    stop ? !stop.requested && mayRun(env, payer.evaluation ?? payer.job ?? '') : !isShuttingDown()
  if (mayLeave()) {
    const reservation = await reserveCall()
    // A reservation can wait a long time for room in a budget.
    if (mayLeave()) return countingCall('calls', stop ? stop.track(reservation) : countingCall('pending', reservation))
    await reservation.close(null)
  }
  if (stop) return stop.holdBack()
  throw new ShuttingDownError()
}

/** The context of one request or episode, with a meter of its own. */
export function createContext(env: Env, options: ContextOptions): CallContext {
  const { payer, reserves, budgeted = () => reserves, memory, stop, ...given } = options
  const meter = createMeter({
    payer,
    capped: reserves,
    history: memory?.history,
    reserve: (ifLost, signal) =>
      openCall(env, options, async () => (budgeted() ? reserve(env, ifLost, signal) : unreserved(env, ifLost, memory))),
  })
  return {
    meter,
    journal: memory?.journal ?? noJournal,
    path: 'request',
    host: given.host ?? createHost(env),
    role: given.role ?? 'agent',
    signal: stop?.signal ?? given.signal ?? new AbortController().signal,
    preferences: given.preferences,
    constraints: given.constraints ?? {},
    explain: given.explain ?? (() => undefined),
    onDelta: given.onDelta,
    interactive: given.interactive,
  }
}
