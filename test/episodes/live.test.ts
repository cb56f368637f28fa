import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { readTaskFile } from '../../src/cli/files/tasks.ts'
import { messages, refuse, useScriptedServer } from '../support/scripted.ts'
import { tempFolder, until } from '../support/server.ts'
import { say } from '../support/stand-in.ts'

const stage = useScriptedServer({ input: 1000, output: 1000 })

/** Each call costs two cents. */
const usage = { prompt_tokens: 10, completion_tokens: 10 }
const newKey = (fields = {}) => stage.rostrum.call('POST', '/v1/keys', { name: 'app', scopes: ['chat'], ...fields })
const named = (name) => ({ 'x-rostrum-episode': name })
const ask = ({ key }, headers, fields = {}) => stage.chat('one', { max_tokens: 10, ...fields }, { key, headers })
const report = ({ key }, body) => stage.rostrum.request('POST', '/v1/outcomes', body, { key })
const episodesOf = ({ id }, query = '') => stage.rostrum.all(`/v1/episodes?key=${id}${query}`)
const detail = ({ id }) => stage.rostrum.call('GET', `/v1/episodes/${id}`)

beforeAll(async () => {
  for (const id of ['one', 'two', 'three']) await stage.scripted(id, () => ({ message: say('Fine.'), usage }))
  await stage.scripted('down', (_, { response }) => refuse(response, 400, { message: 'No.' }))
  await stage.rostrum.call('POST', '/v1/models', { id: 'both', kind: 'cascade', models: ['one', 'two', 'three'] })
})

describe('live episodes', () => {
  test('calls with one name under one key are one episode, whose sums are those of the ledger', async () => {
    const [app, other] = [await newKey(), await newKey()]
    await ask(app, named('order 7'))
    await ask(app, named('order 7'), { model: 'both', stream: true })
    const viaMessages = { model: 'one', max_tokens: 10, messages }
    await stage.rostrum.call('POST', '/v1/messages', viaMessages, { key: app.key, headers: named('order 7') })
    await ask(other, named('order 7'))
    await ask(app, {})

    const [episode, ...rest] = await episodesOf(app)
    expect(rest).toEqual([])
    expect(episode).toMatchObject({ name: 'order 7', model: 'one', status: 'ungraded', turns: 3, costUsd: 0.08 })
    expect(episode.models.toSorted()).toEqual(['one', 'two'])
    const shown = await detail(episode)
    expect(shown.calls).toHaveLength(4)
    expect(shown.latencyMs).toBe(shown.calls.reduce((sum, call) => sum + call.latencyMs, 0))
    expect(shown).not.toHaveProperty('messages')
    expect(await stage.rostrum.all('/v1/episodes?name=order%207')).toHaveLength(2)
    expect(await episodesOf(app, '&model=two')).toHaveLength(1)
    expect(await episodesOf(app, '&model=three')).toEqual([])
    expect((await stage.rostrum.request('GET', `/v1/episodes/${episode.id}`, undefined, { key: app.key })).status).toBe(
      403,
    )
  })

  test("clients' own session headers name an episode, and Rostrum's stands over them", async () => {
    const app = await newKey()
    const headers = [
      'x-session-id',
      'session-id',
      'x-claude-code-session-id',
      'x-litellm-session-id',
      'Helicone-Session-Id',
    ]
    for (const header of headers) await ask(app, { [header]: 'session' })
    await ask(app, { 'x-session-id': 'session', ...named('job') })
    expect((await ask(app, { 'x-session-id': 'x'.repeat(1001) })).status).toBe(200)
    expect((await ask(app, named('x'.repeat(1001)))).body.error.code).toBe('too_long')
    expect((await episodesOf(app)).map(({ name, turns }) => [name, turns])).toEqual([
      ['job', 1],
      ['session', 5],
    ])
  })

  test('a name in UTF-8 is the same in an outcome, and one in Latin-1 is refused', async () => {
    const app = await newKey()
    await ask(app, named(Buffer.from('città').toString('latin1')))
    expect((await ask(app, named('città'))).body.error.message).toContain('not UTF-8')
    await report(app, { episode: 'città', passed: true })
    expect(await episodesOf(app)).toMatchObject([{ name: 'città', turns: 1, status: 'passed' }])
  })

  test.for([
    ["a key's limit", { maxEpisodeCostUsd: 0.5 }, 'x-session-id', {}],
    ['maxCostUsd', {}, 'x-rostrum-episode', { constraints: { maxCostUsd: 0.5 } }],
  ])(
    '%s stops a runaway loop, with calls at once too, and leaves the next episode alone',
    async ([, limits, header, fields]) => {
      const app = await newKey(limits)
      const turn = (name) => ask(app, { [header]: name }, fields)
      await Promise.all(Array.from({ length: 40 }, () => turn('loop')))
      const refused = await until(async () => (await turn('loop')).body.error)
      expect(refused).toMatchObject({
        code: 'constraints_unmet',
        message: expect.stringMatching(/episode "loop" has .* of \$0.50/),
      })
      const [{ costUsd }] = await episodesOf(app)
      expect(costUsd).toBeGreaterThan(0.1)
      expect(costUsd).toBeLessThanOrEqual(0.5)
      expect((await turn('next')).status).toBe(200)
    },
  )

  test("under a client's own session header, maxCostUsd is still for one request", async () => {
    const app = await newKey()
    for (let turn = 0; turn < 26; turn++) await ask(app, { 'x-session-id': 's' }, { constraints: { maxCostUsd: 0.5 } })
    expect(await episodesOf(app)).toMatchObject([{ turns: 26, costUsd: 0.52 }])
  })
})

describe('outcomes', () => {
  test('they go by name or by any id of a request, and a later one replaces an earlier one', async () => {
    const app = await newKey()
    const inNamed = await ask(app, named('42'))
    const alone = await ask(app, {}, { model: 'both' })
    const response = await stage.rostrum.call('POST', '/v1/responses', { model: 'one', input: 'Hi' }, { key: app.key })
    const saved = await report(app, [
      { episode: 42, passed: true },
      { request: inNamed.headers.get('x-request-id'), passed: false, reason: 'Refunded twice.' },
      { request: alone.body.id, passed: true },
      { request: response.id, passed: false },
    ])
    expect(saved.body).toEqual({ saved: 4 })
    expect(await episodesOf(app, '&name=42')).toMatchObject([{ status: 'failed', reason: 'Refunded twice.' }])
    const [unnamed] = await episodesOf(app, '&status=passed')
    expect(unnamed).toMatchObject({ name: null, model: 'both', models: ['one', 'two'], turns: 1, costUsd: 0.04 })
    expect((await detail(unnamed)).calls).toHaveLength(2)
    await report(app, { episode: '42', passed: true })
    expect(await episodesOf(app, '&name=42')).toMatchObject([{ status: 'passed', reason: null }])
  })

  test("a key cannot report on another's episodes, and a list with one of those saves nothing", async () => {
    const [app, other] = [await newKey(), await newKey()]
    const theirs = await ask(other, named('theirs'))
    const unnamed = await ask(other, {})
    await ask(app, named('mine'))
    for (const foreign of [{ episode: 'theirs' }, { request: theirs.body.id }, { request: unnamed.body.id }]) {
      const { status, body } = await report(app, [
        { episode: 'mine', passed: true },
        { ...foreign, passed: false },
      ])
      expect([status, body.error.message]).toEqual([404, expect.stringContaining(Object.values(foreign)[0])])
    }
    expect((await report(stage.rostrum, { episode: 'theirs', passed: false })).status).toBe(404)
    expect([...(await episodesOf(app)), ...(await episodesOf(other))].map(({ status }) => status)).toEqual([
      'ungraded',
      'ungraded',
    ])
    expect((await report(app, { episode: 'mine', passed: 'yes' })).body.error.param).toBe('passed')
    expect((await report(app, { passed: true })).body.error.message).toContain('either "episode" or "request"')
  })

  test('an episode whose only request failed can be graded', async () => {
    const app = await newKey()
    expect((await ask(app, named('lost'), { model: 'down' })).status).toBe(400)
    await report(app, { episode: 'lost', passed: false })
    expect(await episodesOf(app)).toMatchObject([{ status: 'failed', turns: 0, costUsd: 0 }])
  })
})

describe('recording', () => {
  const opening = [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'My card is 4242.' },
  ]
  const followed = [...opening, say('Fine.'), { role: 'user', content: 'Thanks.' }]
  const recorded = (episode, length) =>
    until(async () => (await detail(episode)).messages?.length === length && detail(episode))

  async function converse(app, name) {
    await ask(app, named(name), { messages: opening })
    await ask(app, named(name), { messages: followed, stream: true })
    return recorded((await episodesOf(app, `&name=${name}`))[0], 5)
  }

  test('a key that records keeps each message once, outside the database, until it is deleted', async () => {
    const app = await newKey({ record: true })
    const [first, second, third] = [await converse(app, 'a'), await converse(app, 'b'), await converse(app, 'c')]
    expect(first.messages.map(({ content }) => content)).toEqual([...followed.map(({ content }) => content), 'Fine.'])
    const evaluator = await newKey({ scopes: ['evaluate'] })
    expect((await stage.rostrum.request('GET', `/v1/episodes/${first.id}`, undefined, evaluator)).status).toBe(403)

    expect((await stage.rostrum.cli(['episodes', 'forget', 'a'])).code).toBe(0)
    expect(await detail(first)).toMatchObject({ turns: 2, costUsd: 0.04 })
    expect(await detail(first)).not.toHaveProperty('messages')
    expect(await detail(second)).toHaveProperty('messages')

    await stage.rostrum.call('PATCH', `/v1/keys/${app.id}`, { record: false })
    await stage.rostrum.call('PATCH', `/v1/keys/${app.id}`, { record: true })
    expect(await detail(third)).not.toHaveProperty('messages')
    const fourth = await converse(app, 'd')
    await stage.rostrum.call('DELETE', `/v1/keys/${app.id}`)
    expect(await detail(fourth)).toHaveProperty('messages')
    await stage.rostrum.call('DELETE', `/v1/keys/${app.id}/recordings`)
    expect(await detail(fourth)).not.toHaveProperty('messages')
  })

  test('a request that is under way when its episode is deleted is not recorded', async () => {
    const app = await newKey({ record: true })
    let answer: (reply: object) => void
    await stage.scripted('slow', () => new Promise((resolve) => (answer = resolve)))
    const asked = ask(app, named('held'), { model: 'slow' })
    await until(() => answer)
    const [episode] = await episodesOf(app)
    await stage.rostrum.call('DELETE', `/v1/episodes/${episode.id}/messages`)
    answer(say('A secret.'))
    await asked
    await converse(app, 'later')
    expect(await detail(episode)).not.toHaveProperty('messages')
  })

  test('a message that is too long is cut, and says so', async () => {
    const app = await newKey({ record: true })
    await ask(app, {}, { messages: [{ role: 'user', content: '語'.repeat(900_000) }] })
    const { messages: kept, isCut } = await recorded((await episodesOf(app))[0], 2)
    expect([isCut, kept[0].content.at(-1), kept[1].content]).toEqual([true, '…', 'Fine.'])
  })

  test('failed episodes export as a tasks file that an evaluation reads', async () => {
    const app = await newKey({ record: true })
    const [failed] = [await converse(app, 'bad'), await converse(app, 'good')]
    await report(app, [
      { episode: 'bad', passed: false, reason: 'Rude.' },
      { episode: 'good', passed: true },
    ])
    const folder = tempFolder()
    const file = join(folder, 'failures.jsonl')
    const { stdout } = await stage.rostrum.cli(['episodes', 'export', file, '--key', app.id, '--status', 'failed'])
    expect(stdout).toContain('Wrote 1 task')
    expect(readFileSync(file, 'utf8')).not.toContain('Fine.')
    const live = { name: 'bad', status: 'failed', reason: 'Rude.' }
    expect((await readTaskFile(file, {})).tasks).toEqual([
      { id: failed.id, prompt: 'My card is 4242.', fields: { system: 'Be brief.', followUps: ['Thanks.'], live } },
    ])
    rmSync(folder, { recursive: true })
  })
})
