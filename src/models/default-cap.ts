// The default output cap is Rostrum's choice and not the user's, so it must not decide a reasoning model's result.

import { ApiError, ModelError } from '../core/errors.ts'
import { fieldsOf } from '../core/json.ts'
import { type PreparedRequest, RAISED_CAP } from './attempt.ts'
import { type CallContext, DEFAULT_OUTPUT_CAP, type Delta } from './model.ts'
import { reasoningTokensOf } from './tokens.ts'
import type { ParsedReply } from './wire/protocol.ts'

const RAISED_OUTPUT_CAP = 32_768

/** The deltas after which a stream can still go on with another reply. */
const PLAIN_REASONING = new Set(['reasoning', 'reasoning_content'])

function commits(delta: Delta): boolean {
  const { rostrum_events: events } = delta
  if (events) return events.some(({ item }) => item && fieldsOf(item).type !== 'reasoning')
  return Object.keys(delta).some((field) => !PLAIN_REASONING.has(field))
}

export interface CompletedRequest {
  prepared: PreparedRequest
  parsed: ParsedReply
}

export type SendRequest = (prepared: PreparedRequest) => Promise<ParsedReply>

/** Whether reasoning used up the cap: all of it, or so much that the answer had little room. */
function wasCutByReasoning({ choices: [choice], usage }: ParsedReply): boolean {
  if (choice?.finishReason !== 'length') return false
  // Well short of the cap it was the context window that cut it, and a higher cap would change nothing.
  if (usage && usage.outputTokens < DEFAULT_OUTPUT_CAP * 0.9) return false
  const { content, tool_calls } = choice.message
  return !(content?.trim() || tool_calls) || reasoningTokensOf(choice.message, usage) > DEFAULT_OUTPUT_CAP / 2
}

async function sendWithRaisedCap(prepared: PreparedRequest, sendRequest: SendRequest): Promise<CompletedRequest> {
  try {
    return { prepared, parsed: await sendRequest(prepared) }
  } catch (error) {
    if (!(error instanceof ModelError && ['output_cap_refused', 'context_length_exceeded'].includes(error.code)))
      throw error
    // The model's other calls start at the default cap, which its server takes.
    const message =
      `"${prepared.model}" was still reasoning at the default output cap of ${DEFAULT_OUTPUT_CAP} tokens, and its server ` +
      `does not take ${RAISED_OUTPUT_CAP}. Set max_tokens in its params to the most that it does take.`
    throw new ModelError(error.status, error.code, message, { model: prepared.model, fatal: false })
  }
}

/** Asks at the default cap, and once more at a higher one if that cut the model's reasoning short. */
export async function sendWithDefaultCap(
  prepareWithCap: (cap: number) => PreparedRequest,
  sendRequest: SendRequest,
  context: CallContext,
): Promise<CompletedRequest> {
  // After a crash or a spent budget, the discarded attempt is not paid for again.
  if (context.meter.calls.some(({ path, repairs }) => path === context.path && repairs.includes(RAISED_CAP))) {
    return sendWithRaisedCap(prepareWithCap(RAISED_OUTPUT_CAP), sendRequest)
  }
  const first = prepareWithCap(DEFAULT_OUTPUT_CAP)
  let committed = false
  function watching({ onDelta }: PreparedRequest): PreparedRequest['onDelta'] {
    if (!onDelta) return undefined
    // A second reply cannot continue the first one's own events, so those wait until it is past its reasoning.
    const held: Delta[] = []
    return (delta) => {
      committed ||= commits(delta)
      held.push(delta)
      if (committed || !delta.rostrum_events) for (const each of held.splice(0)) onDelta(each)
    }
  }
  const needsHigherCap = (parsed: ParsedReply): boolean => !committed && wasCutByReasoning(parsed)
  const parsed = await sendRequest({ ...first, onDelta: watching(first), needsHigherCap })
  if (!needsHigherCap(parsed)) return { prepared: first, parsed }

  const second = prepareWithCap(RAISED_OUTPUT_CAP)
  return sendWithRaisedCap({ ...second, onDelta: watching(second) }, sendRequest).catch((error: unknown) => {
    // A waiting client gets what it has paid for, marked as cut. An episode must not be graded on it.
    if (context.interactive && error instanceof ApiError && !committed) return { prepared: first, parsed }
    throw error
  })
}
