import type { StopMode } from '../ledger/graceful-stop.ts'
import type { Services } from '../routing/services.ts'
import type { Assignment, EvaluationConfig, RunReport } from './assignment.ts'
import type { Coordinator } from './coordinator.ts'
import type { ReportedOutcome, RequestAdmission, RequestStart } from './program/exchange.ts'

/** An object that runs episodes and keeps their journals. */
export interface RunnerClient {
  /**
   * Starts these episodes, or joins those that are running, and answers as soon as one has stopped. Those that go on
   * have no report: ask for them again. `counted` are the scopes whose ends the evaluation has stored.
   */
  run(config: EvaluationConfig, assignments: Assignment[], counted: string[]): Promise<(RunReport | undefined)[]>
  /** Starts a program's episode, and returns its `Handout` as JSON. Null if it is running already, or could not start. */
  claim(config: EvaluationConfig, assignment: Assignment, runner: number, leaseSeconds?: number): Promise<string | null>
  /** The `EpisodeAccess` of this token as JSON, or null if its episode has ended. */
  access(token: string): Promise<string | null>
  admit(token: string, start: RequestStart): Promise<RequestAdmission>
  /** Tells a program's episode of a request that was refused before it could be admitted. */
  noteRefusal(token: string, message: string): Promise<void>
  /** False if the episode has ended. */
  report(outcome: ReportedOutcome): Promise<boolean>
  /** The transcript so far, as JSON: the types of calls between objects cannot express a message's open shape. */
  peek(scope: string): Promise<string>
  /** Stops the running episodes, and returns once their calls are billed and their replies journaled. */
  stop(mode: StopMode): Promise<void>
  /** Books the calls that an earlier format's journals have as in flight, without replaying their episodes. */
  bookLostCalls(): Promise<void>
  clear(): Promise<void>
}

/** A client breaks for good when its object restarts, so ask for a new one for each call. */
export interface EvaluationServices extends Services {
  coordinator(evaluation: string): DurableObjectStub<Coordinator>
  runner(evaluation: string, index: number): RunnerClient
  /** Deployed, an object may await only six replies at a time, and one orchestrator's episode can need them all. */
  episodesPerRunner: number
}
