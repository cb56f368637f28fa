import { messageOf } from '../core/errors.ts'
import type { Extras } from '../ledger/budget.ts'
import { billOf } from './bill.ts'
import type { CallContext, ChatRequest, Delta } from './model.ts'
import type { Tariff } from './tariff.ts'
import type { PromptSize } from './tokens.ts'
import type { Failure } from './wire/failure.ts'
import { isAnswered, type ParsedReply, type ReadOptions, type WireProtocol } from './wire/protocol.ts'

/** Keep-alives show that a server is there, but not that it will ever answer. They hold a call for this many timeouts. */
const KEPT_ALIVE_TIMEOUTS = 6

/** How long a call goes on after its client hung up, to learn its usage. A deployed Worker is ended after 30 s. */
const HANG_UP_GRACE_MS = 20_000

/** A 408 or 504 that comes sooner than this was sent before any model could start. */
const GATEWAY_WAIT_MS = 1000

/** A connection that breaks later than this, here or behind a gateway, had delivered its request. */
const BROKEN_WAIT_MS = 10_000

/** The repair name of an attempt that is discarded, because the default output cap cut it short. */
export const RAISED_CAP = 'raised_output_cap'

/** The parts of a request that are the same in all its attempts. */
export interface PreparedRequest {
  model: string
  /** For a request that is no conversation. Else the model's own is used. */
  protocol?: WireProtocol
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
  needsHigherCap?: ((parsed: ParsedReply) => boolean) | undefined
}

/** Sends a request and reads its reply. */
export type Exchange = (signal: AbortSignal, listeners: ReadOptions) => Promise<ParsedReply>

function failedReply(failure: Failure): ParsedReply {
  return { choices: [], failure, usage: null, worked: false, written: 0, repairs: new Set(), rest: {} }
}

export function unreachable(error: unknown): ParsedReply {
  return failedReply({ kind: 'unreachable', serverMessage: messageOf(error) })
}

/** An error after a long wait means that the connection failed. The model may still have worked, so the call is billed. */
function reclassifyAfterWait(parsed: ParsedReply, waitedMs: number): ParsedReply {
  const { failure } = parsed
  if (failure?.kind !== 'server' && failure?.kind !== 'unreachable') return parsed
  const { status } = failure
  if (status === 524 || ((status === 504 || status === 408) && waitedMs >= GATEWAY_WAIT_MS)) {
    return { ...parsed, worked: true, failure: { ...failure, kind: 'gateway_timeout' } }
  }
  const broke = failure.kind === 'unreachable' ? status === undefined : status === 502 || status === 520
  if (!broke || waitedMs < BROKEN_WAIT_MS) return parsed
  return { ...parsed, worked: true, failure: { ...failure, kind: 'cut' } }
}

/** Sends a request and reads the answer, until the caller gives up or the server stays silent for too long. */
async function sendAndRead(exchange: Exchange, prepared: PreparedRequest, context: CallContext): Promise<ParsedReply> {
  const { signal, interactive } = context
  const { timeoutMs, onDelta } = prepared
  const controller = new AbortController()
  const sentAt = Date.now()
  let lastByteAt = sentAt
  let lastOutputAt: number | undefined
  let serverMessage = `Nothing came for ${timeoutMs / 1000} s.`
  let timer = setTimeout(watch, timeoutMs)
  function watch(): void {
    const silentUntil = lastByteAt + timeoutMs
    const idleUntil = (lastOutputAt ?? sentAt) + KEPT_ALIVE_TIMEOUTS * timeoutMs
    const left = Math.min(silentUntil, idleUntil) - Date.now()
    if (left > 0) {
      timer = setTimeout(watch, left)
      return
    }
    if (idleUntil < silentUntil)
      serverMessage = `Only keep-alives came for ${(KEPT_ALIVE_TIMEOUTS * timeoutMs) / 1000} s.`
    controller.abort()
  }
  function onAbort(): void {
    // A user stops a reply by closing its stream, so that aborts at once. Under a budget we wait for the exact cost.
    const stopsStream = onDelta !== undefined && lastOutputAt !== undefined && !prepared.limited
    clearTimeout(timer)
    if (interactive && prepared.billed && !stopsStream) timer = setTimeout(() => controller.abort(), HANG_UP_GRACE_MS)
    else controller.abort()
  }
  function onBytes(): void {
    lastByteAt = Date.now()
  }
  function onWriting(): void {
    lastOutputAt = lastByteAt
  }

  signal.addEventListener('abort', onAbort)
  try {
    const parsed = await exchange(controller.signal, { onDelta, onBytes, onWriting })
    if (!controller.signal.aborted || isAnswered(parsed)) return reclassifyAfterWait(parsed, Date.now() - sentAt)
    // The request was delivered, as far as anyone can tell, so the provider may well charge for it.
    return { ...parsed, worked: true, failure: { kind: 'stall', serverMessage } }
  } finally {
    clearTimeout(timer)
    signal.removeEventListener('abort', onAbort)
  }
}

/** One metered request to a server. Its reservation ends on every path: as a row if a model worked, else without. */
export async function attempt(
  exchange: Exchange,
  prepared: PreparedRequest,
  adapted: Set<string>,
  context: CallContext,
): Promise<ParsedReply> {
  const { meter, role, path, signal, constraints } = context
  const { model, worstCase, extras, tariff } = prepared
  const plan = { model, role, path, worstCase, extras, price: tariff?.(0) ?? null, maxCostUsd: constraints.maxCostUsd }
  const call = await meter.open(plan, signal)
  if (signal.aborted) {
    await call.release()
    throw signal.reason
  }

  const startedAt = Date.now()
  const parsed = await sendAndRead(exchange, prepared, context).catch((error: unknown) => ({
    ...failedReply({ kind: 'unreadable', serverMessage: messageOf(error) }),
    worked: true,
  }))
  if (!parsed.worked) {
    await call.release()
    return parsed
  }
  const answered = isAnswered(parsed)
  const discarded = answered && prepared.needsHigherCap?.(parsed) === true
  // A journal keeps a reply that came in spite of an abort, but a client that hung up will never have it.
  const hungUp = signal.aborted && (context.interactive || !answered)
  if (answered && !parsed.usage) parsed.repairs.add('usage_missing')
  const latencyMs = Date.now() - startedAt
  await call.settle({
    ...(await billOf(parsed, prepared, call.fee)),
    status: hungUp ? 'cut' : answered && !discarded ? 'ok' : 'failed',
    latencyMs,
    repairs: discarded ? [RAISED_CAP] : answered ? [...adapted, ...parsed.repairs] : [],
  })
  return parsed
}
