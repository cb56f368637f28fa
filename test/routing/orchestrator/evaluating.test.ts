import { beforeAll, expect, test } from 'vitest'
import { ask, BIG, failWith, inTurn, namesOf, QUESTION, resultsOf, rows, useStage } from '../../support/orchestrator.ts'
import { until } from '../../support/server.ts'
import { callTool, callTools, say } from '../../support/stand-in.ts'

const stage = useStage()
const { orchestrator, chat, sent } = stage

beforeAll(async () => {
  await stage.rostrum.call('POST', '/v1/documents', { id: 'ferry', text: 'The ferry is called Marigold.' })
  const questions = [{ question: 'What is the ferry called?', answer: 'Marigold' }]
  await stage.rostrum.call('POST', '/v1/suites', { id: 'ferry', questions })
})

const searching = (body) => {
  if (resultsOf(body).length > 0) return say(`Answer: ${resultsOf(body)[0].match(/called (\w+)/)[1]}`)
  return body.tools ? callTool('local_search', { query: 'ferry' }) : say('Answer: no idea')
}

test('a plain model passes with the tools that it fails without', async () => {
  stage.scripts = { small: searching }
  const evaluate = (fields) => stage.rostrum.evaluate({ suite: 'ferry', models: ['small'], repetitions: 1, ...fields })
  expect((await evaluate({})).leaderboard[0].mean).toBe(0)
  const { id, leaderboard } = await evaluate({ tools: ['local_search'] })
  expect([leaderboard[0].mean, namesOf(sent('small').at(-1))]).toEqual([1, ['local_search']])
  expect(rows(await stage.rostrum.all(`/v1/calls?evaluation=${id}`))).toEqual([
    'agent small',
    'tool local_search',
    'agent small',
  ])
})

test('the report says who did the work, and flags a leaning', async () => {
  stage.scripts = { lead: (body) => (resultsOf(body).length > 0 ? say('Answer: Marigold') : ask('expert-1')()) }
  const models = [await orchestrator({ models: [BIG, 'lead'] })]
  const { reportUrl } = await stage.rostrum.evaluate({ suite: 'ferry', models, repetitions: 10 })
  const page = (await stage.rostrum.request('GET', reportUrl)).body.replace(/<style.*?<\/style>|<[^>]*>/gs, '')
  expect(page).toContain('10 delegations and 0 tool calls')
  expect(page).toContain(`favours the most expensive model: ${BIG} took 100% of its delegations`)
  expect(page).not.toContain('favours its own family')
})

test('cards are written by rule or by a writer, and reach the conductor', async () => {
  const { rostrum } = stage
  await rostrum.call('POST', '/v1/models', { id: 'new-7b', baseUrl: stage.standIn.url })
  expect((await rostrum.request('POST', '/v1/models/new-7b/card')).body.error.code).toBe('no_results')
  const questions = Array.from({ length: 16 }, (_, index) => ({
    question: `Say ${index}.`,
    answer: index < 12 ? 'yes' : 'no',
  }))
  await rostrum.call('POST', '/v1/suites', { id: 'nods', description: 'Yes or no.', questions })
  stage.scripts = { 'new-7b': () => say('Answer: yes'), small: () => say('new-7b agrees with anything.') }
  await rostrum.evaluate({ suite: 'nods', models: ['new-7b'], repetitions: 1 })

  expect((await rostrum.cli(['models', 'card', 'new-7b'])).stdout).toContain(
    'Scored 75% on 16 tasks of nods (Yes or no).',
  )
  const written = await rostrum.call('POST', '/v1/models/new-7b/card', { writer: 'small' })
  expect(written).toMatchObject({ card: 'this model agrees with anything.', episodes: 16 })
  expect(written.costUsd).toBeGreaterThan(0)
  const prompt = sent('small')[0].messages[0].content
  expect([prompt.match(/Grade: passed/g).length, prompt.match(/Grade: failed/g).length]).toEqual([6, 4])
  await chat(await orchestrator({ models: ['new-7b'] }))
  expect(sent('lead')[0].tools[0].function.description).toContain('agrees with anything')
})

test("a writer is sent nothing of a suite's private version, even once the suite is public", async () => {
  const { rostrum } = stage
  await rostrum.call('POST', '/v1/models', { id: 'examined', baseUrl: stage.standIn.url })
  for (const [question, isPrivate] of [
    ['The hidden question?', true],
    ['The open question?', false],
  ]) {
    await rostrum.call('POST', '/v1/suites', {
      id: 'exam',
      private: isPrivate,
      questions: [{ id: question, question, answer: 'yes' }],
    })
    await rostrum.evaluate({ suite: 'exam', models: ['examined'], repetitions: 1 })
  }
  expect(await rostrum.call('POST', '/v1/models/examined/card', { writer: 'small' })).toMatchObject({ episodes: 2 })
  expect(sent('small')[0].messages[0].content.match(/The \w+ question/g)).toEqual(['The open question'])
})

test('after a crash only the call in flight is repeated, and what failed stays failed', async () => {
  const { rostrum } = stage
  const work = callTools(
    ['local_search', { query: 'ferry' }],
    ['expert-1', { question: '?' }],
    ['expert-2', { question: '?' }],
  )
  stage.scripts = {
    lead: inTurn(work, () => undefined, searching),
    [BIG]: inTurn(failWith(401, 'Bad key'), say('Back.')),
  }
  const models = [await orchestrator({ tools: ['local_search'] })]
  const { id } = await rostrum.call('POST', '/v1/evaluations', {
    suite: 'ferry',
    models,
    repetitions: 1,
    constraints: { maxCostUsd: 1 },
  })
  await until(() => sent('lead').length === 2)
  await rostrum.kill()
  await rostrum.start()

  expect((await rostrum.finished(id)).leaderboard[0].mean).toBe(1)
  expect(['lead', BIG, 'small'].map((model) => sent(model).length)).toEqual([3, 1, 1])
  expect(resultsOf(sent('lead')[2])).toEqual(resultsOf(sent('lead')[1]))
  const calls = await rostrum.all(`/v1/calls?evaluation=${id}`)
  expect(calls.filter(({ model }) => model === 'local_search')).toHaveLength(1)
  const [episode] = await rostrum.episodes(id)
  const { decisions } = await rostrum.call('GET', `/v1/episodes/${episode.id}`)
  expect(decisions.map(({ chose }) => chose)).toEqual(['local_search', BIG, 'small'])
})

test('on a suite with tools, a hand-over plays the turn and the inner work stays out of the history', async () => {
  stage.scripts = {
    lead: () => callTool('call_expert', { expert: 'expert-2' }),
    small: (body) => (resultsOf(body).length > 0 ? say('Fatto.') : callTool(namesOf(body)[0], {})),
  }
  const [{ id: task }] = await stage.rostrum.all('/v1/suites/viaggi/tasks')
  const { id } = await stage.rostrum.evaluate({
    suite: 'viaggi',
    tasks: [task],
    models: [await orchestrator()],
    repetitions: 1,
  })
  const [episode] = await stage.rostrum.episodes(id)
  const { messages, calls } = await stage.rostrum.call('GET', `/v1/episodes/${episode.id}`)
  expect([episode.status, episode.turns]).toEqual(['failed', 2])
  expect(JSON.stringify(messages)).not.toContain('call_expert')
  expect(rows(calls)).toEqual(['conductor lead', 'expert small', 'conductor lead', 'expert small'])
})

test('a budget refuses a tool without a price before anything is spent', async () => {
  await stage.rostrum.call('POST', '/v1/tools', { kind: 'tavily', url: stage.standIn.url, apiKey: 'key' })
  const models = [await orchestrator({ tools: ['web_search'] })]
  const { status, body } = await stage.rostrum.request('POST', '/v1/evaluations', {
    suite: 'ferry',
    models,
    budgetUsd: 1,
  })
  expect([status, body.error.message]).toEqual([422, expect.stringContaining('"web_search" has no price')])
})

test("under a key's budget, the conductor goes on without an expert that has no price", async () => {
  const { rostrum } = stage
  await rostrum.call('POST', '/v1/models', { id: 'unpriced', baseUrl: stage.standIn.url })
  const { key } = await rostrum.call('POST', '/v1/keys', { name: 'capped', scopes: ['chat'], budgetUsd: 1 })
  stage.scripts = { lead: inTurn(ask('expert-1'), say('Marigold.')) }
  const body = { model: await orchestrator({ models: ['unpriced'] }), messages: QUESTION }
  const { choices } = await rostrum.call('POST', '/v1/chat/completions', body, { key })
  expect([choices[0].message.content, sent('unpriced')]).toEqual(['Marigold.', []])
})
