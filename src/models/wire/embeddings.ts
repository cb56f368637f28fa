// OpenAI's embeddings, as a protocol without a conversation, so that its calls are retried and metered like any other.

import { type Fields, fieldsOf } from '../../core/json.ts'
import { readBody } from './body.ts'
import { failureOfBody } from './chat-completions/reply.ts'
import { readStatedCost, readUsage } from './chat-completions/usage.ts'
import { classify } from './failure.ts'
import type { ParsedReply, ReadOptions, WireProtocol } from './protocol.ts'

async function readReply(response: Response, _request: unknown, { onBytes }: ReadOptions = {}): Promise<ParsedReply> {
  const repairs = new Set<string>()
  let body: Fields = {}
  function onValue(value: unknown): void {
    body = fieldsOf(value)
  }
  const end = await readBody(response, { onValue, onBytes })
  const failure =
    failureOfBody(end, response, body) ??
    (Array.isArray(body.data) ? undefined : classify({ message: 'The reply has no embeddings.', ...body }, response))
  const reported = fieldsOf(body.usage)
  const usage = readUsage({ prompt_tokens: reported.total_tokens, ...reported }, repairs)
  const worked = !failure || usage !== null || failure.kind === 'cut' || failure.kind === 'unreadable'
  return {
    choices: [],
    failure,
    usage,
    statedCostUsd: readStatedCost(reported),
    worked,
    written: 0,
    repairs,
    rest: body,
  }
}

export const embeddings: WireProtocol = {
  route: 'embeddings',
  buildBody: ({ messages: _, ...fields }, { model }) => ({ body: { ...fields, model }, repairs: new Set() }),
  readReply,
  adaptationFor: () => undefined,
}
