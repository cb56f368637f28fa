// One episode of an evaluation, from its journal to its row in D1.
import type { Episode } from '../episodes/episode.ts'
import { type PlayedByModel, playEpisode, unplayed } from '../episodes/play.ts'
import { ApiError, messageOf } from '../errors.ts'
import { BudgetError } from '../models/model.ts'
import { withTools } from '../routing/tools/with-tools.ts'
import { type Plan, type Slot, seedOfVariant } from '../scoring/plan.ts'
import type { EpisodeStatus } from '../scoring/result.ts'
import { EMPTY_TRANSCRIPT, type Finished, saveFinished } from '../store/episodes.ts'
import { loadSuite } from '../suites/catalog.ts'
import { batching } from './batch.ts'
import { createContext, createHost } from './context.ts'
import { type Env, storeOf } from './env.ts'
import type { GracefulStop } from './graceful-stop.ts'
import { reportLost } from './reserve.ts'
import { retrying } from './retry.ts'
import { openMemory } from './storage.ts'

/** What all episodes of an evaluation share. */
export interface Terms extends Pick<Plan, 'settings' | 'pins'> {
  evaluation: string
  key: string | undefined
  /** Whether a budget applies, or could at any moment, as a key's can. */
  budgeted: boolean
  suite: string
  suiteVersion: string
}

export interface Assignment {
  id: string
  /** Names its journal. A fresh try of an episode that ended in an error has a new one, and a replay does not. */
  scope: string
  model: string
  slot: Slot
}

export type RunReport =
  /** The result is in D1. */
  | ({ ended: true; status: EpisodeStatus; error?: string } & Pick<PlayedByModel, 'fatal' | 'outage'>)
  /** Cut off by a stop, a budget or a passing fault, the last two with their message. The journal is kept. */
  | { ended: false; budget?: string; fault?: string }

/** An assignment under way, and the handles that its runner has on it. */
export interface Lane {
  assignment: Assignment
  /** An extension may set a budget while the episode runs. */
  budgeted: boolean
  stop: GracefulStop
  episode?: Episode
}

const saveTogether = batching<Finished>(64)

async function play(env: Env, sql: SqlStorage, terms: Terms, lane: Lane): Promise<PlayedByModel> {
  const { evaluation, key, settings } = terms
  const { id, scope, slot } = lane.assignment
  const host = createHost(env, terms.pins)
  const [suite, model] = await Promise.all([
    loadSuite(host.store, terms.suite, terms.suiteVersion),
    host.resolve(lane.assignment.model),
  ])
  const memory = openMemory(sql, scope)
  await reportLost(env, memory)
  const context = createContext(env, {
    host,
    payer: { evaluation, episode: id, key },
    reserves: true,
    budgeted: () => lane.budgeted,
    memory,
    stop: lane.stop,
    preferences: settings.preferences,
    constraints: settings.constraints,
  })
  const seed = slot.variant === null ? undefined : seedOfVariant(settings.seed, slot.task, slot.variant)
  return playEpisode({
    suite,
    start: { task: slot.task, seed, episode: scope },
    model: settings.tools?.length ? withTools(model, settings.tools) : model,
    settings,
    context,
    onOpen(episode) {
      lane.episode = episode
    },
  })
}

async function save(env: Env, { evaluation, suite }: Terms, lane: Lane, played: PlayedByModel): Promise<RunReport> {
  const { id, model, slot } = lane.assignment
  const { outcome, transcript, fatal, outage } = played
  const episode = { origin: { evaluation, suite }, result: { id, model, ...slot, ...outcome }, transcript }
  const write = (episodes: Finished[]): Promise<void> => saveFinished(storeOf(env), episodes)
  if (!(await saveTogether(episode, write))) await retrying(() => write([episode]))
  return { ended: true, status: outcome.status, error: outcome.diagnosis?.text, fatal, outage }
}

/** Plays an episode, or replays it as far as its journal goes and plays the rest. It never throws. */
export async function runAssignment(env: Env, sql: SqlStorage, terms: Terms, lane: Lane): Promise<RunReport> {
  let played: PlayedByModel
  try {
    played = await play(env, sql, terms, lane)
  } catch (error) {
    if (error instanceof BudgetError) return { ended: false, budget: error.message }
    if (lane.stop.signal.aborted) return { ended: false }
    // Anything but a model or suite that is gone is a passing fault: the evaluation will ask again.
    if (!(error instanceof ApiError)) return { ended: false, fault: messageOf(error) }
    played = { outcome: unplayed(error), transcript: EMPTY_TRANSCRIPT, fatal: true }
  }
  return save(env, terms, lane, played).catch((error: unknown) => ({ ended: false, fault: messageOf(error) }))
}
