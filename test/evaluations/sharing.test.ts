// What keys other than an admin's, and the readers of a link, may see and do.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startRostrum } from '../support/server.ts'
import { callTool, say, startStandIn } from '../support/stand-in.ts'

const ORG = 'org-Zx81kQp2LmN4vB7tYw03RsDe'
const ACCOUNT = [ORG, 'proj_9fKq2LmX', 'user_2aB9xQ7', 'ann.lee@acme.example', '3f2b8c1e-5a6d-4e7f-8a9b-0c1d2e3f4a5b']
const NAMED = `in organization ${ORG}, project ${ACCOUNT[1]}, for ${ACCOUNT[2]} (${ACCOUNT[3]}) of team ${ACCOUNT[4]}`
const SECRET = 'gateway-password'
const PROMPT = /Mi serve un hotel/

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>

beforeAll(async () => {
  standIn = await startStandIn((body, { response }) => {
    const refuse = (status: number, error: object): undefined =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }))
    const isFirstTurn = !body.messages.some(({ role }) => role === 'assistant')
    if (body.model === 'refuser') return refuse(403, { message: `No access ${NAMED}` })
    if (body.model === 'echo') return refuse(400, { message: `Bad input: ${JSON.stringify(body.gateway)}` })
    if (body.model === 'conductor' && isFirstTurn) return callTool('expert-1', { question: 'Quale hotel?' })
    if (body.model !== 'garbler') return say('Fatto.')
    if (!isFirstTurn) return say(`It says: ${body.messages.at(-1).content.match(/org-\w+/)}`)
    const failed_generation = '{"name": "cerca_hotel", "arguments": {"citta": 7}}'
    return refuse(400, { code: 'tool_use_failed', message: `Invalid call ${NAMED}`, failed_generation })
  })
  rostrum = await startRostrum()
})

afterAll(async () => {
  standIn?.close()
  await rostrum?.stop()
})

const makeKey = (scope: string) => rostrum.call('POST', '/v1/keys', { name: scope, scopes: [scope] })
const register = (id: string, fields = {}) =>
  rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, ...fields })
const evaluate = (fields = {}, options = {}) =>
  rostrum.evaluate(
    { suite: 'viaggi-long', tasks: ['L5'], models: ['baseline/idle'], repetitions: 1, ...fields },
    options,
  )
const open = async (url: string): Promise<string> => (await rostrum.request('GET', url, undefined, { key: null })).body
const exported = (id: string, query = ''): Promise<string> =>
  rostrum.call('GET', `/v1/evaluations/${id}/report${query}`)

describe("a model's settings", () => {
  const params = { temperature: 0.25, max_tokens: 99, gateway: { password: SECRET }, vault_penalty: SECRET }

  beforeAll(async () => {
    await register('guarded', { params, card: `Ask for ${SECRET}.`, model: 'ft:small:acme:one' })
    await rostrum.call('POST', '/v1/models', { id: 'box', kind: 'device', params })
    const band = { id: 'band', kind: 'orchestrator', conductor: 'guarded', prompts: { system: `Say ${SECRET}.` } }
    await rostrum.call('POST', '/v1/models', band)
  })

  test.each(['chat', 'evaluate', 'read'])('show a key with the scope %s no free text', async (scope) => {
    const { key } = await makeKey(scope)
    const paths = ['', '/guarded', '/box', '/band']
    const answers = await Promise.all(paths.map((path) => rostrum.call('GET', `/v1/models${path}`, undefined, { key })))
    expect(JSON.stringify(answers)).not.toContain(SECRET)
    const [, endpoint, device, band] = answers
    expect([endpoint.params, device.params]).toEqual(Array(2).fill({ temperature: 0.25, max_tokens: 99 }))
    expect(endpoint.model).toBe(scope === 'read' ? 'ft:small:acme:one' : undefined)
    expect(band).toMatchObject({ kind: 'orchestrator', conductor: 'guarded', maxTurns: 50 })
  })

  test('are not quoted back to a client in an error', async () => {
    await register('quoted', { model: 'echo', params })
    const { key } = await makeKey('chat')
    const chat = { model: 'quoted', messages: [{ role: 'user', content: 'Hello' }] }
    const { body } = await rostrum.request('POST', '/v1/chat/completions', chat, { key })
    expect(body.error.message).toContain('{"password":"[param]"}')
  })

  test('show an admin everything', async () => {
    expect(await rostrum.call('GET', '/v1/models/guarded')).toMatchObject({ params, card: `Ask for ${SECRET}.` })
    expect((await rostrum.call('GET', '/v1/models/band')).prompts).toEqual({ system: `Say ${SECRET}.` })
  })
})

describe('the level of sharing', () => {
  test('outlasts `none`, in the export and in the next link', async () => {
    const { id } = await evaluate({ share: 'summary' })
    await rostrum.cli(['evaluations', 'change', id, '--share', 'none'])
    expect(await exported(id)).not.toMatch(PROMPT)
    const { stdout } = await rostrum.cli(['evaluations', 'share', id])
    const [, url] = stdout.match(/^Report: (\S+)\nAnyone with this link sees a summary/m)
    expect(await open(url)).toContain('viaggi-long')
    expect(await open(url)).not.toMatch(PROMPT)
    expect(await exported(id)).not.toMatch(PROMPT)

    const widened = await rostrum.cli(['evaluations', 'share', id, '--share', 'full'])
    expect(widened.stdout).toContain('Anyone with this link sees the full report')
    await rostrum.call('PATCH', `/v1/evaluations/${id}`, { share: 'none' })
    const { reportUrl, share } = await rostrum.call('POST', `/v1/evaluations/${id}/share`)
    expect([share, await open(reportUrl)]).toEqual(['full', expect.stringMatching(PROMPT)])
  })

  test('is a summary for the first link of an evaluation that had none', async () => {
    const { id, reportDetail } = await evaluate({ share: 'none' })
    expect([reportDetail, await exported(id)]).toEqual([null, expect.stringMatching(PROMPT)])
    const shared = await rostrum.call('POST', `/v1/evaluations/${id}/share`)
    expect(shared).toMatchObject({ share: 'summary', reportDetail: 'summary' })
    expect(await open(shared.reportUrl)).not.toMatch(PROMPT)
  })

  test("is printed as what the link shows, which for a private suite's is a summary", async () => {
    const questions = [{ id: 'q', question: 'What is the riddle?', answer: 'marmalade' }]
    await rostrum.call('POST', '/v1/suites', { id: 'vault', private: true, questions })
    const { stdout } = await rostrum.cli(['eval', 'vault', '--model', 'baseline/idle'])
    expect(stdout).toContain('Anyone with this link sees a summary')
    const [latest] = await rostrum.all('/v1/evaluations')
    expect([latest.share, latest.reportDetail]).toEqual(['full', 'summary'])
  })
})

describe("a link's readers", () => {
  async function everythingShared({ id, reportUrl }: { id: string; reportUrl: string }): Promise<string> {
    const episodes = (await rostrum.episodes(id)).map((episode) => `?episode=${episode.id}`)
    const pages = await Promise.all(
      ['', '?format=csv', '?format=jsonl', ...episodes].map((query) => open(reportUrl + query)),
    )
    return [...pages, await exported(id), await exported(id, '?format=markdown')].join('\n')
  }

  beforeAll(async () => {
    for (const id of ['refuser', 'garbler', 'conductor']) await register(id, { price: { input: 1, output: 1 } })
    await register('spare', { price: { input: 900, output: 900 } })
    const router = { id: 'router', kind: 'router', models: ['refuser', 'spare'], preferences: 'cheapest' }
    await rostrum.call('POST', '/v1/models', router)
    await rostrum.call('POST', '/v1/models', {
      id: 'team',
      kind: 'orchestrator',
      conductor: 'conductor',
      models: ['refuser'],
    })
  })

  test.each([
    ['an error', 'refuser'],
    ["a router's reason to fall back", 'router'],
    ['the warning of a failed expert', 'team'],
    ['a refused tool call, its diagnosis and a reply that repeats it', 'garbler'],
  ])("see no provider's account in %s", async (_where, model) => {
    const evaluation = await evaluate({ models: [model] })
    const whole = await rostrum.call('GET', `/v1/evaluations/${evaluation.id}/episodes?format=jsonl`)
    expect(whole).toContain(NAMED)
    const shared = await everythingShared(evaluation)
    expect(ACCOUNT.filter((id) => shared.includes(id))).toEqual([])
    expect(shared).toContain('in organization [account], project [account]')
  })

  test('see no private param that an error quotes', async () => {
    await register('echo', { params: { gateway: { password: SECRET } } })
    const shared = await everythingShared(await evaluate({ models: ['echo'] }))
    expect(shared).toContain('Bad input')
    expect(shared).not.toContain(SECRET)
  })
})

describe('an evaluation', () => {
  test('is changed by no key but its owner or an admin, on any route', async () => {
    const [owner, other] = [await makeKey('evaluate'), await makeKey('evaluate')]
    const { paths } = await rostrum.call('GET', '/openapi.json')
    const writes = Object.keys(paths)
      .filter((path) => path.startsWith('/v1/evaluations/{id}'))
      .flatMap((path) => Object.keys(paths[path]).map((method) => ({ method: method.toUpperCase(), path })))
      .filter(({ method }) => method !== 'GET')
    expect(writes.length).toBeGreaterThanOrEqual(6)

    for (const evaluation of [await evaluate({}, { key: owner.key }), await evaluate()]) {
      const { id } = evaluation
      const imported = {
        method: 'POST',
        path: '/v1/evaluations/import',
        body: { suite: 'viaggi', file: '', evaluation: id },
      }
      const outcome = { token: 'any', exitCode: 0 }
      for (const { method, path, body = path.endsWith('/outcome') ? outcome : {} } of [...writes, imported]) {
        const answer = await rostrum.request(method, path.replace('{id}', id), body, { key: other.key })
        expect([method, path, answer.status, answer.body.error?.code]).toEqual([
          method,
          path,
          403,
          'not_your_evaluation',
        ])
      }
      expect(await rostrum.call('GET', `/v1/evaluations/${id}`, undefined, { key: other.key })).toEqual(evaluation)
    }
  })

  test('stays with its owner when an admin extends it', async () => {
    const [owner, admin] = [await makeKey('evaluate'), await makeKey('admin')]
    const { id } = await evaluate({}, { key: owner.key })
    const path = `/v1/evaluations/${id}`
    await rostrum.call('POST', `${path}/extend`, { repetitions: 2 }, { key: admin.key })
    expect(await rostrum.finished(id)).toMatchObject({ owner: owner.id, progress: { finished: 2 } })
    await rostrum.call('PATCH', path, { name: 'Mine' }, { key: owner.key })
    expect((await rostrum.request('DELETE', path, undefined, { key: owner.key })).status).toBe(204)
  })
})
