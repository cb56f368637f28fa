import { withTimeout } from '../core/http.ts'
import { amountOf, type Fields, fieldsOf } from '../core/json.ts'
import { bodyOptionsOf, type Transport } from './call-with-retries.ts'
import { modelErrorOf } from './error-messages.ts'
import type { CallContext, ChatRequest } from './model.ts'
import { protocolOf } from './protocols.ts'
import type { LeafRecord } from './spec.ts'
import { readBody } from './wire/body.ts'
import { classify } from './wire/failure.ts'
import { buildBody } from './wire/messages/request.ts'

const TIMEOUT_SECONDS = 20

/** Asks a server that speaks Messages to count. Many have no such route, so only its refusal of the request is an error. */
export async function countUpstream(
  record: LeafRecord,
  transport: Transport,
  request: ChatRequest,
  context: CallContext,
): Promise<Fields | undefined> {
  const { spec, adaptations } = record
  if (protocolOf(spec, adaptations, request) !== 'messages') return undefined
  const options = { ...bodyOptionsOf(record, context), stream: false, cap: undefined, capName: 'max_tokens' as const }
  // The model's `params` are left out, since the route refuses those that only shape a reply.
  const { body, headers = {} } = buildBody(request, { ...options, adaptations })
  const { max_tokens: _, ...counted } = body
  const upstream = { route: 'countTokens' as const, body: JSON.stringify(counted), headers }
  let answer: Fields = {}
  function onValue(value: unknown): void {
    answer = fieldsOf(value)
  }

  const response = await withTimeout(TIMEOUT_SECONDS, async (signal) => {
    const sent = await transport.send(upstream, adaptations, context, signal)
    await readBody(sent, { onValue })
    return sent
  }).catch(() => undefined)
  if (response?.ok && amountOf(answer.input_tokens) !== undefined) return answer
  if (response?.status !== 400) return undefined
  const address = transport.address('countTokens', adaptations)
  throw modelErrorOf(classify(answer, response), record, { route: 'messages', address })
}
