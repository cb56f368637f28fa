import type { Usage } from '../../../core/call.ts'
import { amountOf, type Fields, fieldsOf } from '../../../core/json.ts'

const XAI_TICKS_PER_USD = 1e10

/** No call comes near these. A figure past them is a counter that wrapped, and would spoil every total for good. */
const MAX_TOKENS = 1e9
const MAX_USD = 1e6

/** The first of some counts that is above zero: a server that uses one name may fill another with 0. */
function firstCount(...values: unknown[]): number {
  return Math.round(values.map(amountOf).find(Boolean) ?? 0)
}

/** Anthropic's own shape, whose `input_tokens` leave out what the cache read and wrote. */
function isAnthropics(usage: Fields): boolean {
  const hasCache = 'cache_read_input_tokens' in usage || 'cache_creation_input_tokens' in usage
  return hasCache && 'input_tokens' in usage && !('prompt_tokens' in usage || 'total_tokens' in usage)
}

/** Whether a `usage` object says anything of the output, if only that there was none. */
export function countsOutput(usage: Fields): boolean {
  return amountOf(usage.completion_tokens ?? usage.output_tokens ?? usage.total_tokens) !== undefined
}

/** The tokens that a `usage` object reports, or null if it reports none. */
export function readUsage(usage: Fields, repairs: Set<string>): Usage | null {
  const inputDetails = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details)
  const outputDetails = fieldsOf(usage.completion_tokens_details ?? usage.output_tokens_details)
  const cachedInputTokens = firstCount(
    inputDetails.cached_tokens,
    usage.prompt_cache_hit_tokens,
    usage.num_cached_tokens,
    usage.cached_tokens,
    usage.cache_read_input_tokens,
  )
  const cacheWriteTokens = firstCount(
    inputDetails.cache_write_tokens,
    inputDetails.cache_creation_tokens,
    usage.cache_creation_input_tokens,
  )
  const completion = firstCount(usage.completion_tokens, usage.output_tokens)
  const reasoning = firstCount(outputDetails.reasoning_tokens, usage.reasoning_tokens)
  const total = firstCount(usage.total_tokens)
  const cached = cachedInputTokens + cacheWriteTokens
  const prompt = amountOf(usage.prompt_tokens ?? usage.input_tokens)
  const split = amountOf(usage.prompt_cache_miss_tokens)
  if (prompt === undefined && split === undefined && !(total && completion)) return null

  const stated = Math.round(prompt ?? (split === undefined ? Math.max(0, total - completion) : split + cached))
  // A cache count above the prompt's can only mean that the server counts the two apart. Their sum may be
  // above it all the same, since Gemini reads in one call the tokens that it has just written.
  const abovePrompt = Math.max(cachedInputTokens, cacheWriteTokens) > stated
  const inTotalOnly = total === stated + cached + completion && reasoning !== cached
  const inputTokens = abovePrompt || inTotalOnly || isAnthropics(usage) ? stated + cached : stated
  const reasoningApart = !total && reasoning > completion ? reasoning : 0
  const outputTokens = Math.max(completion + reasoningApart, total - inputTokens)
  if (inputTokens + outputTokens === 0 || inputTokens + outputTokens > MAX_TOKENS) return null

  const uncounted = outputTokens - completion
  if (uncounted > 0) repairs.add('reasoning_tokens_added')
  return { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens, reasoningTokens: reasoning || uncounted }
}

function statedCost(usage: Fields): number | undefined {
  const ticks = amountOf(usage.cost_in_usd_ticks)
  if (ticks !== undefined) return ticks / XAI_TICKS_PER_USD
  const cost = amountOf(usage.cost) ?? amountOf(fieldsOf(usage.cost).total_cost)
  if (cost === undefined || usage.is_byok !== true) return cost
  // With the user's own key at the upstream, OpenRouter's `cost` is its fee alone.
  return cost + (amountOf(fieldsOf(usage.cost_details).upstream_inference_cost) ?? 0)
}

/** What the provider says that the call cost, in USD. */
export function readStatedCost(usage: Fields): number | undefined {
  const cost = statedCost(usage)
  return cost !== undefined && cost < MAX_USD ? cost : undefined
}
