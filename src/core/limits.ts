const MB = 1024 * 1024

/** The ceilings that docs/limits.md states. Those of single fields are in their schemas. */
export const LIMITS = {
  bodyBytes: 1 * MB,
  /** For routes that take conversations or files. */
  uploadBytes: 32 * MB,
  /** For routes that take results from elsewhere, which are parsed whole, at several times their size. */
  resultsBytes: 8 * MB,
  /** The responses that are kept for one key. Past it, those used longest ago go first. */
  keptResponseBytes: 512 * MB,
  /** The prompts and replies that are recorded for one key. Past it, the oldest episodes go first. */
  recordingBytes: 1024 * MB,
  episodeName: 1000,
  outcomes: 1000,
  nesting: 100,
  /** Items and fields in one body, at any depth. */
  values: 1_000_000,
  /** A report at both these limits still renders within a Worker's memory: see bench/report.bench.ts. */
  episodesPerEvaluation: 120_000,
  tasksPerEvaluation: 30_000,
  modelsPerEvaluation: 200,
  /** A race compares every pair of its models on each task. */
  modelsPerRace: 64,
  raceMargin: 0.5,
  /** Extensions that add tasks to one evaluation. Finding an episode's task looks through them all. */
  taskAdditions: 200,
  /** The models of one router, cascade or orchestrator. */
  members: 64,
  /** Routers and orchestrators inside one another. */
  modelDepth: 8,
  pageSize: 1000,
}
