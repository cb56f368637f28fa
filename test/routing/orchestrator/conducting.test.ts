import OpenAI from 'openai'
import { beforeAll, describe, expect, test } from 'vitest'
import { ask, BIG, failWith, inTurn, namesOf, QUESTION, resultsOf, rows, useStage } from '../../support/orchestrator.ts'
import { callTool, callTools, say } from '../../support/stand-in.ts'

const stage = useStage()
const { orchestrator, chat, sent } = stage
const tool = (name) => ({ type: 'function', function: { name, parameters: { type: 'object', properties: {} } } })
const total = (calls) => calls.reduce((sum, { costUsd }) => sum + costUsd, 0)
const untilClosing = (reply) => (body) => (body.tools ? reply() : say('My best guess.'))

beforeAll(async () => {
  await stage.rostrum.call('POST', '/v1/documents', { id: 'ferry', text: 'The ferry is called Marigold.' })
  await stage.rostrum.call('PATCH', '/v1/tools/local_search', { pricePerCallUsd: 0.0001 })
})

describe('the default format', () => {
  test('offers experts under aliases, and the ledger sums to the cost', async () => {
    const both = callTools(['local_search', { query: 'ferry' }], ['expert-1', { question: 'Which ferry?' }])
    stage.scripts = { lead: inTurn(both, say('Marigold')), [BIG]: () => say('Probably Marigold') }
    const preferences = { cost: 0.5, tools: { small: 1 }, note: 'Be brief.' }
    const { body, message, calls } = await chat(await orchestrator({ tools: ['local_search'] }), { preferences })

    expect([body.model, message.content, body.stopped]).toEqual(['lead', 'Marigold', undefined])
    const [first, second] = sent('lead')
    expect(namesOf(first)).toEqual(['expert-1', 'expert-2', 'local_search', 'call_expert'])
    expect(first.tools[0].function.description).toMatch(/good at proofs\. Price: \$20 .* \$80 .*not measured yet/)
    expect(first.tools[2].function.description).toContain('$0.00010 a call')
    expect(JSON.stringify(first)).not.toMatch(/acme/i)
    expect(first.messages[0].content).toMatch(/cost low matters a good deal.*Using expert-2 matters most.*Be brief\./)
    expect(resultsOf(second)).toEqual(['The ferry is called Marigold.\n(Source: ferry)', 'Probably Marigold'])
    expect(sent(BIG)[0].messages).toEqual([{ role: 'user', content: 'Which ferry?' }])

    expect(rows(calls)).toEqual(['conductor lead', 'tool local_search', `expert ${BIG}`, 'conductor lead'])
    const [one, expert, two] = stage.standIn.exchanges.map(({ usage }) => usage)
    const microUsd =
      one.total_tokens + two.total_tokens + 20 * expert.prompt_tokens + 80 * expert.completion_tokens + 100
    expect(body.usage.cost).toBeCloseTo(microUsd / 1e6, 9)
    expect(total(calls)).toBeCloseTo(microUsd / 1e6, 9)

    await chat(await orchestrator())
    expect(sent('lead').at(-1).tools[0].function.description).toMatch(/Mean latency: (under )?[\d.]+ s/)
  })

  test("streams a hand-over, with what was found and the caller's tools", async () => {
    stage.scripts = {
      lead: inTurn(callTool('local_search', { query: 'ferry' }), callTool('call_expert', { expert: 'expert-1' })),
      [BIG]: () => callTool('book', { ferry: 'Marigold' }),
    }
    const client = new OpenAI({ baseURL: `${stage.rostrum.url}/v1`, apiKey: stage.rostrum.key })
    const model = await orchestrator({ tools: ['local_search'] })
    const stream = client.chat.completions.stream({ model, messages: QUESTION, tools: [tool('book')] } as never)
    const completion = await stream.finalChatCompletion()
    expect(completion.model).toBe(BIG)
    expect(completion.choices[0].message.tool_calls).toMatchObject([
      { function: { name: 'book', arguments: '{"ferry":"Marigold"}' } },
    ])
    const [handed] = sent(BIG)
    expect([handed.stream, namesOf(handed), handed.messages.length]).toEqual([true, ['book'], 1])
    expect(handed.messages[0].content).toContain('The ferry is called Marigold.')
  })

  test("returns the caller's calls, even under the name of one of ours, and streams nothing of the inner work", async () => {
    const mixed = {
      ...callTools(['rostrum_local_search', { query: 'ferry' }], ['local_search', {}]),
      content: 'Let me see.',
    }
    stage.scripts = { lead: inTurn(mixed, callTool('local_search', { theirs: true })) }
    const model = await orchestrator({ tools: ['local_search'] })
    const { body, calls } = await chat(model, { tools: [tool('local_search')], stream: true })
    expect(resultsOf(sent('lead')[1])).toEqual([
      expect.stringContaining('Marigold'),
      expect.stringContaining('not run'),
    ])
    expect(body).toContain('{\\"theirs\\":true}')
    expect(body).not.toMatch(/rostrum_local_search|Let me see/)
    expect(calls).toHaveLength(3)
  })

  test('goes on after an expert fails, without learning who it was', async () => {
    const handTo = (expert) => callTool('call_expert', { expert })
    stage.scripts = {
      lead: inTurn(ask('expert-1'), handTo('expert-1'), handTo('expert-2')),
      [BIG]: failWith(401, 'Bad key'),
    }
    const { message } = await chat(await orchestrator())
    expect(message.content).toBe('small says hello')
    expect(resultsOf(sent('lead')[2])).toEqual(Array(2).fill(expect.stringContaining('expert-1 is not answering')))
    expect(JSON.stringify(sent('lead'))).not.toContain(BIG)
  })

  test('tells a conductor what was wrong, and gives up on one that emits only rubbish', async () => {
    const rubbish = [callTool('teleport', {}), callTool('expert-1', '{"question": '), say('')]
    stage.scripts = { lead: inTurn(rubbish[0], callTool('call_expert', { expert: 'gpt' }), say('Recovered.')) }
    const model = await orchestrator()
    expect((await chat(model)).message.content).toBe('Recovered.')
    expect(resultsOf(sent('lead')[2])).toEqual([
      expect.stringContaining('no tool "teleport"'),
      expect.stringContaining('expert-2'),
    ])

    stage.scripts = { lead: inTurn(...rubbish, rubbish[0]) }
    const { body, message, calls } = await chat(model)
    expect(body.stopped.reason).toBe('unusable_replies')
    expect([message.content, message.tool_calls]).toEqual([expect.stringContaining('There is no answer'), undefined])
    expect(rows(calls)).toEqual(Array(4).fill('conductor lead'))
  })

  test("a conductor's own fault is the request's", async () => {
    stage.scripts = { lead: failWith(401, 'Bad key') }
    const { status, body } = await chat(await orchestrator())
    expect([status, body.error.message]).toEqual([502, expect.stringContaining('lead')])
  })
})

describe('limits', () => {
  test('at the turn limit it answers from what it has found, and says why', async () => {
    stage.scripts = { lead: untilClosing(ask('expert-2')) }
    const model = await orchestrator({ maxTurns: 2 })
    const { body, message } = await chat(model)
    expect([message.content, body.stopped.reason]).toEqual(['My best guess.', 'turn_limit'])
    expect(sent('small')).toHaveLength(2)
    expect(sent('lead').at(-1).messages.at(-1).content).toContain('small says hello')
    expect((await chat(model, { stream: true })).body).toContain('limit of 2 turns')

    stage.scripts = { lead: ask('expert-2') }
    expect((await chat(model)).message).toMatchObject({ content: 'small says hello' })
  })

  test.each([0.001, 0.004, 0.007, 0.02, 0.05])(
    'a ceiling of $%s holds, and leaves room for an answer',
    async (maxCostUsd) => {
      // Each is billed as much as a server could bill: a token for each byte, and the whole output cap.
      const billedAtMost = (script) => (body) => ({
        message: script(body),
        usage: { prompt_tokens: JSON.stringify([body.messages, body.tools]).length, completion_tokens: 100 },
      })
      stage.scripts = {
        lead: billedAtMost(untilClosing(ask('expert-1'))),
        [BIG]: billedAtMost(() => say('Long. '.repeat(1000))),
      }
      const { body, message, calls } = await chat(await orchestrator(), { constraints: { maxCostUsd } })
      expect([message.content, body.stopped.reason]).toEqual(['My best guess.', 'cost_limit'])
      expect(total(calls)).toBeLessThanOrEqual(maxCostUsd)
      expect(sent(BIG).length > 0).toBe(maxCostUsd >= 0.02)
    },
  )

  test('a ceiling that no call fits is refused', async () => {
    const { status, calls } = await chat(await orchestrator({ constraints: { maxCostUsd: 1e-5 } }), {
      constraints: { maxCostUsd: 1 },
    })
    expect([status, calls]).toEqual([422, []])
  })

  test('a conductor whose context overflows answers from shorter notes', async () => {
    const overflow = failWith(
      400,
      "This model's maximum context length is 4096 tokens. However, your messages resulted in 9000 tokens.",
    )
    stage.scripts = { lead: inTurn(ask('expert-2'), overflow, say('In short.')), small: () => say('x'.repeat(30_000)) }
    const { body, message } = await chat(await orchestrator())
    expect([message.content, body.stopped.reason]).toEqual(['In short.', 'context_limit'])
    expect(JSON.stringify(sent('lead').at(-1)).length).toBeLessThan(5000)
  })

  test('localOnly holds through an orchestrator and a router inside it', async () => {
    await stage.rostrum.call('POST', '/v1/models', { id: 'auto', kind: 'router', models: [BIG, 'small'] })
    const inner = await orchestrator({ models: [BIG, 'auto'] })
    stage.scripts = { lead: inTurn(ask('expert-1'), ask('expert-2'), ask('expert-1'), ask('expert-2'), say('Done.')) }
    const { message, calls } = await chat(await orchestrator({ models: [BIG, inner] }), {
      constraints: { localOnly: true },
    })
    expect(message.content).toBe('Done.')
    expect(new Set(sent('lead').flatMap(namesOf))).toEqual(new Set(['expert-2', 'call_expert']))
    expect([sent(BIG), rows(calls).filter((row) => row.startsWith('expert'))]).toEqual([[], ['expert small']])
    expect((await chat(await orchestrator({ conductor: BIG }), { constraints: { localOnly: true } })).status).toBe(422)
  })

  test.each([
    [{ tools: ['web_search'] }, 'Tavily or SearXNG'],
    [{ prompts: { sistem: 'Hello' } }, 'system'],
    [{ models: ['baseline/idle'] }, 'scripted'],
    [{ format: 'orchestrator-8b', models: [] }, '1 to 4 models'],
  ])('refuses %j', (fields, remedy) => expect(orchestrator(fields)).rejects.toThrow(remedy))
})

describe('orchestrator-8b', () => {
  const format = 'orchestrator-8b'

  test('questions: the chosen models write the query, the code and the answer', async () => {
    stage.scripts = {
      lead: inTurn(
        callTool('search', { model: 'search-2' }),
        callTool('answer', { model: 'oracle' }),
        callTool('enhance_reasoning', { model: 'reasoner-3' }),
        callTool('answer', { model: 'answer-1' }),
      ),
      small: inTurn(say('I would try <query>ferry</query>'), say('```js\nconsole.log(6 * 7)\n```')),
    }
    const model = await orchestrator({
      format,
      tools: ['local_search', 'code_interpreter'],
      prompts: { questions: 'Conduct.' },
    })
    const { body, calls } = await chat(model)
    expect(body.model).toBe(BIG)
    const [first, second, third, fourth] = sent('lead')
    expect(namesOf(first)).toEqual(['search', 'enhance_reasoning', 'answer'])
    const { properties, required } = first.tools[2].function.parameters
    expect(required).toEqual(['model'])
    expect(properties.model.description).toMatch(
      /answer-1, answer-2, answer-math-1, answer-math-2.*answer-2: Good at small talk.*answer-1 \| \$20 \| \$80 \| /s,
    )
    expect(sent('lead').map(({ messages }) => messages.map(({ role }) => role))).toEqual(
      Array(4).fill(['system', 'user']),
    )
    expect(first.messages[0].content).toMatch(/^Conduct\./)
    expect(second.messages[1].content).toBe(
      'Problem: What is the ferry called?\n\nDocuments:\n\nThe ferry is called Marigold.\n(Source: ferry)',
    )
    expect(third.messages[1].content).toContain('must be one of answer-1')
    expect(fourth.messages[1].content).toMatch(/console\.log\(6 \* 7\)\n```\nOutput:\n42$/)
    expect(sent(BIG)[0].messages[0].content).toMatch(/Marigold.*42/s)
    expect(rows(calls).filter((row) => row !== 'conductor lead')).toEqual([
      'expert small',
      'tool local_search',
      'expert small',
      'tool code_interpreter',
      `expert ${BIG}`,
    ])
  })

  test('questions: rubbish and the turn limit end it too', async () => {
    stage.scripts = { lead: untilClosing(() => callTool('search', { model: 'search-1' })) }
    const model = await orchestrator({ format, maxTurns: 4 })
    expect((await chat(model)).body.stopped.reason).toBe('turn_limit')
    stage.scripts = { lead: untilClosing(() => callTool('search', { model: 7 })) }
    expect((await chat(model)).body.stopped.reason).toBe('unusable_replies')
  })

  test("with the caller's tools: the expert replaces the turn, and alone may give up", async () => {
    const policy =
      'Be kind. Transfer the user to a human agent if you are stuck. To do so, call transfer_to_human_agents.'
    const request = {
      messages: [{ role: 'system', content: policy }, ...QUESTION],
      tools: [tool('book'), tool('transfer_to_human_agents')],
    }
    stage.scripts = {
      lead: inTurn(
        callTool('call_expert', { expert: 'expert-3' }),
        say('<think>Easy.</think>\n<message>Hello!</message>'),
      ),
    }
    const model = await orchestrator({ format })
    expect((await chat(model, request)).message.content).toBe('small says hello')
    expect(namesOf(sent('lead')[0])).toEqual(['book', 'call_expert'])
    expect(sent('lead')[0].messages[0].content).toMatch(
      /^Be kind\. Transfer the user to an expert if you are stuck\. To call on an expert, use call_expert\.\n/,
    )
    expect(sent('small')[0]).toMatchObject(request)
    expect((await chat(model, request)).message.content).toBe('Hello!')
  })
})
