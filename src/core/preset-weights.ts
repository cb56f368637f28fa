import type { Preferences, Weights } from './preferences.ts'

export type Preset = Extract<Preferences, string>

/** The presets' weights, for a model that has no held-out curve. */
export const PRESET_WEIGHTS: Record<Preset, Weights> = {
  best: { outcome: 1, cost: 0, latency: 0 },
  balanced: { outcome: 1, cost: 0.2, latency: 0 },
  cheapest: { outcome: 0, cost: 1, latency: 0 },
  fastest: { outcome: 0, cost: 0, latency: 1 },
}

/**
 * Preferences as weights, for whatever has no held-out curve. `within` becomes a cost weight of the same size: the
 * whole cost of the dearest choice is then worth that much score, so no more than that is expected to be given up.
 */
export function weightsOf(preferences: Preferences = 'best'): Weights {
  if (typeof preferences === 'string') return PRESET_WEIGHTS[preferences]
  return 'within' in preferences ? { outcome: 1, cost: preferences.within, latency: 0 } : preferences
}
