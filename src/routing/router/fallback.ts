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
import type { Constraints } from '../../scoring/preferences.ts'
import { takeTurn } from '../handover.ts'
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

function failureOf(model: string, error: ApiError): Failure {
  const { status, code, message } = error
  const failure = { model, status, code, message, fatal: false }
  if (error instanceof ConstraintError) return { ...failure, constraint: error.constraint }
  return error instanceof ModelError ? { ...failure, ...error.details, model } : failure
}

async function attempt(id: string, request: ChatRequest, context: CallContext): Promise<Reply | Failure> {
  const { host, journal, path, signal, onDelta } = context
  let streamed = false
  const watch: CallContext['onDelta'] = (delta, model) => {
    streamed = true
    onDelta?.(delta, model)
  }
  const ask = async (): Promise<Reply> =>
    takeTurn(await host.resolve(id), request, { ...context, ...(onDelta && { onDelta: watch }) })

  let reply: Reply | undefined
  const failure = await journal.once(`${path}/failure`, async () => {
    try {
      reply = await ask()
      return null
    } catch (error) {
      // What a client has been sent cannot be taken back, and a spent budget is spent for every model.
      if (streamed || signal.aborted || error instanceof BudgetError || !(error instanceof ApiError)) throw error
      return failureOf(id, error)
    }
  })
  // On a replay the model is asked again, and answers from its own entry in the journal.
  return failure ?? reply ?? ask()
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
    const result = await attempt(id, request, { ...context, path: `${context.path}/choice/${index + 1}` })
    if ('finishReason' in result) return result
    failures.push(result)
  }
  throw errorOf(router, failures)
}
