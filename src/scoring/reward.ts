// ToolOrchestra's reward and group advantage (Su, Diao et al., arXiv 2511.21689).
import type { Weights } from '../core/preferences.ts'
import { extent, mean, sum } from './statistics.ts'

/** One attempt at a task. Cost and latency may be in any unit, since both are scaled within the group. */
export interface Rollout {
  passed: boolean
  cost: number
  latency: number
  /** Calls by the name of the tool or model. */
  calls?: Record<string, number> | undefined
}

export interface GroupScore {
  rewards: number[]
  advantages: number[]
  /** Whether the rewards differ enough to learn from. */
  keep: boolean
}

const MIN_DEVIATION = 0.1
const MAX_ADVANTAGE = 3
const DEVIATION_EPSILON = 1e-6

/** Min-max scaling: the group's lowest value is 0 and its highest 1. Where all are equal, all are 0. */
function scaleInGroup(values: readonly number[]): number[] {
  const [lowest, highest] = extent(values) ?? [0, 0]
  return values.map((value) => (highest > lowest ? (value - lowest) / (highest - lowest) : 0))
}

function callsOf({ calls }: Rollout, name: string): number {
  // Users choose the names, so one may be "constructor".
  return calls && Object.hasOwn(calls, name) ? (calls[name] ?? 0) : 0
}

/** The reward of each rollout of one task. It means nothing outside that group. */
export function rewardsOf(group: readonly Rollout[], weights: Weights): number[] {
  const column = (weight: number, read: (rollout: Rollout) => number): number[] =>
    scaleInGroup(group.map(read)).map((scaled) => scaled * weight)
  const columns = [
    ...Object.entries(weights.tools ?? {}).map(([name, weight]) => column(weight, (rollout) => callsOf(rollout, name))),
    column(weights.outcome, ({ passed }) => Number(passed)),
    column(weights.cost, ({ cost }) => -cost),
    column(weights.latency, ({ latency }) => -latency),
  ]
  return group.map(({ passed }, row) => (passed ? sum(columns.map((terms) => terms[row] ?? 0)) : 0))
}

/** Rewards and advantages. An advantage is the distance from the group's mean, in sample standard deviations. */
export function scoreGroup(group: readonly Rollout[], weights: Weights): GroupScore {
  const rewards = rewardsOf(group, weights)
  const average = mean(rewards)
  const squares = sum(rewards.map((reward) => (reward - average) ** 2))
  const deviation = rewards.length > 1 ? Math.sqrt(squares / (rewards.length - 1)) : 0
  const advantages = rewards.map((reward) =>
    Math.max(-MAX_ADVANTAGE, Math.min(MAX_ADVANTAGE, (reward - average) / (deviation + DEVIATION_EPSILON))),
  )
  return { rewards, advantages, keep: deviation > MIN_DEVIATION }
}
