import { messageOf } from '../core/errors.ts'
import type { Extras } from '../ledger/extras.ts'
import { billOf } from './bill.ts'
import type { Tariff } from './list-prices.ts'
import type { CallContext, ChatRequest, Delta } from './model.ts'
import type { PromptSize } from './tokens.ts'
import type { Failure } from './wire/failure.ts'
import type { ParsedReply, WireProtocol } from './wire/protocol.ts'

/** Keep-alives show that a server is there, but not that it will ever answer. They hold a call for this many timeouts. */
const KEPT_ALIVE_TIMEOUTS = 6

/** How long a call goes on after its client hung up, to learn its usage. A deployed Worker is ended after 30 s. */
const HANG_UP_GRACE_MS = 20_000

/** A 408 or 504 that comes sooner than this was sent before any model could start. */
const GATEWAY_WAIT_MS = 1000

/** A connection that breaks later than this, here or behind a gateway, had delivered its request. */
const BROKEN_WAIT_MS = 10_000

/** The repair of an attempt that is set aside, because the default output cap cut it short. */
export const RAISED_CAP = 'raised_output_cap'

/** A request as it stands for all of its attempts. */
export interface PreparedRequest {
  model: string
  protocol: WireProtocol
  request: ChatRequest
  prompt: PromptSize
  cap: number | undefined
  tariff: Tariff | null
  worstCase: number | null
  extras: Extras | undefined
  /** Whether a provider charges for it, and so may finish and bill a call that nobody waits for. */
  billed: boolean
  /** Whether a budget or `maxCostUsd` may apply. */
  limited: boolean
  /** How long the server may stay silent. */
  timeoutMs: number
  onDelta: ((delta: Delta) => void) | undefined
  /** Whether a reply will be asked for again with a higher cap, and so is not the one that is used. */
  needsHigherCap?: ((reading: ParsedReply) => boolean) | undefined
}

export type Send = (signal: AbortSignal) => Promise<Response>

function unanswered(failure: Failure): ParsedReply {
  return { choices: [], failure, usage: null, worked: false, written: 0, repairs: new Set(), rest: {} }
}

/** An error that comes after a long wait says that the way to the model failed, and not that the model did no work. */
function afterWaiting(reading: ParsedReply, waitedMs: number): ParsedReply {
  const { failure } = reading
  if (failure?.kind !== 'server' && failure?.kind !== 'unreachable') return reading
  const { status } = failure
  if (status === 524 || ((status === 504 || status === 408) && waitedMs >= GATEWAY_WAIT_MS)) {
    return { ...reading, worked: true, failure: { ...failure, kind: 'gateway_timeout' } }
  }
  const broke = failure.kind === 'unreachable' ? status === undefined : status === 502 || status === 520
  return broke && waitedMs >= BROKEN_WAIT_MS
    ? { ...reading, worked: true, failure: { ...failure, kind: 'cut' } }
    : reading
}

/** Sends a request and reads the answer, until the caller gives up or the server stays silent for too long. */
async function exchange(
  send: Send,
  order: PreparedRequest,
  { signal, interactive }: CallContext,
): Promise<ParsedReply> {
  const { request, timeoutMs, onDelta } = order
  const controller = new AbortController()
  const sentAt = Date.now()
  let heardAt = sentAt
  let spokeAt: number | undefined
  let said = `Nothing came for ${timeoutMs / 1000} s.`
  let timer = setTimeout(watch, timeoutMs)
  function watch(): void {
    const [silentUntil, idleUntil] = [heardAt + timeoutMs, (spokeAt ?? sentAt) + KEPT_ALIVE_TIMEOUTS * timeoutMs]
    const left = Math.min(silentUntil, idleUntil) - Date.now()
    if (left > 0) {
      timer = setTimeout(watch, left)
      return
    }
    if (idleUntil < silentUntil) said = `Only keep-alives came for ${(KEPT_ALIVE_TIMEOUTS * timeoutMs) / 1000} s.`
    controller.abort()
  }
  function onAbort(): void {
    // Closing a stream that is under way is how a user stops a reply. Only a budget needs its exact cost more.
    const stopsStream = onDelta !== undefined && spokeAt !== undefined && !order.limited
    clearTimeout(timer)
    if (interactive && order.billed && !stopsStream) timer = setTimeout(() => controller.abort(), HANG_UP_GRACE_MS)
    else controller.abort()
  }
  function onBytes(): void {
    heardAt = Date.now()
  }
  function onWriting(): void {
    spokeAt = heardAt
  }

  signal.addEventListener('abort', onAbort)
  try {
    const reading = await send(controller.signal).then(
      (response) => order.protocol.readReply(response, request, { onDelta, onBytes, onWriting }),
      (error: unknown) => unanswered({ kind: 'unreachable', said: messageOf(error) }),
    )
    if (!controller.signal.aborted || reading.choices.length > 0) return afterWaiting(reading, Date.now() - sentAt)
    // The request was delivered, as far as anyone can tell, so the provider may well charge for it.
    return { ...reading, worked: true, failure: { kind: 'stall', said } }
  } finally {
    clearTimeout(timer)
    signal.removeEventListener('abort', onAbort)
  }
}

/** One metered request to a server. Its reservation ends on every path: as a row if a model worked, else without. */
export async function attempt(
  send: Send,
  order: PreparedRequest,
  adapted: Set<string>,
  context: CallContext,
): Promise<ParsedReply> {
  const { meter, role, path, signal, constraints } = context
  const { model, worstCase, extras, tariff } = order
  const plan = { model, role, path, worstCase, extras, price: tariff?.(0) ?? null, maxCostUsd: constraints.maxCostUsd }
  const call = await meter.open(plan, signal)
  if (signal.aborted) {
    await call.release()
    throw signal.reason
  }

  const startedAt = Date.now()
  const reading = await exchange(send, order, context).catch((error: unknown) => ({
    ...unanswered({ kind: 'unreadable', said: messageOf(error) }),
    worked: true,
  }))
  if (!reading.worked) {
    await call.release()
    return reading
  }
  const answered = reading.choices.length > 0
  const setAside = answered && order.needsHigherCap?.(reading) === true
  // A journal keeps a reply that came in spite of an abort, but a client that hung up will never have it.
  const hungUp = signal.aborted && (context.interactive || !answered)
  if (answered && !reading.usage) reading.repairs.add('usage_missing')
  await call.settle({
    ...billOf(reading, order, call.fee),
    status: hungUp ? 'cut' : answered && !setAside ? 'ok' : 'failed',
    latencyMs: Date.now() - startedAt,
    repairs: setAside ? [RAISED_CAP] : answered ? [...adapted, ...reading.repairs] : [],
  })
  return reading
}
