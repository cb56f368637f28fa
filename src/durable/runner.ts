import { DurableObject } from 'cloudflare:workers'
import { bookEarlierOpenCalls, JOURNAL_TABLE } from '../episodes/journal.ts'
import {
  type ActiveAssignment,
  type Assignment,
  type EvaluationConfig,
  type RunReport,
  runAssignment,
} from '../evaluations/assignment.ts'
import type { Claim } from '../evaluations/program/episode.ts'
import type {
  EpisodeAccess,
  Handout,
  ReportedOutcome,
  RequestAdmission,
  RequestStart,
} from '../evaluations/program/exchange.ts'
import { GracefulStop, type StopMode } from '../ledger/graceful-stop.ts'
import { EMPTY_TRANSCRIPT } from '../store/episodes.ts'
import { migrate } from '../store/object-migrations.ts'
import type { Env } from './env.ts'
import { servicesOf } from './services.ts'

interface TrackedAssignment {
  active: ActiveAssignment
  done: Promise<void>
  report?: RunReport
}

/**
 * Runs an evaluation's episodes, and is reused: a new object for each would leave a file behind for each. Their
 * environments live in its memory, and are rebuilt from the journals after a crash. Episodes that share a runner share
 * its commits, so fifty of them wait for the disk no longer than one.
 */
export class Runner extends DurableObject<Env> {
  /** By scope: those that are running, and those that have ended and are not yet counted. */
  readonly #runs = new Map<string, TrackedAssignment>()
  /** How many calls of `stop` are waiting. An episode that starts meanwhile stops too. */
  #stopsWaiting = 0

  async run(
    config: EvaluationConfig,
    assignments: Assignment[],
    counted: string[],
  ): Promise<(RunReport | undefined)[]> {
    migrate(this.ctx.storage, [JOURNAL_TABLE])
    this.#forget(counted)
    // Only a claim starts a program's episode, and the scheduler asks for one at a time.
    if (config.runsProgram && assignments.some(({ scope }) => !this.#runs.has(scope))) return [{ ended: false }]
    const runs = assignments.map((assignment) => this.#runs.get(assignment.scope) ?? this.#start(config, assignment))
    for (const { active } of runs) active.config = config
    await Promise.race(runs.map(({ done }) => done))
    // Yielding lets episodes that were saved in one batch be reported together. It also lets workerd serve its sockets
    // between episodes of baselines, which do no other I/O.
    await scheduler.wait(0)
    return runs.map(({ report }) => report)
  }

  async claim(
    config: EvaluationConfig,
    assignment: Assignment,
    runner: number,
    leaseSeconds?: number,
  ): Promise<string | null> {
    migrate(this.ctx.storage, [JOURNAL_TABLE])
    if (this.#runs.has(assignment.scope)) return null
    const { promise, resolve: onHandout } = Promise.withResolvers<Handout>()
    const { done } = this.#start(config, assignment, { runner, leaseSeconds, onHandout })
    const handout = await Promise.race([promise, done])
    return handout ? JSON.stringify(handout) : null
  }

  access(token: string): string | null {
    const active = this.#leasedWith(token)
    if (!active?.lease?.isOpen) return null
    const { evaluation, key, settings, pins } = active.config
    const { id: episode, model } = active.assignment
    const { attempt, isChecking } = active.lease.requests
    return JSON.stringify({
      evaluation,
      key,
      settings,
      pins,
      episode,
      model,
      attempt: attempt.number,
      isChecking,
    } satisfies EpisodeAccess)
  }

  async admit(token: string, start: RequestStart): Promise<RequestAdmission> {
    return this.#leasedWith(token)?.lease?.admit(start) ?? { refusal: 'ended' }
  }

  noteRefusal(token: string, message: string): void {
    this.#leasedWith(token)?.lease?.requests.noteRefusal(message)
  }

  report(outcome: ReportedOutcome): boolean {
    return this.#leasedWith(outcome.token)?.lease?.report(outcome) ?? false
  }

  peek(scope: string): string {
    return JSON.stringify(this.#runs.get(scope)?.active.episode?.transcript() ?? EMPTY_TRANSCRIPT)
  }

  async stop(mode: StopMode): Promise<void> {
    const runs = [...this.#runs.values()]
    for (const { active } of runs) active.stop.request(mode)
    this.#stopsWaiting += 1
    await Promise.all(runs.map(({ done }) => done))
    this.#stopsWaiting -= 1
    await this.bookLostCalls()
  }

  async bookLostCalls(): Promise<void> {
    const { storage } = this.ctx
    migrate(storage, [JOURNAL_TABLE])
    await bookEarlierOpenCalls(servicesOf(this.env).ledger, storage.sql)
  }

  async clear(): Promise<void> {
    await this.stop('abort')
    this.#runs.clear()
    await this.ctx.storage.deleteAll()
  }

  #leasedWith(token: string): ActiveAssignment | undefined {
    return [...this.#runs.values()].find(({ active }) => active.lease?.token === token)?.active
  }

  #start(config: EvaluationConfig, assignment: Assignment, claim?: Claim): TrackedAssignment {
    const active = { assignment, config, claim, stop: new GracefulStop() }
    if (this.#stopsWaiting > 0) active.stop.request('graceful')
    const done = runAssignment(servicesOf(this.env), this.ctx.storage.sql, active).then((report) => {
      run.report = report
      // An episode that was cut off runs again when it is next asked for.
      if (!report.ended) this.#runs.delete(assignment.scope)
    })
    const run: TrackedAssignment = { active, done }
    this.#runs.set(assignment.scope, run)
    return run
  }

  #forget(scopes: string[]): void {
    if (scopes.length === 0) return
    for (const scope of scopes) this.#runs.delete(scope)
    const query = 'delete from journal where scope in (select value from json_each(?))'
    this.ctx.storage.sql.exec(query, JSON.stringify(scopes))
  }
}
