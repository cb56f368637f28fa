import type { Preferences } from '../../core/preferences.ts'
import { weightsOf } from '../../core/preferences.ts'
import type { Tool } from '../../tools/tool.ts'

/** What an orchestrator says to its conductor and its experts. An orchestrator's `prompts` replaces them by name. */
export const DEFAULT_PROMPTS = {
  /** To the conductor, in the default format. */
  system:
    'You have tools, and other models may be among them. Use a tool for what you do not know or cannot work out, and ' +
    "weigh its price and latency against the user's preferences. Once you know enough, reply to the user yourself.",
  /** To the conductor in the orchestrator-8b format, when the caller has no tools. */
  questions:
    'Solve the problem by calling one tool at a time, and choose the model that does each step. ' +
    'When the documents and results are enough, call answer.',
  /** To the conductor in the orchestrator-8b format, when the caller has tools. */
  tools: 'Take the next turn yourself, or call call_expert to have an expert take it.',
  /** To the expert that `search` chose. */
  query: 'Write one search query for what is still missing. Put it between <query> and </query>.',
  /** To the same expert where there is nothing to search. */
  recall: 'Write down the facts that you know and that bear on the problem. Do not solve it.',
  /** To the expert that `enhance_reasoning` chose. */
  code:
    'Write JavaScript that works out the next step and prints it with console.log. It has no network, files or packages. ' +
    'Put it in one ```javascript block.',
  /** To the same expert where no code can be run. */
  reason: 'Work out the next step towards the answer, and state its result.',
  /** Before what the tools returned, for the model that writes the reply. */
  notes: 'These are the results of tools that were used on the way. Rely on them where they help.',
  /** To the conductor at a limit. */
  closing: 'No more research or delegation is possible. Give your best reply now.',
}

export type Prompts = typeof DEFAULT_PROMPTS

/** A weight in words, from its ratio to the largest weight. */
function describeWeight(ratio: number): string {
  if (ratio === 0) return 'does not matter'
  if (ratio === 1) return 'matters most'
  return ratio < 0.35 ? 'matters a little' : 'matters a good deal'
}

/**
 * The preferences as a paragraph of the system message. `offered` gives the conductor's name for each model and tool.
 * A weight on anything else is left out, since the conductor could not act on it.
 */
export function describePreferences(
  preferences: Preferences | undefined,
  offered: Pick<Tool, 'id' | 'name'>[],
): string {
  const { outcome, cost, latency, tools = {}, note } = weightsOf(preferences)
  const favoured = Object.entries(tools)
    .map(([id, weight]) => ({ weight, names: offered.filter((tool) => tool.id === id).map(({ name }) => name) }))
    .filter(({ weight, names }) => weight > 0 && names.length > 0)
    .sort((a, b) => b.weight - a.weight)
  const largest = Math.max(outcome, cost, latency, ...favoured.map(({ weight }) => weight)) || 1
  return [
    "The user's preferences:",
    `A correct answer ${describeWeight(outcome / largest)}.`,
    `Keeping the cost low ${describeWeight(cost / largest)}.`,
    `Answering quickly ${describeWeight(latency / largest)}.`,
    ...favoured.map(({ weight, names }) => `Using ${names.join(' or ')} ${describeWeight(weight / largest)}.`),
    ...(note?.trim() ? [`In the user's own words: ${note.trim()}`] : []),
  ].join(' ')
}
