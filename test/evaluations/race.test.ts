// Races on a real server. Its models replay a table, so each result is checked against the race that the table gives.
import { setTimeout as sleep } from 'node:timers/promises'
import { beforeAll, expect, test } from 'vitest'
import { type OutcomeRow, questionsFor, raceOn, replyWith, rowAskedIn } from '../support/races.ts'
import { refuse, useScriptedServer } from '../support/scripted.ts'
import { until } from '../support/server.ts'

const stage = useScriptedServer({ input: 1, output: 1 })
const PATH = '/v1/evaluations'
const MODELS = ['weak', 'good', 'dear']
const TASKS = 80

// The file's first quarter flatters the weak model.
const rows: OutcomeRow[] = Array.from({ length: TASKS }, (_, task) => ({
  id: `t${task}`,
  outcomes: {
    weak: { correct: task < 20, costUsd: 0.001 },
    good: { correct: task !== 7, costUsd: 0.002 },
    dear: { correct: task % 5 > 0, costUsd: 0.01 },
  },
}))
const expected = raceOn(rows, MODELS)

/** Runs before each reply. If it returns true, it has dealt with the response. */
let intercept: ((model: string, response) => unknown) | undefined

beforeAll(async () => {
  for (const model of MODELS) {
    await stage.scripted(model, async (body, { response }) =>
      (await intercept?.(model, response)) ? undefined : replyWith(rowAskedIn(rows, body).outcomes[model]),
    )
  }
  await stage.rostrum.call('POST', '/v1/suites', { id: 'table', questions: questionsFor(rows) })
})

const request = (fields = {}) => ({ suite: 'table', models: MODELS, race: { within: 0.02 }, ...fields })
const pageOf = ({ id }): Promise<string> => stage.rostrum.call('GET', `${PATH}/${id}/report?format=markdown`)
const errorOf = async (path: string, body: object) => (await stage.rostrum.request('POST', path, body)).body.error

async function extend(id: string, body = {}) {
  await stage.rostrum.call('POST', `${PATH}/${id}/extend`, body)
  return stage.rostrum.finished(id)
}

test('it names the winner, pays for no more than it needs, ranks nothing, and extends to the full run', async () => {
  const { code, stdout } = await stage.rostrum.cli(['eval', 'table', '-m', MODELS.join(), '--race', '0.02'])
  expect([code, stdout]).toEqual([0, expect.stringContaining('Winner: good, the cheapest model within 2 points')])
  const raced = await stage.rostrum.finished(stdout.match(/ev_\w+/)[0])
  const { episodes, savedShare } = expected.race
  expect(raced).toMatchObject({
    status: 'done',
    race: expected.race,
    progress: { finished: episodes, total: episodes },
  })
  expect(stage.standIn.exchanges).toHaveLength(episodes)
  expect(episodes).toBeGreaterThan(70)
  expect(savedShare).toBeGreaterThan(0.3)
  expect(raced.leaderboard).toMatchObject(Array(3).fill({ rank: null, mean: null, costPerRunUsd: null }))
  const page = await pageOf(raced)
  expect(page).toMatch(/good wins.*95% confidence.*does not cover.*Saved/s)
  expect(page).not.toMatch(/Leaderboard|Head to head|Cost against score|Why they failed/)
  const compared = await stage.rostrum.request('GET', `${PATH}/${raced.id}/compare?base=${raced.id}`)
  expect(compared.body.error.code).toBe('race_not_comparable')

  const reused = await stage.rostrum.evaluate(request({ reuse: raced.id }))
  expect([reused.race, stage.standIn.exchanges.length]).toEqual([expected.race, episodes])

  expect((await errorOf(`${PATH}/${raced.id}/extend`, { onlyIfRacing: true })).code).toBe('race_decided')
  const full = await extend(raced.id)
  expect(full.leaderboard.map(({ model, rank }) => `${rank} ${model}`)).toEqual(['1 good', '2 dear', '3 weak'])
  expect(full.race).toMatchObject({ winner: 'good', extended: true, savedShare: 0 })
  expect(stage.standIn.exchanges).toHaveLength(3 * TASKS)
  expect(raced.costUsd / full.costUsd).toBeCloseTo(1 - savedShare)
  expect(await pageOf(full)).toMatch(/Leaderboard.*good won, and it was then extended/s)

  await stage.scripted('bargain', () => replyWith({ correct: true, costUsd: 0.0001 }))
  expect((await extend(raced.id, { models: ['bargain'] })).race.winner).toBe('bargain')
})

test('a budget stops it undecided, and with more it ends as it would have', async () => {
  const stopped = await stage.rostrum.evaluate(request({ budgetUsd: 0.1, maxOutputTokens: 10_000, concurrency: 3 }))
  expect(stopped).toMatchObject({ status: 'stopped', race: { decided: false, winner: null, savedShare: null } })
  expect(await pageOf(stopped)).toMatch(/The race is not decided.*To go on racing/s)
  expect((await errorOf(`${PATH}/${stopped.id}/extend`, { repetitions: 2 })).code).toBe('race_undecided')
  const gated = await stage.rostrum.cli(['extend', stopped.id, '--min-score', '0.5'])
  expect([gated.code, gated.stderr]).toEqual([2, expect.stringContaining('--min-score needs')])
  expect(await extend(stopped.id, { budgetUsd: 10 })).toMatchObject({ status: 'done', race: expected.race })
})

test('errors that may hide the winner leave it undecided, until they are run again or their model is left out', async () => {
  intercept = (model, response) => model === 'good' && !refuse(response, 401, 'no such key')
  const { code, stdout } = await stage.rostrum.cli(['eval', 'table', '-m', MODELS.join(), '--race', '0.02'])
  expect([code, stdout]).toEqual([3, expect.stringMatching(/not decided.*--without good/s)])
  const id = stdout.match(/ev_\w+/)[0]
  const other = await stage.rostrum.evaluate(request({ reuse: id }))
  expect(other).toMatchObject({ status: 'done', race: { decided: false, winner: null, leader: 'dear' } })
  expect((await extend(other.id, { without: ['good'] })).race).toMatchObject({ winner: 'dear', extended: false })

  intercept = undefined
  expect((await extend(id)).race).toMatchObject({ winner: 'good', models: expected.race.models })
})

test('repetitions of a task are raced together, and a model that is left out of the full run keeps its size', async () => {
  const raced = await stage.rostrum.evaluate(request({ models: ['weak', 'good'], repetitions: 2 }))
  const { tasks } = raceOn(rows, ['weak', 'good']).race.models[1]
  expect(raced).toMatchObject({ race: { winner: 'good' }, progress: { finished: 2 * 2 * tasks } })
  expect((await extend(raced.id, { without: ['weak'] })).leftOut).toEqual([{ model: 'weak', tasks, repetitions: 2 }])
})

test("a program's episodes are handed out round by round", async () => {
  const models = ['weak', 'good']
  const suite = { id: 'mine', tasks: rows.map(({ id }) => ({ id })) }
  const { id } = await stage.rostrum.call('POST', PATH, request({ suite, models }))
  async function runEpisodes(): Promise<void> {
    for (;;) {
      const { status, episode } = await stage.rostrum.call('POST', `${PATH}/${id}/next`, {})
      if (status !== 'running') return
      if (!episode) continue
      const messages = [{ role: 'user', content: `Is row ${episode.task.id.slice(1)} solved?` }]
      const { body } = await stage.chat('any', { messages }, { key: episode.token })
      const exitCode = body.choices[0].message.content.endsWith('yes') ? 0 : 1
      await stage.rostrum.call('POST', `${PATH}/${id}/outcome`, { token: episode.token, exitCode })
    }
  }
  await Promise.all([runEpisodes(), runEpisodes(), runEpisodes()])
  expect((await stage.rostrum.finished(id)).race).toEqual(raceOn(rows, models).race)
})

test('what cannot be raced is refused, with the reason', async () => {
  await stage.scripted('unpriced', () => undefined, { price: undefined })
  const refusals = [
    [{ models: ['good'] }, 'too_few_models'],
    [{ models: ['good', 'unpriced'] }, 'unpriced_model'],
    [{ models: ['good', 'baseline/reference'] }, 'scripted_model'],
    [{ race: { within: 2 } }, 'invalid_value'],
  ] as const
  for (const [fields, code] of refusals) expect((await errorOf(PATH, request(fields))).code).toBe(code)
})

test('a cancel, a SIGKILL and replies out of order change nothing', async () => {
  let calls = 0
  let holdFrom = 60
  let isCancelled = false
  intercept = async () => {
    calls += 1
    if (calls === 60) await until(() => isCancelled)
    else if (calls > holdFrom) await new Promise(() => undefined)
    else await sleep((calls * 7) % 20)
  }
  const { id } = await stage.rostrum.call('POST', PATH, request())
  await until(() => calls === 60)
  const cancelling = stage.rostrum.call('POST', `${PATH}/${id}/cancel`)
  await sleep(200)
  isCancelled = true
  // It is cancelled between two rounds, with nothing left in its queue.
  expect(await cancelling).toMatchObject({ status: 'cancelled', race: { decided: false, episodes: 60 } })

  holdFrom = 64
  await stage.rostrum.call('POST', `${PATH}/${id}/extend`, {})
  await until(() => calls > holdFrom)
  await stage.rostrum.kill()
  intercept = undefined
  await stage.rostrum.start()
  expect(await stage.rostrum.finished(id)).toMatchObject({ status: 'done', race: expected.race })
})
