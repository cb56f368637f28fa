import { describe, expect, test } from 'vitest'
import { redactSecrets } from '../../src/core/redact.ts'
import { BATCH_RETRIES, INTERACTIVE_RETRIES, waitBeforeRetry } from '../../src/models/retry-policy.ts'
import { adaptationFor } from '../../src/models/wire/chat-completions/adapt.ts'
import { readReply } from '../../src/models/wire/chat-completions/reply.ts'

async function failureOf(status, body, headers = {}) {
  const response = new Response(typeof body === 'string' ? body : JSON.stringify(body), { status, headers })
  return (await readReply(response, { messages: [] })).failure
}

const error = (message, more = {}) => ({ error: { message, ...more } })

test.each([
  [200, { error: { code: 502 } }, 'server'],
  [200, { error: { code: 429 } }, 'rate_limit'],
  [200, { error: { code: '402' } }, 'credit'],
  [200, { error: 'The worker died.' }, 'server'],
  [200, { choices: [] }, 'server'],
  [200, { choices: [{ message: { content: 'a' }, error: { code: 503 } }] }, 'server'],
  [200, 'data: {"error":{"code":401}}\n\n', 'key'],
  [200, 'event: error\ndata: overloaded\n\n', 'server'],
  [200, 'error: {"code":400,"message":"the request exceeds the available context size"}\n\n', 'context'],
  [200, { error: 'Unexpected endpoint or method. (POST /chat/completions). Returning 200 anyway' }, 'address'],
  [200, '<!doctype html><title>Welcome</title>', 'address'],
  [404, '404 page not found', 'address'],
  [404, error('model "qwen9" not found, try pulling it first'), 'unknown_model'],
  [400, error('Model Not Exist'), 'unknown_model'],
  [307, '', 'redirect'],
  [429, error('Rate limit reached. Upgrade under billing.'), 'rate_limit'],
  [
    429,
    [error('You exceeded your current quota, check your plan and billing.', { status: 'RESOURCE_EXHAUSTED' })],
    'rate_limit',
  ],
  [429, error('You exceeded your current quota.', { code: 'insufficient_quota' }), 'credit'],
  [429, error('Insufficient balance or no resource package.', { code: '1113' }), 'credit'],
  [400, error('Your credit balance is too low.'), 'credit'],
  [402, '', 'credit'],
  [429, error('Your prepayment credits are depleted.'), 'credit'],
  [429, error('The account has run out of funds.'), 'credit'],
  [429, error('Your account is suspended.', { type: 'exceeded_current_quota_error' }), 'credit'],
  [200, { base_resp: { status_code: 1008, status_msg: 'insufficient balance' } }, 'credit'],
  [429, error('Limit of 3 requests per minute reached. Raise your spending limit for more.'), 'rate_limit'],
  [429, error('Insufficient quota for this burst. Try again in 2s.'), 'rate_limit'],
  [200, { error: 'Unauthorized' }, 'key'],
  [400, error('input length and `max_tokens` exceed context limit: 199000 + 8192 > 200000'), 'context'],
  [400, error('The input token count (9000) exceeds the maximum number of tokens allowed (8192).'), 'context'],
  [500, error('Unsupported param: stream_options'), 'request'],
  [200, { choices: [{ message: {}, finish_reason: 'stop', native_finish_reason: 'network_error' }] }, 'server'],
  [
    200,
    { choices: [{ message: {}, finish_reason: 'error', native_finish_reason: 'MALFORMED_FUNCTION_CALL' }] },
    'rejected_call',
  ],
  [400, [error('API key not valid.')], 'key'],
  [403, error('Forbidden'), 'key'],
  [403, error('Your input was flagged by moderation.'), 'request'],
  [408, '', 'server'],
  [502, '<html><h1>Bad gateway</h1></html>', 'server'],
  [503, error('The model was not found on this worker, try again.'), 'server'],
  [503, error('Loading model'), 'loading'],
  [500, error('tools param requires --jinja flag'), 'no_tools'],
  [400, error('gemma does not support tools'), 'no_tools'],
  [500, error('error parsing tool call: unexpected end of JSON input'), 'rejected_call'],
  [400, { object: 'error', message: "This model's maximum context length is 4096 tokens." }, 'context'],
  [400, error('max_tokens is too large: 8192.'), 'output_cap'],
])('HTTP %i with %j means %s', async (status, body, kind) => {
  expect((await failureOf(status, body)).kind).toBe(kind)
})

describe('waiting', () => {
  const first = { failures: 1, elapsedMs: 0, waitedMs: 0, known: true }
  const limited = (header) => failureOf(429, '', { 'retry-after': header })

  test('lasts at least as long as Retry-After, in seconds or as a date', async () => {
    expect(waitBeforeRetry(await limited('20'), first, BATCH_RETRIES)).toBeGreaterThanOrEqual(20_000)
    const date = new Date(Date.now() + 60_000).toUTCString()
    expect(waitBeforeRetry(await limited(date), first, BATCH_RETRIES)).toBeGreaterThan(50_000)
    expect(waitBeforeRetry(await limited('soon'), first, BATCH_RETRIES)).toBeLessThan(1000)
  })

  test("follows Gemini's retryDelay, where that is a number", async () => {
    const delayed = async (retryDelay) => (await failureOf(429, error('', { details: [{ retryDelay }] }))).retryAfterMs
    expect([await delayed('1.5s'), await delayed('.s')]).toEqual([1500, undefined])
  })

  test('is refused when it is long, or cannot help', async () => {
    expect(waitBeforeRetry(await limited('7200'), first, BATCH_RETRIES)).toBeUndefined()
    expect(waitBeforeRetry(await limited('20'), first, INTERACTIVE_RETRIES)).toBeUndefined()
    expect(waitBeforeRetry({ kind: 'credit' }, first, BATCH_RETRIES)).toBeUndefined()
    expect(
      waitBeforeRetry({ kind: 'server' }, { ...first, failures: BATCH_RETRIES.attempts }, BATCH_RETRIES),
    ).toBeUndefined()
  })

  test('allows a model minutes to load, and a device a short absence', () => {
    expect(waitBeforeRetry({ kind: 'loading' }, { ...first, waitedMs: 300_000 }, BATCH_RETRIES)).toBeGreaterThan(0)
    expect(waitBeforeRetry({ kind: 'loading' }, { ...first, elapsedMs: 1_200_000 }, BATCH_RETRIES)).toBeGreaterThan(0)
    expect(waitBeforeRetry({ kind: 'loading' }, { ...first, waitedMs: 1_200_000 }, BATCH_RETRIES)).toBeUndefined()
    expect(waitBeforeRetry({ kind: 'offline', error: { away_ms: 30_000 } }, first, BATCH_RETRIES)).toBeGreaterThan(0)
    expect(waitBeforeRetry({ kind: 'offline', error: { away_ms: 90_000 } }, first, BATCH_RETRIES)).toBeUndefined()
  })
})

describe('a refused parameter', () => {
  const messages = [{ role: 'developer' }, { role: 'assistant', reasoning_content: 'hm' }]
  const body = {
    model: 'm',
    messages,
    tools: [],
    max_tokens: 9,
    temperature: 0,
    seed: 1,
    stream: true,
    user: 'u',
    tool_choice: 'required',
  }
  const mistral = (name) => ({ message: { detail: [{ type: 'extra_forbidden', loc: ['body', name] }] } })

  test.each([
    [
      error("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
      { max_tokens: 'max_completion_tokens' },
    ],
    [error('Only the default (1) value is supported.', { param: 'temperature' }), { temperature: 'dropped' }],
    [error('This model does not accept temperature.'), { temperature: 'dropped' }],
    [error('temperature is not a valid parameter for this model'), { temperature: 'dropped' }],
    [error('`temperature` cannot be set when thinking is on'), { temperature: 'dropped' }],
    [error('Invalid parameter: temperature'), { temperature: 'dropped' }],
    [error('Invalid parameter: temperature must be at most 1'), undefined],
    [mistral('seed'), { seed: 'random_seed' }],
    [error('Unsupported value.', { param: 'stream' }), { stream: 'dropped' }],
    [mistral('user'), { user: 'dropped' }],
    [error('This model does not support this tool_choice'), undefined],
    [error("'messages.1': property 'reasoning_content' is unsupported"), { 'messages.reasoning_content': 'dropped' }],
    [error("Unsupported value: 'messages[0].role' does not support 'developer'."), { 'role.developer': 'system' }],
    [error('temperature must be between 1 and 2', { param: 'temperature' }), undefined],
    [error('Unsupported parameter', { param: 'tools' }), undefined],
    [error('Unexpected image from the user'), undefined],
    [error('The reasoning_content of each message must be passed back.'), undefined],
  ])('%j leads to %j', async (refusal, change) => {
    expect(adaptationFor(await failureOf(400, refusal), body, body)).toEqual(change)
  })
})

test('a key is taken out of a message, whole, in part or starred', () => {
  const key = 'sk-test-0123456789abcdef'
  expect(
    redactSecrets(`Bad: ${key}, sk-test-01…, sk-t****cdef and "Bearer%20${key}" in settings`, { apiKey: key }),
  ).not.toMatch(/sk-t|cdef/)
  expect(redactSecrets('Incorrect credentials provided.', { apiKey: key })).toBe('Incorrect credentials provided.')
})
