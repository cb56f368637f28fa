// What to tell the user when a call has failed for good.

import { ModelError, type UpstreamError } from '../core/errors.ts'
import { stringOf, tryParseJson } from '../core/json.ts'
import { redactSecrets, type Secrets } from '../core/redact.ts'
import { privateParamValues } from './params.ts'
import { protocolAskedFor } from './protocols.ts'
import { BATCH_RETRIES } from './retry-policy.ts'
import type { LeafRecord } from './spec.ts'
import { baseUrlOf } from './spec.ts'
import type { Failure, FailureKind } from './wire/failure.ts'
import { PROTOCOL_TITLES, type RouteName } from './wire/routes.ts'

export const LARGER_CONTEXT =
  'Give its server a larger context: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp, --max-model-len for vLLM.'

const TOOL_FLAGS =
  'Use a model that can, and start llama.cpp with --jinja, or vLLM with --enable-auto-tool-choice and a --tool-call-parser.'

const REGION_REMEDY = "The key is not the cause. Call it through a gateway, or set a deployed Worker's placement."
const RAISE_TIMEOUT = "Raise that gateway's timeout, or lower the output cap or the reasoning effort."
const RETRY_LATER = "Try again later, or look at its server's log."

interface ErrorTemplate {
  status: number
  code: string
  /** Whether later calls would fail too. */
  fatal: boolean
  happened: string
  remedy: string
}

/** The attempt that failed. */
interface Sent {
  route: RouteName
  address: string
  cap?: number | undefined
}

const ROUTE_TITLES: Record<RouteName, string> = {
  ...PROTOCOL_TITLES,
  countTokens: 'token counts',
  embeddings: 'embeddings',
}

type Wording = [status: number, code: string, happened: string, remedy: string]

const TRANSIENT = {
  rate_limit: [429, 'upstream_rate_limit', 'is rate-limited', 'Try again later, or lower its maxConcurrency.'],
  server: [502, 'upstream_error', 'failed', RETRY_LATER],
  cut: [502, 'upstream_cut', 'broke off its reply', RETRY_LATER],
  rejected_call: [502, 'upstream_error', 'wrote a tool call that its server refused', RETRY_LATER],
  cap_reached: [502, 'upstream_error', 'reached its output cap', 'Raise max_tokens.'],
  unreadable: [502, 'upstream_unreadable', 'sent a reply that cannot be read', "Look at its server's log."],
  gateway_timeout: [504, 'upstream_timeout', 'took longer than a gateway in front of it waits', RAISE_TIMEOUT],
  stall: [504, 'upstream_timeout', 'timed out', 'If it is only slow, raise its timeoutSeconds.'],
  context: [400, 'context_length_exceeded', 'found the prompt too long', 'Shorten it, or lower the output cap.'],
  request: [400, 'upstream_refused', 'refused the request', "Correct the request, or the model's params."],
} satisfies Record<string, Wording>

const FATAL = {
  loading: [503, 'upstream_loading', 'is still loading', 'Try again when its server is ready.'],
  unreachable: [502, 'upstream_unreachable', 'cannot be reached at {url}', 'Start its server, or fix the URL.'],
  offline: [503, 'device_offline', 'is offline', 'Run `rostrum connect` on the device, and check its network.'],
  address: [502, 'upstream_address', 'has no {route} at {url}', 'Fix the base URL: most end in /v1.'],
  redirect: [502, 'upstream_redirect', 'redirects from {url}', 'Give the final address as its base URL.'],
  key: [502, 'upstream_key', 'refused its API key', 'Give it a key that is valid for this model.'],
  region: [502, 'upstream_region', 'does not serve the region that this server runs in', REGION_REMEDY],
  credit: [502, 'upstream_credit', 'has no credit left', "Add credit to the provider's account."],
  unknown_model: [502, 'upstream_model', 'is unknown at {url}', 'Set its `model` to a name that is served there.'],
  no_tools: [400, 'tools_unsupported', 'cannot call tools', TOOL_FLAGS],
  output_cap: [400, 'output_cap_refused', 'refused the output cap', 'Lower max_tokens, in the request or its params.'],
} satisfies Record<string, Wording>

function templateOf(kind: FailureKind): ErrorTemplate {
  const [status, code, happened, remedy] = { ...TRANSIENT, ...FATAL }[kind]
  return { status, code, fatal: kind in FATAL, happened, remedy }
}

/** Groq counts the whole output cap against a limit of tokens a minute, and its refusal blames the prompt. */
function tokenLimitOverrides({ kind, serverMessage }: Failure, cap?: number): Partial<ErrorTemplate> | undefined {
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
  { route, cap }: Sent,
): Partial<ErrorTemplate> {
  const { kind, error, retryAfterMs = 0 } = failure
  const wanted = protocolAskedFor(failure, route)
  if (wanted && spec.protocol)
    return { remedy: `Set its protocol to ${wanted}: \`rostrum models change ID --protocol ${wanted}\`.` }
  if (kind === 'unreadable' && route === 'embeddings') return { remedy: 'Send fewer inputs at a time.' }
  if (kind === 'address' && error?.code === 'connector_too_old')
    return { remedy: 'Download /connect.mjs again, or upgrade Rostrum there.' }
  if (kind === 'address' && route !== 'chat')
    return { remedy: 'Check its base URL, which mostly ends in /v1, and what its server speaks.' }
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

/** The failures that are about the request or the moment, and not about the account or the address behind Rostrum. */
const RELAYED = new Set<FailureKind>(['request', 'context', 'output_cap', 'rate_limit', 'server'])

function upstreamErrorOf(failure: Failure, record: LeafRecord, { route }: Sent): UpstreamError | undefined {
  const { kind, status, serverMessage, error } = failure
  if (!RELAYED.has(kind) || !status || typeof error?.type !== 'string') return undefined
  const redact = (text: string): string => redactSecrets(text, secretsOf(record))
  const [type, param] = [redact(error.type), redact(stringOf(error.param))]
  const details = tryParseJson(redact(JSON.stringify(error.details) ?? ''))
  return { route, status, type, param: param || null, message: redact(serverMessage), details }
}

export function modelErrorOf(failure: Failure, record: LeafRecord, sent: Sent): ModelError {
  const template = { ...templateOf(failure.kind), ...templateOverridesOf(failure, record, sent) }
  const { status, code, fatal, remedy } = template
  const { id } = record.spec
  const happened = template.happened.replace('{route}', ROUTE_TITLES[sent.route]).replace('{url}', () => sent.address)
  const message = `"${id}" ${happened}${quoteServer(failure, record)}. ${remedy}`
  const retryAfterSeconds = failure.retryAfterMs ? Math.ceil(failure.retryAfterMs / 1000) : undefined
  const upstream = upstreamErrorOf(failure, record, sent)
  return new ModelError(status, code, message, { model: id, fatal, retryAfterSeconds, upstream })
}
