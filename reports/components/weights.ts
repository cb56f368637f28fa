// Shared by the page and its script, so that both rank the models and describe the weights in the same way.

export const AXES = ['outcome', 'cost', 'latency'] as const
export type ByAxis = Record<(typeof AXES)[number], number>

/** A reward is linear in the weights, so a model's mean reward under each axis alone gives it under any mix. */
export function weightedReward(weights: ByAxis, byAxis: ByAxis): number {
  return AXES.reduce((reward, axis) => reward + weights[axis] * byAxis[axis], 0)
}

export function weightsInWords({ outcome, cost, latency }: ByAxis): string {
  return `outcome at ${outcome}, cost at ${cost} and latency at ${latency}`
}
