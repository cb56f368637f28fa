// One routing decision: constraints filter the members, and the rest are ranked.

import type { Preferences } from '../../core/preferences.ts'
import type { ChatRequest } from '../../models/model.ts'
import { measurePrompt } from '../../models/tokens.ts'
import type { Exclusion } from '../constraints.ts'
import { lastTurnOf } from '../handover.ts'
import { explainRanking, type Ranking } from './explain.ts'
import { isCovered, isKnownTask } from './familiarity.ts'
import { viewOf } from './features.ts'
import { type Forecast, forecast, type Policy } from './policy.ts'
import { type Words, wordsOf } from './prompt-words.ts'
import { rankByUtility, type ScoredCandidate, scoreCandidates } from './ranking.ts'
import { constantForecasts, isMeasured, rankSingleModels, singleModelWeights, wantsBest } from './single-model.ts'
import type { Member, RouterState, TrainedPolicy } from './state.ts'
import { weightsFromCurve } from './summary.ts'
import { vectorize } from './vocabulary.ts'

/** The allowed models, best first, and why. Plain data, because it is journaled. */
export interface RoutingDecision {
  order: string[]
  reason: string
}

interface RoutingInput extends RouterState {
  request: ChatRequest
  exclusions: Exclusion[]
}
type ScoringInput = Omit<RoutingInput, 'preferences' | 'trained'>

/** A provider still has the prompt of a model's last turn in its cache. Any other model reads it all at full price. */
function cachedTokensOf({ model }: Member, request: ChatRequest): number {
  const turn = lastTurnOf(model.record.spec, request.messages)
  return turn < 0 ? 0 : measurePrompt({ ...request, messages: request.messages.slice(0, turn) }).likely
}

/** Scores the members that are not excluded. Shares are relative to all members, so a constraint changes no score. */
function scoreMembers(input: ScoringInput, forecasts?: Forecast[], steps?: number): ScoredCandidate[] {
  const { members, trackRecords, request, exclusions } = input
  const inputTokens = measurePrompt(request).likely
  const candidates = members.map((member) => {
    const { id } = member.model.record.spec
    const price = member.tariff?.(inputTokens) ?? null
    const discounted = price?.cachedInput !== undefined && price.cachedInput < price.input
    return { id, price, ...trackRecords.get(id), cachedTokens: discounted ? cachedTokensOf(member, request) : 0 }
  })
  const scored = scoreCandidates(candidates, inputTokens, forecasts, steps)
  return scored.filter((candidate) => !exclusions.some(({ id }) => id === candidate.id))
}

export function scoreWithPolicy(input: ScoringInput, policy: Policy | undefined): ScoredCandidate[] {
  const forecasts = policy && forecast(policy, vectorize(policy.vocabulary, viewOf(input.request)))
  return scoreMembers(input, forecasts, policy?.steps)
}

/** Whether the policy has shown a gain on requests like this. A familiar first message is enough, whatever follows it. */
function policyApplies({ policy: { coverage, templates }, summary }: TrainedPolicy, request: ChatRequest): boolean {
  if (!coverage && !templates) return !summary.useInstead
  const isFamiliar = (words: Words): boolean =>
    Boolean((coverage && isCovered(coverage, words)) || (templates && isKnownTask(templates, words)))
  const userMessages = request.messages.filter(({ role }) => role === 'user')
  const conversations = userMessages.length > 1 ? [userMessages.slice(0, 1), userMessages] : [userMessages]
  return conversations.some((messages) => isFamiliar(wordsOf(viewOf({ messages }).request)))
}

function rankWithoutPolicy(input: RoutingInput, trained: TrainedPolicy, preferences?: Preferences): Ranking {
  const { version, policy, summary } = trained
  const scored = scoreMembers(input, constantForecasts(policy, summary.singles ?? summary.heldOut?.models ?? []))
  // The router's own preferences must give `useInstead`, so under those a model that was not measured is only a fallback.
  const measuredFirst = wantsBest(preferences) || JSON.stringify(preferences) === JSON.stringify(input.preferences)
  const tiers = measuredFirst ? [scored.filter(isMeasured), scored.filter((one) => !isMeasured(one))] : [scored]
  const ranked = tiers.flatMap((tier) => rankSingleModels(tier, preferences))
  // Release 0.1.0 stored no `singles`, and its `useInstead` may not be the model with the top score.
  if (!summary.singles && wantsBest(preferences)) {
    ranked.sort((a, b) => Number(b.id === summary.useInstead) - Number(a.id === summary.useInstead))
  }
  const where = policy.coverage || policy.templates ? 'on requests unlike those in training' : 'on held-out tasks'
  const subject = `Policy ${version} has shown no gain ${where}, so it went by each model's score alone, and`
  return { subject, ranked, weights: singleModelWeights(preferences) }
}

function rankWithPolicy(input: ScoringInput, trained: TrainedPolicy | undefined, preferences?: Preferences): Ranking {
  const weights = weightsFromCurve(trained?.summary.knownTasks ?? trained?.summary.heldOut, preferences)
  const ranked = rankByUtility(scoreWithPolicy(input, trained?.policy), weights)
  const subject = trained ? `Policy ${trained.version}` : 'Still untrained, it went by prices and results, and'
  return { subject, ranked, weights }
}

export function decideRoute(input: RoutingInput, preferences = input.preferences): RoutingDecision {
  const { trained, request, exclusions } = input
  const ranking =
    trained && !policyApplies(trained, request)
      ? rankWithoutPolicy(input, trained, preferences)
      : rankWithPolicy(input, trained, preferences)
  return { order: ranking.ranked.map(({ id }) => id), reason: explainRanking(ranking, exclusions) }
}
