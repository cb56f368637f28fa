// Plays a live training's episodes: groups with sampled choices to learn from, and held-out draws to measure on.

import pLimit from 'p-limit'
import type { Call } from '../../core/call.ts'
import { ApiError, BudgetError } from '../../core/errors.ts'
import { costOf, sumCosts } from '../../core/money.ts'
import { hashSeed, seededRandom } from '../../core/random.ts'
import type { FinishedEpisode } from '../../episodes/episode.ts'
import { playEpisode } from '../../episodes/turn-loop.ts'
import type { JobContext } from '../../jobs/job.ts'
import type { CallContext, Host, Model } from '../../models/model.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'
import { exclusionsOf } from '../../routing/constraints.ts'
import { takeTurn } from '../../routing/handover.ts'
import { scoreWithPolicy } from '../../routing/router/decide.ts'
import { viewOf } from '../../routing/router/features.ts'
import type { Policy } from '../../routing/router/policy.ts'
import { rankByUtility, type ScoredCandidate, type UtilityTerms } from '../../routing/router/ranking.ts'
import type { TaskVariant } from '../../routing/router/seen.ts'
import type { Member } from '../../routing/router/state.ts'
import { sum } from '../../scoring/statistics.ts'
import type { Suite } from '../../suites/suite.ts'
import { sampleIndex, sampleWeights, softmaxOfUtility } from '../grpo.ts'
import type { Block } from '../held-out.ts'
import type { RolloutSource, TrainingInput } from '../types.ts'
import type { RolloutGroup, TrainingEpisode, TrainingTurn } from './fit.ts'
import { SHORT_SWEEP } from './results.ts'
import type { Schedule } from './schedule.ts'

const GROUP_SIZE = 8

/** This share of choices is uniformly random. Otherwise a model that began badly at some step would never be tried again. */
const EXPLORATION = 0.4

export interface RolloutSetup {
  input: TrainingInput<RolloutSource>
  router: ModelRecord<RouterSpec>
  suite: Suite
  schedule: Schedule
  /** Resolves models as they were pinned. */
  host: Host
  members: Member[]
  /** The latest fit, once there is one. */
  policy: Policy | undefined
  job: JobContext
}

interface Chooser {
  policy?: Policy | undefined
  choose(options: ScoredCandidate[], path: string): Pick<TrainingTurn, 'chosen' | 'chance'>
}
type RoutedTurn = Omit<TrainingTurn, 'cost' | 'latencyMs'> & { path: string }
type RolloutEpisode = FinishedEpisode & { turns: RoutedTurn[]; fatal?: boolean }

/** The result of episodes that were played concurrently. */
export interface RolloutBatch<Result> {
  result: Result
  spent: number
  /** Set if the budget ran out, or a model failed for good. */
  stopped: ApiError | undefined
  /** The first error's text, if every episode ended in an error. */
  fault: string | undefined
}

/** All that is stored of a candidate's scores. */
function termsOf({ id, quality, costShare, latencyShare, turnShare }: ScoredCandidate): UtilityTerms {
  return { id, quality, costShare, latencyShare, turnShare }
}

/** The router with its choices made by `choose`. It never falls back, since a rollout must show what the choice did. */
function routerWithChooser({ router, members }: RolloutSetup, { policy, choose }: Chooser, turns: RoutedTurn[]): Model {
  return {
    record: router,
    async complete(request, context) {
      const { path, meter, host, constraints } = context
      const turn = await context.journal.once(`${path}/route`, async (): Promise<RoutedTurn> => {
        const ids = members.map(({ model }) => model.record.spec.id)
        const exclusions = await exclusionsOf(host, ids, { constraints, call: { request, room: meter.room } })
        const options = scoreWithPolicy({ members, trackRecords: new Map(), request, exclusions }, policy)
        return { path, view: viewOf(request), options: options.map(termsOf), ...choose(options, path) }
      })
      turns.push(turn)
      return takeTurn(await host.resolve(turn.chosen), request, context)
    },
  }
}

async function playAll(
  setup: RolloutSetup,
  name: string,
  draw: TaskVariant,
  choosers: Chooser[],
): Promise<RolloutBatch<(RolloutEpisode | undefined)[]>> {
  const { input, router, suite, host, job } = setup
  const contexts: CallContext[] = []
  const play = async (chooser: Chooser, index: number): Promise<RolloutEpisode> => {
    const context = { ...job.contextFor(`${name}/${index}`), host, constraints: router.spec.constraints ?? {} }
    contexts.push(context)
    const turns: RoutedTurn[] = []
    const start = { ...draw, episode: `${job.id}/${name}/${index}` }
    const model = routerWithChooser(setup, chooser, turns)
    return { ...(await playEpisode({ suite, start, settings: input.source.settings, context, model })), turns }
  }
  const limit = pLimit(job.episodesAtOnce)
  const settled = await Promise.allSettled(choosers.map((chooser, index) => limit(play, chooser, index)))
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

function costWithoutCache({ usage, price, advisors, cost }: Call): number | null {
  if (!usage?.cachedInputTokens || !price) return cost
  return costOf({ ...usage, cachedInputTokens: 0, cacheWriteTokens: 0 }, price, advisors)
}

function toTrainingEpisode({ outcome, transcript, turns }: RolloutEpisode): TrainingEpisode {
  const withCost = ({ path, ...turn }: RoutedTurn): TrainingTurn => {
    const own = transcript.calls.filter((call) => call.status === 'ok' && `${call.path}/`.startsWith(`${path}/`))
    return { ...turn, cost: sumCosts(own.map(costWithoutCache)), latencyMs: sum(own.map((call) => call.latencyMs)) }
  }
  const answered = transcript.ending === 'reply' || transcript.ending === 'stop'
  return { passed: outcome.status === 'passed', answered, turns: turns.map(withCost) }
}

/** Plays one task several times under one random set of preferences, with each turn's model drawn from the policy. */
export async function playGroup(
  setup: RolloutSetup,
  draw: TaskVariant,
  number: number,
): Promise<RolloutBatch<RolloutGroup>> {
  const { seed } = setup.input
  // Latency gets no weight here: measured times vary, and would make the same seed give different rollouts.
  const weights = { ...sampleWeights(seededRandom(hashSeed(seed, number))), latency: 0 }
  const sampler = (episode: number): Chooser => ({
    policy: setup.policy,
    choose(options, path) {
      const explore = (probability: number): number => probability * (1 - EXPLORATION) + EXPLORATION / options.length
      const probabilities = softmaxOfUtility(options, weights).map(explore)
      const index = sampleIndex(probabilities, seededRandom(hashSeed(seed, number, episode, path)))
      return { chosen: options[index]?.id ?? '', chance: probabilities[index] ?? 1 }
    },
  })
  const samplers = Array.from({ length: GROUP_SIZE }, (_, episode) => sampler(episode))
  const batch = await playAll(setup, `group/${number}`, draw, samplers)
  const episodes = batch.result.filter((episode) => episode !== undefined).map(toTrainingEpisode)
  return { ...batch, result: { weights, episodes } }
}

/**
 * Plays one held-out draw under each set of preferences, and with each model alone. With a `foldPolicy`, which has seen
 * no draw of this task, it plays the preferences again, and those sums come last. `opening` is what the user asked.
 */
export async function playHeldOut(
  setup: RolloutSetup,
  draw: TaskVariant,
  number: number,
  foldPolicy: Policy | undefined,
): Promise<RolloutBatch<{ block: Block; opening: string }>> {
  const routingsOf = (policy: Policy | undefined): Chooser[] =>
    SHORT_SWEEP.map((weights) => ({
      policy,
      choose: (options) => ({ chosen: rankByUtility(options, weights)[0]?.id ?? '', chance: 1 }),
    }))
  const singles = setup.input.candidates.map(({ id }): Chooser => ({ choose: () => ({ chosen: id, chance: 1 }) }))
  const choosers = [...routingsOf(setup.policy), ...singles, ...(foldPolicy ? routingsOf(foldPolicy) : [])]
  const batch = await playAll(setup, `trial/${number}`, draw, choosers)
  const block: Block = batch.result.map((episode) =>
    episode ? [1, Number(episode.outcome.status === 'passed'), episode.outcome.cost ?? 0] : [0, 0, 0],
  )
  return { ...batch, result: { block, opening: batch.result.find(Boolean)?.turns[0]?.view.request ?? '' } }
}
