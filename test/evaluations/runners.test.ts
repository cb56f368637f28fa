import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { seededRandom } from '../../src/core/random.ts'
import { startRostrum, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'
import { CALLS_A_RUN, taskOf, travelAgent } from '../support/travel-agent.ts'

async function setUp(answer) {
  const rostrum = await startRostrum()
  const standIn = await startStandIn(answer)
  onTestFinished(async () => {
    standIn.close()
    await rostrum.stop()
  })
  await rostrum.call('POST', '/v1/models', { id: 'scripted', baseUrl: standIn.url })
  return { rostrum, standIn }
}

test('episodes that share a runner neither wait for one another nor mix, and an abort keeps their journals', async () => {
  const held = new Set(['L1', 'L3'])
  const { rostrum, standIn } = await setUp((body) =>
    held.has(taskOf(body)) && body.messages.length > 2 ? undefined : travelAgent(body),
  )
  const request = { suite: 'viaggi-long', models: ['scripted'], repetitions: 1, concurrency: 3 }
  const { id } = await rostrum.call('POST', '/v1/evaluations', request)
  await until(async () => (await rostrum.call('GET', `/v1/evaluations/${id}`)).progress.finished === 4)

  const shown = await Promise.all(
    [0, 2].map((position) => rostrum.call('GET', `/v1/episodes/${id}-00000${position}-000`)),
  )
  expect(shown.map(taskOf)).toEqual(['L1', 'L3'])
  const runners = readdirSync(join(rostrum.folder, 'state/do/rostrum-Runner'))
  expect(runners.filter((file) => /^[0-9a-f]{64}\.sqlite$/.test(file))).toHaveLength(1)

  await rostrum.call('POST', `/v1/evaluations/${id}/abort`)
  held.clear()
  await rostrum.call('POST', `/v1/evaluations/${id}/extend`, {})
  expect((await rostrum.finished(id)).leaderboard).toMatchObject([{ mean: 1, graded: 6 }])
  expect(standIn.exchanges).toHaveLength(CALLS_A_RUN + 2)
})

test('extensions that race with running episodes, and with each other, leave each episode one row', async () => {
  const random = seededRandom(3)
  const { rostrum } = await setUp(async (_, { response }) => {
    await sleep(random() * 200)
    if (random() < 0.3) return say('No.')
    response.writeHead(400).end(JSON.stringify({ error: { message: 'A bad request.' } }))
  })
  const request = { suite: 'viaggi-long', models: ['scripted'], repetitions: 20, concurrency: 50 }
  for (let round = 0; round < 8; round++) {
    const { id } = await rostrum.call('POST', '/v1/evaluations', request)
    const extend = (body) => rostrum.request('POST', `/v1/evaluations/${id}/extend`, body)
    await until(async () => (await rostrum.call('GET', `/v1/evaluations/${id}`)).progress.finished > 0)
    const answers = await Promise.all([extend({ repetitions: 21 }), extend({ models: ['unknown'] })])
    expect(answers.map(({ status }) => status)).toEqual([202, 404])

    const { progress } = await rostrum.finished(id)
    const episodes = await rostrum.episodes(id)
    const errors = episodes.filter(({ status }) => status === 'error').length
    expect(episodes).toHaveLength(126)
    expect(progress).toEqual({ total: 126, finished: 126, errors })
  }
})
