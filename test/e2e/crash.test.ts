import { expect, onTestFinished, test } from 'vitest'
import { seededRandom } from '../../src/core/random.ts'
import { startRostrum, until } from '../support/server.ts'
import { startStandIn } from '../support/stand-in.ts'
import { CALLS_A_RUN, travelAgent } from '../support/travel-agent.ts'

const suite = 'viaggi-long'
const price = { input: 1, output: 4 }

async function setUp(answer, env = {}) {
  const rostrum = await startRostrum({ env })
  const standIn = await startStandIn(answer)
  onTestFinished(async () => {
    standIn.close()
    await rostrum.stop()
  })
  return { rostrum, standIn }
}

const sumOf = (rows, field) => rows.reduce((sum, row) => sum + Math.round(row[field] * 1e9), 0)

test('20 evaluations that are killed at seeded moments go on by themselves, and end each episode once', async () => {
  const CONCURRENCY = 2
  const REPETITIONS = 2
  const models = Array.from({ length: 20 }, (_, index) => `scripted-${index}`)
  const needed = REPETITIONS * CALLS_A_RUN
  const random = seededRandom(9)
  const moments = [0, 1, 2, 3].map((quarter) =>
    Math.floor(((quarter + 0.1 + 0.8 * random()) / 4) * models.length * needed * 0.9),
  )

  let created = false
  let killing: Promise<void> | undefined
  async function answer(body) {
    await until(() => created)
    if (!killing && standIn.exchanges.length >= moments[0]) killing = rostrum.kill()
    return travelAgent(body)
  }
  const env = {}
  const { rostrum, standIn } = await setUp(answer, env)
  const ids = []
  for (const id of models) {
    await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price })
    const request = {
      suite,
      models: [id],
      repetitions: REPETITIONS,
      concurrency: CONCURRENCY,
      maxOutputTokens: 100,
      budgetUsd: ids.length % 2 ? 5 : undefined,
    }
    ids.push((await rostrum.call('POST', '/v1/evaluations', request)).id)
  }
  created = true

  // No request reaches the server between a restart and the next kill, so only its own alarms can bring it there.
  const kills = moments.length
  while (moments.length > 0) {
    await until(() => killing !== undefined)
    await killing
    moments.shift()
    // By turns, episodes have a runner each, as when deployed, and share one.
    env.ROSTRUM_EPISODES_PER_RUNNER = moments.length % 2 ? '1' : '64'
    await rostrum.start()
    killing = undefined
  }

  for (const [index, id] of ids.entries()) {
    const evaluation = await rostrum.finished(id)
    // A doubled booking would fail its task.
    expect(evaluation).toMatchObject({
      status: 'done',
      progress: { finished: 12, errors: 0 },
      leaderboard: [{ mean: 1, graded: 12 }],
    })
    const calls = await rostrum.all(`/v1/calls?evaluation=${id}`)
    const received = standIn.exchanges.filter(({ body }) => body.model === models[index]).length
    expect(received).toBeLessThanOrEqual(needed + kills * CONCURRENCY)
    expect(calls.length).toBeGreaterThanOrEqual(received)
    expect(Math.round(evaluation.costUsd * 1e9)).toBe(sumOf(calls, 'costUsd'))
    expect(sumOf(await rostrum.episodes(id), 'turns')).toBe(needed * 1e9)
  }
  expect((await rostrum.all('/v1/calls')).some(({ status }) => status === 'lost')).toBe(true)
})

test('a call that is lost in flight counts against the budget at its worst case', async () => {
  const { rostrum, standIn } = await setUp(() => undefined)
  await rostrum.call('POST', '/v1/models', { id: 'silent', baseUrl: standIn.url, price })
  const request = { suite, models: ['silent'], concurrency: 1, budgetUsd: 0.05 }
  const { id } = await rostrum.call('POST', '/v1/evaluations', request)
  await until(() => standIn.exchanges.length === 1)
  await rostrum.kill()
  await rostrum.start()

  const evaluation = await rostrum.finished(id)
  expect(evaluation.status).toBe('stopped')
  expect(standIn.exchanges).toHaveLength(1)
  expect(evaluation.costUsd).toBeGreaterThan((8192 * price.output) / 1e6)
  expect(await rostrum.all('/v1/calls')).toMatchObject([
    { status: 'lost', costSource: 'estimate', costUsd: evaluation.costUsd },
  ])
})
