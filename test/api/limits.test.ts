import { afterAll, beforeAll, expect, test } from 'vitest'
import { startRostrum } from '../support/server.ts'

let rostrum: Awaited<ReturnType<typeof startRostrum>>

beforeAll(async () => {
  rostrum = await startRostrum()
})
afterAll(() => rostrum?.stop())

const times = (count, json) => `[${Array(count).fill(json)}]`
const weights = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`tool${index}`, 1]))
const QUESTION = '{"question":"Why?","answer":"So."}'
const device = { id: 'box', kind: 'device' }

test.each([
  ['a long text', '/v1/keys', { name: 'x'.repeat(201), scopes: ['read'] }, 'too_long', /"name" has more than 200 char/],
  ['a long list', '/v1/models', { id: 'r', kind: 'router', models: Array(65).fill('a') }, 'too_many', /than 64 items/],
  ['a long id', '/v1/suites', { id: 'x'.repeat(101), source: '1' }, 'too_long', /"id" has more than 100/],
  ['a long module', '/v1/suites/check', { source: 'x'.repeat(4_000_001) }, 'too_long', /4000000.*host the suite/],
  ['long params', '/v1/models', { ...device, params: { stop: 'x'.repeat(100_000) } }, 'too_long', /"params" has more/],
  [
    'a long name of a field',
    '/v1/rewards',
    { rollouts: [{ passed: true }], preferences: { tools: { ['x'.repeat(201)]: 1 } } },
    'too_long',
    /The name "preferences.tools.x+" has more than 200/,
  ],
  [
    'many weights',
    '/v1/rewards',
    { rollouts: [{ passed: true }], preferences: { tools: weights(1001) } },
    'too_many',
    /"preferences.tools" has more than 1,000 weights/,
  ],
  ['many questions', '/v1/suites', `{"id":"q","questions":${times(100_001, QUESTION)}}`, 'too_many', /"questions" has/],
  ['many values', '/v1/chat/completions', `{"other":${times(600_000, '{}')}}`, 'too_many', /1000000 items and fields/],
  ['deep brackets', '/v1/chat/completions', '['.repeat(5_000_000), 'too_deep', /100 levels/],
])('a body with %s is a 422 that states the limit', async (_name, path, body, code, message) => {
  expect(await rostrum.request('POST', path, body)).toMatchObject({
    status: 422,
    body: { error: { code, message: expect.stringMatching(message) } },
  })
})

test('the last of 1,000 weights counts', async () => {
  const rollouts = [{ passed: true, toolCalls: { tool999: 1 } }, { passed: true }]
  const { rewards } = await rostrum.call('POST', '/v1/rewards', { rollouts, preferences: { tools: weights(1000) } })
  expect(rewards).toEqual([1, 0])
})

test('models nest 8 deep, even where the inner ones are also named at the top', async () => {
  const models = ['baseline/idle']
  const nest = () => rostrum.request('POST', '/v1/models', { id: `level-${models.length}`, kind: 'router', models })
  while (models.length <= 8) models.push((await nest()).body.id)
  expect(models.at(-1)).toBe('level-8')
  expect(await nest()).toMatchObject({ status: 422, body: { error: { code: 'models_too_deep' } } })
})

test('brackets and commas inside a text count for nothing', async () => {
  const text = `\\"${'[,'.repeat(200)}\\`
  const { id } = await rostrum.call('POST', '/v1/documents', { text, title: text })
  expect(await rostrum.call('GET', `/v1/documents/${id}`)).toMatchObject({ text, title: text })
})

test('a large body that is wrong throughout is refused for its first fault', async () => {
  const { status, body } = await rostrum.request('POST', '/v1/suites', `{"id":"q","questions":${times(99_000, '7')}}`)
  expect([status, body.error.param]).toEqual([400, 'questions[0]'])
})

test('half a character is stored as U+FFFD, and a whole one as it is', async () => {
  const questions = '[{"id":"a\\ud83d","question":"\\ud83d\\ude00 \\\\ud83d?","answer":"1"}]'
  await rostrum.call('POST', '/v1/suites', `{"id":"halves","questions":${questions}}`)
  expect(await rostrum.all('/v1/suites/halves/tasks')).toMatchObject([{ id: 'a\ufffd', prompt: '😀 \\ud83d?' }])
})

test('names that JavaScript, SQL or a URL treats specially are ids like any other', async () => {
  const ids = ['__proto__', 'constructor', 'a\u0000b', 'a\u0000c', "'%_", '../?#']
  const questions = ids.map((id) => ({ id, question: 'Why?', answer: 'So.', category: id }))
  const suite = await rostrum.call('POST', '/v1/suites', { id: 'constructor', questions })
  expect(Object.keys(suite.splits).sort()).toEqual(ids.toSorted())
  const evaluation = await rostrum.evaluate({ suite: suite.id, models: ['baseline/idle'], repetitions: 1 })
  expect(evaluation.tasks.map(({ task }) => task).sort()).toEqual(ids.toSorted())
  expect((await rostrum.episodes(evaluation.id)).map(({ task }) => task).sort()).toEqual(ids.toSorted())
  expect((await rostrum.request('GET', evaluation.reportUrl)).status).toBe(200)
})

test('an odd id in any path is refused in a few words', async () => {
  const { paths } = await rostrum.call('GET', '/openapi.json')
  for (const [pattern, operations] of Object.entries(paths).filter(([path]) => path.includes('{'))) {
    for (const method of Object.keys(operations)) {
      for (const id of ['x'.repeat(10_000), '%00', '%ED%A0%80', '%', '__proto__']) {
        const { status, body } = await rostrum.request(method.toUpperCase(), pattern.replace(/\{\w+\}/g, id))
        const asked = `${method} ${pattern} ${id.slice(0, 12)}`
        expect([400, 401, 404], asked).toContain(status)
        expect(body.error?.message.length ?? 0, asked).toBeLessThan(1000)
      }
    }
  }
})

test('each pattern in /openapi.json is one that any language can read', async () => {
  const patterns = []
  JSON.stringify(await rostrum.call('GET', '/openapi.json'), (name, value) => {
    if (name === 'pattern') patterns.push(value)
    return value
  })
  expect(patterns).not.toEqual([])
  // A regular expression's flags would be written after it, as if they were a part of it.
  expect(patterns.filter((pattern) => /\/[a-z]+$|\\p\{/.test(pattern))).toEqual([])
})

test('a body that is not UTF-8 is refused, and nothing garbled is stored', async () => {
  const body = Buffer.from(JSON.stringify({ name: 'caffè', scopes: ['chat'] }), 'latin1')
  const headers = { authorization: `Bearer ${rostrum.key}` }
  const response = await fetch(`${rostrum.url}/v1/keys`, { method: 'POST', headers, body })
  expect([response.status, (await response.json()).error.message]).toEqual([400, expect.stringContaining('UTF-8')])
  expect((await rostrum.all('/v1/keys')).filter(({ name }) => name.startsWith('caff'))).toEqual([])
})
