import type { Payer } from '../core/call.ts'
import type { LiveTag } from '../core/live-episode.ts'
import type { Pin } from '../core/plan.ts'
import type { JournalStore } from '../episodes/journal.ts'
import type { ReservationRequest } from '../ledger/budget.ts'
import type { GracefulStop } from '../ledger/graceful-stop.ts'
import { createMeter, type Reservation } from '../ledger/meter.ts'
import { isShuttingDown, ShuttingDownError, startCounting } from '../ledger/permit.ts'
import { reserve } from '../ledger/reservations.ts'
import { type CallContext, type Host, type Model, noJournal } from '../models/model.ts'
import { cachedRead } from '../store/read-cache.ts'
import { createModel } from './kinds.ts'
import { asPinned, documentsChangedError, type PinHolder } from './pins.ts'
import { findModel } from './registry.ts'
import type { Services } from './services.ts'

/** The server as models see it. It reads each model once, so make one for each request or episode. */
export function createHost(services: Services, pins: Record<string, Pin> = {}, holder?: PinHolder): Host {
  const { documents } = services
  const models = new Map<string, Model>()
  return {
    store: services.store,
    async resolve(id) {
      const pin = Object.hasOwn(pins, id) ? pins[id] : undefined
      const model =
        models.get(id) ??
        createModel(asPinned(pin, await cachedRead(`model/${id}`, () => findModel(services, id)), holder))
      models.set(id, model)
      return model
    },
    admit: services.admit,
    relay: services.devices.relay,
    async search(query, limit) {
      const digest = Object.values(pins).find((pin) => pin.documentsDigest !== undefined)?.documentsDigest
      if (digest === undefined) return documents().search(query, limit)
      const passages = await documents().searchAt(digest, query, limit)
      if (!passages) throw documentsChangedError(holder)
      return passages
    },
  }
}

type PassedThrough =
  'host' | 'role' | 'signal' | 'preferences' | 'constraints' | 'explain' | 'onDelta' | 'interactive' | 'attempt'

export interface ContextOptions extends Partial<Pick<CallContext, PassedThrough>> {
  payer: Payer
  /** Whether each request must carry an output cap: in an episode or a job, and under a budget. */
  capped: boolean
  /** What a call's reservation says of its live episode, if that needs a row. */
  tagOf?(request: ReservationRequest): LiveTag | undefined
  /** The journal and earlier calls, for work that must outlive a crash. */
  journalStore?: Partial<JournalStore>
  /** For an evaluation's episode or a job's step, in place of `signal`. */
  stop?: GracefulStop
}

/** Counts a call until its reservation is closed. A shutdown waits for it through its `stop`, or else as `pending`. */
function countInFlight(reservation: Reservation, stop: GracefulStop | undefined): Reservation {
  const endWait = stop ? stop.startCall() : startCounting('pending')
  const endCall = startCounting('calls')
  return { ...reservation, close: (call) => reservation.close(call).finally(endWait).finally(endCall) }
}

/** Reserves a call and counts it as in flight, unless its work is being stopped or the server is shutting down. */
async function openCall(
  services: Services,
  { payer, stop }: ContextOptions,
  reserveCall: () => Promise<Reservation>,
): Promise<Reservation> {
  const maySend = (): boolean =>
    stop ? !stop.requested && services.mayRun(payer.evaluation ?? payer.job ?? '') : !isShuttingDown()
  if (maySend()) {
    const reservation = await reserveCall()
    // A reservation can wait a long time for room in a budget.
    if (maySend()) return countInFlight(reservation, stop)
    await reservation.close(null)
  }
  if (stop) return stop.holdBack()
  throw new ShuttingDownError()
}

/** The context of one request or episode, with a meter of its own. */
export function createContext(services: Services, options: ContextOptions): CallContext {
  const { ledger } = services
  const { payer, capped, journalStore, stop, tagOf, ...given } = options
  const { host = createHost(services), role = 'agent', constraints = {}, explain = () => undefined } = given
  const { journal = noJournal, history } = journalStore ?? {}
  const signal = stop?.signal ?? given.signal ?? new AbortController().signal

  const meter = createMeter({
    payer,
    capped,
    history,
    reserve: (request, callSignal) =>
      openCall(services, options, () => reserve(ledger, { ...request, live: tagOf?.(request) }, callSignal)),
  })
  return { ...given, host, role, constraints, explain, signal, meter, journal, path: 'request' }
}
