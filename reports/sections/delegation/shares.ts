// The share of a conductor's delegations that some experts took, compared with an even spread.

import { sum } from '../../../src/scoring/statistics.ts'
import type { MemberUsage, ModelFacts } from '../../snapshot.ts'

/** With fewer delegations than this, an uneven share says little. */
const MIN_DELEGATIONS = 10

export interface DelegationShare {
  experts: string[]
  calls: number
  share: number
  /** Their share if each expert had been called as often. */
  even: number
  /** The share is at least halfway from even to all. */
  isBiased: boolean
}

/** The models that could take a delegation: a router or an orchestrator among the experts stands for its own. */
export function expertsOf({ members = [] }: ModelFacts, facts: Map<string, ModelFacts>): ModelFacts[] {
  const known = members.flatMap((id) => facts.get(id) ?? [])
  return [...new Set(known.flatMap((member) => (member.members ? expertsOf(member, facts) : [member])))]
}

export function callsOf(work: MemberUsage[]): number {
  return sum(work.map(({ calls }) => calls))
}

/** Undefined where there was no choice to make: no delegation, or `chosen` is none or all of the experts. */
export function shareOf(chosen: ModelFacts[], experts: ModelFacts[], work: MemberUsage[]): DelegationShare | undefined {
  const delegated = work.filter(({ role }) => role === 'expert')
  const all = callsOf(delegated)
  if (all === 0 || chosen.length === 0 || chosen.length === experts.length) return undefined
  const ids = chosen.map(({ id }) => id)
  const calls = callsOf(delegated.filter(({ id }) => ids.includes(id)))
  const [share, even] = [calls / all, chosen.length / experts.length]
  return { experts: ids, calls, share, even, isBiased: all >= MIN_DELEGATIONS && share >= (1 + even) / 2 }
}

type Measure = (expert: ModelFacts) => number | undefined

/** The experts with the lowest or the highest value, of those that have one. None, if no two values differ. */
export function extremesBy(experts: ModelFacts[], measure: Measure, pick: typeof Math.max): ModelFacts[] {
  const values = experts.flatMap((expert) => measure(expert) ?? [])
  return new Set(values).size < 2 ? [] : experts.filter((expert) => measure(expert) === pick(...values))
}

/** One figure for a price: a million tokens in and a million out. */
export function combinedPrice({ price }: ModelFacts): number | undefined {
  return price ? price.input + price.output : undefined
}

export function sameFamily(conductor: ModelFacts | undefined, experts: ModelFacts[]): ModelFacts[] {
  const family = conductor?.family?.toLowerCase()
  return experts.filter((expert) => expert.id === conductor?.id || (family && expert.family?.toLowerCase() === family))
}
