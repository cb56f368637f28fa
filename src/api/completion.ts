// A model's reply in the shapes that OpenAI's clients read.
import type { Delta, Reply } from '../models/model.ts'
import { type Choice, SEPARATED } from '../models/wire/choice.ts'
import { type Fields, fieldsOf } from '../models/wire/json.ts'
import type { Call, Usage } from '../scoring/call.ts'
import { SWALLOWED_TOKENS } from '../scoring/messages.ts'
import { sumCosts, toUsd } from '../scoring/money.ts'

/** What every chunk of one completion repeats. */
export interface Envelope {
  id: string
  created: number
}

export interface CompletionChoice extends Fields {
  index: number
  message: Delta
  finish_reason: string
}

export interface Completion extends Envelope, Fields {
  model: string
  choices: CompletionChoice[]
  usage: Fields
}

function toChoice({ message, finishReason, brokenCalls, rest }: Choice, index: number): CompletionChoice {
  const { [SEPARATED]: _separated, [SWALLOWED_TOKENS]: _swallowed, tool_calls, ...said } = message
  // A client runs whatever it is given, so it must see a broken call as the model wrote it, and not as `{}`.
  const calls = tool_calls?.map((call) => {
    const written = brokenCalls?.[call.id]?.written
    return written === undefined ? call : { ...call, function: { ...call.function, arguments: written } }
  })
  const shown: Fields = { refusal: null, ...said, ...(calls && { tool_calls: calls }) }
  return { logprobs: null, ...rest, index, message: shown, finish_reason: finishReason }
}

/** Tokens are those of the calls that were used. The cost is that of all, failed attempts included. */
function toUsage(calls: readonly Call[], upstream: Fields): Fields {
  const cost = toUsd(sumCosts(calls.map((call) => call.cost)))
  const answered = calls.filter(({ status }) => status === 'ok')
  // A reply that was set aside for a higher cap is used after all, if the second attempt cannot be made.
  const used = (answered.length > 0 ? answered : calls.slice(0, 1)).flatMap(({ usage }) => usage ?? [])
  if (used.length === 0) return { cost }
  const sum = (count: keyof Usage): number => used.reduce((total, usage) => total + usage[count], 0)
  const own = used.length === 1 ? upstream : {}
  return {
    ...own,
    prompt_tokens: sum('inputTokens'),
    completion_tokens: sum('outputTokens'),
    total_tokens: sum('inputTokens') + sum('outputTokens'),
    prompt_tokens_details: {
      ...fieldsOf(own.prompt_tokens_details),
      cached_tokens: sum('cachedInputTokens'),
      cache_write_tokens: sum('cacheWriteTokens'),
    },
    completion_tokens_details: { ...fieldsOf(own.completion_tokens_details), reasoning_tokens: sum('reasoningTokens') },
    cost,
  }
}

export function toCompletion(envelope: Envelope, reply: Reply, calls: readonly Call[]): Completion {
  const { choices: further = [], usage, ...rest } = reply.extra?.body ?? {}
  const choices = [{ ...reply, rest: reply.extra?.choice ?? {} }, ...(further as Choice[])]
  return {
    ...rest,
    ...envelope,
    object: 'chat.completion',
    model: reply.model,
    choices: choices.map(toChoice),
    usage: toUsage(calls, fieldsOf(usage)),
  }
}
