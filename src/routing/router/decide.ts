// One decision: constraints first, then the ranking of whatever is left.
import { type ChatRequest, ConstraintError } from '../../models/model.ts'
import { worstCaseOf } from '../../models/prices.ts'
import { measurePrompt } from '../../models/tokens.ts'
import { formatUsd, type Nano, toUsd } from '../../scoring/money.ts'
import { type Constraints, type Preferences, tighten } from '../../scoring/preferences.ts'
import { lastTurnOf } from '../handover.ts'
import { viewOf } from './features.ts'
import { appraise, type Option, rank, type Turn } from './options.ts'
import type { Member, Panel, Trained } from './panel.ts'
import type { Policy } from './policy.ts'
import { wordsOf } from './prompt-words.ts'
import { explainChoice } from './reason.ts'
import { flatReading, rankSingles, wantsBest } from './single-model.ts'
import { weightsOn } from './summary.ts'
import { isKnownTask } from './templates.ts'
import { encode } from './vocabulary.ts'

export interface Limits {
  constraints: Constraints
  /** What is left under a `maxCostUsd`. */
  room(maxCostUsd: number): Nano
}

export interface Exclusion {
  id: string
  constraint: keyof Constraints
  why: string
}

/** The allowed models, best first, and why. Plain data, because it is journaled. */
export interface Route {
  order: string[]
  reason: string
}

async function excludeLeaf({ model }: Member, request: ChatRequest, limits: Limits): Promise<Exclusion | undefined> {
  const { spec } = model.record
  const { localOnly, maxCostUsd } = limits.constraints
  const { id } = spec
  if (localOnly && 'local' in spec && !spec.local) return { id, constraint: 'localOnly', why: 'is not marked local' }
  if (maxCostUsd === undefined) return undefined
  const worstCase = await worstCaseOf(spec, request)
  if (worstCase === null) return { id, constraint: 'maxCostUsd', why: 'has no price' }
  const left = Math.max(0, limits.room(maxCostUsd))
  const why = `could cost ${formatUsd(toUsd(worstCase))} of the ${formatUsd(toUsd(left))} left`
  return worstCase > left ? { id, constraint: 'maxCostUsd', why } : undefined
}

/** A router is allowed if any of its members is, and an orchestrator if its conductor is. */
async function exclude(member: Member, request: ChatRequest, limits: Limits): Promise<Exclusion | undefined> {
  const { spec } = member.model.record
  if (spec.kind !== 'router' && spec.kind !== 'orchestrator') return excludeLeaf(member, request, limits)
  const inner = { ...limits, constraints: tighten(limits.constraints, spec.constraints) }
  const needed = spec.kind === 'router' ? member.members : member.members.slice(0, 1)
  const exclusions = await Promise.all(needed.map((one) => exclude(one, request, inner)))
  const [first] = exclusions
  if (!first || exclusions.includes(undefined)) return undefined
  return { ...first, id: spec.id, why: `has no allowed model (${first.id} ${first.why})` }
}

const REMEDIES = {
  localOnly: 'Give the router a local model, or drop localOnly.',
  maxCostUsd: 'Raise maxCostUsd, or lower the output cap.',
}

/** The members that the constraints rule out. Throws if that is all of them. */
export async function exclusionsOf(
  { members }: Pick<Panel, 'members'>,
  request: ChatRequest,
  limits: Limits,
): Promise<Exclusion[]> {
  const verdicts = await Promise.all(members.map((member) => exclude(member, request, limits)))
  const exclusions = verdicts.filter((exclusion) => exclusion !== undefined)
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

export function readingOf(policy: Policy | undefined, request: ChatRequest): Turn['reading'] {
  return policy && { policy, input: encode(policy.vocabulary, viewOf(request)) }
}

export function optionsOf(
  { members, evidence }: Omit<Panel, 'trained'>,
  request: ChatRequest,
  reading: Turn['reading'],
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
  panel: Panel,
  { version, policy, summary }: Trained,
  request: ChatRequest,
  preferences: Preferences | undefined,
  exclusions: Exclusion[],
): Route {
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

export async function decide(
  panel: Panel,
  request: ChatRequest,
  preferences: Preferences | undefined,
  limits: Limits,
): Promise<Route> {
  const exclusions = await exclusionsOf(panel, request, limits)
  const { trained } = panel
  if (trained?.summary.useInstead && !isFamiliar(trained.policy, request)) {
    return decideAmongSingles(panel, trained, request, preferences, exclusions)
  }
  const weights = weightsOn(trained?.summary.knownTasks ?? trained?.summary.heldOut, preferences)
  const ranking = rank(allowed(optionsOf(panel, request, readingOf(trained?.policy, request)), exclusions), weights)
  const reason = explainChoice({ version: trained?.version, ranking, weights, exclusions })
  return { order: ranking.map(({ id }) => id), reason }
}
