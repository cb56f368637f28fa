import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startRostrum, until } from './support/server.ts'
import { startStandIn } from './support/stand-in.ts'
import { CALLS_A_RUN, taskOf, travelAgent } from './support/travel-agent.ts'

test('episodes that share a runner neither wait for one another nor mix, and a cancel keeps their journals', async () => {
  const held = new Set(['L1', 'L3'])
  const rostrum = await startRostrum()
  const standIn = await startStandIn((body) =>
    held.has(taskOf(body)) && body.messages.length > 2 ? undefined : travelAgent(body),
  )
  onTestFinished(async () => {
    standIn.close()
    await rostrum.stop()
  })
  await rostrum.call('POST', '/v1/models', { id: 'scripted', baseUrl: standIn.url })
  const request = { suite: 'viaggi-long', models: ['scripted'], repetitions: 1, concurrency: 3 }
  const { id } = await rostrum.call('POST', '/v1/evaluations', request)
  await until(async () => (await rostrum.call('GET', `/v1/evaluations/${id}`)).progress.finished === 4)

  const shown = await Promise.all(
    [0, 2].map((position) => rostrum.call('GET', `/v1/episodes/${id}-00000${position}-000`)),
  )
  expect(shown.map(taskOf)).toEqual(['L1', 'L3'])
  const runners = readdirSync(join(rostrum.folder, 'state/do/rostrum-Runner'))
  expect(runners.filter((file) => /^[0-9a-f]{64}\.sqlite$/.test(file))).toHaveLength(1)

  await rostrum.call('POST', `/v1/evaluations/${id}/cancel`)
  held.clear()
  await rostrum.call('POST', `/v1/evaluations/${id}/extend`, {})
  expect((await rostrum.finished(id)).leaderboard).toMatchObject([{ mean: 1, graded: 6 }])
  expect(standIn.exchanges).toHaveLength(CALLS_A_RUN + 2)
})
