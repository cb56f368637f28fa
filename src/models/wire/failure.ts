import { amountOf, type Fields, fieldsOf, isJsonObject, stringOf } from '../../core/json.ts'

export type FailureKind =
  /** The server refused a tool call that the model wrote. This and the next are the model's own doing. */
  | 'rejected_call'
  /** The model used up its output cap, and the server sent an error in place of the cut reply. */
  | 'cap_reached'
  | 'rate_limit'
  | 'loading'
  | 'server'
  | 'cut'
  | 'stall'
  /** A proxy in front of the model gave up waiting for it. */
  | 'gateway_timeout'
  | 'unreadable'
  | 'unreachable'
  | 'offline'
  | 'address'
  | 'redirect'
  | 'key'
  /** The provider does not serve the place that the request came from. */
  | 'region'
  | 'credit'
  | 'unknown_model'
  | 'no_tools'
  | 'context'
  | 'output_cap'
  | 'request'

/** Why an attempt gave no reply. */
export interface Failure {
  kind: FailureKind
  /** It may hold the key. */
  serverMessage: string
  status?: number
  retryAfterMs?: number
  /** The server's error object. */
  error?: Fields
}

/** What an error means, where its status does not tell or misleads. The first match counts. */
const ERROR_PATTERNS: [FailureKind, RegExp, ((status: number) => boolean)?][] = [
  ['offline', /\bdevice_offline\b/],
  ['unreachable', /\bdevice_upstream_unreachable\b/],
  ['address', /\bconnector_too_old\b/],
  ['region', /unsupported_country_region_territory/],
  ['rejected_call', /tool_use_failed|error parsing tool call|malformed_function_call/i],
  ['cap_reached', /max_(completion_)?tokens( or [\w ]{1,30})? was reached/i, (status) => status < 500],
  ['no_tools', /--jinja|--enable-auto-tool-choice|--tool-call-parser/],
  ['no_tools', /not support (tools|tool use|tool calling|function calling)|no endpoints found that support tool/i],
  ['request', /request too large/i, (status) => status === 429 || status === 413],
  // A limit that lifts within a minute is no lack of money, even if the message advises paying for more.
  ['rate_limit', /per[ _-]?(min|sec)|(try again|retry) (in|after) [\d.]+ ?m?s/i, (status) => status === 429],
  ['credit', /(insufficient|out of|not enough|no remaining)[_ ](balance|credits?|funds)|insufficient[_ ]quota/i],
  ['credit', /\b(balance|credits?|funds)\b[^.]{0,20}(too low|depleted|exhausted|insufficient|used up|run out)/i],
  ['credit', /billing_(hard_limit|not_active|error)|exceeded_current_quota|payment[_ ]required|arrearage/i],
  ['credit', /used all available credits|spend(ing)?[_ ]limit|budget_spent|reached your .{0,30}API usage limits/i],
  ['rate_limit', /^/, (status) => status === 429],
  ['loading', /loading model|model is (still |currently )?loading/i, (status) => status >= 500 || status === 200],
  ['context', /input length and \W?max_tokens/i],
  ['output_cap', /max_(completion_|new_|output_)?tokens\W[^.]{0,40}(too large|less than|at most|exceed|range|> \d)/i],
  ['context', /context[_ ](length|size|window)|prompt is too long|input is too long|maximum (prompt|model) length/i],
  ['context', /\b(input|prompt) (tokens?|length)\b[^.]{0,40}(exceed|too long)/i, (status) => status < 500],
  // llama.cpp has answered this with a 500.
  ['request', /unsupported param/i, (status) => status === 500],
  [
    'key',
    /(invalid|incorrect)[_ ](x-)?api[_ -]key|api[_ ]key (is )?(not valid|invalid)|authentication_error/i,
    (status) => status < 500,
  ],
  ['key', /unauthori[sz]ed|unauthenticated/i, (status) => status === 200],
  ['request', /moderation|flagged|content[_ ]policy/i, (status) => status === 403],
  ['address', /unexpected endpoint|(unknown|invalid) (request )?url/i, (status) => status === 200 || status === 404],
  [
    'unknown_model',
    /model_not_found|(invalid|unknown|no such)[_ ]model|not a valid model|no endpoints found|\bmodels?\b.{0,200}(not found|not exist|decommissioned)/i,
    (status) => status < 500,
  ],
  ['unknown_model', /\bmodel\b/i, (status) => status === 404],
  ['rate_limit', /rate[_ -]?limit|too many requests|resource_exhausted/i, (status) => status < 500 && status !== 401],
  ['request', /invalid_request|bad_?request/i, (status) => status === 200],
]

/** Ollama and llama.cpp answer a model's broken tool call with a 500 that holds only their parser's complaint. */
const PARSER_COMPLAINT =
  /^(failed to parse (JSON|XML|tool call|input at pos)|XML syntax error|invalid character |empty function name)/i

/** Whether this is what a local server says when it cannot parse the tool call that its model wrote. */
export function isToolCallParserError({ kind, serverMessage, status, error }: Failure): boolean {
  // A gateway that cannot parse its upstream's reply uses the same words, but names that fault in `code`.
  const isNamed = /[a-z]/i.test(stringOf(error?.code))
  return (
    kind !== 'rejected_call' && (status === 500 || status === 200) && !isNamed && PARSER_COMPLAINT.test(serverMessage)
  )
}

function kindOfStatus(status: number): FailureKind {
  if (status >= 300 && status < 400) return 'redirect'
  if (status === 401 || status === 403) return 'key'
  if (status === 402) return 'credit'
  if (status === 404 || status === 405) return 'address'
  const transient = [408, 409, 424, 425, 498, 499].includes(status)
  return status >= 400 && status < 500 && !transient ? 'request' : 'server'
}

/** The error object in a body, however it is wrapped. */
function unwrap(body: unknown, depth = 0): Fields {
  if (depth > 4) return {}
  if (Array.isArray(body)) return unwrap(body[0], depth + 1)
  if (!isJsonObject(body)) return { message: body }
  if (typeof body.error === 'string') return { ...body, message: `${body.error} ${stringOf(body.message)}`.trim() }
  return typeof body.error === 'object' && body.error ? unwrap(body.error, depth + 1) : body
}

function wordsOf(error: Fields): string {
  const message = error.message ?? error.detail ?? error.msg ?? error
  const text = typeof message === 'string' ? message : JSON.stringify(message)
  // OpenRouter says "Provider returned error", and keeps the cause here.
  const cause = stringOf(fieldsOf(error.metadata).raw)
  const words = `${text} ${cause}`.slice(0, 20_000)
  const plain = /^\s*</.test(words) ? words.replace(/<[^<>]*>/g, ' ') : words
  return plain.replace(/\s+/g, ' ').trim()
}

function retryAfterOf(headers: Headers, error: Fields): number | undefined {
  const header = headers.get('retry-after')
  const seconds = amountOf(header) ?? (Date.parse(header ?? '') - Date.now()) / 1000
  const stated = [seconds * 1000, amountOf(headers.get('retry-after-ms')) ?? Number.NaN].filter(Number.isFinite)
  if (stated.length > 0) return Math.max(0, ...stated)
  // Gemini has no such header.
  const [, delay] = /"retryDelay":"(\d+(?:\.\d+)?)s"/.exec(JSON.stringify(error.details ?? '')) ?? []
  return delay === undefined ? undefined : Number(delay) * 1000
}

/** Reads an error, which may have come with any status, 200 included. */
export function classify(body: unknown, { status: outer, headers }: Pick<Response, 'status' | 'headers'>): Failure {
  const error = unwrap(body)
  const inner = [error.status_code, error.code, error.status]
    .map(amountOf)
    .find((code) => code && code >= 400 && code < 600)
  const status = outer < 300 ? (inner ?? 200) : outer
  const serverMessage = wordsOf(error)
  const meaning = [error.code, error.type, error.status].map(stringOf).concat(serverMessage.slice(0, 2000)).join(' ')
  const [kind = kindOfStatus(status)] =
    ERROR_PATTERNS.find(([, pattern, applies]) => (applies?.(status) ?? true) && pattern.test(meaning)) ?? []
  const retryAfterMs = retryAfterOf(headers, error)
  return { kind, serverMessage, status, error, ...(retryAfterMs !== undefined && { retryAfterMs }) }
}
