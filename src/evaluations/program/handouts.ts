// A scheduler's dealings with the runners of a program: who is waiting for an episode, and when to give up on them.

import type { QueueEntry } from '../queue.ts'

/** How long a request for an episode waits for one. */
const WAIT_MS = 20_000

const MAX_IDLE_MINUTES = 10

/** A program that has made no call in this many episodes will make none in the rest. */
const MAX_WITHOUT_CALLS = 3

export class Handouts {
  /** The reason to stop, while the first few episodes have all made no call. One that is still running may lift it. */
  silence: string | undefined
  readonly #waiting = new Set<() => void>()
  #activeAt = Date.now()
  #withoutCalls = 0
  #hasHadCalls = false

  /**
   * `claim` returns a handout, or null if the episode that it tried gave none, or undefined if none was free. It gets
   * the episodes that it has tried.
   */
  async waitFor(
    isOver: () => boolean,
    claim: (tried: Set<QueueEntry>) => Promise<string | null | undefined>,
  ): Promise<string | null> {
    const tried = new Set<QueueEntry>()
    const deadline = Date.now() + WAIT_MS
    while (!isOver() && Date.now() < deadline) {
      this.#activeAt = Date.now()
      const handout = await claim(tried)
      if (handout) return handout
      if (handout === undefined) await this.#nextChange(deadline - Date.now())
    }
    return null
  }

  wake(): void {
    for (const wake of this.#waiting) wake()
  }

  /** The reason to stop, if no runner has been at work for long. */
  checkIdle(running: number): string | undefined {
    if (running > 0) this.#activeAt = Date.now()
    const isIdle = Date.now() - this.#activeAt > MAX_IDLE_MINUTES * 60_000
    return isIdle ? `No runner has asked for an episode for ${MAX_IDLE_MINUTES} minutes.` : undefined
  }

  /** `hasGrades` says whether any episode of the evaluation has been graded, before an extension too. */
  noteEnd(madeNoCall: boolean, hasGrades: boolean, error = ''): void {
    this.#hasHadCalls ||= hasGrades || !madeNoCall
    const isSilent = !this.#hasHadCalls && ++this.#withoutCalls >= MAX_WITHOUT_CALLS
    const reason = `None of the first ${MAX_WITHOUT_CALLS} episodes asked the model. If their tasks need none, leave those out. ${error}`
    this.silence = isSilent ? reason : undefined
  }

  #nextChange(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer)
        this.#waiting.delete(wake)
        resolve()
      }
      const timer = setTimeout(wake, ms)
      this.#waiting.add(wake)
    })
  }
}
