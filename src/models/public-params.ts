// Which of a model's `params` others than admins may see: in the API, in reports, and where an error quotes them.

type Params = Record<string, unknown>

/** Sampling and reasoning settings, and the output cap. Any other is free text for a provider, and may be a secret. */
const PUBLIC_NAMES =
  /^(temperature|top_[pk]|min_p|seed|(frequency|presence|repeat|repetition|length)_penalty|reasoning(_effort)?|thinking|verbosity|service_tier|parallel_tool_calls|tool_choice|chat_template_kwargs|max_(completion_)?tokens)$/

/** A shorter value is more likely a word that an error needs, such as "price", than a secret. */
const MIN_SECRET_LENGTH = 8

export function publicParams(params: Params = {}): Params {
  return Object.fromEntries(Object.entries(params).filter(([name]) => PUBLIC_NAMES.test(name)))
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : []
}

/** The texts in the other params, at any depth. A server that refuses a request may quote them back. */
export function privateParamValues(params: Params = {}): string[] {
  return Object.entries(params)
    .flatMap(([name, value]) => (PUBLIC_NAMES.test(name) ? [] : stringsIn(value)))
    .filter((value) => value.length >= MIN_SECRET_LENGTH)
}
