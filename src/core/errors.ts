import type { Constraints } from './preferences.ts'

/** An error that reaches the client as it is. The message names the bad value and the remedy. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly param: string | null = null,
    readonly headers: Record<string, string> = {},
  ) {
    super(message)
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Quotes a value for a message, cut short so that a huge input makes no huge error. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? String(value)
  return text.length > 120 ? `${text.slice(0, 120)}…` : text
}

/** Names the first few of the choices that would have been accepted. */
export function oneOf(choices: readonly string[], max = 12): string {
  const shown = choices.slice(0, max).join(', ')
  return choices.length > max ? `${shown} and ${choices.length - max} more` : shown
}

export function checkDistinct(ids: string[], param: string): void {
  const repeated = [...Map.groupBy(ids, (id) => id)].filter(([, same]) => same.length > 1).map(([id]) => id)
  if (repeated.length > 0) {
    throw new ApiError(422, 'repeated_id', `"${param}" names ${oneOf(repeated)} more than once. Name each once.`, param)
  }
}

/** An error in its server's own words, without secrets. Clients of the same protocol recover by that wording. */
export interface UpstreamError {
  route: string
  status: number
  type: string
  message: string
  param: string | null
  details?: unknown
}

/** An infrastructure error that outlasted its retries. It never counts as a model's failure. */
export class ModelError extends ApiError {
  constructor(
    status: number,
    code: string,
    message: string,
    /** `fatal` means that no later request will fare better (a bad key, no credit), so the model's episodes end. */
    readonly details: {
      model: string
      fatal: boolean
      retryAfterSeconds?: number
      upstream?: UpstreamError | undefined
    },
  ) {
    const wait = details.retryAfterSeconds
    super(status, code, message, null, wait === undefined ? {} : { 'retry-after': String(Math.ceil(wait)) })
  }
}

/** A request that `localOnly` or `maxCostUsd` rules out. Nothing was sent. */
export class ConstraintError extends ApiError {
  constructor(
    readonly constraint: keyof Constraints,
    message: string,
  ) {
    super(422, 'constraints_unmet', message, `constraints.${constraint}`)
  }
}

/** The budget of an evaluation, a key or a job has no room for the next call. Nothing may fall back from this. */
export class BudgetError extends ApiError {
  constructor(message: string) {
    super(402, 'budget_spent', message)
  }
}

/**
 * What an evaluation pinned has changed, so new episodes would not compare with its old ones. Nothing may fall back
 * from this: the score would then be of something else.
 */
export class PinError extends ModelError {
  constructor(code: 'model_changed' | 'documents_changed', message: string, model: string) {
    super(409, code, message, { model, fatal: true })
  }
}
