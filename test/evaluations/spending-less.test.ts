// Estimates, reuse, and extensions that add tasks or leave a model out. They share a server, and every model is scripted.
import { describe, expect, test } from 'vitest'
import { library } from '../suites/modules.ts'
import { refuse, useScriptedServer } from '../support/scripted.ts'
import { until } from '../support/server.ts'
import { say } from '../support/stand-in.ts'
import { noTerminal, runInTerminal } from '../support/terminal.ts'

const stage = useScriptedServer({ input: 1, output: 4 })
const PATH = '/v1/evaluations'
const right = () => say('Answer: yes')

const questionsOf = (ids: string) => [...ids].map((id) => ({ id, question: `Is ${id} a letter?`, answer: 'yes' }))
const post = (path: string, body: object) => stage.rostrum.call('POST', path, body)
const addSuite = (id: string, ids = 'abcd', fields = {}) =>
  post('/v1/suites', { id, questions: questionsOf(ids), ...fields })
const evaluate = (body: object) => stage.rostrum.evaluate({ repetitions: 1, ...body })
const dryRun = (body: object) => post(PATH, { repetitions: 1, ...body, dryRun: true })
const errorOf = async (method: string, path: string, body: object) =>
  (await stage.rostrum.request(method, path, body)).body.error
const pageOf = async (url: string): Promise<string> => (await fetch(url)).text()
const rowOf = ({ leaderboard }, id: string) => leaderboard.find(({ model }) => model === id)

async function extend(id: string, body = {}) {
  await post(`${PATH}/${id}/extend`, body)
  return stage.rostrum.finished(id)
}

function expectWithin(cost: number, [low, high]: [number, number]): void {
  expect(cost).toBeGreaterThanOrEqual(low)
  expect(cost).toBeLessThanOrEqual(high)
}

describe('an estimate', () => {
  test('stores and spends nothing, holds the cost, and narrows once there are episodes', async () => {
    const calls = await stage.scripted('plain', right)
    await addSuite('letters')
    const request = { suite: 'letters', models: ['plain'], repetitions: 3 }
    const { status, body: first } = await stage.rostrum.request('POST', PATH, { ...request, dryRun: true })
    expect([status, first]).toMatchObject([200, { episodes: 12, models: [{ basis: 'reference' }] }])
    expect([calls(), await stage.rostrum.all(PATH)]).toEqual([[], []])

    const { id, costUsd } = await evaluate(request)
    const second = await dryRun(request)
    expectWithin(costUsd, first.estimateUsd)
    expectWithin(costUsd, second.estimateUsd)
    expect(second.estimateUsd[1]).toBeLessThan(costUsd * 1.25)

    const more = await post(`${PATH}/${id}/extend`, { repetitions: 4, dryRun: true })
    expect([more.episodes, calls().length]).toEqual([4, 12])
    expectWithin(costUsd / 3, more.estimateUsd)

    await stage.rostrum.call('PATCH', '/v1/models/plain', { params: { reasoning_effort: 'high' } })
    const reasoning = await dryRun(request)
    expect(reasoning.models[0].basis).toBe('reference')
    expect(reasoning.estimateUsd[1]).toBeGreaterThan(first.estimateUsd[1] * 3)
  })

  test('allows for routers, orchestrators and judges, and tells unknown from free', async () => {
    await stage.scripted('cheap', right)
    await stage.scripted('dear', right, { price: { input: 10, output: 40 } })
    await stage.scripted('unpriced', right, { price: undefined })
    await post('/v1/models', { id: 'router', kind: 'router', models: ['cheap', 'dear'] })
    await post('/v1/models', { id: 'team', kind: 'orchestrator', conductor: 'cheap', models: ['dear'] })
    const models = ['cheap', 'dear', 'router', 'team', 'unpriced', 'baseline/idle']
    const all = await dryRun({ suite: 'viaggi', models })
    const [cheap, dear, router, team, unpriced, idle] = all.models.map(({ estimateUsd }) => estimateUsd)
    expect([all.estimateUsd, unpriced, idle, router]).toEqual([null, null, [0, 0], [cheap[0], dear[1]]])
    expect(all.models[4].reason).toBe('"unpriced" has no price')
    expect(team[1]).toBeGreaterThan(cheap[1] + dear[1])

    const judgedBy = async (judge: string) =>
      (await dryRun({ suite: 'letters', models: ['baseline/idle'], judge })).estimateUsd
    expect((await judgedBy('dear'))[1]).toBeGreaterThan(0)
    expect(await judgedBy('unpriced')).toBeNull()
  })

  test('allows for a simulated user', async () => {
    const tasks = `{ id: 'ask', prompt: 'Hello.', user: 'You want Emma.', solve(call) { call('lend', { id: 'b1' }) } }`
    await post('/v1/suites', { id: 'desk', source: library({ tasks }), check: false })
    const playedBy = async (user: string) => (await dryRun({ suite: 'desk', models: ['cheap'], user })).estimateUsd
    const [cheap, dear] = [await playedBy('cheap'), await playedBy('dear')]
    expect(dear[0]).toBeGreaterThan(cheap[0])
    expect(dear[1]).toBeGreaterThan(cheap[1])
  })

  test.skipIf(noTerminal)('above $5 is a question in a terminal, and never in a script', async () => {
    const calls = await stage.scripted('costly', right, { price: { input: 9000, output: 9000 } })
    const args = ['eval', 'letters', '-m', 'costly', '--repetitions', '4', '--json']
    const env = { ROSTRUM_URL: stage.rostrum.url, ROSTRUM_API_KEY: stage.rostrum.key }
    const [dry, declined, interrupted] = await Promise.all([
      stage.rostrum.cli([...args, '--dry-run']),
      runInTerminal(args, env, [['Go on?', '\r']]),
      runInTerminal(args, env, [['Go on?', '\u0003']]),
    ])
    expect(JSON.parse(dry.stdout)).toMatchObject({ episodes: 16 })
    expect(declined).toMatchObject({ code: 2, stdout: '', screen: expect.stringContaining('Nothing was run') })
    expect([interrupted.code, calls().length]).toEqual([130, 0])

    const [accepted, budgeted, script] = await Promise.all([
      runInTerminal(args, env, [['Go on?', 'y\r']]),
      runInTerminal([...args, '--budget', '9000'], env),
      stage.rostrum.cli(args),
    ])
    expect(accepted.unasked).toEqual([])
    expect(script.stderr).toMatch(/Estimate: \$.* for 16 episodes/)
    for (const { stdout } of [accepted, budgeted, script]) expect(JSON.parse(stdout).status).toBe('done')
  })
})

describe('reuse', () => {
  test('copies what is graded for nothing, says so, and outlives its source', async () => {
    const calls = await stage.scripted('kept', right)
    await stage.scripted('added', right)
    await addSuite('copied')
    const first = await evaluate({ suite: 'copied', models: ['kept'], tasks: ['b', 'd'] })
    const args = ['eval', 'copied', '-m', 'added', 'kept', '--repetitions', '2', '--reuse', first.id]
    const { stdout, stderr } = await stage.rostrum.cli(args)
    expect(stderr).toMatch(/Reusing 2 episodes.*for 14 episodes/s)
    expect(stdout).toContain(`Reused 2 episodes of ${first.id}`)
    expect(calls()).toHaveLength(8)

    const id = stdout.match(/Evaluation: (\w+)/)[1]
    const third = await evaluate({ suite: 'copied', models: ['kept'], repetitions: 2, reuse: id })
    expect(third).toMatchObject({ costUsd: 0, reused: { episodes: 8 }, progress: { finished: 8, total: 8 } })
    expect(third.leaderboard[0].costPerRunUsd).toBeGreaterThan(0)
    expect(await pageOf(third.reportUrl)).toContain('Reused: 8 episodes')

    await stage.rostrum.call('DELETE', `${PATH}/${first.id}`)
    const copy = (await stage.rostrum.episodes(third.id)).find(({ copiedFrom }) => copiedFrom.startsWith(first.id))
    const { messages } = await stage.rostrum.call('GET', `/v1/episodes/${copy.id}`)
    expect(messages[1].content).toBe(`Is ${copy.task} a letter?`)
    expect((await extend(third.id, { repetitions: 3 })).leaderboard[0].graded).toBe(12)
    expect(calls()).toHaveLength(12)
  })

  test('copies nothing that could now come out otherwise', async () => {
    for (const id of ['subject', 'grader']) await stage.scripted(id, right)
    await addSuite('changing')
    const request = { suite: 'changing', models: ['subject'], judge: 'grader', tools: ['code_interpreter'] }
    const { id } = await evaluate(request)
    const reusedWith = async (fields = {}) => (await dryRun({ ...request, reuse: id, ...fields })).reused.models[0]
    const none = (reason: RegExp) => ({ episodes: 0, reason: expect.stringMatching(reason) })
    expect(await reusedWith({ concurrency: 1, seed: 7 })).toMatchObject({ episodes: 4, reason: null })
    expect(await reusedWith({ judge: undefined })).toMatchObject(none(/judge/))
    expect(await reusedWith({ maxOutputTokens: 50 })).toMatchObject(none(/maxOutputTokens/))

    const [a, b, c, d] = questionsOf('abcd')
    await addSuite('changing', '', { questions: [d, { ...c, match: 'contains' }, { ...b, answer: 'no' }, a] })
    expect(await reusedWith()).toMatchObject({ episodes: 2, reason: 'the suite changed, in 2 of these tasks' })
    await addSuite('changing', 'abcd', { system: 'Be brief.' })
    expect(await reusedWith()).toMatchObject(none(/the suite changed/))
    await addSuite('changing')

    await stage.rostrum.call('PATCH', '/v1/tools/code_interpreter', { pricePerCallUsd: 0.01 })
    expect(await reusedWith()).toMatchObject(none(/code_interpreter/))
    await stage.rostrum.call('PATCH', '/v1/models/grader', { params: { temperature: 1 } })
    expect(await reusedWith()).toMatchObject(none(/params of "grader"/))
    expect(await errorOf('POST', PATH, { ...request, suite: 'letters', reuse: id })).toMatchObject({
      code: 'other_suite',
    })
    expect(await errorOf('POST', PATH, { ...request, reuse: 'ev_none' })).toMatchObject({ param: 'reuse' })
  })

  test("copies nothing across a module's versions, and reports a copied orchestrator's calls", async () => {
    const request = { suite: 'library', models: ['team'] }
    await post('/v1/suites', { id: 'library', source: library(), check: false })
    const source = await evaluate(request)
    const copy = await evaluate({ ...request, reuse: source.id })
    const delegationOf = async ({ reportUrl }) =>
      (await pageOf(reportUrl)).match(/<section id="delegation".*?<\/section>/s)[0]
    expect([copy.reused.episodes, await delegationOf(copy)]).toEqual([1, await delegationOf(source)])

    await post('/v1/suites', { id: 'library', source: library({ before: 'const changed = true' }), check: false })
    expect((await dryRun({ ...request, reuse: source.id })).reused.models).toMatchObject([
      { episodes: 0, reason: 'the suite changed' },
    ])
  })

  test('matches variants by their seed, and leaves errors and untrained routers to run again', async () => {
    const request = { suite: 'viaggi-long', models: ['baseline/reference'], variants: 2, seed: 5 }
    const { id, tasks } = await evaluate(request)
    const wider = await evaluate({ ...request, variants: 3, reuse: id })
    const slots = (await stage.rostrum.episodes(wider.id)).map(({ task, variant }) => `${task} ${variant}`)
    expect([wider.reused.episodes, new Set(slots).size]).toEqual([2 * tasks.length, 3 * tasks.length])
    expect((await dryRun({ ...request, seed: 6, reuse: id })).reused.episodes).toBe(0)

    await stage.scripted('refused', (_, { response }) => refuse(response, 401, { message: 'Bad key' }))
    const others = { suite: 'letters', models: ['refused', 'router'] }
    const { reused } = await dryRun({ ...others, reuse: (await evaluate(others)).id })
    expect(reused).toMatchObject({ episodes: 0, models: [{}, { reason: expect.stringContaining('track records') }] })
  })

  test.each(['summary', 'none', 'private'])('does not publish the transcripts of a source that is %s', async (kind) => {
    const request = { suite: `closed-${kind}`, models: ['cheap'] }
    await addSuite(request.suite, 'ab', { private: kind === 'private' })
    const source = await evaluate({ ...request, share: kind === 'private' ? 'full' : kind })
    await addSuite(request.suite, 'ab', { private: false })
    const { id, reportUrl, ...copy } = await evaluate({ ...request, reuse: source.id, share: 'full' })
    expect(copy).toMatchObject({ reportDetail: 'summary', reused: { episodes: 2, summaryOnly: true } })
    const [episode] = await stage.rostrum.episodes(id)
    expect(await pageOf(`${reportUrl}?episode=${episode.id}`)).not.toContain('a letter?')
    expect((await errorOf('PATCH', `${PATH}/${id}`, { share: 'full' })).code).toBe('copies_not_shared')
    expect((await errorOf('POST', `${PATH}/${id}/share`, { share: 'full' })).code).toBe('copies_not_shared')

    await post(`${PATH}/${source.id}/share`, { share: 'full' })
    const { status } = await stage.rostrum.request('PATCH', `${PATH}/${id}`, { share: 'full' })
    expect(status).toBe(kind === 'private' ? 409 : 200)
  })

  test('counts a copy once in track records, cards and training', async () => {
    let answer = 'yes'
    await stage.scripted('fickle', () => say(`Answer: ${answer}`))
    await stage.scripted('steady', right)
    await addSuite('counted')
    await post('/v1/models', { id: 'learner', kind: 'router', models: ['fickle', 'steady'] })
    const request = { suite: 'counted', models: ['fickle', 'steady'] }
    const passing = await evaluate(request)
    answer = 'no'
    const failing = await evaluate(request)
    const copies = [
      await evaluate({ ...request, reuse: passing.id }),
      await evaluate({ ...request, reuse: passing.id }),
    ]

    // With its copies counted, it would have passed 12 of 16.
    const { data } = await post('/v1/route', { model: 'learner', messages: [{ role: 'user', content: 'Hello' }] })
    expect(data[0].reason).toContain('fickle (passed 4 of 8')
    expect((await post('/v1/models/fickle/card', {})).card).toContain('Scored 50%')
    for (const sources of [
      [failing, ...copies],
      [passing, failing, ...copies],
    ]) {
      const job = await post('/v1/models/learner/train', { evaluations: sources.map(({ id }) => id) })
      expect((await stage.rostrum.job(job.id)).result.singles).toContainEqual({ model: 'fickle', score: 0.5 })
    }
  })

  test("copies a trained router's episodes, unless it weighs latency or has been trained again", async () => {
    const request = { suite: 'counted', models: ['learner'], preferences: { outcome: 1, cost: 0.1, latency: 0 } }
    const hasty = { ...request, preferences: { outcome: 1, cost: 0, latency: 1 } }
    const [{ id }, timed] = await Promise.all([evaluate(request), evaluate(hasty)])
    expect((await dryRun({ ...request, reuse: id })).reused.episodes).toBe(4)
    expect((await dryRun({ ...hasty, reuse: timed.id })).reused.episodes).toBe(0)
    const source = await evaluate({ suite: 'counted', models: ['fickle', 'steady'] })
    await stage.rostrum.job((await post('/v1/models/learner/train', { evaluations: [source.id] })).id)
    expect((await dryRun({ ...request, reuse: id })).reused.models[0].reason).toBe('the policy of "learner" changed')
  })
})

describe('extend', () => {
  test('adds tasks, also while it runs, and runs each episode once', async () => {
    let release = (): void => undefined
    const held = new Promise<void>((resolve) => {
      release = resolve
    })
    const calls = await stage.scripted('growing', () => held.then(right))
    await addSuite('grown', 'abcde')
    const { id } = await post(PATH, { suite: 'grown', models: ['growing'], tasks: ['b', 'd'] })
    await until(() => calls().length === 4)
    await post(`${PATH}/${id}/extend`, { tasks: ['a', 'b'] })
    release()
    await stage.rostrum.finished(id)
    const { stdout } = await stage.rostrum.cli(['extend', id, '--task', 'e', '--repetitions', '3', '--json'])
    expect(JSON.parse(stdout)).toMatchObject({ progress: { total: 12, finished: 12 }, leaderboard: [{ coverage: 1 }] })
    const slots = (await stage.rostrum.episodes(id)).map(({ task, repetition }) => task + repetition)
    expect([slots.join(' '), calls().length]).toEqual(['b1 d1 b2 d2 a1 a2 e1 e2 b3 d3 a3 e3', 12])
    expect((await errorOf('POST', `${PATH}/${id}/extend`, { tasks: ['z'] })).code).toBe('task_not_found')
  })

  test('leaves a model out without taking its rank, and catches it up later', async () => {
    const calls = await stage.scripted('resting', right)
    const models = ['resting', 'cheap', 'dear']
    const { id } = await evaluate({ suite: 'grown', models, tasks: [...'abc'] })
    const { code, stdout } = await stage.rostrum.cli([
      'extend',
      id,
      '--without',
      'resting',
      '--task',
      'd',
      '--repetitions',
      '3',
    ])
    expect([code, stdout]).toEqual([
      0,
      expect.stringContaining('resting was left out, and stays at 3 tasks × 1 repetition'),
    ])
    const without = await stage.rostrum.finished(id)
    expect(without).toMatchObject({ status: 'done', progress: { total: 27, finished: 27 }, shared: { tasks: 3 } })
    expect([rowOf(without, 'resting'), calls().length]).toMatchObject([{ rank: 1, graded: 3, coverage: 1 }, 3])
    // The others' added repetitions count.
    expect(rowOf(without, 'cheap').passK).toHaveLength(3)
    expect(await pageOf(without.reportUrl)).toContain('Left out of the last extension')

    const caughtUp = await extend(id)
    expect(caughtUp).toMatchObject({ leftOut: [], progress: { total: 36, finished: 36 }, shared: { tasks: 4 } })
    expect(calls()).toHaveLength(12)
    expect((await errorOf('POST', `${PATH}/${id}/extend`, { without: models })).code).toBe('no_models')
    expect((await errorOf('POST', `${PATH}/${id}/extend`, { without: ['x'] })).code).toBe('model_not_evaluated')
  })

  test('gives its rank back to a model that was down during an extension, through a restart', async () => {
    let isDown = false
    const calls = await stage.scripted('down', (_, { response }) =>
      isDown ? refuse(response, 503, { message: 'Switched off' }, { 'retry-after': '20' }) : right(),
    )
    const { id } = await evaluate({ suite: 'letters', models: ['down', 'cheap'] })
    isDown = true
    await post(`${PATH}/${id}/extend`, { repetitions: 2 })
    await until(() => calls().length > 4)
    expect((await errorOf('POST', `${PATH}/${id}/extend`, { without: ['down'] })).code).toBe('still_running')
    expect(rowOf(await post(`${PATH}/${id}/cancel`, {}), 'down').rank).toBeNull()

    const without = await extend(id, { without: ['down'] })
    expect([without.status, rowOf(without, 'down').rank, rowOf(without, 'cheap').graded]).toEqual(['done', 1, 8])
    isDown = false
    await stage.rostrum.kill()
    await stage.rostrum.start()
    expect((await extend(id)).progress).toEqual({ total: 16, finished: 16, errors: 0 })
  })
})
