import { amountOf } from '../core/json.ts'
import type { Failure } from './wire/failure.ts'

const SECOND = 1000
const MINUTE = 60 * SECOND

/** How long a call keeps trying. */
export interface RetryPolicy {
  attempts: number
  /** No attempt starts later than this after the first. */
  totalMs: number
  /** A longer Retry-After is reported and not slept through. */
  longestWaitMs: number
  loadingMs: number
  /** How long a device may have been away. */
  absenceMs: number
}

/** For evaluations and jobs. If three calls in ten fail at random, twelve attempts lose one call in two million. */
export const BATCH_RETRIES: RetryPolicy = {
  attempts: 12,
  totalMs: 90 * MINUTE,
  longestWaitMs: 5 * MINUTE,
  loadingMs: 10 * MINUTE,
  absenceMs: MINUTE,
}

/** For the proxy, whose client is waiting and whose router has other models to try. */
export const INTERACTIVE_RETRIES: RetryPolicy = {
  attempts: 3,
  totalMs: 30 * SECOND,
  longestWaitMs: 5 * SECOND,
  loadingMs: 20 * SECOND,
  absenceMs: 15 * SECOND,
}

const POLL_MS = 500

/** A reply that outlasts a gateway is likely to do so again, and each attempt is billed in full. */
const MAX_GATEWAY_TIMEOUTS = 3

export interface RetryState {
  /** Failed attempts so far, without those that met a loading model or an absent device. */
  failures: number
  gatewayTimeouts: number
  elapsedMs: number
  /** How long it has met nothing but a loading model or an absent device. */
  waitedMs: number
  /** Whether this server has ever answered, which makes silence an outage rather than a wrong address. */
  known: boolean
}

export function isWaiting({ kind }: Failure): boolean {
  return kind === 'loading' || kind === 'offline'
}

function backoff(failures: number, firstMs: number, mostMs: number): number {
  return Math.min(mostMs, firstMs * 2 ** (failures - 1)) * (0.5 + Math.random() / 2)
}

function usualWait(failure: Failure, { failures, gatewayTimeouts, known }: RetryState): number | undefined {
  switch (failure.kind) {
    case 'rate_limit':
      return backoff(failures, 250, 20 * SECOND)
    case 'server':
    case 'cut':
    case 'stall':
      return backoff(failures, 100, 4 * SECOND)
    case 'gateway_timeout':
      return gatewayTimeouts < MAX_GATEWAY_TIMEOUTS ? backoff(failures, 100, 4 * SECOND) : undefined
    // A Worker cannot tell a refused connection from a reset one, so both are tried again.
    case 'unreachable':
      return backoff(failures, 50, known ? 4 * SECOND : 1500)
    case 'address':
      return known && failure.status === 200 ? backoff(failures, 100, 4 * SECOND) : undefined
    default:
      return undefined
  }
}

/** How long to wait before the next attempt, or undefined if there should be none. */
export function waitBeforeRetry(failure: Failure, progress: RetryState, policy: RetryPolicy): number | undefined {
  if (failure.kind === 'loading') return progress.waitedMs < policy.loadingMs ? POLL_MS : undefined
  if (failure.kind === 'offline') {
    const awayMs = amountOf(failure.error?.away_ms) ?? progress.waitedMs
    return awayMs < policy.absenceMs ? POLL_MS : undefined
  }
  const wait = usualWait(failure, progress)
  const asked = failure.retryAfterMs ?? 0
  const spent = progress.failures >= policy.attempts || progress.elapsedMs > policy.totalMs
  return wait === undefined || spent || asked > policy.longestWaitMs ? undefined : Math.max(wait, asked + wait / 10)
}
