// One decision: constraints first, then the ranking of whatever is left.

import { ConstraintError } from '../../core/errors.ts'
import type { Preferences } from '../../core/preferences.ts'
import type { ChatRequest, Host } from '../../models/model.ts'
import { measurePrompt } from '../../models/tokens.ts'
import type { Exclusion, Limits } from '../constraints.ts'
import { eligibilityOf, specsOn } from '../constraints.ts'
import { lastTurnOf } from '../handover.ts'
import { viewOf } from './features.ts'
import { appraise, type Option, type RoutingInput, rank } from './options.ts'
import type { Policy } from './policy.ts'
import { wordsOf } from './prompt-words.ts'
import { explainChoice } from './reason.ts'
import { flatReading, rankSingles, wantsBest } from './single-model.ts'
import type { Member, RouterState, TrainedPolicy } from './state.ts'
import { weightsOn } from './summary.ts'
import { isKnownTask } from './templates.ts'
import { encode } from './vocabulary.ts'

/** The allowed models, best first, and why. Plain data, because it is journaled. */
export interface RoutingDecision {
  order: string[]
  reason: string
}

const REMEDIES = {
  localOnly: 'Give the router a local model, or drop localOnly.',
  maxCostUsd: 'Raise maxCostUsd, or lower the output cap.',
}

/** The members that the constraints rule out. Throws if that is all of them. */
export async function exclusionsOf(host: Host, members: readonly Member[], limits: Limits): Promise<Exclusion[]> {
  const results = await Promise.all(
    members.map(({ model }) => eligibilityOf(specsOn(host), model.record.spec.id, limits)),
  )
  const exclusions = results.flatMap(({ exclusion }) => exclusion ?? [])
  if (exclusions.length < members.length) return exclusions
  const constraint = exclusions.every((one) => one.constraint === 'localOnly') ? 'localOnly' : 'maxCostUsd'
  const causes = exclusions.map(({ id, why }) => `"${id}" ${why}`).join('; ')
  throw new ConstraintError(constraint, `No model meets the constraints: ${causes}. ${REMEDIES[constraint]}`)
}

/** A provider still has the prompt of a model's last turn in its cache. Any other model reads it all at full price. */
function cachedTokensOf({ model }: Member, request: ChatRequest): number {
  const turn = lastTurnOf(model.record.spec, request.messages)
  return turn < 0 ? 0 : measurePrompt({ ...request, messages: request.messages.slice(0, turn) }).likely
}

export function readingOf(policy: Policy | undefined, request: ChatRequest): RoutingInput['reading'] {
  return policy && { policy, input: encode(policy.vocabulary, viewOf(request)) }
}

export function optionsOf(
  { members, evidence }: Omit<RouterState, 'trained'>,
  request: ChatRequest,
  reading: RoutingInput['reading'],
): Option[] {
  const inputTokens = measurePrompt(request).likely
  const candidates = members.map((member) => {
    const { id } = member.model.record.spec
    const price = member.tariff?.(inputTokens) ?? null
    const discounted = price?.cachedInput !== undefined && price.cachedInput < price.input
    const { recent, results } = evidence.get(id) ?? {}
    return { id, price, recent, results, cachedTokens: discounted ? cachedTokensOf(member, request) : 0 }
  })
  return appraise(candidates, { inputTokens, reading })
}

export function allowed(options: readonly Option[], exclusions: readonly Exclusion[]): Option[] {
  return options.filter((option) => !exclusions.some(({ id }) => id === option.id))
}

/** Whether the request is a draw of a task that the policy gains on. Later messages of the user's do not change that. */
function isFamiliar({ templates }: Policy, request: ChatRequest): boolean {
  if (!templates) return false
  const asked = request.messages.filter(({ role }) => role === 'user')
  const readings = asked.length > 1 ? [asked.slice(0, 1), asked] : [asked]
  return readings.some((messages) => isKnownTask(templates, wordsOf(viewOf({ messages }).request)))
}

function decideAmongSingles(
  panel: RouterState,
  { version, policy, summary }: TrainedPolicy,
  request: ChatRequest,
  preferences: Preferences | undefined,
  exclusions: Exclusion[],
): RoutingDecision {
  const reading = flatReading(policy, summary.singles ?? summary.heldOut?.models ?? [])
  const { ranking, weights } = rankSingles(allowed(optionsOf(panel, request, reading), exclusions), preferences)
  // The named model was chosen under the version's own preferences, which may have passed over the best.
  if (wantsBest(preferences) && wantsBest(summary.settings?.preferences)) {
    ranking.sort((a, b) => Number(b.id === summary.useInstead) - Number(a.id === summary.useInstead))
  }
  const noGain = policy.templates ? 'on requests unlike those in training' : 'on held-out tasks'
  return {
    order: ranking.map(({ id }) => id),
    reason: explainChoice({ version, noGain, ranking, weights, exclusions }),
  }
}

export function decide(
  panel: RouterState,
  request: ChatRequest,
  preferences: Preferences | undefined,
  exclusions: Exclusion[],
): RoutingDecision {
  const { trained } = panel
  if (trained?.summary.useInstead && !isFamiliar(trained.policy, request)) {
    return decideAmongSingles(panel, trained, request, preferences, exclusions)
  }
  const weights = weightsOn(trained?.summary.knownTasks ?? trained?.summary.heldOut, preferences)
  const ranking = rank(allowed(optionsOf(panel, request, readingOf(trained?.policy, request)), exclusions), weights)
  const reason = explainChoice({ version: trained?.version, ranking, weights, exclusions })
  return { order: ranking.map(({ id }) => id), reason }
}
