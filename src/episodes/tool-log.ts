import type { CallContext } from '../models/model.ts'
import type { LoggedToolCall } from '../suites/suite.ts'

/** An episode's calls of added tools. They run outside the suite, which learns of them from this log when it grades. */
export interface ToolLog {
  calls: LoggedToolCall[]
  /** How many of the messages that the suite sees come before the agent's present turn. */
  position(): number
}

/** Only the agent of an episode has a log. */
export interface LoggingContext extends CallContext {
  toolLog?: ToolLog
}
