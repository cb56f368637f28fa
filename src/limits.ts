const MB = 1024 * 1024

/** The ceilings that docs/limits.md states. Those of single fields are in their schemas. */
export const LIMITS = {
  bodyBytes: 1 * MB,
  /** For routes that take conversations or files. */
  uploadBytes: 32 * MB,
  nesting: 100,
  /** Items and fields in one body, at any depth. */
  values: 1_000_000,
  /** A report of this many still renders within a Worker's memory, if they are of at most 60,000 tasks. */
  episodesPerEvaluation: 120_000,
  modelsPerEvaluation: 200,
  /** Routers and orchestrators inside one another. */
  modelDepth: 8,
  pageSize: 1000,
}
