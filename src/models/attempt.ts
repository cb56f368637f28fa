import { messageOf } from '../errors.ts'
import { toNano } from '../scoring/money.ts'
import type { Tariff } from './list-prices.ts'
import type { CallOutcome } from './meter.ts'
import type { CallContext, ChatRequest, Delta } from './model.ts'
import { costOf } from './prices.ts'
import { guessTokens, type PromptSize } from './tokens.ts'
import type { Failure } from './wire/failure.ts'
import { fieldsOf, stringOf } from './wire/json.ts'
import { type Reading, readReply } from './wire/read.ts'
import { countsOutput } from './wire/usage.ts'

/** Keep-alives show that a server is there, but not that it will ever answer. They hold a call for this many timeouts. */
const KEPT_ALIVE_TIMEOUTS = 6

/** A request as it stands for all of its attempts. */
export interface Order {
  model: string
  request: ChatRequest
  prompt: PromptSize
  cap: number | undefined
  tariff: Tariff | null
  worstCase: number | null
  /** How long the server may stay silent. */
  timeoutMs: number
  onDelta: ((delta: Delta) => void) | undefined
}

export type Send = (signal: AbortSignal) => Promise<Response>

function unanswered(failure: Failure): Reading {
  return { choices: [], failure, usage: null, worked: false, written: 0, repairs: new Set(), rest: {} }
}

/** Sends a request and reads the answer, until the caller gives up or the server stays silent for too long. */
async function exchange(send: Send, { request, timeoutMs, onDelta }: Order, signal: AbortSignal): Promise<Reading> {
  const controller = new AbortController()
  const abort = (): void => controller.abort()
  let heardAt = Date.now()
  let spokeAt = heardAt
  let said = `Nothing came for ${timeoutMs / 1000} s.`
  let timer = setTimeout(watch, timeoutMs)
  function watch(): void {
    const [silentUntil, idleUntil] = [heardAt + timeoutMs, spokeAt + KEPT_ALIVE_TIMEOUTS * timeoutMs]
    const left = Math.min(silentUntil, idleUntil) - Date.now()
    if (left > 0) {
      timer = setTimeout(watch, left)
      return
    }
    if (idleUntil < silentUntil) said = `Only keep-alives came for ${(KEPT_ALIVE_TIMEOUTS * timeoutMs) / 1000} s.`
    abort()
  }
  function onBytes(): void {
    heardAt = Date.now()
  }
  function onWriting(): void {
    spokeAt = heardAt
  }

  signal.addEventListener('abort', abort)
  try {
    const reading = await send(controller.signal).then(
      (response) => readReply(response, request, { onDelta, onBytes, onWriting }),
      (error: unknown) => unanswered({ kind: 'unreachable', said: messageOf(error) }),
    )
    if (!controller.signal.aborted || reading.choices.length > 0) return reading
    // The request was delivered, as far as anyone can tell, so the provider may well charge for it.
    return { ...reading, worked: true, failure: { kind: 'stall', said } }
  } finally {
    clearTimeout(timer)
    signal.removeEventListener('abort', abort)
  }
}

/** What an attempt cost: the provider's word, else its tokens at the price, else an estimate. */
function billOf(
  reading: Reading,
  { prompt, cap, tariff, onDelta }: Order,
  hungUp: boolean,
): Pick<CallOutcome, 'usage' | 'price' | 'cost' | 'costSource'> {
  const { usage: reported, statedCostUsd } = reading
  const seen = Math.min(guessTokens(reading.written), cap ?? Number.POSITIVE_INFINITY)
  // A reply that is not streamed shows nothing until it ends, so its model may have been writing all the while.
  const outlasted = reading.failure?.kind === 'stall' && !hungUp && !onDelta
  const guess = outlasted ? (cap ?? seen) : seen
  // A stream that broke off may have reported only the running total of an early chunk.
  const brokeOff = reading.failure?.kind === 'cut' || reading.failure?.kind === 'stall'
  const uncounted = guess > 0 && !countsOutput(fieldsOf(reading.rest.usage))
  const exact = reported !== null && !uncounted && !(brokeOff && reported.outputTokens < guess / 2)
  const estimate = {
    inputTokens: prompt.likely,
    cachedInputTokens: 0,
    cacheWriteTokens: 0,
    reasoningTokens: 0,
    ...reported,
    outputTokens: guess,
  }
  const usage = exact ? reported : estimate
  const price = tariff?.(usage.inputTokens, stringOf(reading.rest.service_tier) || undefined) ?? null

  if (statedCostUsd !== undefined)
    return { usage: reported, price, cost: toNano(statedCostUsd), costSource: 'provider' }
  if (!price) return { usage: reported, price, cost: null, costSource: null }
  return { usage, price, cost: costOf(usage, price), costSource: exact ? 'price' : 'estimate' }
}

/** One metered request to a server. Its reservation ends on every path: as a row if a model worked, else without. */
export async function attempt(send: Send, order: Order, adapted: Set<string>, context: CallContext): Promise<Reading> {
  const { meter, role, path, signal, constraints } = context
  const { model, worstCase, tariff } = order
  const plan = { model, role, path, worstCase, price: tariff?.(0) ?? null, maxCostUsd: constraints.maxCostUsd }
  const call = await meter.open(plan, signal)
  if (signal.aborted) {
    await call.release()
    throw signal.reason
  }

  const startedAt = Date.now()
  const reading = await exchange(send, order, signal).catch((error: unknown) => ({
    ...unanswered({ kind: 'cut', said: `The reply could not be read: ${messageOf(error)}` }),
    worked: true,
  }))
  if (!reading.worked) {
    await call.release()
    return reading
  }
  const answered = reading.choices.length > 0
  if (answered && !reading.usage) reading.repairs.add('usage_missing')
  await call.settle({
    ...billOf(reading, order, signal.aborted),
    status: answered ? 'ok' : signal.aborted ? 'cut' : 'failed',
    latencyMs: Date.now() - startedAt,
    repairs: answered ? [...adapted, ...reading.repairs] : [],
  })
  return reading
}
