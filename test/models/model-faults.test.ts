// What is the model's doing is graded, what is not never is, and no repair changes the question or loses the answer.
import { describe, expect, test } from 'vitest'
import { buildBody } from '../../src/models/wire/chat-completions/request.ts'
import { delta, event, refuse, useScriptedServer } from '../support/scripted.ts'
import { callTool, say } from '../support/stand-in.ts'

const stage = useScriptedServer({ input: 1, output: 10 })
const { scripted, chat, callsOf, keyWithBudget } = stage
const tools = [{ type: 'function', function: { name: 'find', parameters: { type: 'object' } } }]

async function episodeOf(model, fields = {}) {
  const { id } = await stage.rostrum.evaluate({
    suite: 'viaggi',
    tasks: ['B1'],
    repetitions: 1,
    models: [model],
    ...fields,
  })
  return (await stage.rostrum.episodes(id))[0]
}

async function answerQuestion(model, fields = {}) {
  await stage.rostrum.request('POST', '/v1/suites', { id: 'sum', questions: [{ question: '2 + 2?', answer: '4' }] })
  const evaluation = await stage.rostrum.evaluate({ suite: 'sum', repetitions: 1, models: [model], ...fields })
  return { evaluation, episode: (await stage.rostrum.episodes(evaluation.id))[0] }
}

describe("a local model's broken tool call", () => {
  test.each([
    ['json', { message: 'failed to parse JSON: unexpected end of JSON input', type: 'api_error', code: null }],
    ['syntax', { message: 'XML syntax error on line 3: unexpected EOF', type: 'api_error', code: null }],
    ['xml', { message: 'failed to parse XML: element <a> closed by </b>', type: 'api_error', code: null }],
    ['character', { message: "invalid character '}' after object key", type: 'api_error', code: null }],
    ['nameless', 'empty function name'],
    ['llamacpp', { message: 'Failed to parse tool call arguments as JSON: parse error', code: 500 }],
  ])('is graded, and is not tried again: %s', async (model, error) => {
    const seen = await scripted(model, (_, { response }) => refuse(response, 500, error), { local: true })
    expect(await episodeOf(model, { maxTurns: 2 })).toMatchObject({ status: 'failed', turns: 2 })
    expect(seen()).toHaveLength(2)
  })

  test("is not what the same words mean from a gateway, without tools, or of the client's own history", async () => {
    const message = "invalid character '<' looking for beginning of value"
    await scripted('gateway', (_, { response }) => refuse(response, 500, { message, code: 'bad_response_body' }))
    await scripted('parser', (_, { response }) => refuse(response, 500, { message }))
    expect((await chat('gateway', { tools })).status).toBe(502)
    expect((await chat('parser')).status).toBe(502)
    expect((await chat('parser', { tools, messages: [callTool('find', '{"id":')] })).status).toBe(400)
  })

  test('that its server swallowed is diagnosed as that', async () => {
    const empty = (completion_tokens) => () => ({ message: say(''), usage: { prompt_tokens: 900, completion_tokens } })
    await scripted('swallowing', empty(42))
    await scripted('mute', empty(1))
    const { diagnosis } = await episodeOf('swallowing')
    expect(diagnosis).toMatchObject({
      kind: 'bad_tool_calls',
      text: expect.stringMatching(/^wrote 42 tokens.*swallowed/),
    })
    expect((await episodeOf('mute')).diagnosis.text).toMatch(/^called no tool/)
    expect((await stage.rostrum.call('POST', '/v1/models/swallowing/check')).message).toContain('swallowed')
    expect((await chat('swallowing', { tools })).body.choices[0].message).toEqual({ ...say(''), refusal: null })
  })
})

describe('a refused parameter', () => {
  test.each([
    ['reasoning_effort', 'high'],
    ['thinking', { type: 'enabled' }],
    ['tool_choice', 'required'],
    ['parallel_tool_calls', false],
    ['stop', ['\n']],
    ['web_search_options', {}],
    ['guided_regex', '\\d+'],
  ])('%s changes the question, so it is an error and is never dropped', async (param, value) => {
    const message = `Unsupported parameter: '${param}' is not supported with function tools.`
    const seen = await scripted(param, (body, { response }) =>
      body.tools && param in body ? refuse(response, 400, { message, param }) : say('ok'),
    )
    expect(await chat(param, { tools, [param]: value })).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining(param) } },
    })
    expect((await chat(param, { [param]: value })).status).toBe(200)
    expect(seen().map(({ body }) => body[param])).toEqual([value, value])
  })

  test('that a stored model had learnt to drop is sent again', () => {
    const adaptations = { 'reasoning_effort=high': 'dropped', thinking: 'dropped', user: 'dropped' }
    const request = { messages: [], reasoning_effort: 'high', thinking: { type: 'enabled' } }
    expect(buildBody({ ...request, user: 'u' }, { model: 'm', adaptations }).body).toEqual({ ...request, model: 'm' })
  })

  test('that is refused only beside another is dropped only beside it', async () => {
    const seen = await scripted('sampler', (body, { response }) =>
      'temperature' in body && body.reasoning_effort
        ? refuse(response, 400, "Unsupported parameter: 'temperature'")
        : say('ok'),
    )
    await chat('sampler', { temperature: 0, reasoning_effort: 'low' })
    await chat('sampler', { temperature: 0 })
    expect(seen().map(({ body }) => body.temperature)).toEqual([0, undefined, 0])
  })
})

describe('the default output cap', () => {
  /** Needs 10,000 tokens of reasoning before it can answer. */
  function thinker(body) {
    const cap = body.max_tokens ?? body.max_completion_tokens
    const usage = (completion_tokens) => ({ prompt_tokens: 10, completion_tokens })
    if (cap > 10_000) return { message: { ...say('4'), reasoning_content: 'Done.' }, usage: usage(10_001) }
    return { message: { ...say(''), reasoning_content: 'Well…' }, usage: usage(cap), finish_reason: 'length' }
  }
  const capsOf = (seen) => seen().map(({ body }) => body.max_tokens)
  const REACHED = 'Could not finish the message because max_tokens or model output limit was reached.'

  test("is raised for a reply that it cut in mid-reasoning, and the first attempt is not the model's cost", async () => {
    const seen = await scripted('thinker', thinker)
    const { episode, evaluation } = await answerQuestion('thinker')
    expect(capsOf(seen)).toEqual([8192, 32_768])
    expect(episode).toMatchObject({ status: 'passed', costUsd: 0.10002 })
    expect(evaluation.costUsd).toBe(0.18195)
    expect(await callsOf('thinker')).toMatchObject([
      { status: 'failed', repairs: ['raised_output_cap'] },
      { status: 'ok' },
    ])
  })

  test("stays where it is the user's own, or cut an answer that had begun", async () => {
    const own = await scripted('own-cap', thinker, { params: { max_tokens: 8192 } })
    const usage = { prompt_tokens: 10, completion_tokens: 8192 }
    const wordy = await scripted('wordy', () => ({ message: say('Let me say'), usage, finish_reason: 'length' }))
    for (const model of ['own-cap', 'wordy']) {
      expect((await answerQuestion(model)).episode.diagnosis.kind).toBe('cut_off_reply')
    }
    expect([capsOf(own), capsOf(wordy)]).toEqual([[8192], [8192]])
  })

  test('is raised only within the budget, and an extension does not pay for the first attempt again', async () => {
    const seen = await scripted('thrifty', thinker)
    const { evaluation } = await answerQuestion('thrifty', { budgetUsd: 0.2 })
    expect(evaluation).toMatchObject({ status: 'stopped', progress: { finished: 0 } })
    await stage.rostrum.call('POST', `/v1/evaluations/${evaluation.id}/extend`, { budgetUsd: 1 })
    expect((await stage.rostrum.finished(evaluation.id)).leaderboard).toMatchObject([{ mean: 1 }])
    expect(capsOf(seen)).toEqual([8192, 32_768])
  })

  test('makes an error, and not a failure, where the server takes no higher one', async () => {
    await scripted('limited', (body, { response }) =>
      body.max_tokens > 16_384 ? refuse(response, 400, 'max_tokens is too large: 32768.') : thinker(body),
    )
    expect((await answerQuestion('limited')).episode).toMatchObject({
      status: 'error',
      diagnosis: { text: expect.stringContaining('Set max_tokens') },
    })
  })

  test.each([false, true])("is raised in the proxy too, if the key's budget has room (stream: %s)", async (stream) => {
    const model = `proxied-${stream}`
    await scripted(model, thinker)
    const text = async (budget) => {
      const { body } = await chat(model, { stream }, await keyWithBudget(budget))
      return stream ? body : JSON.stringify(body)
    }
    expect(await text(1)).toMatch(/"content":"4".*"finish_reason":"stop"/s)
    expect(await text(0.2)).toMatch(/"finish_reason":"length".*"completion_tokens":8192/s)
  })

  test("OpenAI's 400 for a reached cap is a cut reply, and is billed", async () => {
    const seen = await scripted('reached', (body, { response }) =>
      body.max_tokens > 10_000
        ? thinker(body)
        : refuse(response, 400, { message: REACHED, type: 'invalid_request_error' }),
    )
    const cut = await answerQuestion('reached', { maxOutputTokens: 500 })
    expect(cut.episode).toMatchObject({ status: 'failed', diagnosis: { kind: 'cut_off_reply' } })
    expect(await callsOf('reached')).toMatchObject([{ outputTokens: 500, costSource: 'estimate' }])
    expect((await answerQuestion('reached')).episode.status).toBe('passed')
    expect(capsOf(seen)).toEqual([500, 8192, 32_768])
  })

  test("Groq's 413 names the cap, unless the prompt alone is too large", async () => {
    const tooLarge =
      (requested) =>
      (_, { response }) =>
        refuse(response, 413, {
          message: `Request too large for model \`m\` on tokens per minute (TPM): Limit 8000, Requested ${requested}, please reduce your message size and try again.`,
          code: 'rate_limit_exceeded',
        })
    await scripted('groq', tooLarge(8292))
    await scripted('groq-long', tooLarge(20_000))
    expect((await answerQuestion('groq')).episode.diagnosis.text).toMatch(/output cap, 8192 tokens.*max_tokens.*7900/)
    expect((await answerQuestion('groq-long')).episode.diagnosis.text).not.toContain('output cap')
  })
})

describe('the proxy passes on the whole answer', () => {
  let scripts = 0
  async function answers(message, fields = {}) {
    const model = `literal-${++scripts}`
    await scripted(model, () => message)
    const events = (await chat(model, { ...fields, stream: true })).body.match(/(?<=^data: )\{.*/gm).map(JSON.parse)
    const streamed = events.map(({ choices }) => choices[0]?.delta.content ?? '').join('')
    return [(await chat(model, fields)).body.choices[0].message.content, streamed]
  }

  test.each([
    '{"tags":"<b>,</think>"}',
    '{"text":"It ends.</think>Here"}',
    'Close it so:\n```\nthoughts\n</think>\n```',
    'The tags are <b>,</think>,<i>.',
    'The last tag is:\n</think>',
    '<think> is the tag that opens it.',
    '{"tags":"<tool_call>"}',
    'Wrap it in <tool_call> tags.',
    'Like this:\n```\n<tool_call>\n…\n</tool_call>\n```\n',
  ])('%j', async (content) => {
    expect(await answers(say(content), { tools })).toEqual([content, content])
  })

  test('with a closing tag that the prompt asked for, or that stands beside a reasoning field', async () => {
    const content = 'First.\n</think>\nSecond.'
    const asked = { messages: [{ role: 'user', content: 'Put </think> between two words.' }] }
    expect(await answers(say(content), asked)).toEqual([content, content])
    expect(await answers({ ...say(content), reasoning_content: 'Hm.' })).toEqual([content, content])
  })

  test.each(['reasoning_content', 'reasoning'])('after a stray opening tag beside %s', async (field) => {
    expect(await answers({ ...say('<think>\nIt is 4.'), [field]: 'Hm.' })).toEqual(['It is 4.', 'It is 4.'])
    expect(await answers({ ...say('<think>Hm.</think>It is 4.'), [field]: 'Hm.' })).toEqual(['It is 4.', 'It is 4.'])
  })
})

describe('a reply nested 20,000 deep', () => {
  const deep = `${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`
  const choice = `{"message":{"content":"ok","deep":${deep}},"finish_reason":"stop"}`

  test.each([
    ['whole', `{"choices":[${choice}]}`],
    ['streamed', `${delta({ content: '' })}data: {"choices":[${choice}]}\n\n${event({ choices: [] })}data: [DONE]\n\n`],
  ])('is a fault of its server, billed and not tried again: %s', async (model, text) => {
    await scripted(model, (_, { response }) => void response.end(text))
    expect(await chat(model)).toMatchObject({ status: 502, body: { error: { code: 'upstream_unreadable' } } })
    expect(await callsOf(model)).toMatchObject([{ status: 'failed' }])
  })

  test("is the model's broken call where the depth is in its arguments", async () => {
    await scripted('deep-call', () => callTool('cerca_hotel', deep))
    expect(await episodeOf('deep-call', { maxTurns: 1 })).toMatchObject({ status: 'failed' })
  })
})
