// One episode of an evaluation, from its journal to its row in D1.

import { createBatcher } from '../core/batch.ts'
import type { EpisodeStatus } from '../core/episode-result.ts'
import { ApiError, BudgetError, messageOf } from '../core/errors.ts'
import { type EpisodeSlot, type Plan, seedOfVariant } from '../core/plan.ts'
import { retry } from '../core/retry.ts'
import type { Episode } from '../episodes/episode.ts'
import { bookEarlierOpenCalls, openJournal } from '../episodes/journal.ts'
import { type ModelEpisode, outcomeOfError, playEpisode } from '../episodes/turn-loop.ts'
import type { GracefulStop } from '../ledger/graceful-stop.ts'
import { createContext, createHost } from '../routing/context.ts'
import { withAddedTools } from '../routing/orchestrator/model.ts'
import type { Services } from '../routing/services.ts'
import { EMPTY_TRANSCRIPT, type Finished, saveFinished } from '../store/episodes.ts'
import { loadSuite } from '../suites/catalog.ts'
import { requireSameGrading } from './grading-rules.ts'
import { type Claim, playProgram } from './program/episode.ts'
import type { Lease } from './program/lease.ts'

/** What all episodes of an evaluation share. */
export interface EvaluationConfig extends Pick<Plan, 'settings' | 'pins' | 'gradingVersion' | 'runsProgram'> {
  evaluation: string
  key: string | undefined
  suite: string
  suiteVersion: string
}

export interface Assignment {
  id: string
  /** Names its journal. A fresh try of an episode that ended in an error has a new one, and a replay does not. */
  scope: string
  model: string
  slot: EpisodeSlot
}

export type RunReport =
  /** The result is in D1. */
  | ({ ended: true; status: EpisodeStatus; error?: string } & Pick<ModelEpisode, 'fatal' | 'outage' | 'madeNoCall'>)
  /** Cut off by a stop, a budget or a transient fault, the last two with their message. The journal is kept. */
  | { ended: false; budget?: string; fault?: string }

/** An assignment under way, and the handles that its runner has on it. */
export interface ActiveAssignment {
  assignment: Assignment
  config: EvaluationConfig
  stop: GracefulStop
  episode?: Pick<Episode, 'transcript'>
  /** For a program's episode: who asked for it, and their hold on it. */
  claim?: Claim | undefined
  lease?: Lease
}

const saveTogether = createBatcher<Finished>(64)

async function play(services: Services, sql: SqlStorage, active: ActiveAssignment): Promise<ModelEpisode | undefined> {
  const { config } = active
  const { evaluation, key, settings } = config
  const { id, scope, slot } = active.assignment
  const host = createHost(services, config.pins)
  const [suite, model] = await Promise.all([
    loadSuite(host.store, config.suite, config.suiteVersion),
    host.resolve(active.assignment.model),
  ])
  await bookEarlierOpenCalls(services.ledger, sql, scope)
  const journalStore = openJournal(sql, scope)
  requireSameGrading(suite, config)
  const context = createContext(services, {
    host,
    payer: { evaluation, episode: id, key, requestedModel: active.assignment.model },
    capped: true,
    journalStore,
    stop: active.stop,
    preferences: settings.preferences,
    constraints: settings.constraints,
  })
  const { program } = suite
  const { claim } = active
  if (program && claim) return playProgram(active, { suite, program, claim, sql, context })
  const seed = slot.variant === null ? undefined : seedOfVariant(settings.seed, slot.task, slot.variant)
  return playEpisode({
    suite,
    start: { task: slot.task, seed, episode: scope },
    model: settings.tools?.length ? withAddedTools(model, settings.tools) : model,
    settings,
    context,
    onOpen(episode) {
      active.episode = episode
    },
  })
}

async function save(services: Services, active: ActiveAssignment, played: ModelEpisode): Promise<RunReport> {
  const { evaluation, suite } = active.config
  const { id, model, slot } = active.assignment
  const { outcome, transcript, ...findings } = played
  const episode = { origin: { evaluation, suite }, result: { id, model, ...slot, ...outcome }, transcript }
  const write = (episodes: Finished[]): Promise<void> => saveFinished(services.store, episodes)
  if (!(await saveTogether(episode, write))) await retry(() => write([episode]))
  return { ended: true, status: outcome.status, error: outcome.diagnosis?.text, ...findings }
}

/** Plays an episode, or replays it as far as its journal goes and plays the rest. It never throws. */
export async function runAssignment(services: Services, sql: SqlStorage, active: ActiveAssignment): Promise<RunReport> {
  let played: ModelEpisode | undefined
  try {
    played = await play(services, sql, active)
  } catch (error) {
    if (error instanceof BudgetError) return { ended: false, budget: error.message }
    if (active.stop.signal.aborted) return { ended: false }
    // Anything but a model or suite that is gone is a transient fault: the evaluation will ask again.
    if (!(error instanceof ApiError)) return { ended: false, fault: messageOf(error) }
    played = { outcome: outcomeOfError(error), transcript: EMPTY_TRANSCRIPT, fatal: true }
  }
  if (!played) return { ended: false }
  return save(services, active, played).catch((error: unknown) => ({ ended: false, fault: messageOf(error) }))
}
