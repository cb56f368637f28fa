// What an attempt cost: the cost that the provider states, else its tokens at the price, else a high estimate.
import type { Usage } from '../core/call.ts'
import { costOf, type Nano, toNano } from '../core/money.ts'
import type { CallResult } from '../ledger/meter.ts'
import { priceAdvisors } from './advisors.ts'
import type { PreparedRequest } from './attempt.ts'
import { DEFAULT_OUTPUT_CAP } from './model.ts'
import { choicesAskedFor } from './params.ts'
import { ceilingOf } from './prices.ts'
import { priceOfReply, tierAskedFor, tierName } from './tariff.ts'
import { guessTokens } from './tokens.ts'
import type { FailureKind } from './wire/failure.ts'
import type { ParsedReply } from './wire/protocol.ts'

type Bill = Pick<CallResult, 'usage' | 'price' | 'advisors' | 'cost' | 'costSource'>

/** After these nobody saw the reply end, so its model may have gone on writing up to its cap. */
const END_UNSEEN = new Set<FailureKind | undefined>(['cut', 'stall', 'gateway_timeout', 'unreadable'])

const NO_DETAILS = { cachedInputTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0 }

/** The whole reservation, or for a request without a cap what the default cap would have reserved. */
function worstCaseBill({ request, prompt, cap = DEFAULT_OUTPUT_CAP, tariff }: PreparedRequest, fee: Nano): Bill {
  if (!tariff) return { usage: null, price: null, cost: null, costSource: null }
  const usage = { ...NO_DETAILS, inputTokens: prompt.most, outputTokens: cap * choicesAskedFor(request) }
  const cost = (ceilingOf(tariff, request, prompt.most, cap) ?? 0) + fee
  const { price } = priceOfReply(tariff, prompt.most, tierAskedFor(request), '')
  return { usage, price, cost, costSource: 'estimate' }
}

function ownBillOf(parsed: ParsedReply, prepared: PreparedRequest, fee: Nano): Bill {
  const { usage: reported, statedCostUsd, failure, written } = parsed
  const { request, prompt, cap, tariff } = prepared
  const endUnseen = END_UNSEEN.has(failure?.kind)
  // A broken stream is billed for its output so far. Under a budget it is not, since the provider may have gone on.
  const isShown = written > 0 && !(prepared.limited && prepared.billed) && failure?.kind !== 'unreadable'
  if (endUnseen && !isShown && statedCostUsd === undefined && prepared.worstCase !== 0)
    return worstCaseBill(prepared, fee)

  const seen = Math.min(guessTokens(written), cap ?? Number.POSITIVE_INFINITY)
  const guess = failure?.kind === 'cap_reached' ? (cap ?? DEFAULT_OUTPUT_CAP) : seen
  const uncounted = guess > 0 && !parsed.isOutputCounted
  // A stream that broke off may have reported only the running total of an early chunk.
  const exact = reported !== null && !uncounted && !(endUnseen && reported.outputTokens < guess / 2)
  const usage: Usage = exact
    ? reported
    : { ...NO_DETAILS, inputTokens: prompt.likely, ...reported, outputTokens: guess }
  const served = tierName(parsed.rest.service_tier)

  if (statedCostUsd !== undefined) {
    const price = tariff?.(usage.inputTokens, served) ?? null
    return { usage: reported, price, cost: toNano(statedCostUsd), costSource: 'provider' }
  }
  if (!tariff) return { usage: reported, price: null, cost: null, costSource: null }
  const { price, isExact } = priceOfReply(tariff, usage.inputTokens, tierAskedFor(request), served)
  const costSource = exact && isExact && fee === 0 ? 'price' : 'estimate'
  return { usage, price, cost: costOf(usage, price) + fee, costSource }
}

/** `fee` is what was reserved for the request's extras. */
export async function billOf(parsed: ParsedReply, prepared: PreparedRequest, fee: Nano): Promise<Bill> {
  const bill = ownBillOf(parsed, prepared, fee)
  const { usage, price, cost, costSource } = bill
  const { tariff } = prepared
  // A cost that the provider states has the advisors in it.
  if (!parsed.advisors?.length || costSource === 'provider' || !tariff || !usage || !price || cost === null) return bill
  const advice = await priceAdvisors(parsed.advisors, tariff)
  if (!advice) return { ...bill, cost: null, costSource: null }
  // Taken as a difference, so that the tokens of the whole call are rounded once.
  const added = costOf(usage, price, advice.charges) - costOf(usage, price)
  return { ...bill, advisors: advice.charges, cost: cost + added, costSource: advice.isExact ? costSource : 'estimate' }
}
