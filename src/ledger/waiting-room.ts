// The calls that wait for room in one budget. Only as many are woken as fit, and room is kept for each until it asks again.

import type { BudgetDecision, ReservationRequest } from './budget.ts'

/** Each wait is a request, of which a caller has 10,000. */
const MAX_WAIT_MS = 5000

/** A caller that has not come back by then has hung up. */
const PROMISE_MS = 1000

interface Waiter {
  request: ReservationRequest
  wake(isReady: boolean): void
}

export class WaitingRoom {
  /** Oldest first, which is the order of their ids. */
  #waiters: Waiter[] = []
  readonly #promised = new Map<string, { request: ReservationRequest; until: number }>()

  constructor(private readonly decide: (request: ReservationRequest) => BudgetDecision) {}

  /** The woken calls that room is being kept for. */
  get promised(): ReservationRequest[] {
    for (const [id, { until }] of this.#promised) if (until <= Date.now()) this.#promised.delete(id)
    return Array.from(this.#promised.values(), ({ request }) => request)
  }

  /** A woken call has come to ask. */
  arrive(id: string): void {
    this.#promised.delete(id)
  }

  /** True once the call fits or would be refused, and false if that takes too long. */
  async wait(request: ReservationRequest): Promise<boolean> {
    if (this.#isReady(request)) return true
    const { promise, resolve: wake } = Promise.withResolvers<boolean>()
    const timer = setTimeout(wake, MAX_WAIT_MS, false)
    const place = this.#waiters.findLastIndex((other) => other.request.id < request.id) + 1
    this.#waiters.splice(place, 0, { request, wake })
    const isReady = await promise
    clearTimeout(timer)
    if (!isReady) this.#waiters = this.#waiters.filter((waiter) => waiter.wake !== wake)
    return isReady
  }

  /** Call it when room may have been made. */
  review(): void {
    // A call that is no cheaper than one which must wait, must wait too.
    let tooDear = Number.POSITIVE_INFINITY
    this.#waiters = this.#waiters.filter(({ request, wake }) => {
      const cost = request.cost ?? 0
      if (cost < tooDear && this.#isReady(request)) {
        wake(true)
        return false
      }
      if (!request.extras) tooDear = Math.min(tooDear, cost)
      return true
    })
  }

  #isReady(request: ReservationRequest): boolean {
    const { verdict } = this.decide(request)
    if (verdict === 'fits') this.#promised.set(request.id, { request, until: Date.now() + PROMISE_MS })
    return verdict !== 'wait'
  }
}
