/** `graceful` lets calls in flight end. `abort` hangs up on them, and each is then charged its worst case. */
export type StopMode = 'graceful' | 'abort'

/**
 * Stops an episode or a job's step. A graceful stop holds back new calls, and aborts `signal` once no call is in flight.
 * The work then ends as it does after any abort, with every reply in its journal.
 */
export class GracefulStop {
  readonly #controller = new AbortController()
  #callsInFlight = 0
  #requested = false

  get signal(): AbortSignal {
    return this.#controller.signal
  }

  get requested(): boolean {
    return this.#requested
  }

  request(mode: StopMode): void {
    this.#requested = true
    if (mode === 'abort' || this.#callsInFlight === 0) this.#controller.abort()
  }

  /** Counts a call as in flight, until the returned function is called. */
  startCall(): () => void {
    this.#callsInFlight += 1
    return () => {
      this.#callsInFlight -= 1
      if (this.#requested) this.request('graceful')
    }
  }

  /** Rejects when the work is aborted. A call that is held back waits here, so that its error does not cut off calls in flight. */
  async holdBack(): Promise<never> {
    this.request('graceful')
    const { signal } = this
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }))
    throw signal.reason
  }
}
