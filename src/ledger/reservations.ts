// Opens and closes calls in the ledger. Every call is written before it leaves, whether or not a budget applies.

import { LRUCache } from 'lru-cache'
import { createBatcher } from '../core/batch.ts'
import type { Call } from '../core/call.ts'
import { ApiError, BudgetError, ConstraintError, ModelError, messageOf } from '../core/errors.ts'
import { newId } from '../core/ids.ts'
import { type EpisodeNote, OtherArmError } from '../core/live-episode.ts'
import { log } from '../core/log.ts'
import { isOverloaded, retry } from '../core/retry.ts'
import { type AccountName, homeOf, type ReservationRequest } from './budget.ts'
import { LEASE_MS, type Ledger, type Operation, type OperationResult, type ReserveResult } from './ledger.ts'
import { type Reservation, unpricedError } from './meter.ts'

const MAX_BATCH = 200
const RENEW_MS = LEASE_MS / 3

interface Sent {
  operation: Operation
  result?: OperationResult | undefined
  error?: unknown
}

/** A batcher that is evicted only ends its batches sooner. */
const batchers = new LRUCache<AccountName, ReturnType<typeof createBatcher<Sent>>>({
  max: 10_000,
  memoMethod: () => createBatcher<Sent>(MAX_BATCH),
})

/** Sends an operation along with this isolate's others for the same account. It may have been applied even if this throws. */
async function send(ledger: Ledger, home: AccountName, operation: Operation): Promise<OperationResult | undefined> {
  const sent: Sent = { operation }
  const isApplied = await batchers.memo(home)(sent, async (batch) => {
    try {
      const results = await ledger.apply(
        home,
        batch.map((each) => each.operation),
      )
      for (const [index, each] of batch.entries()) each.result = results[index]
    } catch (error) {
      for (const each of batch) each.error = error
      throw error
    }
  })
  if (!isApplied) throw sent.error ?? new Error('The ledger did not answer.')
  return sent.result
}

/** An overloaded object is asked again too: a close makes room, and without one an answered call is booked at its worst case. */
function close(ledger: Ledger, home: AccountName, id: string, call: Call | null): Promise<void> {
  async function closeOnce(): Promise<void> {
    if ((await send(ledger, home, { kind: 'close', id, call })) === 'late') await ledger.correct(home, id, call)
  }
  return retry(closeOnce, { retriesOverload: true })
}

/** Books a call as lost, unless it has a row. */
export async function bookLost(ledger: Ledger, call: Call): Promise<void> {
  await close(ledger, homeOf(call), call.id, call)
}

/** Has a key's account tell D1 something about one of its live episodes. */
export async function noteEpisode(ledger: Ledger, home: AccountName, note: EpisodeNote): Promise<void> {
  await retry(() => send(ledger, home, { kind: 'note', note }))
}

/** After a failure the ledger may hold the reservation or have booked it as lost. So that one is voided, and the retry has a new id. */
function askForRoom(
  ledger: Ledger,
  home: AccountName,
  first: ReservationRequest,
): Promise<[ReserveResult, ReservationRequest]> {
  let request = first
  return retry(async () => {
    const { id } = request
    try {
      const result = await send(ledger, home, { kind: 'reserve', request })
      if (!result || result === 'late') throw new Error('The ledger dropped a reservation.')
      return [result, request]
    } catch (error) {
      request = { ...first, id: newId('call') }
      if (!isOverloaded(error)) await close(ledger, home, id, null)
      throw error
    }
  })
}

function refusalOf(
  result: Exclude<ReserveResult, { verdict: 'held' | 'wait' }>,
  { model, price }: ReservationRequest,
): Error {
  if (result.verdict === 'spent') return new BudgetError(result.message)
  if (result.verdict === 'otherArm') return new OtherArmError(result.trial, result.held)
  if (result.verdict === 'overLimit') return new ConstraintError('maxCostUsd', result.message)
  if (result.verdict === 'unbounded')
    return new ModelError(422, 'unbounded_cost', result.message, { model, fatal: true })
  if (price === null) return unpricedError(model, 'budgetUsd')
  // It has a price and no worst case, so it was prepared without an output cap, as under no budget.
  return new ApiError(503, 'budget_changed', 'The key has just been given a budget. Try again.', null, {
    'retry-after': '1',
  })
}

/** The renewals run in the caller's own request or object, and so end if that dies. */
function hold(ledger: Ledger, home: AccountName, { id, createdAt }: Call, fee: number): Reservation {
  const renewal = setInterval(() => void send(ledger, home, { kind: 'renew', id }).catch(() => undefined), RENEW_MS)
  return {
    call: { id, createdAt },
    fee,
    async close(call) {
      clearInterval(renewal)
      // If the ledger cannot be reached, the lease runs out and books the worst case. The paid reply must not be lost over that.
      await close(ledger, home, id, call).catch((error: unknown) =>
        log('warn', 'call_not_closed', { call: id, error: messageOf(error) }),
      )
    },
  }
}

async function waitForRoom(
  ledger: Ledger,
  account: AccountName,
  request: ReservationRequest,
  signal: AbortSignal,
): Promise<void> {
  const { promise: aborted, resolve } = Promise.withResolvers<true>()
  const onAbort = (): void => resolve(true)
  const ask = (): Promise<boolean> => retry(() => ledger.waitForRoom(account, { ...request, createdAt: Date.now() }))
  signal.addEventListener('abort', onAbort)
  try {
    for (let isTurn = signal.aborted; !isTurn; ) isTurn = await Promise.race([ask(), aborted])
  } finally {
    signal.removeEventListener('abort', onAbort)
  }
}

/** Waits until a call's worst case fits all its budgets, and reserves it. */
export async function reserve(ledger: Ledger, request: ReservationRequest, signal: AbortSignal): Promise<Reservation> {
  const home = homeOf(request)
  for (let asked = request; ; ) {
    signal.throwIfAborted()
    const [result, sent] = await askForRoom(ledger, home, asked)
    if (result.verdict === 'held') return hold(ledger, home, sent, result.fee)
    if (result.verdict !== 'wait') throw refusalOf(result, request)
    const waiting = { ...request, id: newId('call') }
    await waitForRoom(ledger, result.account, waiting, signal)
    // After a long wait, it belongs to the day on which it is sent.
    asked = { ...waiting, createdAt: Date.now() }
  }
}
