import type { Preferences } from '../../core/preferences.ts'
import { weightsOf } from '../../core/presets.ts'

/** How much an aim counts, from its weight as a share of the largest. */
function degree(share: number): string {
  if (share === 0) return 'does not matter'
  if (share === 1) return 'matters most'
  return share < 0.35 ? 'matters a little' : 'matters a good deal'
}

/**
 * Preferences in words. `offered` gives the name by which the conductor knows each model and tool: a weight on
 * anything else is left out, since the conductor could do nothing about it.
 */
export function describePreferences(
  preferences: Preferences | undefined,
  offered: { id: string; name: string }[],
): string {
  const { outcome, cost, latency, tools = {}, note } = weightsOf(preferences)
  const favoured = Object.entries(tools)
    .map(([id, weight]) => ({ weight, names: offered.filter((tool) => tool.id === id).map(({ name }) => name) }))
    .filter(({ weight, names }) => weight > 0 && names.length > 0)
    .sort((a, b) => b.weight - a.weight)
  const largest = Math.max(outcome, cost, latency, ...favoured.map(({ weight }) => weight)) || 1
  return [
    `A correct answer ${degree(outcome / largest)}.`,
    `Keeping the cost low ${degree(cost / largest)}.`,
    `Answering quickly ${degree(latency / largest)}.`,
    ...favoured.map(({ weight, names }) => `Using ${names.join(' or ')} ${degree(weight / largest)}.`),
    ...(note?.trim() ? [`In the user's own words: ${note.trim()}`] : []),
  ].join(' ')
}
