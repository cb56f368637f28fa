import type { Preferences } from '../../core/preferences.ts'
import { singleModelWeights } from './single-model.ts'
import { type PolicySummary, weightsFromCurve } from './summary.ts'

/**
 * Whether a router's choices depend on its members' latest calls and episodes, and not on its policy alone. They do for
 * a member that the policy has no score for, and wherever latency has a weight.
 */
export function followsTrackRecords(
  members: string[],
  policy: PolicySummary | undefined,
  preferences: Preferences | undefined,
): boolean {
  if (!policy) return true
  const scored = new Set((policy.singles ?? policy.heldOut?.models ?? []).map(({ model }) => model))
  const weights = [weightsFromCurve(policy.knownTasks ?? policy.heldOut, preferences), singleModelWeights(preferences)]
  return members.some((member) => !scored.has(member)) || weights.some(({ latency }) => latency > 0)
}
