import { isOverhead } from '../core/call.ts'
import { BudgetError, ConstraintError, ModelError } from '../core/errors.ts'
import type { Model, Reply } from '../models/model.ts'
import { EMPTY_TRANSCRIPT } from '../store/episodes.ts'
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

/** The model's next reply, or null if `maxCostUsd` has run out on the way: that is the model's doing, and is graded. */
async function nextReply({ conversation, context }: Episode, { model, settings }: PlayOptions): Promise<Reply | null> {
  const { messages, environment, turns } = conversation
  const request = {
    ...paramsFor(model, environment.params),
    messages: [...messages],
    ...(environment.tools.length > 0 && { tools: environment.tools }),
    ...(settings.maxOutputTokens && { max_tokens: settings.maxOutputTokens }),
  }
  try {
    return await model.complete(request, { ...context, path: `turn/${turns + 1}` })
  } catch (error) {
    const ranOut = error instanceof ConstraintError && error.constraint === 'maxCostUsd' && turns > 0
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
    const reply = await nextReply(episode, options)
    if (reply) {
      episode.replies.push({ model: reply.model, warnings: reply.warnings })
      await conversation.step(reply)
    } else {
      conversation.ending = 'cost_limit'
    }
  }
}

/**
 * Runs one episode with a model. A fault makes its status `error`. Only a spent budget and an abort are thrown: such
 * an episode is cut off, and can go on from its journal.
 */
export async function playEpisode(options: PlayOptions): Promise<ModelEpisode> {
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
    return { ...played, fatal: fault?.details.fatal, outage: fault && (fault.status === 429 || fault.status >= 500) }
  } finally {
    episode?.close()
  }
}
