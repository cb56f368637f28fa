// Prices the tokens of advisors: other models that a provider consulted during a call, and bills at their own rates.
import type { AdvisorCharge, Price, Usage } from '../core/call.ts'
import type { Tariff } from './tariff.ts'
import type { ParsedReply } from './wire/protocol.ts'

/** The high estimate for an advisor with no list price: that of Claude Opus 4.1, the dearest model in Anthropic's list. */
const DEAREST_PRICE: Price = { input: 15, output: 75, cacheWrite: 18.75 }

/** A request names one advisor. These keep a faulty reply from making a ledger row too large to store. */
const MAX_CHARGES = 8
const MAX_NAME_LENGTH = 200

function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    cachedInputTokens: a.cachedInputTokens + b.cachedInputTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    cacheWrite1hTokens: (a.cacheWrite1hTokens ?? 0) + (b.cacheWrite1hTokens ?? 0),
    outputTokens: a.outputTokens + b.outputTokens,
    reasoningTokens: a.reasoningTokens + b.reasoningTokens,
  }
}

/** One charge for each advisor and price, or null if there are too many. `tariff` is that of the model they advised. */
export async function priceAdvisors(
  consultations: ParsedReply['advisors'],
  tariff: Tariff,
): Promise<{ charges: AdvisorCharge[]; isExact: boolean } | null> {
  const charges = new Map<string, AdvisorCharge>()
  let isExact = true
  for (const consultation of consultations ?? []) {
    const { usage } = consultation
    const model = consultation.model.slice(0, MAX_NAME_LENGTH)
    const listed = await tariff.siblingTariff?.(model)
    const advised = tariff(usage.inputTokens)
    const price = listed?.(usage.inputTokens) ?? (advised.output > DEAREST_PRICE.output ? advised : DEAREST_PRICE)
    if (!listed) isExact = false
    const key = JSON.stringify([model, price])
    const earlier = charges.get(key)
    charges.set(key, { model, price, usage: earlier ? addUsage(earlier.usage, usage) : usage })
    if (charges.size > MAX_CHARGES) return null
  }
  return { charges: [...charges.values()], isExact }
}
