// A program's requests to the proxy: which model answers each, who pays, and what its episode learns of it.

import type { Call, Role } from '../../core/call.ts'
import type { Decision } from '../../core/episode-result.ts'
import { ApiError, BudgetError, ConstraintError, ModelError, messageOf, PinError } from '../../core/errors.ts'
import { sha256 } from '../../core/ids.ts'
import { ORIGINAL } from '../../core/messages.ts'
import { comparableAnswer } from '../../episodes/comparable-answer.ts'
import { forLog, keysOf } from '../../episodes/message-log.ts'
import { requireKey, requireModels } from '../../ledger/keys.ts'
import type { CallContext, ChatRequest, Model, Reply } from '../../models/model.ts'
import { outputCapOf } from '../../models/params.ts'
import { type ContextOptions, createContext, createHost } from '../../routing/context.ts'
import { embedWith, type ModelAccess } from '../../routing/model-access.ts'
import { withAddedTools } from '../../routing/orchestrator/model.ts'
import { findEvaluation } from '../../store/evaluations.ts'
import { cachedRead } from '../../store/read-cache.ts'
import type { EvaluationServices, RunnerClient } from '../services.ts'
import type { Answered, EpisodeAccess, RequestEnd, RequestFailure } from './exchange.ts'
import { createStepJournal } from './step-journal.ts'
import { episodeEndedError, holderOf } from './token.ts'
import { GAVE_UP_WAITING, timeWaits, type Waits } from './waits.ts'

const MAX_REFUSAL_LENGTH = 1000

/** An episode whose token has been checked. */
export interface OpenEpisode extends EpisodeAccess {
  token: string
  runner(): RunnerClient
  /** Whether the episode has heard of this request. */
  isAdmitted?: boolean
}

/** The object that would hold this token's episode. A made-up token creates no object. */
export async function runnerOf(services: EvaluationServices, token: string): Promise<(() => RunnerClient) | undefined> {
  const holder = holderOf(token)
  if (!holder) return undefined
  const { evaluation, runner } = holder
  const exists = await cachedRead(
    `evaluation/${evaluation}`,
    async () => (await findEvaluation(services.store, 'id', evaluation)) && true,
  )
  return exists ? () => services.runner(evaluation, runner) : undefined
}

export async function openEpisodeByToken(services: EvaluationServices, token: string): Promise<OpenEpisode> {
  const runner = await runnerOf(services, token)
  const access = await runner?.().access(token)
  if (!runner || !access) throw episodeEndedError()
  return { ...JSON.parse(access), token, runner }
}

/** Tells a token's episode of a refusal that it would otherwise not see, and blame on the model or the base URL. */
export async function noteRefusal(
  services: EvaluationServices,
  token: string,
  route: string,
  error: unknown,
): Promise<void> {
  const runner = await runnerOf(services, token)
  await runner?.().noteRefusal(
    token,
    `Rostrum refused the program's ${route}: ${messageOf(error)}`.slice(0, MAX_REFUSAL_LENGTH),
  )
}

function failureOf(error: unknown, { signal }: CallContext, waits: Waits): RequestFailure {
  const message = messageOf(error)
  if (error instanceof BudgetError) return { cause: 'budget', message }
  if (signal.aborted) {
    return waits.isMostOfIt()
      ? { cause: 'fault', message: GAVE_UP_WAITING, fatal: false, outage: false }
      : { cause: 'hung_up', message }
  }
  if (error instanceof ConstraintError && error.constraint === 'maxCostUsd') return { cause: 'cost_limit', message }
  const isModels = error instanceof ModelError
  const outage = isModels && (error.status === 429 || error.status >= 500)
  const modelFailed = isModels && !(error instanceof PinError)
  return { cause: 'fault', message, outage, modelFailed, fatal: isModels && error.details.fatal }
}

/** The evaluation's cap stands over the program's own. */
function withOutputCap(request: ChatRequest, cap: number | undefined): ChatRequest {
  if (!cap) return request
  return { ...request, max_tokens: Math.min(cap, outputCapOf(request) ?? cap), max_completion_tokens: undefined }
}

/** The calls of a check and of embeddings are part of what the result costs. A judge's are not. */
function roleBeside(isChecking: boolean, request: ChatRequest | undefined): Role {
  if (isChecking) return 'check'
  return request ? 'judge' : 'tool'
}

type Passed = Pick<ContextOptions, 'signal' | 'onDelta' | 'explain'> & { requestId: string; named: string }

/** `named` is the model that the program asked for. */
export function episodeAccess(services: EvaluationServices, open: OpenEpisode, passed: Passed): ModelAccess {
  const { evaluation, episode, key, model, settings, pins, attempt, isChecking, token } = open
  const { requestId, named, ...given } = passed
  const isReplaced = settings.replaces?.includes(named) ?? true
  const decisions: Decision[] = []
  const steps = createStepJournal()
  const base = createContext(services, {
    ...given,
    journalStore: steps,
    host: createHost(services, pins),
    payer: { request: requestId, evaluation, episode, key, requestedModel: model },
    capped: true,
    interactive: true,
    explain(decision) {
      decisions.push(decision)
      given.explain?.(decision)
    },
  })
  const { context, waits } = timeWaits(base)
  let replayed: Call[] = []

  /** A model other than the one under test is one that the evaluation's key could have called itself. */
  async function otherModel(id: string): Promise<Model> {
    if (id !== settings.judge) requireModels(await requireKey(services, key, ['evaluate']), [id])
    return context.host.resolve(id)
  }

  async function testedModel(): Promise<Model> {
    const found = await context.host.resolve(model)
    return settings.tools?.length ? withAddedTools(found, settings.tools) : found
  }

  /** Makes a request that the episode has admitted, and tells the episode how it went before the program hears. */
  async function admitted<Result>(
    { digested, request }: { digested: unknown; request?: ChatRequest },
    work: (context: CallContext, kept: Answered | undefined) => Promise<Result>,
  ): Promise<Result> {
    const isTurn = isReplaced && !isChecking && request !== undefined
    const messages = isTurn ? request.messages : []
    const keys = keysOf(messages)
    const admission = await open.runner().admit(token, { digest: await sha256(JSON.stringify(digested)), isTurn, keys })
    open.isAdmitted = true
    if ('refusal' in admission) {
      if (admission.refusal === 'ended') throw episodeEndedError()
      throw new ApiError(
        400,
        'turn_limit',
        `This episode has had all its turns. Raise maxTurns, or stop the program's loop.`,
      )
    }
    using handle = admission.handle
    const { path, wanted, maxCostUsd } = admission
    const kept: Answered | undefined = admission.kept ? JSON.parse(admission.kept) : undefined
    replayed = kept?.calls ?? steps.open(path, admission.steps, handle)
    const localOnly = settings.constraints?.localOnly
    const terms = isTurn
      ? { attempt, preferences: settings.preferences, constraints: { localOnly, maxCostUsd } }
      : {
          role: roleBeside(isChecking, request),
          constraints: { localOnly, ...((isChecking || !request) && { maxCostUsd }) },
        }

    const end = (reply: Reply | undefined, failure?: RequestFailure): Promise<void> | void => {
      const logged = wanted.map((index): RequestEnd['messages'][number] => [
        keys[index] ?? '',
        forLog(messages[index] ?? { role: 'user' }),
      ])
      if (reply && isTurn) logged.push([keysOf([...messages, reply.message]).at(-1) ?? '', forLog(reply.message)])
      // A reply that came after the program hung up is journaled, and the next run will use it.
      const made = context.meter.calls.map(
        (call): Call => (reply && call.status === 'cut' ? { ...call, status: 'ok' } : call),
      )
      const tools = isTurn && wanted.length > 0 ? (request.tools ?? []).filter(({ type }) => type === 'function') : []
      const answer = reply && isTurn ? comparableAnswer(request, reply).answer : undefined
      // A side model's cascade has no say in this episode's attempts.
      const told = isTurn ? decisions : decisions.map(({ attemptsLeft: _, ...decision }) => decision)
      const ended: RequestEnd = {
        reply,
        answer,
        calls: [...replayed, ...made],
        decisions: told,
        ...kept,
        waitedMs: waits.totalMs(),
        failure,
        messages: logged,
        tools,
      }
      return handle.end(JSON.stringify(ended))
    }

    try {
      const result = await work({ ...context, ...terms, path }, kept)
      await end(request && (result as Reply))
      return result
    } catch (error) {
      const failure = failureOf(error, context, waits)
      // Only a fault of the model under test can end its other episodes.
      await end(
        undefined,
        failure.cause === 'fault' && !isTurn
          ? { ...failure, fatal: false, outage: false, modelFailed: false }
          : failure,
      )
      throw error
    }
  }

  return {
    signal: context.signal,
    calls: () => [...replayed, ...context.meter.calls],
    complete(request) {
      const { messages, tools, response_format } = request
      const digested = [named, request[ORIGINAL]?.protocol, messages, tools, response_format]
      return admitted({ digested, request }, async (own, kept) => {
        if (kept?.reply) return kept.reply
        if (!isReplaced) return (await otherModel(settings.judge ?? named)).complete(request, own)
        return (await testedModel()).complete(withOutputCap(request, settings.maxOutputTokens), own)
      })
    },
    embed: (request) =>
      admitted({ digested: [named, request] }, async (own) => embedWith(await otherModel(named), request, own)),
    async countTokens(request) {
      const counter = isReplaced ? await context.host.resolve(model) : await otherModel(settings.judge ?? named)
      return counter.countTokens?.(request, { ...context, constraints: { localOnly: settings.constraints?.localOnly } })
    },
  }
}
