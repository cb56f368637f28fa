// Tries a route's models in order, until one answers.
import { ApiError } from '../../errors.ts'
import {
  BudgetError,
  type CallContext,
  type ChatRequest,
  ConstraintError,
  ModelError,
  type Reply,
} from '../../models/model.ts'
import { PinError } from '../../models/pins.ts'
import type { Constraints } from '../../scoring/preferences.ts'
import { takeTurn } from '../handover.ts'
import { tryStreaming } from '../tools/setback.ts'
import type { Route } from './decide.ts'

/** Plain data, because it is journaled: a replay must not ask again, and get an answer that the episode never had. */
interface Failure {
  model: string
  status: number
  code: string
  message: string
  fatal: boolean
  retryAfterSeconds?: number | undefined
  constraint?: keyof Constraints
}

function failureOf(model: string, error: unknown): Failure | undefined {
  // A spent budget is spent for every model.
  if (!(error instanceof ApiError) || error instanceof BudgetError || error instanceof PinError) return undefined
  const { status, code, message } = error
  const failure = { model, status, code, message, fatal: false }
  if (error instanceof ConstraintError) return { ...failure, constraint: error.constraint }
  return error instanceof ModelError ? { ...failure, ...error.details, model } : failure
}

function errorOf(router: string, failures: readonly Failure[]): ApiError {
  const message = `No model of "${router}" could answer. ${failures.map((failure) => failure.message).join(' ')}`
  const faults = failures.filter(({ constraint }) => constraint === undefined)
  const lead = faults.find(({ fatal }) => !fatal) ?? faults[0]
  if (!lead) return new ConstraintError(failures[0]?.constraint ?? 'maxCostUsd', message)
  const { status, code, retryAfterSeconds } = lead
  const fatal = failures.every((failure) => failure.fatal)
  return new ModelError(status, code, message, { model: router, fatal, retryAfterSeconds })
}

export async function follow(router: string, route: Route, request: ChatRequest, context: CallContext): Promise<Reply> {
  const failures: Failure[] = []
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
    failures.push(tried.setback)
  }
  throw errorOf(router, failures)
}
