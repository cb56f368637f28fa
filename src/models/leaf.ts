// A model that is a real server: what endpoints and devices share, which is all but the way there.
import { type LeafRecord, withoutSecrets } from './advice.ts'
import type { Order } from './attempt.ts'
import {
  type CallContext,
  type ChatRequest,
  ConstraintError,
  DEFAULT_OUTPUT_CAP,
  type Model,
  type Reply,
} from './model.ts'
import { persist, type Transport } from './persist.ts'
import { ceilingOf, tariffOf } from './prices.ts'
import { measurePrompt } from './tokens.ts'
import { turnBefore, warningsOf } from './warnings.ts'
import { outputCapOf } from './wire/request.ts'

const TIMEOUT_SECONDS = 600
const LOCAL_TIMEOUT_SECONDS = 3600

async function prepare({ spec }: LeafRecord, asked: ChatRequest, context: CallContext): Promise<Order> {
  const request = { ...spec.params, ...asked }
  const capped = context.meter.capped || context.constraints.maxCostUsd !== undefined
  const cap = outputCapOf(asked) ?? outputCapOf(spec.params) ?? (capped ? DEFAULT_OUTPUT_CAP : undefined)
  const prompt = measurePrompt(request)
  const tariff = await tariffOf(spec)
  const worstCase = tariff && ceilingOf(tariff, request, prompt.most, cap)
  const timeoutMs = 1000 * (spec.timeoutSeconds ?? (spec.local ? LOCAL_TIMEOUT_SECONDS : TIMEOUT_SECONDS))
  const onDelta: Order['onDelta'] = context.onDelta && ((delta) => context.onDelta?.(delta, spec.id))
  return { model: spec.id, request, prompt, cap, tariff, worstCase, timeoutMs, onDelta }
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
  using _place = maxConcurrency ? await context.host.admit(id, maxConcurrency, context.signal) : undefined
  const order = await prepare(record, request, context)
  const previous = turnBefore(id, request, context)
  const reading = await persist(record, transport, order, context)
  const [first, ...others] = reading.choices
  if (!first) throw new Error('A reading without a failure has a choice.')

  const { rest, ...reply } = first
  for (const call of Object.values(reply.brokenCalls ?? {})) call.problem = withoutSecrets(call.problem, record)
  const warnings = warningsOf(id, reading, { textBytes: order.prompt.textBytes, cap: order.cap, previous })
  return {
    model: id,
    ...reply,
    ...(order.cap !== undefined && { maxOutputTokens: order.cap }),
    ...(warnings.length > 0 && { warnings }),
    ...(context.interactive && { extra: { body: { ...reading.rest, choices: others }, choice: rest } }),
  }
}

export function leafModel(record: LeafRecord, transport: Transport): Model {
  return {
    record,
    complete: (request, context) =>
      context.journal.once(context.path, () => answer(record, transport, request, context)),
  }
}
