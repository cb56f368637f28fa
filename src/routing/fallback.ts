// Tries a route's models in order, until one answers.
import { ApiError, BudgetError, ConstraintError, ModelError, PinError, type UpstreamError } from '../core/errors.ts'
import type { Constraints } from '../core/preferences.ts'
import type { CallContext, ChatRequest, Reply } from '../models/model.ts'
import { tryStreaming } from '../tools/recovery.ts'
import { takeTurn } from './handover.ts'
import type { RoutingDecision } from './router/decide.ts'

/** Plain data, because it is journaled: a replay must not ask again, and get an answer that the episode never had. */
export interface MemberFailure {
  model: string
  status: number
  code: string
  message: string
  fatal: boolean
  retryAfterSeconds?: number | undefined
  upstream?: UpstreamError | undefined
  constraint?: keyof Constraints
}

function failureOf(model: string, error: unknown): MemberFailure | undefined {
  // A spent budget is spent for every model.
  if (!(error instanceof ApiError) || error instanceof BudgetError || error instanceof PinError) return undefined
  const { status, code, message } = error
  const failure = { model, status, code, message, fatal: false }
  if (error instanceof ConstraintError) return { ...failure, constraint: error.constraint }
  return error instanceof ModelError ? { ...failure, ...error.details, model } : failure
}

function errorOf(router: string, failures: readonly MemberFailure[]): ApiError {
  const message = `No model of "${router}" could answer. ${failures.map((failure) => failure.message).join(' ')}`
  const faults = failures.filter(({ constraint }) => constraint === undefined)
  const lead = faults.find(({ fatal }) => !fatal) ?? faults[0]
  if (!lead) return new ConstraintError(failures[0]?.constraint ?? 'maxCostUsd', message)
  const { status, code, retryAfterSeconds, upstream } = lead
  const fatal = failures.every((failure) => failure.fatal)
  return new ModelError(status, code, message, { model: router, fatal, retryAfterSeconds, upstream })
}

export async function callWithFallback(
  router: string,
  route: RoutingDecision,
  request: ChatRequest,
  context: CallContext,
  /** Gets the failures that it fell back from. */
  failures: MemberFailure[] = [],
): Promise<Reply> {
  for (const [index, id] of route.order.entries()) {
    const last = failures.at(-1)
    const reason = last ? `Fell back to ${id}, because ${last.model} failed: ${last.message}` : route.reason
    context.explain({ path: context.path, by: router, chose: id, reason })
    const tried = await tryStreaming(
      { ...context, path: `${context.path}/choice/${index + 1}` },
      async (watched) => takeTurn(await context.host.resolve(id), request, watched),
      (error) => failureOf(id, error),
    )
    if ('value' in tried) return tried.value
    failures.push(tried.failure)
  }
  throw errorOf(router, failures)
}
