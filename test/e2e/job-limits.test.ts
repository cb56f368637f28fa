// Jobs under the limits of a deployed Durable Object: an alarm's 15 minutes, and six connections awaiting headers.
import { rmSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { startGuardedRostrum } from '../support/guarded-server.ts'
import { startHoldingStandIn } from '../support/held-calls.ts'
import { tempFolder, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'
import { author } from '../synthesis/author.ts'

const price = { input: 1, output: 2 }
const guardedPackage = tempFolder()
let rostrum: Awaited<ReturnType<typeof startGuardedRostrum>>

beforeAll(async () => {
  rostrum = await startGuardedRostrum(guardedPackage)
})

afterAll(async () => {
  await rostrum.stop()
  rmSync(guardedPackage, { recursive: true })
})

/** Starts a synthesis whose author is behind this stand-in, and returns the job's id. */
async function synthesize(id: string, standIn: { url: string; close(): void }): Promise<string> {
  onTestFinished(standIn.close)
  await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price })
  const request = { id, domain: 'Veterinary clinic', model: id, tasks: 1, tries: 0, budgetUsd: 5 }
  return (await rostrum.call('POST', '/v1/suites/synthesize', request)).id
}

test('a call that outlasts an alarm is sent once and paid for once, while further alarms keep its object awake', async () => {
  const standIn = await startHoldingStandIn(author)
  onTestFinished(() => rostrum.call('GET', '/guard?alarmMs=900000'))
  const { jobAlarms } = await rostrum.call('GET', '/guard?alarmMs=5000')
  const id = await synthesize('slow', standIn)
  await until(async () => (await rostrum.call('GET', '/guard')).jobAlarms >= jobAlarms + 4)
  expect([standIn.exchanges.length, standIn.hungUp()]).toEqual([1, 0])

  standIn.release()
  expect(await rostrum.job(id)).toMatchObject({ status: 'done' })
  const calls = await rostrum.all(`/v1/calls?job=${id}`)
  expect(calls.map(({ status }) => status)).toEqual(standIn.exchanges.map(() => 'ok'))
})

test('a step that kills its object each time it runs fails the job', async () => {
  onTestFinished(() => rostrum.call('GET', '/guard?jobCrashes=0'))
  await rostrum.call('GET', '/guard?jobCrashes=1000')
  const id = await synthesize('crashing', await startStandIn(author))
  expect(await rostrum.job(id)).toMatchObject({ status: 'failed', error: expect.stringContaining('cut off 6 times') })
})

test("a live training awaits at most six replies, and an episode's wait for its turn is not a model's time", async () => {
  const waiting = { now: 0, most: 0 }
  const standIn = await startStandIn(async () => {
    waiting.most = Math.max(waiting.most, ++waiting.now)
    await sleep(200)
    waiting.now -= 1
    return say('Answer: 1')
  })
  onTestFinished(standIn.close)
  const models = ['first', 'second']
  for (const id of models) await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price })
  await rostrum.call('POST', '/v1/models', { id: 'router', kind: 'router', models })
  const questions = ['moons has Earth', 'suns rise each day', 'horns has a unicorn'].map((words, index) => ({
    id: `q${index}`,
    question: `How many ${words}?`,
    answer: '1',
  }))
  await rostrum.call('POST', '/v1/suites', { id: 'ones', questions })
  const { id } = await rostrum.call('POST', '/v1/models/router/train', { suite: 'ones', groups: 2, budgetUsd: 5 })

  expect(await rostrum.job(id)).toMatchObject({ status: 'done', result: { warnings: [] } })
  expect((await rostrum.call('GET', '/guard')).connections).toBeLessThanOrEqual(6)
  expect(waiting.most).toBeGreaterThan(1)
  const calls = await rostrum.all(`/v1/calls?job=${id}`)
  expect(calls.map(({ status }) => status)).toEqual(standIn.exchanges.map(() => 'ok'))
  // A call's clock starts when it is opened, so no more may be open at once than can have a connection.
  const spans = calls.map(({ createdAt, latencyMs }) => ({ start: new Date(createdAt).getTime(), latencyMs }))
  const openAt = (time: number): number =>
    spans.filter(({ start, latencyMs }) => start <= time && time < start + latencyMs).length
  expect(Math.max(...spans.map(({ start }) => openAt(start)))).toBeLessThanOrEqual(6)
})
