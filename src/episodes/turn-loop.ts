import { isOverhead } from '../core/call.ts'
import { BudgetError, ConstraintError, ModelError, PinError } from '../core/errors.ts'
import type { ChatRequest, Model, Reply } from '../models/model.ts'
import { EMPTY_TRANSCRIPT } from '../store/episodes.ts'
import { journalOf, rejectAttempt, rejectedAttempts, withAttempts } from './attempts.ts'
import { comparableAnswer } from './comparable-answer.ts'
import {
  type Episode,
  type EpisodeOptions,
  type EpisodeOutcome,
  errorDiagnosis,
  type FinishedEpisode,
  openEpisode,
} from './episode.ts'
import { paramsFor } from './suite-models.ts'

export interface ModelEpisode extends FinishedEpisode {
  /** The model's other episodes would end in the same error. */
  fatal?: boolean
  /** Its server stayed down through all retries. */
  outage?: boolean
  /** It ended in an error of the model's, and not of the suite's or the judge's. */
  modelFailed?: boolean
  /** A program that never asked the model. */
  madeNoCall?: boolean
}

export interface PlayOptions extends EpisodeOptions {
  model: Model
  /** Hands over the episode as it opens, for a caller that shows it while it runs. */
  onOpen?(episode: Episode): void
}

/** The outcome of an episode that a fault kept from beginning. */
export function outcomeOfError(error: unknown): EpisodeOutcome {
  return { status: 'error', turns: 0, cost: 0, latencyMs: 0, diagnosis: errorDiagnosis(error), tally: {} }
}

function nextRequest({ conversation }: Episode, { model, settings }: PlayOptions): ChatRequest {
  const { messages, environment } = conversation
  return {
    ...paramsFor(model, environment.params),
    messages: [...messages],
    ...(environment.tools.length > 0 && { tools: environment.tools }),
    ...(settings.maxOutputTokens && { max_tokens: settings.maxOutputTokens }),
  }
}

/** The model's next reply, or null if `maxCostUsd` has run out on the way: that is the model's doing, and is graded. */
async function nextReply(
  { conversation, context }: Episode,
  model: Model,
  request: ChatRequest,
): Promise<Reply | null> {
  const { turns } = conversation
  try {
    return await model.complete(request, { ...context, path: `turn/${turns + 1}` })
  } catch (error) {
    const hasBegun = turns > 0 || (context.attempt ?? 1) > 1
    const ranOut = error instanceof ConstraintError && error.constraint === 'maxCostUsd' && hasBegun
    // If failed attempts took some of the money, it is an error and not the model's failure.
    const wasted = context.meter.calls.some((call) => call.status !== 'ok' && call.cost && !isOverhead(call))
    if (ranOut && !wasted) return null
    throw error
  }
}

async function runTurnLoop(episode: Episode, options: PlayOptions): Promise<void> {
  const { conversation } = episode
  await conversation.begin()
  while (!conversation.ending) {
    options.context.signal.throwIfAborted()
    const request = nextRequest(episode, options)
    const reply = await nextReply(episode, options.model, request)
    if (reply) {
      const answer = conversation.turns === 0 ? comparableAnswer(request, reply).answer : undefined
      episode.replies.push({ model: reply.model, warnings: reply.warnings, answer })
      await conversation.step(reply)
    } else {
      conversation.ending = 'cost_limit'
    }
  }
}

async function playAttempt(options: PlayOptions): Promise<ModelEpisode> {
  let episode: Episode | undefined
  try {
    episode = await openEpisode(options)
    options.onOpen?.(episode)
    await runTurnLoop(episode, options)
    return await episode.grade()
  } catch (error) {
    if (error instanceof BudgetError || options.context.signal.aborted) throw error
    // A judge's fatal error ends only this episode, since others may need no judge.
    const fault = error instanceof ModelError && !episode?.conversation.ending ? error : undefined
    const played = episode?.fail(error) ?? { outcome: outcomeOfError(error), transcript: EMPTY_TRANSCRIPT }
    const outage = fault && (fault.status === 429 || fault.status >= 500)
    return {
      ...played,
      fatal: fault?.details.fatal,
      outage,
      modelFailed: fault !== undefined && !(fault instanceof PinError),
    }
  } finally {
    episode?.close()
  }
}

/**
 * Runs one episode with a model. A fault makes its status `error`. Only a spent budget and an abort are thrown: such
 * an episode is cut off, and can go on from its journal.
 */
export async function playEpisode(options: PlayOptions): Promise<ModelEpisode> {
  const { start, context } = options
  const rejected = await rejectedAttempts(context.journal)
  for (let attempt = rejected.length + 1; ; attempt++) {
    const played = await playAttempt({
      ...options,
      start: attempt > 1 ? { ...start, episode: `${start.episode}.attempt${attempt}` } : start,
      context: { ...context, attempt, journal: journalOf(context.journal, attempt) },
    })
    const next = await rejectAttempt(context.journal, played, attempt)
    if (!next) return withAttempts(played, rejected)
    rejected.push(next)
  }
}
