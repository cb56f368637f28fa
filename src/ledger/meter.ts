import { type Call, isOverhead, type Payer } from '../core/call.ts'
import { ApiError, ConstraintError, ModelError } from '../core/errors.ts'
import { newId } from '../core/ids.ts'
import type { Assignment } from '../core/live-episode.ts'
import { formatUsd, type Nano, toNano, toUsd } from '../core/money.ts'
import type { ReservationRequest } from './budget.ts'
import { describeUnbounded, type Extras } from './budget.ts'

/** A call that is about to be sent. */
export interface CallPlan extends Pick<Call, 'model' | 'role' | 'path' | 'price'> {
  /** The most that it can cost, or null if it has no price or no output cap. */
  worstCase: Nano | null
  extras?: Extras | undefined
  maxCostUsd?: number
  /** Its episode's arm in each trial that it comes through. */
  assignments?: Assignment[]
}

export type CallResult = Pick<
  Call,
  'status' | 'usage' | 'price' | 'advisors' | 'cost' | 'costSource' | 'latencyMs' | 'repairs'
>

/** A call with its worst case reserved. End it with exactly one of the two methods. */
export interface OpenCall {
  /** What was reserved for its extras, beside its worst case in tokens. */
  fee: Nano
  settle(outcome: CallResult): Promise<Call>
  /** For a request that no model worked on, such as one that got a 429: it leaves no row. */
  release(): Promise<void>
}

/** Records the calls of one request or episode in the ledger. Every call passes through it. */
export interface Meter {
  /** Every call so far, failed attempts included. */
  readonly calls: readonly Call[]
  /** Whether each request must carry an output cap: true in an evaluation and under a budget. */
  readonly capped: boolean
  /** What is left under a `maxCostUsd`, open calls counted at their worst. */
  room(maxCostUsd: number): Nano
  /** Reserves a call's worst case. Throws a `ConstraintError` or a `BudgetError` if it cannot fit. */
  open(plan: CallPlan, signal: AbortSignal): Promise<OpenCall>
}

/** The ledger's side of an open call: `close` writes its row, if it has one, and frees the reservation. */
export interface Reservation {
  /** The ledger's id and time for the call, which are new if it had to ask again. */
  call: Pick<Call, 'id' | 'createdAt'>
  fee: Nano
  close(call: Call | null): Promise<void>
}

export interface MeterOptions {
  payer: Payer
  capped: boolean
  reserve(request: ReservationRequest, signal: AbortSignal): Promise<Reservation>
  /** The calls from before a restart, and where to keep new ones. */
  history?: { calls: Call[]; keep(call: Call): void }
}

export function unpricedError(id: string, limit: string): ApiError {
  const message = `"${id}" has no price, so ${limit} cannot hold. Set its price, or drop ${limit}.`
  return new ApiError(422, 'unpriced_model', message)
}

export function createMeter({ payer, capped, reserve, history }: MeterOptions): Meter {
  const calls = [...(history?.calls ?? [])]
  const inFlight = new Set<Call>()

  function room(maxCostUsd: number): Nano {
    const own = [...calls, ...inFlight].filter((call) => !isOverhead(call))
    return own.reduce((left, call) => left - (call.cost ?? 0), toNano(maxCostUsd))
  }

  function checkMaxCost({ model, worstCase, extras, maxCostUsd }: CallPlan): void {
    if (maxCostUsd === undefined) return
    if (worstCase === null) throw new ConstraintError('maxCostUsd', unpricedError(model, 'maxCostUsd').message)
    if (extras && extras.kind !== 'unknown') {
      throw new ConstraintError('maxCostUsd', describeUnbounded(model, extras, 'maxCostUsd'))
    }
    const left = Math.max(0, room(maxCostUsd))
    if (worstCase <= left) return
    // Running out of maxCostUsd counts against the model, unless failed attempts used up the room for this call.
    const unused = calls.filter((call) => call.status !== 'ok' && !isOverhead(call))
    const wasted = unused.reduce((sum, call) => sum + (call.cost ?? 0), 0)
    if (worstCase <= room(maxCostUsd) + wasted) {
      const message =
        `Attempts that failed or were cut off cost ${formatUsd(toUsd(wasted))}, so maxCostUsd has no room for another ` +
        `call to "${model}". Try again, or raise maxCostUsd.`
      throw new ModelError(502, 'upstream_error', message, { model, fatal: false })
    }
    const message =
      `A call to "${model}" could cost ${formatUsd(toUsd(worstCase))}, and maxCostUsd leaves ` +
      `${formatUsd(toUsd(left))}. Raise maxCostUsd, or lower the output cap.`
    throw new ConstraintError('maxCostUsd', message)
  }

  async function open(plan: CallPlan, signal: AbortSignal): Promise<OpenCall> {
    checkMaxCost(plan)
    const ifLost = rowIfLost(plan, payer)
    inFlight.add(ifLost)
    const { extras, assignments } = plan
    const reservation = await reserve({ ...ifLost, extras, assignments }, signal).catch((error: unknown) => {
      inFlight.delete(ifLost)
      throw error
    })
    return {
      fee: reservation.fee,
      async settle(outcome) {
        const call = { ...ifLost, ...reservation.call, ...outcome }
        await reservation.close(call)
        inFlight.delete(ifLost)
        calls.push(call)
        history?.keep(call)
        return call
      },
      async release() {
        inFlight.delete(ifLost)
        await reservation.close(null)
      },
    }
  }

  return { calls, capped, room, open }
}

function rowIfLost({ model, role, path, price, worstCase }: CallPlan, payer: Payer): Call {
  return {
    ...payer,
    id: newId('call'),
    createdAt: Date.now(),
    model,
    role,
    path,
    status: 'lost',
    usage: null,
    price,
    cost: worstCase,
    costSource: worstCase === null ? null : 'estimate',
    latencyMs: 0,
    repairs: [],
  }
}
