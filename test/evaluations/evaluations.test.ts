import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startRostrum, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'
import { CALLS_A_RUN, taskOf, travelAgent } from '../support/travel-agent.ts'

const PRICE = { input: 2, output: 10, cachedInput: 0.5 }
const suite = 'viaggi-long'

const behaviours = new Map()
let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>

beforeAll(async () => {
  rostrum = await startRostrum()
  standIn = await startStandIn((body, http) => behaviours.get(body.model)(body, http))
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

async function register(id, behaviour = (body) => travelAgent(body), settings = {}) {
  behaviours.set(id, behaviour)
  await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price: PRICE, ...settings })
  return id
}

const exchangesOf = (model) => standIn.exchanges.filter(({ body }) => body.model === model)
const rowOf = (evaluation, model) => evaluation.leaderboard.find((row) => row.model === model)
const start = (request) => rostrum.call('POST', '/v1/evaluations', { suite, ...request })

async function extend(id, request = {}) {
  expect(await rostrum.call('POST', `/v1/evaluations/${id}/extend`, request)).toMatchObject({ status: 'running' })
  return rostrum.finished(id)
}

/** A behaviour that holds every reply back until it is opened. */
function gated() {
  let open: () => void
  const opened = new Promise((resolve) => {
    open = resolve
  })
  return { open, behaviour: (body) => opened.then(() => travelAgent(body)) }
}

describe("the benchmark's first round, with scripted stand-ins", () => {
  const FAILURES = {
    'solid-1': [[], []],
    'solid-2': [[], []],
    'solid-3': [[], []],
    'solid-4': [[], []],
    'shaky-1': [['L5'], []],
    'shaky-2': [[], ['L5']],
    stubborn: [['L5'], ['L5']],
    weak: [
      ['L2', 'L3', 'L4', 'L5'],
      ['L3', 'L5'],
    ],
  }
  let evaluation: Record<string, unknown>

  beforeAll(async () => {
    for (const [id, byRepetition] of Object.entries(FAILURES)) {
      const begun = new Map()
      const behaviour = (body) => {
        const task = taskOf(body)
        if (body.messages.length === 2) begun.set(task, (begun.get(task) ?? -1) + 1)
        const prompt_tokens = 300 + 37 * body.messages.length
        const usage = {
          prompt_tokens,
          completion_tokens: 23,
          prompt_tokens_details: { cached_tokens: prompt_tokens - 101 },
        }
        return { message: travelAgent(body, { errs: byRepetition[begun.get(task)].includes(task) }), usage }
      }
      await register(id, behaviour, { maxConcurrency: 1 })
    }
    evaluation = await rostrum.evaluate({ suite, models: Object.keys(FAILURES), repetitions: 2 })
  })

  test('gives its table', () => {
    const percent = (rate) => Math.round(rate * 1000) / 10
    const table = evaluation.leaderboard.map(({ rank, mean, min, max }) => [rank, ...[mean, min, max].map(percent)])
    expect(table).toEqual([
      ...Array(4).fill([1, 100, 100, 100]),
      ...Array(2).fill([5, 91.7, 83.3, 100]),
      [7, 83.3, 83.3, 83.3],
      [8, 50, 33.3, 66.7],
    ])
    const rates = Object.fromEntries(evaluation.tasks.map(({ task, passRate }) => [task, passRate * 100]))
    expect(rates).toEqual({ L1: 100, L2: 93.75, L3: 87.5, L4: 93.75, L5: 62.5, L6: 100 })
    expect(evaluation).toMatchObject({ status: 'done', progress: { total: 96, finished: 96, errors: 0 } })
  })

  test('costs each model what its server reported, with cached tokens at their own rate', async () => {
    const usage = await rostrum.all(`/v1/usage?by=model&evaluation=${evaluation.id}`)
    let total = 0
    for (const model of Object.keys(FAILURES)) {
      const microUsd = exchangesOf(model).reduce(
        (sum, { usage }) => sum + 101 * 2 + (usage.prompt_tokens - 101) * 0.5 + 23 * 10,
        0,
      )
      expect(rowOf(evaluation, model).costPerRunUsd).toBeCloseTo(microUsd / 2e6, 9)
      expect(usage.find(({ group }) => group === model)).toMatchObject({
        calls: exchangesOf(model).length,
        costUsd: microUsd / 1e6,
      })
      total += microUsd
    }
    expect(evaluation.costUsd).toBe(total / 1e6)
  })

  test('keeps each transcript, with its calls and both states', async () => {
    const [failed] = await rostrum.all(`/v1/evaluations/${evaluation.id}/episodes?model=stubborn&status=failed`)
    expect(failed).toMatchObject({ task: 'L5', repetition: 1, turns: 3, diagnosis: { kind: 'wrong_choice' } })
    const episode = await rostrum.call('GET', `/v1/episodes/${failed.id}`)
    expect(episode.messages.map(({ role }) => role).join()).toBe('system,user,assistant,tool,assistant,tool,assistant')
    expect(episode.calls.map(({ path }) => path)).toEqual(['turn/1', 'turn/2', 'turn/3'])
    expect(JSON.stringify(episode.expected)).toContain('H70')
    expect(JSON.stringify(episode.actual)).toContain('H58')
  })

  test('pages through its episodes', async () => {
    const first = await rostrum.call('GET', `/v1/evaluations/${evaluation.id}/episodes?limit=90`)
    const second = await rostrum.call('GET', `/v1/evaluations/${evaluation.id}/episodes?limit=90&after=${first.next}`)
    expect([first.data.length, second.data.length, second.next]).toEqual([90, 6, null])
    expect(new Set([...first.data, ...second.data].map(({ id }) => id)).size).toBe(96)
  })
})

test('baselines act through the same tools, are labelled scripted and cost nothing', async () => {
  const models = ['reference', 'hasty', 'tempted', 'idle'].map((name) => `baseline/${name}`)
  for (const [name, scores] of Object.entries({ viaggi: [1, 0.2, 0, 0], 'viaggi-long': [1, 1 / 6, 0, 0] })) {
    const evaluation = await rostrum.evaluate({ suite: name, models, repetitions: 1 })
    expect(models.map((model) => rowOf(evaluation, model))).toMatchObject(
      scores.map((mean) => ({ mean, scripted: true })),
    )
    expect(evaluation.costUsd).toBe(0)
  }
})

test('a model with no price has an unknown cost, never 0', async () => {
  const evaluation = await rostrum.evaluate({
    suite,
    models: [await register('unpriced', undefined, { price: undefined })],
    repetitions: 1,
  })
  expect(evaluation).toMatchObject({
    costUsd: null,
    unknownCalls: CALLS_A_RUN,
    leaderboard: [{ mean: 1, costPerRunUsd: null }],
  })
})

describe('scheduling', () => {
  test('a slow model does not hold up the others, and its episode shows as running', async () => {
    const slow = gated()
    const { id } = await start({
      models: [await register('slow', slow.behaviour), await register('quick')],
      concurrency: 2,
    })
    await until(async () => (await rostrum.call('GET', `/v1/evaluations/${id}`)).progress.finished === 12)
    const running = await rostrum.call('GET', `/v1/episodes/${id}-000000-000`)
    expect(running).toMatchObject({ status: 'running', model: 'slow', task: 'L1', turns: 0 })
    slow.open()
    expect((await rostrum.finished(id)).progress).toEqual({ total: 24, finished: 24, errors: 0 })
  })

  test('concurrency holds in an evaluation, and maxConcurrency across evaluations', async () => {
    const open = { free: 0, narrow: 0 }
    const most = { free: 0, narrow: 0 }
    const counting = async (body) => {
      most[body.model] = Math.max(most[body.model], ++open[body.model])
      // The first calls wait for company, so that the limit is sure to be reached.
      await until(() => most[body.model] >= (body.model === 'free' ? 3 : 2))
      await sleep(10)
      open[body.model] -= 1
      return travelAgent(body)
    }
    await register('free', counting)
    await register('narrow', counting, { maxConcurrency: 2 })
    const requests = [{ models: ['free'], concurrency: 3 }, { models: ['narrow'] }, { models: ['narrow'] }]
    await Promise.all(requests.map((request) => rostrum.evaluate({ suite, repetitions: 1, ...request })))
    expect(most).toEqual({ free: 3, narrow: 2 })
  })

  test('a limit that is removed from a model no longer holds in its evaluation', async () => {
    const slow = async (body) => {
      await sleep(300)
      return say(body.model)
    }
    await register('relieved', (body) => say(body.model), { timeoutSeconds: 0.2 })
    const { id } = await rostrum.evaluate({ suite, models: ['relieved'], tasks: ['L3'], repetitions: 1 })
    behaviours.set('relieved', slow)
    await rostrum.call('PATCH', '/v1/models/relieved', { timeoutSeconds: null })
    await rostrum.call('POST', `/v1/evaluations/${id}/extend`, { repetitions: 2 })
    expect((await rostrum.finished(id)).progress).toEqual({ total: 2, finished: 2, errors: 0 })
  })

  test('goes a task at a time across all models', async () => {
    const models = [await register('first'), await register('second')]
    await rostrum.evaluate({ suite, models, tasks: ['L3', 'L6'], concurrency: 1 })
    const openings = standIn.exchanges.filter(({ body }) => models.includes(body.model) && body.messages.length === 2)
    const round = ['first L3', 'second L3', 'first L6', 'second L6']
    expect(openings.map(({ body }) => `${body.model} ${taskOf(body)}`)).toEqual([...round, ...round])
  })
})

describe('errors', () => {
  test('a bad key ends one model as errors without a rank, and extend runs them again once it is fixed', async () => {
    const needsKey = (body, { request, response }) => {
      if (request.headers.authorization === 'Bearer right') return travelAgent(body)
      response.writeHead(401).end('{"error": {"message": "Incorrect API key provided: sk-wrong-secret"}}')
    }
    const models = [await register('locked', needsKey, { apiKey: 'sk-wrong-secret' }), await register('open')]
    const evaluation = await rostrum.evaluate({ suite, models, concurrency: 2 })
    expect(evaluation).toMatchObject({ status: 'done', progress: { finished: 24, errors: 12 } })
    expect(rowOf(evaluation, 'locked')).toMatchObject({ rank: null, mean: null, errors: 12 })
    expect(exchangesOf('locked')).toHaveLength(1)
    expect(JSON.stringify(await rostrum.episodes(evaluation.id))).not.toContain('sk-wrong-secret')

    await rostrum.call('PATCH', '/v1/models/locked', { apiKey: 'right' })
    const again = await extend(evaluation.id)
    expect(again.progress).toEqual({ total: 24, finished: 24, errors: 0 })
    expect(rowOf(again, 'locked')).toMatchObject({ rank: 1, mean: 1 })
    expect(exchangesOf('open')).toHaveLength(2 * CALLS_A_RUN)
  })

  test('a reply that is cut off runs no call, and is reported with its limit', async () => {
    await register('wordy', (body) => ({
      message: travelAgent({ messages: [...body.messages, say('')] }),
      finish_reason: 'length',
    }))
    const { id } = await rostrum.evaluate({
      suite,
      models: ['wordy'],
      tasks: ['L3'],
      repetitions: 1,
      maxOutputTokens: 77,
    })
    expect(await rostrum.episodes(id)).toMatchObject([
      { status: 'failed', turns: 1, diagnosis: { kind: 'cut_off_reply', text: expect.stringContaining('77') } },
    ])
    expect(exchangesOf('wordy')[0].body.max_tokens).toBe(77)
  })
})

describe('afterwards', () => {
  test('extend runs only what is missing, at the same URL, and refuses a model that has changed', async () => {
    const first = await rostrum.evaluate({ suite, models: [await register('old')], repetitions: 1 })
    const second = await extend(first.id, { models: [await register('new')], repetitions: 2 })
    expect(second).toMatchObject({ reportUrl: first.reportUrl, progress: { total: 24, finished: 24 } })
    expect([exchangesOf('old').length, exchangesOf('new').length]).toEqual([2 * CALLS_A_RUN, 2 * CALLS_A_RUN])

    await rostrum.call('PATCH', '/v1/models/old', { params: { temperature: 1 } })
    const refused = await rostrum.request('POST', `/v1/evaluations/${first.id}/extend`, { repetitions: 3 })
    expect(refused).toMatchObject({
      status: 409,
      body: { error: { message: expect.stringMatching(/"old" has changed.*params/) } },
    })
    expect((await extend(first.id, { models: ['baseline/idle'] })).progress.finished).toBe(36)
    expect((await rostrum.request('POST', `/v1/evaluations/${first.id}/extend`, { repetitions: 1 })).status).toBe(422)
  })

  test('extend while it is running repeats no call', async () => {
    const held = gated()
    const { id } = await start({ models: [await register('held', held.behaviour)], repetitions: 1 })
    await until(() => exchangesOf('held').length === 6)
    await rostrum.call('POST', `/v1/evaluations/${id}/extend`, { repetitions: 2 })
    held.open()
    expect((await rostrum.finished(id)).progress).toEqual({ total: 12, finished: 12, errors: 0 })
    expect(exchangesOf('held')).toHaveLength(2 * CALLS_A_RUN)
  })

  test('abort keeps what is finished, hangs up on the rest, and extend goes on', async () => {
    let hungUp = 0
    await register('stuck', (body, { response }) => {
      if (taskOf(body) === 'L1') return travelAgent(body)
      response.on('close', () => hungUp++)
    })
    const { id } = await start({ models: ['stuck'], repetitions: 1 })
    await until(async () => (await rostrum.episodes(id)).length === 1 && exchangesOf('stuck').length === 4 + 5)
    const cancelled = await rostrum.call('POST', `/v1/evaluations/${id}/abort`)
    expect(cancelled).toMatchObject({
      status: 'cancelled',
      progress: { finished: 1, errors: 0 },
      leaderboard: [{ rank: null, graded: 1 }],
    })
    await until(() => hungUp === 5)
    const cut = (await rostrum.all(`/v1/calls?evaluation=${id}`)).filter(({ status }) => status === 'cut')
    expect(cut.map(({ costSource }) => costSource)).toEqual(Array(5).fill('estimate'))

    behaviours.set('stuck', (body) => travelAgent(body))
    expect(await extend(id)).toMatchObject({ status: 'done', leaderboard: [{ mean: 1, graded: 6 }] })
  })

  test('delete removes a running evaluation and its report, and leaves its calls in the ledger', async () => {
    await register('doomed', (body) => (taskOf(body) === 'L1' ? travelAgent(body) : undefined))
    const { id, reportUrl } = await start({ models: ['doomed'], repetitions: 1 })
    const [episode] = await until(async () => (await rostrum.episodes(id)).length > 0 && rostrum.episodes(id))
    expect((await rostrum.request('DELETE', `/v1/evaluations/${id}`)).status).toBe(204)
    for (const path of [`/v1/evaluations/${id}`, `/v1/episodes/${episode.id}`, reportUrl]) {
      expect((await rostrum.request('GET', path)).status).toBe(404)
    }
    expect((await rostrum.all(`/v1/calls?evaluation=${id}`)).filter(({ status }) => status === 'ok')).toHaveLength(4)
  })

  test('a link can be issued anew and withdrawn, and a new one shows no more than the old', async () => {
    const { id, reportUrl } = await rostrum.evaluate({ suite, models: ['baseline/idle'], share: 'summary' })
    const statusOf = async (url) => (await rostrum.request('GET', url, undefined, { key: null })).status
    const reissued = await rostrum.call('POST', `/v1/evaluations/${id}/share`)
    expect([await statusOf(reportUrl), await statusOf(reissued.reportUrl)]).toEqual([404, 200])
    expect((await rostrum.call('DELETE', `/v1/evaluations/${id}/share`)).reportUrl).toBeNull()
    expect(await statusOf(reissued.reportUrl)).toBe(404)
    expect((await rostrum.call('PATCH', `/v1/evaluations/${id}`, { name: 'Renamed' })).reportUrl).toBeNull()
    expect(await rostrum.call('POST', `/v1/evaluations/${id}/share`)).toMatchObject({
      name: 'Renamed',
      share: 'summary',
    })
  })

  test('events give the progress and then the whole evaluation', async () => {
    const held = gated()
    const { id } = await start({ models: [await register('watched', held.behaviour)], repetitions: 1 })
    const response = await fetch(`${rostrum.url}/v1/evaluations/${id}/events`, {
      headers: { authorization: `Bearer ${rostrum.key}` },
    })
    let text = ''
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      text += chunk
      held.open()
    }
    const events = [...text.matchAll(/event: (\w+)\ndata: (.*)/g)].map(([, event, data]) => ({
      event,
      ...JSON.parse(data),
    }))
    expect(events[0]).toMatchObject({ event: 'progress', progress: { finished: 0 } })
    expect(events.at(-1)).toMatchObject({ event: 'end', status: 'done', leaderboard: [{ mean: 1 }] })
  })
})

test('an Idempotency-Key makes one evaluation, even from requests at the same moment', async () => {
  const post = (repetitions) =>
    rostrum.request(
      'POST',
      '/v1/evaluations',
      { suite, models: ['baseline/idle'], repetitions },
      { headers: { 'idempotency-key': 'once' } },
    )
  const answers = await Promise.all([post(1), post(1), post(1)])
  expect(answers.map(({ status }) => status)).toEqual([202, 202, 202])
  expect(new Set(answers.map(({ body }) => body.id)).size).toBe(1)
  expect((await post(2)).status).toBe(409)
})

test.each([
  ['{"suite": "viaggi",', 400, /not valid JSON/],
  ['[]', 400, /expected object/],
  [{ suite: undefined }, 400, /lacks "suite"/],
  [{ suite: 'viagi' }, 404, /no suite "viagi".*viaggi, viaggi-long/],
  [{ models: ['nobody'] }, 404, /no model "nobody"/],
  [{ models: ['openai/gpt-5-mini'] }, 404, /OPENAI_API_KEY/],
  [{ models: [] }, 400, /"models"/],
  [{ models: ['baseline/idle', 'baseline/idle'] }, 422, /baseline\/idle more than once/],
  [{ tasks: ['L9'] }, 422, /no task "L9".*L1, L2/],
  [{ split: 'test' }, 422, /no split "test"/],
  [{ budgetUSD: 1 }, 400, /unknown field, "budgetUSD".*budgetUsd/],
  [{ budgetUsd: -1 }, 400, /"budgetUsd" cannot be -1/],
  [{ repetitions: 1.5 }, 400, /"repetitions" cannot be 1.5/],
  [{ repetitions: 1e9 }, 400, /"repetitions" cannot be 1000000000/],
  [{ repetitions: 100_000 }, 422, /600000 episodes/],
  [{ concurrency: 0 }, 400, /"concurrency" cannot be 0/],
  [{ suite: 'viaggi', variants: 2 }, 422, /no variants/],
  [{ preferences: { cost: 2 } }, 400, /"preferences.cost" cannot be 2/],
  [{ preferences: 'cheap' }, 400, /"cheap".*cheapest/],
  [{ constraints: { maxCost: 1 } }, 400, /"constraints.maxCost"/],
  [{ models: ['solid-1'], constraints: { localOnly: true } }, 422, /"solid-1" is not marked local/],
  [{ models: ['unpriced'], budgetUsd: 1 }, 422, /"unpriced" has no price/],
  [`{"notes": ${'['.repeat(200)}${']'.repeat(200)}}`, 422, /nests more than 100/],
])('refuses %j before anything is stored or spent', async (fault, status, message) => {
  const before = [(await rostrum.all('/v1/evaluations')).length, standIn.exchanges.length]
  const body = typeof fault === 'string' ? fault : { suite, models: ['baseline/idle'], ...fault }
  const answer = await rostrum.request('POST', '/v1/evaluations', body)
  expect(answer).toMatchObject({
    status,
    body: { error: { message: expect.stringMatching(message), type: 'invalid_request_error' } },
  })
  expect([(await rostrum.all('/v1/evaluations')).length, standIn.exchanges.length]).toEqual(before)
})
