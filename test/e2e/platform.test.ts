import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { gzipSync } from 'node:zlib'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { startGuardedRostrum } from '../support/guarded-server.ts'
import { tempFolder, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'
import { CALLS_A_RUN, travelAgent } from '../support/travel-agent.ts'

const ROOT = resolve(import.meta.dirname, '../..')
const HUGE = '€😀'.repeat(500_000)
const suite = 'viaggi-long'

const guardedPackage = tempFolder()
let rostrum: Awaited<ReturnType<typeof startGuardedRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>

beforeAll(async () => {
  rostrum = await startGuardedRostrum(guardedPackage)
  standIn = await startStandIn((body) => (body.model === 'verbose' ? say(HUGE) : travelAgent(body)))
  for (const id of ['scripted', 'verbose']) {
    await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price: { input: 1, output: 4 } })
  }
})

afterEach(async () => {
  const { rowBytes, queries, subrequests, connections } = await rostrum.call('GET', '/guard?failingShare=0')
  expect(rowBytes).toBeLessThanOrEqual(2_000_000)
  expect(queries).toBeLessThanOrEqual(1000)
  expect(subrequests).toBeLessThanOrEqual(10_000)
  expect(connections).toBeLessThanOrEqual(6)
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
  rmSync(guardedPackage, { recursive: true })
})

test('failed D1 writes lose nothing, double nothing and repeat no call', async () => {
  const { id } = await rostrum.evaluate({ suite, models: ['baseline/idle'] })
  await rostrum.call('POST', `/v1/evaluations/${id}/extend`, { models: ['scripted'], repetitions: 4 })
  await rostrum.call('GET', '/guard?failingShare=0.4')
  const evaluation = await rostrum.finished(id)
  expect((await rostrum.call('GET', '/guard?failingShare=0')).failedWrites).toBeGreaterThan(0)

  expect(evaluation).toMatchObject({ status: 'done', progress: { finished: 48, errors: 0 } })
  expect(evaluation.leaderboard[0]).toMatchObject({ model: 'scripted', mean: 1, graded: 24 })
  expect(standIn.exchanges).toHaveLength(4 * CALLS_A_RUN)
  expect(await rostrum.all(`/v1/usage?evaluation=${id}`)).toMatchObject([
    { calls: 4 * CALLS_A_RUN, costUsd: evaluation.costUsd },
  ])
})

test('the proxy answers while D1 takes no write, and the ledger has the call once it does', async () => {
  const before = (await rostrum.call('GET', '/guard?failingShare=1')).failedWrites
  const messages = [
    { role: 'system', content: '' },
    { role: 'user', content: 'Londra' },
  ]
  const answer = await rostrum.request('POST', '/v1/chat/completions', { model: 'scripted', messages })
  await until(async () => (await rostrum.call('GET', '/guard')).failedWrites > before)
  await rostrum.call('GET', '/guard?failingShare=0')
  expect(await rostrum.all(`/v1/calls?request=${answer.headers.get('x-request-id')}`)).toMatchObject([
    { costUsd: answer.body.usage.cost },
  ])
})

test('a reply of 3.5 MB is journaled and kept whole, in rows that fit', async () => {
  const { id, reportUrl } = await rostrum.evaluate({ suite, models: ['verbose'], tasks: ['L6'], repetitions: 1 })
  const [episode] = await rostrum.episodes(id)
  const { messages } = await rostrum.call('GET', `/v1/episodes/${episode.id}`)
  expect(messages.at(-1).content === HUGE).toBe(true)
  expect((await rostrum.request('GET', `${reportUrl}?episode=${episode.id}`)).status).toBe(200)
  expect((await rostrum.call('GET', '/guard')).rowBytes).toBeGreaterThan(1_000_000)
})

test('a suite of 3 MB is stored and run', async () => {
  const questions = Array.from({ length: 3000 }, (_, n) => ({
    id: `q${n}`,
    question: `${'Why? '.repeat(200)}${n}`,
    answer: `${n}`,
  }))
  await rostrum.call('POST', '/v1/suites', { id: 'large', questions })
  const evaluation = await rostrum.evaluate({ suite: 'large', models: ['baseline/reference'], tasks: ['q2999'] })
  expect(evaluation.leaderboard).toMatchObject([{ mean: 1 }])
})

test('more episodes than a request has queries are run, reported and exported', async () => {
  const { id, reportUrl } = await rostrum.evaluate({
    suite,
    models: ['baseline/idle'],
    repetitions: 200,
    concurrency: 50,
  })
  const linesOf = async (format) =>
    (await rostrum.call('GET', `/v1/evaluations/${id}/episodes?format=${format}`)).trim().split('\n')
  expect(await linesOf('jsonl')).toHaveLength(1200)
  expect(await linesOf('csv')).toHaveLength(1201)
  expect((await rostrum.request('GET', reportUrl)).status).toBe(200)
  expect((await rostrum.cli(['report', id, '--out', join(guardedPackage, 'report.html')])).code).toBe(0)
})

test('the bundle is well under the 10 MB that a Worker may have, compressed', () => {
  const folder = join(ROOT, 'dist/worker')
  const bytes = readdirSync(folder).reduce((sum, file) => sum + gzipSync(readFileSync(join(folder, file))).length, 0)
  expect(bytes).toBeLessThan(5_000_000)
})

test('each log line is JSON, names its request, and holds no key, prompt or report token', async () => {
  const { reportUrl } = await rostrum.evaluate({ suite, models: ['scripted'], tasks: ['L3'] })
  const request = (await rostrum.request('GET', reportUrl)).headers.get('x-request-id')
  const readLog = () => readFileSync(join(rostrum.folder, 'server.log'), 'utf8')
  await until(() => readLog().includes(request))
  const line = readLog()
    .split('\n')
    .find((text) => text.includes(request))
  expect(JSON.parse(line)).toMatchObject({ event: 'request', request, route: '/r/:token', status: 200 })
  for (const secret of [rostrum.key, 'Londra', reportUrl.split('/').at(-1)]) expect(readLog()).not.toContain(secret)
})
