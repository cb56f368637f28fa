// What a suite's grader learns of tools that it does not own, here a real MCP server's.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { afterAll, beforeAll, expect, test } from 'vitest'
import type { Message } from '../../src/core/messages.ts'
import { failWith, resultsOf, useStage } from '../support/orchestrator.ts'
import { until } from '../support/server.ts'
import { callTool, play, say } from '../support/stand-in.ts'
import { KEY, startServices } from '../support/tool-services.ts'

const stage = useStage()
const services = await startServices()

let graded: { messages: Message[]; addedToolCalls: object[] }

/** Passes an episode unless its messages hold a call of the MCP server's `math.add`. */
const hosted = createServer(async (request, response) => {
  const body = JSON.parse((await text(request)) || '{}')
  if (request.url === '/grade') graded = body
  const answers = {
    '/describe': { tools: [{ name: 'look' }], tasks: [{ id: 'refuse', prompt: 'Do not add.' }] },
    '/reset': {},
    '/call': { result: 'Seen.' },
    '/grade': { passed: !JSON.stringify(body.messages ?? []).includes('math.add') },
  }
  response.end(JSON.stringify(answers[request.url]))
})

beforeAll(async () => {
  await once(hosted.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(hosted.address() as AddressInfo).port}`
  await stage.rostrum.call('POST', '/v1/suites', { id: 'desk', url, check: false })
  await stage.rostrum.call('POST', '/v1/tools', { id: 'harbour', kind: 'mcp', url: `${services.url}/mcp`, apiKey: KEY })
})

afterAll(() => {
  services.close()
  hosted.closeAllConnections()
  hosted.close()
})

const ADD = ['math_add', { a: 2, b: 40 }]
const ADDED = {
  id: 'added_1',
  tool: 'harbour',
  name: 'math.add',
  arguments: { a: 2, b: 40 },
  result: '{"sum":42}',
  failed: false,
}
const STEPS = [['look', {}], ADD, ['sink', {}]]

const request = (model: string, more: object = {}): object => ({
  suite: 'desk',
  models: [model],
  repetitions: 1,
  ...more,
})
const scoreOf = async (body: object): Promise<number> => (await stage.rostrum.evaluate(body)).leaderboard[0].mean

function expectStepsGraded(): void {
  expect(graded.addedToolCalls).toEqual([ADDED, expect.objectContaining({ name: 'sink', failed: true })])
  const outline = graded.messages
    .filter(({ role }) => role !== 'system')
    .map(({ role, tool_calls }) => tool_calls?.[0].function.name ?? role)
  expect(outline).toEqual(['user', 'look', 'tool', 'math.add', 'tool', 'sink', 'tool', 'assistant'])
}

test("/grade sees the calls of an evaluation's tools, and the transcript shows them", async () => {
  stage.scripts = { small: (body) => play(body, STEPS) }
  const { id, leaderboard } = await stage.rostrum.evaluate(request('small', { tools: ['harbour'] }))
  expect(leaderboard[0].mean).toBe(0)
  expectStepsGraded()
  const [episode] = await stage.rostrum.episodes(id)
  const { decisions } = await stage.rostrum.call('GET', `/v1/episodes/${episode.id}`)
  expect(decisions[0].reason).toBe('math_add {"a":2,"b":40} → {"sum":42}')
})

test("/grade sees the calls of an orchestrator's own tools", async () => {
  stage.scripts = { lead: (body) => play(body, STEPS) }
  expect(await scoreOf(request(await stage.orchestrator({ tools: ['harbour'] })))).toBe(0)
  expectStepsGraded()
})

test("/grade sees the calls of a trainer's tools", async () => {
  const { id } = await stage.rostrum.call('POST', '/v1/episodes', { suite: 'desk', task: 'refuse', tools: ['harbour'] })
  const step = (message: object) => stage.rostrum.call('POST', `/v1/episodes/${id}/step`, { message })
  for (const [name, args] of STEPS) await step(callTool(name, args))
  expect(await step(say('Done.'))).toMatchObject({ done: true, passed: false })
  expectStepsGraded()
})

test('after a crash /grade sees each call once, even that of an expert which then failed', async () => {
  const inner = await stage.orchestrator({ conductor: 'small', models: ['lead'], tools: ['harbour'] })
  const outer = await stage.orchestrator({ models: [inner], tools: ['harbour'] })
  const steps = [
    ['expert-1', { question: 'Add.' }],
    ['sink', {}],
  ]
  let waiting = false
  stage.scripts = {
    small: (body, exchange) => (resultsOf(body).length === 0 ? callTool(...ADD) : failWith(400, 'No.')(body, exchange)),
    lead(body) {
      waiting = resultsOf(body).length === steps.length
      return waiting ? undefined : play(body, steps)
    },
  }
  services.requests.length = 0
  const { id } = await stage.rostrum.call('POST', '/v1/evaluations', request(outer))
  await until(() => waiting)
  await stage.rostrum.kill()
  stage.scripts = { lead: () => say('Done.') }
  await stage.rostrum.start()
  expect((await stage.rostrum.finished(id)).leaderboard[0].mean).toBe(0)
  expect(graded.addedToolCalls).toEqual([ADDED, expect.objectContaining({ name: 'sink' })])
  expect(services.requests.filter(({ body }) => body?.method === 'tools/call')).toHaveLength(2)
})

test("a module's outcome sees them too", async () => {
  const source = `export default {
    tools: {},
    outcome: (state, added = []) => added.filter(({ name }) => name === 'math.add'),
    tasks: [{ id: 'refuse', prompt: 'Do not add.', solve: () => 'Fatto' }],
  }`
  await stage.rostrum.call('POST', '/v1/suites', { id: 'module', source })
  stage.scripts = { small: (body) => play(body, [ADD]), lead: (body) => play(body, [['sink', {}]]) }
  const scoreOn = (model: string): Promise<number> => scoreOf(request(model, { suite: 'module', tools: ['harbour'] }))
  expect([await scoreOn('small'), await scoreOn('lead')]).toEqual([0, 1])
})
