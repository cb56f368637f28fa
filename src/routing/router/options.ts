// Turns what is known of the candidates into three comparable numbers each, and ranks them under the preferences.
import type { Price } from '../../core/call.ts'
import type { Weights } from '../../core/preferences.ts'
import { EPSILON } from '../../scoring/statistics.ts'
import { expectedCosts } from './costs.ts'
import { type Forecast, forecast, logit, type Policy, sigmoid } from './policy.ts'
import type { Input } from './vocabulary.ts'

/** A model that a router may choose, as it stands now. */
export interface Candidate {
  id: string
  price: Price | null
  /** The means of its latest calls. */
  recent?: { calls: number; latencyMs: number; outputTokens: number | null } | undefined
  /** How much of this prompt it has read before, and so has in its cache. */
  cachedTokens?: number
  /** Its graded episodes. */
  results?: { passed: number; graded: number } | undefined
}

export interface ScoredCandidate {
  candidate: Candidate
  trained: Forecast | undefined
}

/** The terms of a choice. The shares are of what the dearest and the slowest candidate take for a whole task. */
export interface UtilityTerms {
  id: string
  quality: number
  costShare: number
  latencyShare: number
  /** This decision's share of its task. */
  turnShare: number
}

export interface Option extends UtilityTerms {
  /** Where `quality` comes from. */
  basis: 'policy' | 'results' | 'guess'
  candidate: Candidate
  cost: number | null
  latencyMs: number | null
}

/** What was believed beforehand weighs as much as this many episodes or calls. */
const GUESS_WEIGHT = 2

/** With nothing else to go by, a dearer model is taken to be better, with steeply falling returns. */
function guessByPrice(shareOfDearest: number): number {
  return 0.5 + 0.3 * shareOfDearest ** 0.25
}

/** Each value over the largest. An unknown one counts as the largest, since it must never pass for free or instant. */
export function sharesOf(values: readonly (number | null)[], among = values): number[] {
  const largest = Math.max(0, ...among.map((value) => value ?? 0))
  return values.map((value) => (value === null ? 1 : largest && value / largest))
}

/**
 * A candidate that the policy has not met starts from its own results, and without any from the weakest model that it
 * has. It is taken to find a turn as easy as does the trained model that is nearest to it.
 */
function newcomerQuality({ results }: Candidate, guess: number, forecasts: readonly Forecast[], steps: number): number {
  const start = forecasts.length > 0 ? Math.min(...forecasts.map(({ model }) => sigmoid(model.bias) ** steps)) : guess
  const rate = ((results?.passed ?? 0) + GUESS_WEIGHT * start) / ((results?.graded ?? 0) + GUESS_WEIGHT)
  const bias = logit(rate ** (1 / steps))
  const [nearest] = forecasts.toSorted((a, b) => Math.abs(a.model.bias - bias) - Math.abs(b.model.bias - bias))
  return sigmoid(bias + (nearest?.ease ?? 0))
}

function latencyOf({ candidate: { recent }, trained }: ScoredCandidate): number | null {
  const recorded = trained?.model.latencyMs ?? null
  if (!recent || recorded === null) return recent?.latencyMs ?? recorded
  return (recent.latencyMs * recent.calls + recorded * GUESS_WEIGHT) / (recent.calls + GUESS_WEIGHT)
}

/** How large this turn's bill is beside a usual one, going by the dearest model in training. */
function sizeOf(forecasts: readonly Forecast[]): number {
  const [dearest] = forecasts.toSorted((a, b) => (b.model.cost ?? 0) - (a.model.cost ?? 0))
  return dearest?.size ?? 1
}

export interface RoutingInput {
  inputTokens: number
  /** A trained router's policy, and the conversation as that policy reads it. */
  reading?: { policy: Policy; input: Input } | undefined
}

export function appraise(candidates: readonly Candidate[], { inputTokens, reading }: RoutingInput): Option[] {
  const steps = reading?.policy.steps ?? 1
  const forecasts = reading ? forecast(reading.policy, reading.input) : []
  const prospects = candidates.map((candidate) => ({
    candidate,
    trained: forecasts.find(({ model }) => model.id === candidate.id),
  }))

  const costs = expectedCosts(prospects, inputTokens)
  const cold = costs.map((expected) => expected.cold)
  const warm = costs.map((expected) => expected.cost)
  const [coldShares, costShares] = [sharesOf(cold), sharesOf(warm, cold)]
  const latencies = prospects.map(latencyOf)
  // Until something has been timed, a cheaper model is taken to be a faster one.
  const latencyShares = latencies.some((latency) => latency !== null) ? sharesOf(latencies) : coldShares
  const turnShare = 1 / steps
  const size = sizeOf(forecasts)

  return prospects.map(({ candidate, trained }, index) => ({
    id: candidate.id,
    candidate,
    basis: (trained && 'policy') ?? (candidate.results?.graded ? 'results' : 'guess'),
    quality: trained?.quality ?? newcomerQuality(candidate, guessByPrice(coldShares[index] ?? 1), forecasts, steps),
    cost: warm[index] ?? null,
    latencyMs: latencies[index] ?? null,
    costShare: (costShares[index] ?? 1) * size * turnShare,
    latencyShare: (latencyShares[index] ?? 1) * turnShare,
    turnShare,
  }))
}

/** It is linear in the weights, so only their ratios matter, and more weight on cost never picks a dearer option. */
export function utility(terms: UtilityTerms, { outcome, cost, latency, tools }: Weights): number {
  const favour = tools && Object.hasOwn(tools, terms.id) ? (tools[terms.id] ?? 0) : 0
  return outcome * terms.quality - cost * terms.costShare - latency * terms.latencyShare + favour * terms.turnShare
}

/**
 * Above this ratio of cost to outcome, so few choices change from one weight to the next that a single long answer from
 * a cheaper model could make spend rise. So from here the ratio moves in doublings, each of which changes many at once.
 */
const FINEST_RATIO = 0.25

function onRung(weights: Weights): Weights {
  const ratio = weights.cost / weights.outcome
  if (!(ratio > FINEST_RATIO && Number.isFinite(ratio))) return weights
  return { ...weights, cost: weights.outcome * 2 ** Math.round(Math.log2(ratio)) }
}

/** Best first. A tie goes to the likelier to be right, and then to the cheaper. */
export function rank<Choice extends UtilityTerms>(options: readonly Choice[], asked: Weights): Choice[] {
  const weights = onRung(asked)
  const apart = (difference: number): number => (Math.abs(difference) < EPSILON ? 0 : difference)
  return options.toSorted(
    (a, b) => utility(b, weights) - utility(a, weights) || apart(b.quality - a.quality) || a.costShare - b.costShare,
  )
}
