// The type of a suite module, which the package exports. It imports nothing, so that it can be published alone.

/**
 * A suite: the default export of a module. Only `tools` and `tasks` are required.
 *
 * Its functions are synchronous, and keep whatever changes in `state`: all episodes share the module's own variables.
 */
export interface SuiteModule<State extends object = Record<string, unknown>> {
  /** The version of this interface that the module was written for. Default: 1. */
  apiVersion?: 1
  /** A sentence for lists and reports. */
  description?: string
  /** The agent's system prompt. */
  system?: string
  /** The world as every episode finds it: an object of plain JSON. Default: `{}`. */
  state?: State
  /** By the name that the model calls them. */
  tools: Record<string, SuiteTool<State>>
  tasks: SuiteTask<State>[]
  /**
   * The records that count: a list, or an object of lists by kind. An episode passes when they equal those that the
   * task's `solve` leaves, in any order. Default: the whole state.
   *
   * `addedToolCalls` is empty for `solve`, so an episode fails if a record is made from one of them.
   */
  outcome?(state: State, addedToolCalls: AddedToolCall[]): unknown
  /**
   * Your own check of a finished episode, such as one that you could run in production: true accepts it. It sees no
   * solution and changes no score. A cascade with `accept: "verify"` starts again with its next member after a false.
   */
  verify?(state: State, episode: CheckedEpisode): boolean
  /** How a diagnosis names one of the outcome's records. Whatever it leaves out is worked out from the record. */
  describeRecord?(record: unknown, state: State): RecordDescription | undefined
  /** How many replies an episode may take before it is graded as it stands. Default: 20. */
  maxTurns?: number
  /** Named subsets of the tasks, by id. */
  splits?: Record<string, string[]>
  /** The split of an evaluation that names neither tasks nor a split. Default: all tasks. */
  defaultSplit?: string
  /** How the simulated user behaves in every task that has a `user`, in place of the standard guidance. */
  userSystem?: string
  /** A refused call is answered with `{"error": "why"}`. This renames that field. */
  errorField?: string
  /** The time at which the clock stands, in ISO 8601. Default: `2026-01-01T00:00:00Z`. */
  now?: string
  /** Keeps its prompts and transcripts out of shared reports. */
  private?: boolean
  /** The id of the model that wrote it, if one did. */
  writtenBy?: string
}

export interface CheckedEpisode {
  /** The task's id, and the user's first message. */
  task: string
  prompt: string
  /** What the agent said, in order. */
  replies: string[]
}

/** The agent's call of a tool that is not the suite's: one that an evaluation, an orchestrator or a trainer added. */
export interface AddedToolCall {
  /** The id that the tool is registered under. An MCP server's functions share it. */
  tool: string
  /** The function's own name, as the tool lists it. */
  name: string
  arguments: Record<string, unknown>
  /** The tool refused the call or did not answer, or a constraint kept the call from leaving. */
  failed: boolean
}

export interface SuiteTool<State extends object = Record<string, unknown>> {
  description?: string
  /** A JSON Schema of type `object`. Arguments that miss it never reach `run`. Default: no arguments. */
  parameters?: Record<string, unknown>
  /**
   * Reads or changes the state. The model gets a string as it is, and anything else as JSON. A throw refuses the call:
   * the model gets its message, and the state is as it was before.
   */
  run(state: State, args: Record<string, unknown>): unknown
  /** No task needs this tool. Reports count its calls. */
  distractor?: boolean
}

export interface SuiteTask<State extends object = Record<string, unknown>> extends Scenario<State> {
  id: string
  /** A word or two, shown beside the id. */
  name?: string
  /** A sentence on what the task tests. */
  summary?: string
  /** Draws another instance of the task, for evaluations with `variants`. What it returns replaces the task's own. */
  variant?(random: Random): Partial<Scenario<State>>
}

/** The part of a task that a variant may change. */
export interface Scenario<State extends object = Record<string, unknown>> {
  /** The user's first message. */
  prompt: string
  /** Replaces these fields of the suite's state. */
  state?: Partial<State>
  /** What a simulated user knows and wants. With it, the conversation goes on until that user is done. */
  user?: string
  /** The reference solution. The state that it leaves is the truth, and what it returns is what a reply must say. */
  solve: Solution
  /** The tempting wrong way, which the careless baselines play. It returns what they say. */
  mistake?: Solution
}

// biome-ignore lint/suspicious/noConfusingVoidType: most solutions have no return statement.
export type Solution = (call: Call) => Fact | Fact[] | undefined | void

/** Calls a tool as a model would, and returns its result. A refused call throws. */
export type Call = <Result = unknown>(tool: string, args?: Record<string, unknown>) => Result

/** A number must stand on its own in a reply: 74 is in "74,00 €", and not in "174". Text matches in any case. */
export type Fact = string | number

/** Seeded randomness: the same seed draws the same variant for every model. */
export interface Random {
  /** From 0 up to, and without, 1. */
  (): number
  /** A whole number from `min` to `max`, both included. */
  int(min: number, max: number): number
  pick<Item>(items: readonly Item[]): Item
  /** A copy in a random order. */
  shuffle<Item>(items: readonly Item[]): Item[]
}

export interface RecordDescription {
  /** Records of one kind can stand in for each other: a hotel for a hotel, never for a flight. */
  kind?: string
  /** What was chosen, such as the hotel's id. The same subject with other fields is a wrong detail. */
  subject?: string
  /** For people: "Miradouro Azul, 4 stars, 129". */
  label?: string
  /** The label without English words, for a report in another language: "Miradouro Azul, 4★, 129". */
  neutralLabel?: string
  /** What making the record is called, in the past tense: "booked". */
  verb?: string
}
