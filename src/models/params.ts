// What Rostrum knows about a chat request's parameters.

import { amountOf, type Fields } from '../core/json.ts'
import { MIN_SECRET_LENGTH } from '../core/redact.ts'

export const CAP_NAMES = ['max_tokens', 'max_completion_tokens'] as const

export type CapName = (typeof CAP_NAMES)[number]

/** The output cap among some parameters. Local servers take -1 for "none". */
export function outputCapOf(params: Fields | undefined): number | undefined {
  const caps = CAP_NAMES.flatMap((name) => amountOf(params?.[name]) || [])
  return caps.length > 0 ? Math.min(...caps) : undefined
}

export function choicesAskedFor({ n, best_of }: Fields): number {
  return Math.ceil(Math.max(1, amountOf(n) ?? 1, amountOf(best_of) ?? 1))
}

/** These change how a model samples its answer, and not the question. */
export const SAMPLING_PARAMS: ReadonlySet<string> = new Set([
  ...['temperature', 'top_p', 'top_k', 'min_p', 'top_a', 'typical_p', 'seed', 'random_seed'],
  ...['frequency_penalty', 'presence_penalty', 'repetition_penalty', 'repeat_penalty'],
])

/** These concern delivery, caching and the provider's records, and never reach the model. */
export const BOOKKEEPING_PARAMS: ReadonlySet<string> = new Set([
  ...['stream', 'stream_options', 'usage', 'logprobs', 'top_logprobs', 'store', 'metadata', 'user', 'session_id'],
  ...['safety_identifier', 'prompt_cache_key', 'prompt_cache_retention', 'cache_control', 'cache_prompt', 'keep_alive'],
])

// Which of a model's `params` others than admins may see: in the API, in reports, and where an error quotes them.

/** Sampling and reasoning settings, and the output cap. Any other is free text for a provider, and may be a secret. */
const PUBLIC_NAMES =
  /^(temperature|top_[pk]|min_p|seed|(frequency|presence|repeat|repetition|length)_penalty|reasoning(_effort)?|thinking|verbosity|service_tier|parallel_tool_calls|tool_choice|chat_template_kwargs|max_(completion_)?tokens)$/

export function isPublicParam(name: string): boolean {
  return PUBLIC_NAMES.test(name)
}

export function publicParams(params: Fields = {}): Fields {
  return Object.fromEntries(Object.entries(params).filter(([name]) => isPublicParam(name)))
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : []
}

/** The texts in the other params, at any depth. A server that refuses a request may quote them back. */
export function privateParamValues(params: Fields = {}): string[] {
  return Object.entries(params)
    .flatMap(([name, value]) => (PUBLIC_NAMES.test(name) ? [] : stringsIn(value)))
    .filter((value) => value.length >= MIN_SECRET_LENGTH)
}
