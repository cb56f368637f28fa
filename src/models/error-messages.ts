// What to tell the user when a call has failed for good.

import { ModelError } from '../core/errors.ts'
import { stringOf } from '../core/json.ts'
import { redactSecrets, type Secrets } from '../core/redact.ts'
import { privateParamValues } from './params.ts'
import { BATCH_RETRIES } from './retry-policy.ts'
import { baseUrlOf, type DeviceSpec, type EndpointSpec, type ModelRecord } from './spec.ts'
import type { Failure, FailureKind } from './wire/failure.ts'

export const LARGER_CONTEXT =
  'Give its server a larger context: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp, --max-model-len for vLLM.'

const TOOL_FLAGS =
  'Use a model that can, and start llama.cpp with --jinja, or vLLM with --enable-auto-tool-choice and a --tool-call-parser.'

const RETRY_LATER = "Try again later, or look at its server's log."

interface ErrorTemplate {
  status: number
  code: string
  /** Whether later calls would fail too. */
  fatal: boolean
  happened: string
  remedy: string
}

function templateFactory(
  fatal: boolean,
): (status: number, code: string, happened: string, remedy: string) => ErrorTemplate {
  return (status, code, happened, remedy) => ({ status, code, fatal, happened, remedy })
}

const transient = templateFactory(false)
const permanent = templateFactory(true)

const ERROR_TEMPLATES: Record<FailureKind, ErrorTemplate> = {
  rate_limit: transient(429, 'upstream_rate_limit', 'is rate-limited', 'Try again later, or lower its maxConcurrency.'),
  server: transient(502, 'upstream_error', 'failed', RETRY_LATER),
  cut: transient(502, 'upstream_cut', 'broke off its reply', RETRY_LATER),
  rejected_call: transient(502, 'upstream_error', 'wrote a tool call that its server refused', RETRY_LATER),
  cap_reached: transient(502, 'upstream_error', 'reached its output cap', 'Raise max_tokens.'),
  unreadable: transient(502, 'upstream_unreadable', 'sent a reply that cannot be read', "Look at its server's log."),
  gateway_timeout: transient(
    504,
    'upstream_timeout',
    'took longer than a gateway in front of it waits',
    "Raise that gateway's timeout, or lower the output cap or the reasoning effort.",
  ),
  stall: transient(504, 'upstream_timeout', 'timed out', 'If it is only slow, raise its timeoutSeconds.'),
  context: transient(
    400,
    'context_length_exceeded',
    'found the prompt too long',
    'Shorten it, or lower the output cap.',
  ),
  request: transient(400, 'upstream_refused', 'refused the request', "Correct the request, or the model's params."),
  loading: permanent(503, 'upstream_loading', 'is still loading', 'Try again when its server is ready.'),
  unreachable: permanent(
    502,
    'upstream_unreachable',
    'cannot be reached at {url}',
    'Start its server, or fix the URL.',
  ),
  offline: permanent(
    503,
    'device_offline',
    'is offline',
    'Run `rostrum connect` on the device, and check its network.',
  ),
  address: permanent(502, 'upstream_address', 'has no chat completions at {url}', 'Fix the base URL: most end in /v1.'),
  redirect: permanent(502, 'upstream_redirect', 'redirects from {url}', 'Give the final address as its base URL.'),
  key: permanent(502, 'upstream_key', 'refused its API key', 'Give it a key that is valid for this model.'),
  credit: permanent(502, 'upstream_credit', 'has no credit left', "Add credit to the provider's account."),
  unknown_model: permanent(
    502,
    'upstream_model',
    'is unknown at {url}',
    'Set its `model` to a name that is served there.',
  ),
  no_tools: permanent(400, 'tools_unsupported', 'cannot call tools', TOOL_FLAGS),
  output_cap: permanent(
    400,
    'output_cap_refused',
    'refused the output cap',
    'Lower max_tokens, in the request or its params.',
  ),
}

export type LeafRecord = ModelRecord<EndpointSpec | DeviceSpec>

/** Groq counts the whole output cap against a limit of tokens a minute, and its refusal blames the prompt. */
function tokenLimitOverrides(
  { kind, serverMessage }: Failure,
  cap: number | undefined,
): Partial<ErrorTemplate> | undefined {
  if (kind !== 'request' || cap === undefined || !/request too large.*(tokens per min|\bTPM\b)/i.test(serverMessage))
    return undefined
  const [, limit = 0, requested = 0] = (/limit:? (\d+), requested:? (\d+)/i.exec(serverMessage) ?? []).map(Number)
  const room = limit - (requested - cap)
  if (room <= 0) return undefined
  const remedy =
    `Its server counts the output cap, ${cap} tokens, against that limit. ` +
    `Lower max_tokens, in the request or the model's params${limit > 0 ? `, to under ${room}` : ''}.`
  return { code: 'output_cap_refused', happened: 'refused the output cap', remedy, fatal: limit > 0 && cap >= limit }
}

/** How the error for this failure and model differs from the template of its kind. */
function templateOverridesOf(
  failure: Failure,
  { spec, apiKey }: LeafRecord,
  cap: number | undefined,
): Partial<ErrorTemplate> {
  const { kind, error, retryAfterMs = 0 } = failure
  const tokenLimit = tokenLimitOverrides(failure, cap)
  if (tokenLimit) return tokenLimit
  if (kind === 'output_cap' && cap !== undefined) return { happened: `refused the output cap of ${cap} tokens` }
  if (retryAfterMs > BATCH_RETRIES.longestWaitMs) {
    const minutes = Math.round(retryAfterMs / 60_000)
    const wait = minutes < 120 ? `${minutes} minutes` : `${Math.round(minutes / 60)} hours`
    return { fatal: true, remedy: `Its server asks for a wait of ${wait}: try again then.` }
  }
  if (kind === 'context' && spec.local) return { fatal: true, remedy: LARGER_CONTEXT }
  if (kind === 'key' && !baseUrlOf(spec)) return { remedy: 'Set ROSTRUM_UPSTREAM_KEY for its connector.' }
  if (kind === 'key' && !apiKey) return { happened: 'wants an API key' }
  // Applications act on a provider's own codes, such as `content_policy_violation`.
  const code = kind === 'request' && redactSecrets(stringOf(error?.code), { apiKey }).slice(0, 80)
  return code ? { code } : {}
}

export function secretsOf({ spec, apiKey }: LeafRecord): Secrets {
  return { apiKey, url: baseUrlOf(spec), params: privateParamValues(spec.params) }
}

function quoteServer({ serverMessage, status }: Failure, record: LeafRecord): string {
  const words = redactSecrets(serverMessage, secretsOf(record)).replace(/\.$/, '')
  const shown = words.length > 500 ? `${words.slice(0, 500)}…` : words
  const parts = [status && status !== 200 ? `HTTP ${status}` : '', shown].filter(Boolean)
  return parts.length > 0 ? ` (${parts.join(': ')})` : ''
}

export function modelErrorOf(
  failure: Failure,
  record: LeafRecord,
  sent: { address: string; cap: number | undefined },
): ModelError {
  const { address, cap } = sent
  const { status, code, fatal, happened, remedy } = {
    ...ERROR_TEMPLATES[failure.kind],
    ...templateOverridesOf(failure, record, cap),
  }
  const { id } = record.spec
  const message = `"${id}" ${happened.replace('{url}', () => address)}${quoteServer(failure, record)}. ${remedy}`
  const retryAfterSeconds = failure.retryAfterMs ? Math.ceil(failure.retryAfterMs / 1000) : undefined
  return new ModelError(status, code, message, { model: id, fatal, retryAfterSeconds })
}
