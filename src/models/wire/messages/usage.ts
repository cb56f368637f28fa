import type { Usage } from '../../../core/call.ts'
import { amountOf, type Fields, fieldsOf, isJsonObject, stringOf } from '../../../core/json.ts'

function countOf(value: unknown): number {
  return Math.round(amountOf(value) ?? 0)
}

/** The sum of some of Anthropic's counts, in which `input_tokens` leaves out what the cache read and wrote. */
function sumOf(entries: Fields[]): Required<Usage> {
  const sum = (read: (entry: Fields) => unknown): number =>
    entries.reduce((total, entry) => total + countOf(read(entry)), 0)
  const cachedInputTokens = sum((entry) => entry.cache_read_input_tokens)
  const cacheWriteTokens = sum((entry) => entry.cache_creation_input_tokens)
  const longWrites = sum((entry) => fieldsOf(entry.cache_creation).ephemeral_1h_input_tokens)
  return {
    inputTokens: sum((entry) => entry.input_tokens) + cachedInputTokens + cacheWriteTokens,
    cachedInputTokens,
    cacheWriteTokens,
    cacheWrite1hTokens: Math.min(longWrites, cacheWriteTokens),
    outputTokens: sum((entry) => entry.output_tokens),
    reasoningTokens: sum((entry) => fieldsOf(entry.output_tokens_details).thinking_tokens),
  }
}

function iterationsOf({ iterations }: Fields, type: string): Fields[] {
  return Array.isArray(iterations) ? iterations.filter(isJsonObject).filter((entry) => entry.type === type) : []
}

/** Compaction is billed, and is missing from the totals. */
export function tokensOf(usage: Fields): Required<Usage> {
  return sumOf([usage, ...iterationsOf(usage, 'compaction')])
}

/** An advisor is another model, with a price of its own. */
export function advisorsOf(usage: Fields): { model: string; usage: Usage }[] {
  return iterationsOf(usage, 'advisor_message').map((entry) => ({
    model: stringOf(entry.model),
    usage: sumOf([entry]),
  }))
}

/** A stream's counts are running totals. A field that a later event leaves out, or fills with nothing, keeps its value. */
export function withLaterUsage(earlier: Fields, later: Fields): Fields {
  const hasInput = tokensOf(later).inputTokens > 0
  const given = Object.entries(later).filter(
    ([name, value]) => value !== null && (hasInput || !name.endsWith('input_tokens')),
  )
  return { ...earlier, ...Object.fromEntries(given) }
}

/** The fields of a chat chunk that hold this usage. A gateway's stated cost is kept. */
export function usageChunk(usage: Fields): Fields {
  const { cost, is_byok, cost_details, cost_in_usd_ticks, speed, service_tier } = usage
  const tokens = tokensOf(usage)
  const tier = speed === 'fast' ? speed : service_tier
  return {
    ...(typeof tier === 'string' && { service_tier: tier === 'standard' ? 'default' : tier }),
    usage: {
      ...{ cost, is_byok, cost_details, cost_in_usd_ticks },
      ...(tokens.inputTokens > 0 && { prompt_tokens: tokens.inputTokens }),
      ...('output_tokens' in usage && { completion_tokens: tokens.outputTokens }),
      prompt_tokens_details: { cached_tokens: tokens.cachedInputTokens, cache_write_tokens: tokens.cacheWriteTokens },
      completion_tokens_details: { reasoning_tokens: tokens.reasoningTokens },
    },
  }
}
