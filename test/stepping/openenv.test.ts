// OpenEnv's protocol on a real socket. scripts/training/run.ts plays it with OpenEnv's own clients.
import { on, once } from 'node:events'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, expect, test } from 'vitest'
import WebSocket from 'ws'
import { say } from '../support/stand-in.ts'
import { startForTrainers } from '../support/trainer.ts'

const LEND = { type: 'call_tool', tool_name: 'lend', arguments: { id: 'b1' }, metadata: {} }
const DONE = { type: 'message', message: say('Done.') }

let server: Awaited<ReturnType<typeof startForTrainers>>

beforeAll(async () => {
  server = await startForTrainers()
})
afterAll(() => server.stop())

const address = async (body, options = {}) => (await server.rostrum.call('POST', '/v1/openenv', body, options)).url

async function connect(url, query = '') {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws${query}`)
  await once(socket, 'open')
  const frames = on(socket, 'message')
  async function sendRaw(frame) {
    socket.send(frame)
    return JSON.parse(String((await frames.next()).value[0]))
  }
  return { socket, sendRaw, send: (type, data = undefined) => sendRaw(JSON.stringify({ type, data })) }
}

test('plays an episode at the address that the command prints', async () => {
  const url = (await server.rostrum.cli(['rollouts', 'openenv', 'library', '--expert', 'scripted-small'])).stdout.trim()
  const { send, socket } = await connect(url)
  const { type, data } = await send('reset', { task: 'lend-emma', episode_id: null })
  expect([type, data.done, data.observation.messages.at(-1).content]).toEqual(['observation', false, 'Lend me Emma.'])
  const { tools } = (await send('step', { type: 'list_tools' })).data.observation
  expect(tools.map(({ name }) => name)).toEqual(['find', 'lend', 'expert-1', 'call_expert'])
  expect(tools[1].input_schema.required).toEqual(['id'])
  const lent = { tool_name: 'lend', result: expect.stringContaining('ok'), error: null }
  expect((await send('step', LEND)).data).toMatchObject({ observation: lent, reward: 0, done: false })
  expect((await send('step', DONE)).data).toMatchObject({ reward: 1, done: true })
  const { episode } = data.observation
  expect(await send('state')).toEqual({ type: 'state', data: { episode_id: episode, step_count: 2 } })
  expect((await send('step', DONE)).data.code).toBe('episode_ended')

  const next = (await send('reset', {})).data.observation.episode
  socket.send(JSON.stringify({ type: 'close' }))
  expect((await once(socket, 'close'))[0]).toBe(1000)
  expect((await server.rostrum.call('GET', `/v1/episodes/${episode}`)).status).toBe('passed')
  expect((await server.rostrum.request('GET', `/v1/episodes/${next}`)).status).toBe(404)
  expect(readFileSync(`${server.rostrum.folder}/server.log`, 'utf8')).not.toContain(url.split('/').at(-1))
})

test('answers each bad frame with one error, in order, and goes on', async () => {
  const { send, sendRaw } = await connect(await address({ suite: 'library' }))
  const replies = await Promise.all([
    send('step', LEND),
    sendRaw('{'),
    sendRaw(Buffer.from('{}')),
    send('dance'),
    send('reset', { suite: 'capitals' }),
    send('reset', { task: 'none' }),
    sendRaw('['.repeat(200) + ']'.repeat(200)),
    send('reset'),
    send('step', { type: 'jump' }),
    send('step', DONE),
  ])
  expect(replies.map(({ type, data }) => (type === 'error' ? data.code : data.done))).toEqual([
    ...['no_episode', 'invalid_json', 'invalid_json', 'invalid_value', 'invalid_value', 'task_not_found'],
    ...['too_deep', false, 'invalid_value', true],
  ])
})

test('picks a task by the seed', async () => {
  const { send } = await connect(await address({ suite: 'capitals' }))
  const tasks = []
  for (const seed of [0, 0, 1, 2, 3, 4]) tasks.push((await send('reset', { seed })).data.observation.task)
  expect(tasks[0]).toBe(tasks[1])
  expect(new Set(tasks).size).toBeGreaterThan(1)
})

test("serves the MCP client's calls over HTTP, in its socket's episode", async () => {
  const url = await address({ suite: 'library' })
  const rpc = (method, params) => server.rostrum.call('POST', `${url}/mcp`, { id: 1, method, params }, { key: null })
  const { session_id } = (await rpc('openenv/session/create', {})).result
  expect((await rpc('tools/list', { session_id })).error.message).toContain('no socket')
  const { send } = await connect(url, `?session_id=${session_id}`)
  await send('reset')
  expect((await rpc('tools/list', { session_id })).result.tools).toHaveLength(2)
  expect((await rpc('tools/call', { session_id, name: 'lend', arguments: { id: 'b1' } })).result.isError).toBe(false)
  expect((await send('step', DONE)).data.reward).toBe(1)
})

test('an address opens nothing once it has expired, though an episode under way may finish', async () => {
  const { url, expiresAt } = await server.rostrum.call('POST', '/v1/openenv', { suite: 'library', expiresInSeconds: 3 })
  const { send } = await connect(url)
  await send('reset')
  expect((await server.rostrum.request('GET', `${url}/ws`)).status).toBe(426)
  await sleep(Date.parse(expiresAt) - Date.now() + 50)
  await expect(connect(url)).rejects.toThrow('401')
  await expect(connect(`${server.rostrum.url}/openenv/made-up`)).rejects.toThrow('401')
  expect((await send('step', DONE)).data.done).toBe(true)
  expect((await send('reset')).data.code).toBe('invalid_token')
})

test('an address is held to its key', async () => {
  const fields = { name: 'trainer', scopes: ['evaluate'], models: [], requestsPerMinute: 3 }
  const { id, key } = await server.rostrum.call('POST', '/v1/keys', fields)
  await expect(address({ suite: 'library', experts: ['scripted-small'] }, { key })).rejects.toThrow('model_not_allowed')
  const { send } = await connect(await address({ suite: 'library' }, { key }))
  await send('reset')
  expect((await send('step', LEND)).data.code).toBe('rate_limit_exceeded')
  await server.rostrum.call('DELETE', `/v1/keys/${id}`)
  expect((await send('step', LEND)).data.code).toBe('invalid_api_key')
})

test('a key that is narrowed in mid-session is refused as it would be over HTTP', async () => {
  const { id, key } = await server.rostrum.call('POST', '/v1/keys', { name: 'narrowed', scopes: ['evaluate'] })
  const { send } = await connect(await address({ suite: 'library', experts: ['scripted-small'] }, { key }))
  await send('reset')
  await server.rostrum.call('PATCH', `/v1/keys/${id}`, { models: [] })
  expect((await send('reset')).data.code).toBe('model_not_allowed')
  await server.rostrum.call('PATCH', `/v1/keys/${id}`, { scopes: ['read'] })
  expect((await send('step', LEND)).data.code).toBe('insufficient_scope')
})
