// Shared by the page and its script, so that both rank the models and word the command alike.

export const AXES = ['outcome', 'cost', 'latency'] as const
export type Axes = Record<(typeof AXES)[number], number>

/** A reward is linear in the weights, so a model's mean reward under each axis alone gives it under any mix. */
export function rewardUnder(weights: Axes, byAxis: Axes): number {
  return AXES.reduce((reward, axis) => reward + weights[axis] * byAxis[axis], 0)
}

export function weightsInWords({ outcome, cost, latency }: Axes): string {
  return `outcome at ${outcome}, cost at ${cost} and latency at ${latency}`
}
