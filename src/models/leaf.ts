// Logic shared by endpoints and devices. They differ only in transport.

import { ConstraintError } from '../core/errors.ts'
import { SWALLOWED_TOKENS } from '../core/messages.ts'
import { redactSecrets } from '../core/redact.ts'
import type { PreparedRequest } from './attempt.ts'
import { callWithRetries, type Transport } from './call-with-retries.ts'
import { type CompletedRequest, type SendRequest, sendWithDefaultCap } from './default-cap.ts'
import { secretsOf } from './error-messages.ts'
import { extrasOf } from './extras.ts'
import type { CallContext, ChatRequest, Model, Reply } from './model.ts'
import { outputCapOf } from './params.ts'
import { ceilingOf, leafTariff } from './prices.ts'
import type { LeafRecord } from './spec.ts'
import { measurePrompt } from './tokens.ts'
import { previousCallOf, swallowedTokens, warningsOf } from './warnings.ts'

const TIMEOUT_SECONDS = 600
const LOCAL_TIMEOUT_SECONDS = 3600

async function send(
  record: LeafRecord,
  transport: Transport,
  asked: ChatRequest,
  context: CallContext,
): Promise<CompletedRequest> {
  const { spec } = record
  const { id, model = id } = spec
  const request = { ...spec.params, ...asked }
  const prompt = measurePrompt(request, model)
  const tariff = await leafTariff(spec)
  const price = tariff?.(0)
  const isPriced = price !== undefined && price.input + price.output > 0
  const billed = isPriced && !spec.local
  const limited = context.meter.capped || context.constraints.maxCostUsd !== undefined
  const server = transport.address({})
  // A free model of a gateway can still fall back on one that is not, or search for a fee.
  const extras =
    tariff && limited && (isPriced || !spec.local)
      ? extrasOf(request, { server, model, tariff, promptTokens: prompt.most })
      : undefined
  const timeoutMs = 1000 * (spec.timeoutSeconds ?? (spec.local ? LOCAL_TIMEOUT_SECONDS : TIMEOUT_SECONDS))
  const onDelta: PreparedRequest['onDelta'] = context.onDelta && ((delta) => context.onDelta?.(delta, id))

  const common = { model: id, request, prompt, tariff, extras, billed, limited, timeoutMs, onDelta }

  function prepareWithCap(cap: number | undefined): PreparedRequest {
    const worstCase = tariff && ceilingOf(tariff, request, prompt.most, cap)
    return { ...common, protocol: transport.protocol, cap, worstCase }
  }

  const sendRequest: SendRequest = (prepared) => callWithRetries(record, transport, prepared, context)
  const cap = outputCapOf(asked) ?? outputCapOf(spec.params)
  if (cap === undefined && limited) return sendWithDefaultCap(prepareWithCap, sendRequest, context)
  const prepared = prepareWithCap(cap)
  return { prepared, parsed: await sendRequest(prepared) }
}

async function answer(
  record: LeafRecord,
  transport: Transport,
  request: ChatRequest,
  context: CallContext,
): Promise<Reply> {
  const { id, local, maxConcurrency } = record.spec
  if (context.constraints.localOnly && !local) {
    throw new ConstraintError('localOnly', `"${id}" is not marked local. Name a local model, or drop localOnly.`)
  }
  using _slot = maxConcurrency ? await context.host.admit(id, maxConcurrency, context.signal) : undefined
  const previous = previousCallOf(id, request, context)
  const { prepared, parsed } = await send(record, transport, request, context)
  const [first, ...others] = parsed.choices
  if (!first) throw new Error('A reply without a failure must have a choice.')

  const { rest, ...reply } = first
  for (const call of Object.values(reply.brokenCalls ?? {}))
    call.problem = redactSecrets(call.problem, secretsOf(record))
  const swallowed = swallowedTokens(request, parsed)
  if (swallowed) reply.message[SWALLOWED_TOKENS] = swallowed
  const warnings = warningsOf(id, parsed, { textBytes: prepared.prompt.textBytes, cap: prepared.cap, previous })
  return {
    model: id,
    ...reply,
    ...(prepared.cap !== undefined && { maxOutputTokens: prepared.cap }),
    ...(warnings.length > 0 && { warnings }),
    ...(context.interactive && { extra: { body: { ...parsed.rest, choices: others }, choice: rest } }),
  }
}

export function leafModel(record: LeafRecord, transport: Transport): Model {
  return {
    record,
    complete: (request, context) =>
      context.journal.once(context.path, () => answer(record, transport, request, context)),
  }
}
