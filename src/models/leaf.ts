// Logic shared by endpoints and devices. They differ only in transport.

import { ConstraintError } from '../core/errors.ts'
import type { Fields } from '../core/json.ts'
import { SWALLOWED_TOKENS } from '../core/messages.ts'
import { redactSecrets } from '../core/redact.ts'
import type { PreparedRequest } from './attempt.ts'
import { callWithRetries, type Transport } from './call-with-retries.ts'
import { countUpstream } from './count-tokens.ts'
import { type CompletedRequest, type SendRequest, sendWithDefaultCap } from './default-cap.ts'
import { secretsOf } from './error-messages.ts'
import { extrasOf } from './extras.ts'
import type { CallContext, ChatRequest, Model, Reply } from './model.ts'
import { isPublicParam, outputCapOf } from './params.ts'
import { ceilingOf, leafTariff } from './prices.ts'
import { type LeafRecord, type LeafSpec, upstreamNameOf } from './spec.ts'
import { measureEmbeddingInput, measurePrompt, type PromptSize } from './tokens.ts'
import { previousCallOf, swallowedTokens, warningsOf } from './warnings.ts'
import { embeddings } from './wire/embeddings.ts'

const TIMEOUT_SECONDS = 600
const LOCAL_TIMEOUT_SECONDS = 3600

function isLimited({ meter, constraints }: CallContext): boolean {
  return meter.capped || constraints.maxCostUsd !== undefined
}

/** Prepares a request for any output cap. */
async function prepare(
  { spec }: LeafRecord,
  transport: Transport,
  request: ChatRequest,
  prompt: PromptSize,
  context: CallContext,
): Promise<(cap: number | undefined) => PreparedRequest> {
  const { id, model = id } = spec
  const tariff = await leafTariff(spec)
  const price = tariff?.(0)
  const isPriced = price !== undefined && price.input + price.output > 0
  const billed = isPriced && !spec.local
  const limited = isLimited(context)
  // A free model of a gateway can still fall back on one that is not, or search for a fee.
  const extras =
    tariff && limited && (isPriced || !spec.local)
      ? extrasOf(request, { server: transport.address('chat', {}), model, tariff, promptTokens: prompt.most })
      : undefined
  const timeoutMs = 1000 * (spec.timeoutSeconds ?? (spec.local ? LOCAL_TIMEOUT_SECONDS : TIMEOUT_SECONDS))
  const onDelta: PreparedRequest['onDelta'] = context.onDelta && ((delta) => context.onDelta?.(delta, id))
  const common = { model: id, request, prompt, tariff, extras, billed, limited, timeoutMs, onDelta }
  return (cap) => ({ ...common, cap, worstCase: tariff && ceilingOf(tariff, request, prompt.most, cap) })
}

async function send(
  record: LeafRecord,
  transport: Transport,
  asked: ChatRequest,
  context: CallContext,
): Promise<CompletedRequest> {
  const { spec } = record
  const request = { ...spec.params, ...asked }
  const prepareWithCap = await prepare(
    record,
    transport,
    request,
    measurePrompt(request, upstreamNameOf(spec)),
    context,
  )
  const sendRequest: SendRequest = (prepared) => callWithRetries(record, transport, prepared, context)
  const cap = outputCapOf(asked) ?? outputCapOf(spec.params)
  if (cap === undefined && isLimited(context)) return sendWithDefaultCap(prepareWithCap, sendRequest, context)
  const prepared = prepareWithCap(cap)
  return { prepared, parsed: await sendRequest(prepared) }
}

function checkLocalOnly({ id, local }: LeafSpec, { constraints }: CallContext): void {
  if (!constraints.localOnly || local) return
  throw new ConstraintError('localOnly', `"${id}" is not marked local. Name a local model, or drop localOnly.`)
}

/** Waits for one of the model's slots, if it may be called at all. */
function admit(spec: LeafSpec, context: CallContext): Promise<Disposable> | undefined {
  checkLocalOnly(spec, context)
  return spec.maxConcurrency ? context.host.admit(spec.id, spec.maxConcurrency, context.signal) : undefined
}

async function embed(record: LeafRecord, transport: Transport, asked: Fields, context: CallContext): Promise<Fields> {
  using _slot = await admit(record.spec, context)
  // Sampling and reasoning settings are for the same model's conversations.
  const params = Object.entries(record.spec.params ?? {}).filter(([name]) => !isPublicParam(name))
  const request = { ...Object.fromEntries(params), ...asked, messages: [] }
  const prepareWithCap = await prepare(record, transport, request, measureEmbeddingInput(asked.input), context)
  const { rest } = await callWithRetries(record, transport, { ...prepareWithCap(0), protocol: embeddings }, context)
  return rest
}

async function answer(
  record: LeafRecord,
  transport: Transport,
  request: ChatRequest,
  context: CallContext,
): Promise<Reply> {
  const { id } = record.spec
  using _slot = await admit(record.spec, context)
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
    ...(context.interactive && {
      extra: { body: { ...parsed.rest, choices: others }, choice: rest, native: parsed.native },
    }),
  }
}

export function leafModel(record: LeafRecord, transport: Transport): Model {
  return {
    record,
    complete: (request, context) =>
      context.journal.once(context.path, () => answer(record, transport, request, context)),
    embed: (request, context) => embed(record, transport, request, context),
    async countTokens(request, context) {
      checkLocalOnly(record.spec, context)
      return countUpstream(record, transport, request, context)
    },
  }
}
