// A runner's hold on one episode of a program, from its handout until its outcome, a stop, or the runner's silence.

import { RpcTarget } from 'cloudflare:workers'
import { BudgetError } from '../../core/errors.ts'
import type { GracefulStop } from '../../ledger/graceful-stop.ts'
import type { ProgramOutcome, ReportedOutcome, RequestAdmission, RequestEnd, RequestStart } from './exchange.ts'
import type { ProgramRequests } from './requests.ts'

/** How long after its timeout a runner has to report it. */
const REPORTING_MS = 60_000

class OpenRequest extends RpcTarget {
  #isOpen = true

  constructor(
    private readonly onStep: (json: string) => void,
    private readonly onEnd: (ended: RequestEnd) => void,
  ) {
    super()
  }

  keep(json: string): void {
    this.onStep(json)
  }

  end(json: string): void {
    this.#close(JSON.parse(json))
  }

  [Symbol.dispose](): void {
    const failure = { cause: 'fault', message: 'The server lost a request.', fatal: false, outage: false } as const
    this.#close({ failure, waitedMs: 0, calls: [], decisions: [], messages: [], tools: [] })
  }

  #close(ended: RequestEnd): void {
    if (this.#isOpen) this.onEnd(ended)
    this.#isOpen = false
  }
}

export interface LeaseOptions {
  token: string
  requests: ProgramRequests
  stop: GracefulStop
  timeoutSeconds: number
  /** How long the runner may stay silent. */
  leaseSeconds: number | undefined
  /** Under `maxCostUsd` requests go one at a time, so that each knows what is left. */
  isSerial: boolean
}

export class Lease {
  readonly token: string
  readonly #options: LeaseOptions
  readonly #ended = Promise.withResolvers<ProgramOutcome | BudgetError | 'lapsed'>()
  readonly #inFlight = new Set<Promise<void>>()
  readonly #deadline: number
  #timer: ReturnType<typeof setTimeout> | undefined
  #isOpen = true

  constructor(options: LeaseOptions) {
    this.token = options.token
    this.#options = options
    this.#deadline = Date.now() + options.timeoutSeconds * 1000 + REPORTING_MS
    this.#renew()
    options.stop.signal.addEventListener('abort', () => this.#end('lapsed'))
    if (options.stop.signal.aborted) this.#end('lapsed')
  }

  get requests(): ProgramRequests {
    return this.#options.requests
  }

  get isOpen(): boolean {
    return this.#isOpen && !this.#options.stop.requested
  }

  /** False if the lease is over, and the outcome does not count. */
  report(outcome: ReportedOutcome): boolean {
    if (!this.isOpen) return false
    if ('running' in outcome) {
      this.requests.isChecking ||= outcome.checking === true
      this.#renew()
    } else {
      this.#end('abandoned' in outcome ? 'lapsed' : outcome)
    }
    return true
  }

  async admit(start: RequestStart): Promise<RequestAdmission> {
    const { requests, stop, isSerial } = this.#options
    while (isSerial && this.#inFlight.size > 0) await Promise.all(this.#inFlight)
    if (!this.isOpen) return { refusal: 'ended' }
    const begun = requests.begin(start)
    if (!begun) return { refusal: 'turn_limit' }

    const { promise, resolve } = Promise.withResolvers<void>()
    const endCall = stop.startCall()
    this.#inFlight.add(promise)
    const handle = new OpenRequest(begun.keep, (ended) => {
      begun.end(ended)
      if (ended.failure?.cause === 'budget') this.#end(new BudgetError(ended.failure.message))
      this.#inFlight.delete(promise)
      resolve()
      endCall()
    })
    return { ...begun.terms, handle }
  }

  /** The program's outcome once its last calls are billed, or undefined if there will be none. Throws at a spent budget. */
  async outcome(): Promise<ProgramOutcome | undefined> {
    const ending = await this.#ended.promise
    const { signal } = this.#options.stop
    const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve))
    if (!signal.aborted) await Promise.race([Promise.all(this.#inFlight), aborted])
    if (ending instanceof BudgetError) throw ending
    return ending === 'lapsed' ? undefined : ending
  }

  #renew(): void {
    const { leaseSeconds = Number.POSITIVE_INFINITY } = this.#options
    if (this.#timer) clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.#end('lapsed'), Math.min(leaseSeconds * 1000, this.#deadline - Date.now()))
  }

  #end(ending: ProgramOutcome | BudgetError | 'lapsed'): void {
    this.#isOpen = false
    if (this.#timer) clearTimeout(this.#timer)
    this.#ended.resolve(ending)
  }
}
