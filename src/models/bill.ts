// What an attempt cost: the cost that the provider states, else its tokens at the price, else a high estimate.
import type { Usage } from '../core/call.ts'
import { stringOf } from '../core/json.ts'
import { costOf, type Nano, toNano } from '../core/money.ts'
import type { CallResult } from '../ledger/meter.ts'
import type { PreparedRequest } from './attempt.ts'
import { DEFAULT_OUTPUT_CAP } from './model.ts'
import { choicesAskedFor } from './params.ts'
import { ceilingOf } from './prices.ts'
import { guessTokens } from './tokens.ts'
import type { FailureKind } from './wire/failure.ts'
import type { ParsedReply } from './wire/protocol.ts'

type Bill = Pick<CallResult, 'usage' | 'price' | 'cost' | 'costSource'>

/** After these nobody saw the reply end, so its model may have gone on writing up to its cap. */
const END_UNSEEN = new Set<FailureKind | undefined>(['cut', 'stall', 'gateway_timeout', 'unreadable'])

const NO_DETAILS = { cachedInputTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0 }

/** The whole reservation, or for a request without a cap what the default cap would have reserved. */
function worstCaseBill({ request, prompt, cap = DEFAULT_OUTPUT_CAP, tariff }: PreparedRequest, fee: Nano): Bill {
  if (!tariff) return { usage: null, price: null, cost: null, costSource: null }
  const usage = { ...NO_DETAILS, inputTokens: prompt.most, outputTokens: cap * choicesAskedFor(request) }
  const cost = (ceilingOf(tariff, request, prompt.most, cap) ?? 0) + fee
  return { usage, price: tariff(prompt.most), cost, costSource: 'estimate' }
}

/** `fee` is what was reserved for the request's extras. */
export function billOf(parsed: ParsedReply, prepared: PreparedRequest, fee: Nano): Bill {
  const { usage: reported, statedCostUsd, failure, written } = parsed
  const { prompt, cap, tariff } = prepared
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
  const price = tariff?.(usage.inputTokens, stringOf(parsed.rest.service_tier) || undefined) ?? null

  if (statedCostUsd !== undefined)
    return { usage: reported, price, cost: toNano(statedCostUsd), costSource: 'provider' }
  if (!price) return { usage: reported, price, cost: null, costSource: null }
  return { usage, price, cost: costOf(usage, price) + fee, costSource: exact && fee === 0 ? 'price' : 'estimate' }
}
