// Results as they leave the server: the leaderboard, exported files, and usage by key.

import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import MarkdownIt from 'markdown-it'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startRostrum, tempFolder } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'

const HOSTILE = 'a\u001b[2Jb\u009b31mc\u202ed\u2066e\u007ff\rg\u0007'
const ESCAPED = String.raw`a\u001b[2Jb\u009b31mc\u202ed\u2066e\u007ff`
const RAW_CONTROL = /(?![\t\n]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/u

const standIn = await startStandIn(({ model, messages }, { response }) => {
  if (model === 'hostile') return say(`Answer: ${HOSTILE}`)
  if (!messages.at(-1).content.includes('hard')) return say('Answer: yes')
  if (model === 'steady') return say('Answer: no')
  response.writeHead(400).end(JSON.stringify({ error: { message: 'Refused.' } }))
})
const rostrum = await startRostrum()
const folder = tempFolder()
for (const id of ['flaky', 'steady', 'hostile']) {
  await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price: { input: 1, output: 1 } })
}

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
  rmSync(folder, { recursive: true })
})

test('a model that errors where its rival fails does not rank above it', async () => {
  const questions = Array.from({ length: 10 }, (_, index) => ({
    question: index ? `easy ${index}` : 'hard',
    answer: 'yes',
  }))
  await rostrum.call('POST', '/v1/suites', { id: 'ten', questions })
  const { leaderboard, shared } = await rostrum.evaluate({ suite: 'ten', models: ['steady', 'flaky'], repetitions: 1 })
  expect(leaderboard).toMatchObject([
    { model: 'steady', rank: 1, mean: 1, ownMean: 0.9 },
    { model: 'flaky', rank: 1, mean: 1, errors: 1 },
  ])
  expect(shared).toEqual({ tasks: 9, samples: 9, plannedSamples: 10 })
})

test("the command says what scores rest on, and a rival's errors carry no model past --min-score", async () => {
  const flags = ['--model', 'steady', '--model', 'flaky', '--repetitions', '1', '--min-score', '0.95']
  const { code, stdout, stderr } = await rostrum.cli(['eval', 'ten', ...flags])
  expect(stdout).toContain('scored and costed on 9 of the 10 tasks')
  expect(stderr).toContain('steady scored 0.9 over all its graded episodes')
  expect(code).toBe(1)
})

describe('control characters', () => {
  let evaluation: { id: string; reportUrl: string }

  beforeAll(async () => {
    const questions = [
      { id: `q${HOSTILE}`, question: HOSTILE, answer: 'yes' },
      { id: 'plain', question: 'easy', answer: 'yes' },
    ]
    await rostrum.call('POST', '/v1/suites', { id: 'hostile', description: HOSTILE, questions })
    const texts = { name: HOSTILE, notes: `${HOSTILE} &#x202e;` }
    evaluation = await rostrum.evaluate({ suite: 'hostile', models: ['hostile', 'steady'], repetitions: 1, ...texts })
  })

  test.each(['html', 'md', 'csv', 'jsonl'])('are escapes in an exported .%s file and its charts', async (extension) => {
    const out = join(folder, extension, `report.${extension}`)
    await rostrum.cli(['report', evaluation.id, '--out', out])
    for (const name of readdirSync(join(folder, extension))) {
      expect(readFileSync(join(folder, extension, name), 'utf8').match(RAW_CONTROL)?.[0], name).toBeUndefined()
    }
    const file = readFileSync(out, 'utf8')
    expect(extension === 'md' ? new MarkdownIt().render(file) : file).toContain(ESCAPED)
  })

  test.each(['', '?format=csv', '?format=jsonl'])("are escapes in a link's %j", async (query) => {
    const text = await rostrum.call('GET', evaluation.reportUrl + query)
    expect(text.match(RAW_CONTROL)?.[0]).toBeUndefined()
    expect(text).toContain(ESCAPED)
  })

  test('are escapes in episodes, rollouts and --json, and parse to what was written', async () => {
    const texts = [
      await rostrum.call('GET', `/v1/evaluations/${evaluation.id}/episodes?format=jsonl`),
      await rostrum.call('GET', `/v1/rollouts?evaluation=${evaluation.id}`),
    ]
    for (const text of texts) {
      expect(text.match(RAW_CONTROL)?.[0]).toBeUndefined()
      const messages = text
        .trim()
        .split('\n')
        .flatMap((line) => JSON.parse(line).messages)
      expect(messages.map(({ content }) => content)).toContain(HOSTILE)
    }
    const { stdout } = await rostrum.cli(['evaluations', '--json'])
    expect(stdout.match(RAW_CONTROL)?.[0]).toBeUndefined()
    expect(JSON.parse(stdout).data.map(({ name }) => name)).toContain(HOSTILE)
  })
})

describe('usage by key', () => {
  const ids: Record<string, string> = {}

  beforeAll(async () => {
    for (const [label, name] of Object.entries({ shop: 'shop', old: 'old', first: 'twin', second: 'twin' })) {
      const { id, key } = await rostrum.call('POST', '/v1/keys', { name, scopes: ['chat'] })
      ids[label] = id
      const body = { model: 'steady', messages: [{ role: 'user', content: 'easy' }] }
      await rostrum.call('POST', '/v1/chat/completions', body, { key })
      if (label === 'shop') await rostrum.call('POST', '/v1/chat/completions', body)
    }
    for (const id of [ids.old, ids.first]) await rostrum.call('DELETE', `/v1/keys/${id}`)
  })

  test.each(['shop', 'old'])('finds the key %s by its name or its id', async (name) => {
    for (const key of [name, ids[name]]) {
      expect(await rostrum.all(`/v1/calls?key=${key}`)).toMatchObject([{ key: ids[name] }])
      expect(await rostrum.all(`/v1/usage?key=${key}`)).toMatchObject([{ group: 'steady', calls: 1 }])
    }
  })

  test("finds the server's own key as admin", async () => {
    expect(await rostrum.all('/v1/usage?by=key&key=admin')).toMatchObject([{ group: 'admin' }])
  })

  test.each(['calls', 'usage'])('/v1/%s refuses a name that is unknown or shared', async (route) => {
    const unknown = await rostrum.request('GET', `/v1/${route}?key=shpo`)
    expect(unknown).toMatchObject({ status: 404, body: { error: { code: 'key_not_found' } } })
    const { status, body } = await rostrum.request('GET', `/v1/${route}?key=twin`)
    expect([status, body.error.code]).toEqual([422, 'ambiguous_key'])
    expect(body.error.message).toContain(`${ids.first} (revoked)`)
    expect(body.error.message).toContain(ids.second)
  })

  test('the command takes a name, and shows names', async () => {
    expect((await rostrum.cli(['usage', '--key', 'shop'])).stdout).toMatch(/steady +1 /)
    const { stdout } = await rostrum.cli(['usage', '--by', 'key'])
    expect(stdout).toMatch(new RegExp(`${ids.shop} +shop +1 `))
    expect(stdout).toMatch(new RegExp(`${ids.old} +old \\(revoked\\) +1 `))
  })
})

test('an evaluation of more tasks than a report can hold is refused, and a part of the suite is not', async () => {
  const questions = Array.from({ length: 30_001 }, (_, index) => ({ id: `q${index}`, question: 'easy', answer: 'yes' }))
  await rostrum.call('POST', '/v1/suites', { id: 'huge', questions })
  const request = { suite: 'huge', models: ['baseline/reference'], repetitions: 1 }
  const { status, body } = await rostrum.request('POST', '/v1/evaluations', request)
  expect([status, body.error?.code]).toEqual([422, 'too_many_tasks'])
  expect(body.error.message).toContain('at most 30000 tasks, not 30001')
  expect((await rostrum.evaluate({ ...request, tasks: ['q7'] })).leaderboard[0].mean).toBe(1)
})
