// What to tell the user when a call has failed for good.
import { ModelError } from './model.ts'
import { redact } from './redact.ts'
import type { DeviceSpec, EndpointSpec, ModelRecord } from './spec.ts'
import type { Failure, FailureKind } from './wire/failure.ts'
import { stringOf } from './wire/json.ts'

export const LARGER_CONTEXT =
  'Give its server a larger context: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp, --max-model-len for vLLM.'

const TOOL_FLAGS =
  'Use a model that can, and start llama.cpp with --jinja, or vLLM with --enable-auto-tool-choice and a --tool-call-parser.'

const RETRY_LATER = "Try again later, or look at its server's log."

/** For each kind: our status and code, whether later calls are doomed too, what happened, and the way out. */
const VERDICTS: Record<FailureKind, [number, string, boolean, string, string]> = {
  rate_limit: [429, 'upstream_rate_limit', false, 'is rate-limited', 'Try again later, or lower its maxConcurrency.'],
  loading: [503, 'upstream_loading', true, 'is still loading', 'Try again when its server is ready.'],
  server: [502, 'upstream_error', false, 'failed', RETRY_LATER],
  cut: [502, 'upstream_cut', false, 'broke off its reply', RETRY_LATER],
  rejected_call: [502, 'upstream_error', false, 'wrote a tool call that its server refused', RETRY_LATER],
  stall: [504, 'upstream_timeout', false, 'timed out', 'If it is only slow, raise its timeoutSeconds.'],
  unreachable: [
    502,
    'upstream_unreachable',
    true,
    'cannot be reached at {address}',
    'Start its server, or correct the address.',
  ],
  offline: [503, 'device_offline', true, 'is offline', 'Run `rostrum connect` on the device, and check its network.'],
  address: [
    502,
    'upstream_address',
    true,
    'has no chat completions at {address}',
    'Correct the base URL, which usually ends in /v1.',
  ],
  redirect: [
    502,
    'upstream_redirect',
    true,
    'redirects from {address}',
    'Redirects are not followed: give the final address as the base URL.',
  ],
  key: [502, 'upstream_key', true, 'refused its API key', 'Give it a key that is valid for this model.'],
  credit: [502, 'upstream_credit', true, 'has no credit left', "Add credit to the provider's account."],
  unknown_model: [
    502,
    'upstream_model',
    true,
    'is unknown to the server at {address}',
    'Set its `model` to a name that the server lists.',
  ],
  no_tools: [400, 'tools_unsupported', true, 'cannot call tools', TOOL_FLAGS],
  context: [
    400,
    'context_length_exceeded',
    false,
    'found the prompt too long',
    'Shorten the prompt, or lower the output cap.',
  ],
  output_cap: [
    400,
    'output_cap_refused',
    true,
    'refused the output cap',
    "Set a lower max_tokens, in the request or in the model's params.",
  ],
  request: [400, 'upstream_refused', false, 'refused the request', "Correct the request, or the model's params."],
}

function quoteServer({ said, status }: Failure, key: string | undefined): string {
  const words = redact(said, key).replace(/\.$/, '')
  const shown = words.length > 500 ? `${words.slice(0, 500)}…` : words
  const parts = [status && status !== 200 ? `HTTP ${status}` : '', shown].filter(Boolean)
  return parts.length > 0 ? ` (${parts.join(': ')})` : ''
}

export function errorOf(
  failure: Failure,
  { spec, apiKey }: ModelRecord<EndpointSpec | DeviceSpec>,
  address: string,
): ModelError {
  let [status, code, fatal, happened, remedy] = VERDICTS[failure.kind]
  if (failure.kind === 'context' && spec.local) [fatal, remedy] = [true, LARGER_CONTEXT]
  if (failure.kind === 'key' && !apiKey) happened = 'wants an API key'
  // Applications act on a provider's own codes, such as `content_policy_violation`.
  if (failure.kind === 'request') code = redact(stringOf(failure.error?.code), apiKey).slice(0, 80) || code

  const retryAfterSeconds = failure.retryAfterMs ? Math.ceil(failure.retryAfterMs / 1000) : undefined
  if (retryAfterSeconds && retryAfterSeconds > 300) {
    const minutes = Math.round(retryAfterSeconds / 60)
    const wait = minutes < 120 ? `${minutes} minutes` : `${Math.round(minutes / 60)} hours`
    ;[fatal, remedy] = [true, `Its server asks for a wait of ${wait}: try again then.`]
  }
  const message = `"${spec.id}" ${happened.replace('{address}', () => address)}${quoteServer(failure, apiKey)}. ${remedy}`
  return new ModelError(status, code, message, { model: spec.id, fatal, retryAfterSeconds })
}
