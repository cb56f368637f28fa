import type { StopMode } from '../ledger/graceful-stop.ts'
import type { Services } from '../routing/services.ts'
import type { Assignment, EvaluationConfig, RunReport } from './assignment.ts'
import type { Coordinator } from './coordinator.ts'

/** An object that runs episodes and keeps their journals. */
export interface RunnerClient {
  /**
   * Starts these episodes, or joins those that are running, and answers as soon as one has stopped. Those that go on
   * have no report: ask for them again. `counted` are the scopes whose ends the evaluation has stored.
   */
  run(config: EvaluationConfig, assignments: Assignment[], counted: string[]): Promise<(RunReport | undefined)[]>
  /** The transcript so far, as JSON: the types of calls between objects cannot express a message's open shape. */
  peek(scope: string): Promise<string>
  /** Stops the running episodes, and returns once their calls are billed and their replies journaled. */
  stop(mode: StopMode): Promise<void>
  /** Books the calls that were in flight at a crash, without replaying their episodes. */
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
