// The requests that one run of a program has made.

import { type Call, isOverhead } from '../../core/call.ts'
import type { Decision, Ending } from '../../core/episode-result.ts'
import type { ToolDefinition } from '../../core/messages.ts'
import { toNano, toUsd } from '../../core/money.ts'
import { prefixOf } from '../../episodes/attempts.ts'
import { deleteEntries, readEntries, writeEntry } from '../../episodes/journal.ts'
import { createMessageLog } from '../../episodes/message-log.ts'
import type { TalliedReply } from '../../episodes/tally.ts'
import type { RequestEnd, RequestFailure, RequestStart, RequestTerms } from './exchange.ts'

const MAX_TOOLS_SHOWN = 200

export type Fault = RequestFailure & { cause: 'fault' }

export interface BegunRequest {
  terms: RequestTerms
  keep(step: string): void
  end(ended: RequestEnd): void
}

export class ProgramRequests {
  readonly log = createMessageLog()
  readonly calls: Call[]
  readonly decisions: Decision[] = []
  readonly replies: TalliedReply[] = []
  readonly tools = new Map<string, ToolDefinition>()
  /** How many requests were for the model under test, answered or not. */
  attempts = 0
  /** The limit that it ran into, if it did. */
  limit: Extract<Ending, 'turn_limit' | 'cost_limit'> | undefined
  /** Set once the program has ended, and the user's check runs. */
  isChecking = false
  waitedMs = 0
  /** Why a call of the check was not answered, unless a later one was. */
  checkFailure: string | undefined
  /** By digest, the requests that failed and were not answered when the program sent them again. */
  readonly #faults = new Map<string, Fault>()
  /** The journal's paths that this run has used. */
  readonly #taken = new Set<string>()
  #turnsTaken = 0
  #serial = 0
  readonly #journal: Map<string, string>
  readonly #steps: Map<string, [path: string, text: string][]>

  constructor(
    private readonly sql: SqlStorage,
    private readonly scope: string,
    private readonly limits: { maxTurns: number; maxCostUsd: number | undefined },
    /** Which attempt at the episode this run is, and the calls of those before it. */
    readonly attempt: { number: number; earlierCalls: Call[] },
  ) {
    this.calls = [...attempt.earlierCalls]
    this.#journal = readEntries(sql, scope)
    const steps = [...this.#journal].filter(([path]) => path.includes('/step/'))
    this.#steps = Map.groupBy(steps, ([path]) => path.slice(0, path.indexOf('/step/')))
  }

  get fault(): Fault | undefined {
    return [...this.#faults.values()].at(-1)
  }

  /**
   * The terms of a request, and a function to call at its end. A program cannot be resumed, only run again, so replies
   * are journaled by their request: as far as the next run asks the same, it pays nothing. Undefined at the turn limit.
   */
  begin(start: RequestStart): BegunRequest | undefined {
    const { digest, isTurn, keys } = start
    if (isTurn && this.#turnsTaken >= this.limits.maxTurns) {
      this.limit = 'turn_limit'
      return undefined
    }
    let repeat = 1
    const stem = `${prefixOf(this.attempt.number)}request/${digest}`
    while (this.#taken.has(`${stem}/${repeat}`)) repeat += 1
    const entry = `${stem}/${repeat}`
    this.#taken.add(entry)
    if (isTurn) {
      this.attempts += 1
      this.#turnsTaken += 1
    }
    const terms = {
      path: `request/${++this.#serial}`,
      wanted: keys.flatMap((key, index) => (this.log.has(key) || this.log.isCut ? [] : [index])),
      maxCostUsd: this.#costLeft(),
      kept: this.#journal.get(entry),
      steps: this.#takeSteps(entry),
    }
    const { isChecking } = this
    const stepsAt = `${entry}/step/${this.#journal.size}/${this.#serial}`
    let steps = 0
    return {
      terms,
      keep: (step) => writeEntry(this.sql, this.scope, `${stepsAt}/${++steps}`, JSON.parse(step)),
      end: (ended) => this.#end({ ...start, isChecking }, entry, ended),
    }
  }

  /** Rostrum itself refused a request of the program's, which is no fault of the model. */
  noteRefusal(message: string): void {
    if (!this.isChecking) this.#faults.set('refused', { cause: 'fault', message, fatal: false, outage: false })
  }

  /** An earlier run's steps are offered once. A request that this run sends again after a failure starts afresh. */
  #takeSteps(entry: string): string[] {
    const steps = this.#steps.get(entry) ?? []
    this.#steps.delete(entry)
    return steps.map(([, text]) => text)
  }

  #costLeft(): number | undefined {
    const { maxCostUsd } = this.limits
    if (maxCostUsd === undefined) return undefined
    const own = this.calls.filter((call) => !isOverhead(call))
    return toUsd(
      Math.max(
        0,
        own.reduce((left, { cost }) => left - (cost ?? 0), toNano(maxCostUsd)),
      ),
    )
  }

  #end({ digest, isTurn, isChecking }: RequestStart & { isChecking: boolean }, entry: string, ended: RequestEnd): void {
    const { reply, answer, calls, decisions, failure, messages, tools } = ended
    this.calls.push(...calls)
    this.waitedMs += ended.waitedMs
    if (isChecking) this.checkFailure = failure?.message
    this.decisions.push(...decisions)
    for (const [index, [key, message]] of messages.entries()) {
      const isReply = reply !== undefined && index === messages.length - 1
      if (isReply || !this.log.has(key)) this.log.add(key, message)
    }
    for (const tool of tools) if (this.tools.size < MAX_TOOLS_SHOWN) this.tools.set(tool.function.name, tool)

    if (failure) {
      this.#taken.delete(entry)
      // A failure that a budget caused goes on from its steps. Any other must not be replayed.
      if (failure.cause !== 'budget') deleteEntries(this.sql, this.scope, `${entry}/step/`)
      if (isChecking) return
      // A request that was billed keeps its turn, or a program that retries could spend without end.
      if (isTurn && calls.length === 0) this.#turnsTaken -= 1
      if (failure.cause === 'fault') this.#faults.set(digest, failure)
      if (failure.cause === 'cost_limit') this.limit = 'cost_limit'
      return
    }
    this.#faults.delete(digest)
    // A program that is answered after a refusal has found its way round it, as by shortening its prompt.
    for (const [key, { outage }] of this.#faults) if (isTurn && !outage) this.#faults.delete(key)
    if (!reply) return
    if (!this.#journal.has(entry)) writeEntry(this.sql, this.scope, entry, { reply, calls, decisions })
    if (isTurn) this.replies.push({ model: reply.model, warnings: reply.warnings, answer })
  }
}
