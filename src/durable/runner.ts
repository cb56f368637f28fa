import { DurableObject } from 'cloudflare:workers'
import { EMPTY_TRANSCRIPT } from '../store/episodes.ts'
import { type Assignment, type Lane, type RunReport, runAssignment, type Terms } from './assignment.ts'
import type { Env } from './env.ts'
import { GracefulStop, type StopMode } from './graceful-stop.ts'
import { JOURNAL_TABLE, migrate } from './storage.ts'

interface Run {
  lane: Lane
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
  readonly #runs = new Map<string, Run>()
  /** How many calls of `stop` are waiting. An episode that starts meanwhile stops too. */
  #stopsWaiting = 0

  /**
   * Starts these episodes, or joins those that are running, and answers as soon as one has stopped. Those that go on
   * have no report: ask for them again. `counted` are the scopes whose ends the evaluation has stored.
   */
  async run(terms: Terms, assignments: Assignment[], counted: string[]): Promise<(RunReport | undefined)[]> {
    migrate(this.ctx.storage, [JOURNAL_TABLE])
    this.#forget(counted)
    const runs = assignments.map((assignment) => this.#runs.get(assignment.scope) ?? this.#start(terms, assignment))
    for (const { lane } of runs) lane.budgeted = terms.budgeted
    await Promise.race(runs.map(({ done }) => done))
    // Those that were saved together are reported together. And episodes of baselines wait for nothing else, so locally
    // an unbroken run of them would keep workerd from its sockets.
    await scheduler.wait(0)
    return runs.map(({ report }) => report)
  }

  /** The transcript so far, as JSON: the types of calls between objects cannot express a message's open shape. */
  peek(scope: string): string {
    return JSON.stringify(this.#runs.get(scope)?.lane.episode?.transcript() ?? EMPTY_TRANSCRIPT)
  }

  /** Stops the running episodes, and returns once their calls are billed and their replies journaled. */
  async stop(mode: StopMode): Promise<void> {
    const runs = [...this.#runs.values()]
    for (const { lane } of runs) lane.stop.request(mode)
    this.#stopsWaiting += 1
    await Promise.all(runs.map(({ done }) => done))
    this.#stopsWaiting -= 1
  }

  async clear(): Promise<void> {
    await this.stop('abort')
    this.#runs.clear()
    await this.ctx.storage.deleteAll()
  }

  #start(terms: Terms, assignment: Assignment): Run {
    const lane = { assignment, budgeted: terms.budgeted, stop: new GracefulStop() }
    if (this.#stopsWaiting > 0) lane.stop.request('graceful')
    const done = runAssignment(this.env, this.ctx.storage.sql, terms, lane).then((report) => {
      run.report = report
      // What cut it off may have passed by the time that it is asked for again.
      if (!report.ended) this.#runs.delete(assignment.scope)
    })
    const run: Run = { lane, done }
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
