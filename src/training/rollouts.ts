// Plays whole episodes for a trainer: groups with sampled choices to learn from, and plain routings to measure.

import type { Call } from '../core/call.ts'
import { ApiError, BudgetError } from '../core/errors.ts'
import { costOf, sumCosts } from '../core/money.ts'
import type { Weights } from '../core/preferences.ts'
import { hashSeed, seededRandom } from '../core/random.ts'
import type { Played } from '../episodes/episode.ts'
import { playEpisode } from '../episodes/play.ts'
import type { JobContext } from '../jobs/job.ts'
import type { Model } from '../models/model.ts'
import type { ModelRecord, RouterSpec } from '../models/spec.ts'
import { takeTurn } from '../routing/handover.ts'
import { allowed, exclusionsOf, optionsOf, readingOf } from '../routing/router/decide.ts'
import { viewOf } from '../routing/router/features.ts'
import { type Option, rank } from '../routing/router/options.ts'
import type { Policy } from '../routing/router/policy.ts'
import type { TaskVariant } from '../routing/router/seen.ts'
import type { RouterState } from '../routing/router/state.ts'
import { sum } from '../scoring/statistics.ts'
import type { Suite } from '../suites/suite.ts'
import type { Group, PlayedEpisode, PlayedTurn } from './fit-rollouts.ts'
import { chancesOf, drawIndex, drawWeights } from './grpo.ts'
import type { Block } from './held-out.ts'
import type { RolloutSource, TrainingInput } from './run.ts'

const GROUP_SIZE = 8

/** This share of choices is made blindly, or a model that had a bad start at some step would never be tried there again. */
const EXPLORATION = 0.4

/** All that it takes to play an episode of a run. */
export interface RolloutSetup {
  run: TrainingInput<RolloutSource>
  record: ModelRecord<RouterSpec>
  suite: Suite
  panel: Omit<RouterState, 'trained'>
  /** The latest fit, once there is one. */
  policy: Policy | undefined
  services: JobContext
}

type SampledAction = Pick<PlayedTurn, 'chosen' | 'chance'>
interface Chooser {
  policy: Policy | undefined
  choose(options: Option[], path: string): SampledAction
}
type RoutedTurn = Omit<PlayedTurn, 'cost' | 'latencyMs'> & { path: string }
type RolloutEpisode = Played & { turns: RoutedTurn[]; fatal?: boolean }

/** What came of some episodes that were played side by side. */
export interface RolloutBatch<Result> {
  result: Result
  spent: number
  /** Set if the budget cut them off, or a model that cannot go on. */
  stopped: ApiError | undefined
  /** What ended them, if faults ended them all. */
  fault: string | undefined
}

/** The router with its choices made by `choose`. It never falls back, since a rollout must show what the choice did. */
function steered({ record, panel }: RolloutSetup, { policy, choose }: Chooser, turns: RoutedTurn[]): Model {
  return {
    record,
    async complete(request, context) {
      const { path, meter } = context
      const constraints = record.spec.constraints ?? {}
      const turn = await context.journal.once(`${path}/route`, async (): Promise<RoutedTurn> => {
        const exclusions = await exclusionsOf(context.host, panel.members, {
          constraints,
          call: { request, room: meter.room },
        })
        const options = allowed(optionsOf(panel, request, readingOf(policy, request)), exclusions)
        const terms = options.map(({ id, quality, costShare, latencyShare, turnShare }) => ({
          id,
          quality,
          costShare,
          latencyShare,
          turnShare,
        }))
        return { path, view: viewOf(request), options: terms, ...choose(options, path) }
      })
      turns.push(turn)
      return takeTurn(await context.host.resolve(turn.chosen), request, { ...context, constraints })
    },
  }
}

async function playAll(
  stage: RolloutSetup,
  name: string,
  draw: TaskVariant,
  choosers: Chooser[],
): Promise<RolloutBatch<(RolloutEpisode | undefined)[]>> {
  const { run, suite, services } = stage
  const contexts: { meter: { calls: readonly Call[] } }[] = []
  const play = async (chooser: Chooser, index: number): Promise<RolloutEpisode> => {
    const context = { ...services.contextFor(`${name}/${index}`), constraints: stage.record.spec.constraints ?? {} }
    contexts.push(context)
    const turns: RoutedTurn[] = []
    const start = { ...draw, episode: `${services.id}/${name}/${index}` }
    const model = steered(stage, chooser, turns)
    return { ...(await playEpisode({ suite, start, settings: run.source.settings, context, model })), turns }
  }
  const settled = await Promise.allSettled(choosers.map(play))
  const thrown = settled.flatMap((one): unknown[] => (one.status === 'rejected' ? [one.reason] : []))
  for (const error of thrown) if (!(error instanceof BudgetError)) throw error

  const episodes = settled.map((one) => (one.status === 'fulfilled' ? one.value : undefined))
  const fatal = episodes.find((episode) => episode?.fatal)
  const failure = fatal && new ApiError(502, 'model_failed', fatal.outcome.diagnosis?.text ?? 'A model cannot go on.')
  const result = episodes.map((episode) => (episode?.outcome.status === 'error' ? undefined : episode))
  return {
    result,
    spent: sum(contexts.flatMap(({ meter }) => meter.calls.map(({ cost }) => cost ?? 0))),
    stopped: failure ?? thrown.find((error) => error instanceof BudgetError),
    fault: result.some(Boolean) ? undefined : episodes[0]?.outcome.diagnosis?.text,
  }
}

function costWithoutCache({ usage, price, cost }: Call): number | null {
  if (!usage?.cachedInputTokens || !price) return cost
  return costOf({ ...usage, cachedInputTokens: 0, cacheWriteTokens: 0 }, price)
}

function lessonFrom({ outcome, transcript, turns }: RolloutEpisode): PlayedEpisode {
  const billed = ({ path, ...turn }: RoutedTurn): PlayedTurn => {
    const own = transcript.calls.filter((call) => call.status === 'ok' && `${call.path}/`.startsWith(`${path}/`))
    return { ...turn, cost: sumCosts(own.map(costWithoutCache)), latencyMs: sum(own.map((call) => call.latencyMs)) }
  }
  const answered = transcript.ending === 'reply' || transcript.ending === 'stop'
  return { passed: outcome.status === 'passed', answered, turns: turns.map(billed) }
}

/** Plays one task several times under one random set of preferences, with each turn's model drawn from the policy. */
export async function playGroup(stage: RolloutSetup, draw: TaskVariant, number: number): Promise<RolloutBatch<Group>> {
  const { seed } = stage.run
  // Measured times differ from run to run, and a seed could not repeat a training that they had steered.
  const weights = { ...drawWeights(seededRandom(hashSeed(seed, number))), latency: 0 }
  const sampler =
    (member: number): Chooser['choose'] =>
    (options, path) => {
      const chances = chancesOf(options, weights).map(
        (chance) => chance * (1 - EXPLORATION) + EXPLORATION / options.length,
      )
      const index = drawIndex(chances, seededRandom(hashSeed(seed, number, member, path)))
      return { chosen: options[index]?.id ?? '', chance: chances[index] ?? 1 }
    }
  const samplers = Array.from({ length: GROUP_SIZE }, (_, member) => ({
    policy: stage.policy,
    choose: sampler(member),
  }))
  const batch = await playAll(stage, `group/${number}`, draw, samplers)
  return {
    ...batch,
    result: { weights, episodes: batch.result.flatMap((episode) => (episode ? [lessonFrom(episode)] : [])) },
  }
}

/**
 * Plays one held-out draw under each set of preferences, and with each model alone. With a `foldPolicy`, which has seen
 * no draw of this task, it plays the preferences again, and those sums come last. `opening` is what the user asked.
 */
export async function playTrial(
  stage: RolloutSetup,
  draw: TaskVariant,
  number: number,
  sweep: readonly Weights[],
  foldPolicy: Policy | undefined,
): Promise<RolloutBatch<{ block: Block; opening: string }>> {
  const routingsOf = (policy: Policy | undefined): Chooser[] =>
    sweep.map((weights) => ({
      policy,
      choose: (options) => ({ chosen: rank(options, weights)[0]?.id ?? '', chance: 1 }),
    }))
  const singles = stage.run.candidates.map(
    ({ id }): Chooser => ({ policy: undefined, choose: () => ({ chosen: id, chance: 1 }) }),
  )
  const choosers = [...routingsOf(stage.policy), ...singles, ...(foldPolicy ? routingsOf(foldPolicy) : [])]
  const batch = await playAll(stage, `trial/${number}`, draw, choosers)
  const block: Block = batch.result.map((episode) =>
    episode ? [1, Number(episode.outcome.status === 'passed'), episode.outcome.cost ?? 0] : [0, 0, 0],
  )
  return { ...batch, result: { block, opening: batch.result.find(Boolean)?.turns[0]?.view.request ?? '' } }
}
