// Ctrl-C on `rostrum serve`. Signals go to the whole process group, as a terminal sends them.
import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { startHoldingStandIn } from '../support/held-calls.ts'
import { runCli, startRostrum, until } from '../support/server.ts'
import { say } from '../support/stand-in.ts'
import { CALLS_A_RUN, taskOf, travelAgent } from '../support/travel-agent.ts'
import { author } from '../synthesis/author.ts'

const price = { input: 1, output: 4 }
const evaluation = { suite: 'viaggi-long', models: ['agent'], repetitions: 1, budgetUsd: 5 }
const chat = { model: 'chat', messages: [{ role: 'user', content: 'Hello' }] }
const TASKS = 6

const untilCancelBegun = ({ folder }) =>
  until(() => /evaluation_(cancelling|ended)/.test(readFileSync(`${folder}/server.log`, 'utf8')))

async function setUp(answer = (body, _exchange) => travelAgent(body)) {
  const rostrum = await startRostrum()
  const standIn = await startHoldingStandIn((body, exchange) => {
    if (body.model === 'chat') return say('Hello.')
    return body.model === 'author' ? author(body) : answer(body, exchange)
  })
  onTestFinished(async () => {
    standIn.close()
    await rostrum.stop()
  })
  for (const id of ['agent', 'chat', 'author']) {
    await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price })
  }

  /** Returns once the server is waiting for its calls, or has exited. */
  async function interrupt(signal = 'SIGINT') {
    const run = rostrum.run()
    process.kill(-rostrum.pid, signal)
    // npm passes the signal on, so under `npm start` it arrives a second time.
    run.child.kill(signal)
    await until(() => run.stderr.includes('in flight') || run.child.exitCode !== null)
    return run
  }
  return { rostrum, standIn, interrupt }
}

test.each(['SIGINT', 'SIGTERM'])(
  '%s lets calls in flight end, and the next start pays for none twice',
  async (signal) => {
    const { rostrum, standIn, interrupt } = await setUp()
    const { id } = await rostrum.call('POST', '/v1/evaluations', evaluation)
    const synthesis = { domain: 'Veterinary clinic', model: 'author', budgetUsd: 5, tries: 0 }
    const job = await rostrum.call('POST', '/v1/suites/synthesize', synthesis)
    const proxied = [false, true].map((stream) => rostrum.request('POST', '/v1/chat/completions', { ...chat, stream }))
    const inFlight = TASKS + 3
    await until(() => standIn.exchanges.length === inFlight)

    const run = await interrupt(signal)
    expect(run.stderr).toContain(`Waiting for ${inFlight} calls in flight`)
    for (const refused of [rostrum.request('GET', '/health'), rostrum.request('POST', '/v1/chat/completions', chat)]) {
      expect(await refused).toMatchObject({ status: 503, body: { error: { code: 'shutting_down' } } })
    }
    standIn.release()
    expect(await Promise.all(proxied)).toMatchObject([
      { status: 200, body: { choices: [{ message: { content: 'Hello.' } }] } },
      { status: 200, body: expect.stringContaining('[DONE]') },
    ])
    expect((await run.done).code).toBe(0)
    expect([standIn.exchanges.length, standIn.hungUp()]).toEqual([inFlight, 0])

    await rostrum.start()
    expect(await rostrum.finished(id)).toMatchObject({ status: 'done', leaderboard: [{ mean: 1, graded: TASKS }] })
    expect(await rostrum.job(job.id)).toMatchObject({ status: 'done' })
    expect(rostrum.run().stderr).toMatch(
      RegExp(`Resuming evaluation ${id} \\(0 of 6 episodes, \\$0\\.0\\d+ spent of \\$5`),
    )
    expect(rostrum.run().stderr).toMatch(RegExp(`Resuming synthesis ${job.id} .*rostrum jobs cancel ${job.id}`))
    const sent = standIn.exchanges.map(({ body }) => body)
    expect(sent.filter(({ model }) => model === 'agent')).toHaveLength(CALLS_A_RUN)
    const [first, ...later] = sent.filter(({ model }) => model === 'author')
    expect(later).not.toContainEqual(first)
    const calls = await rostrum.all('/v1/calls')
    expect(calls.map(({ status, costSource }) => `${status} ${costSource}`)).toEqual(sent.map(() => 'ok price'))
  },
)

test('a live training is paused, and goes on from the replies that were on their way', async () => {
  const { rostrum, standIn, interrupt } = await setUp()
  await rostrum.call('POST', '/v1/models', { id: 'rival', baseUrl: standIn.url, price })
  await rostrum.call('POST', '/v1/models', { id: 'auto', kind: 'router', models: ['agent', 'rival'] })
  const training = { suite: 'viaggi-long', budgetUsd: 0.2, maxOutputTokens: 100 }
  const { id } = await rostrum.call('POST', '/v1/models/auto/train', training)
  const GROUP = 8
  await until(() => standIn.exchanges.length === GROUP)
  const run = await interrupt()
  standIn.release()
  expect([(await run.done).code, standIn.exchanges.length, standIn.hungUp()]).toEqual([0, GROUP, 0])

  await rostrum.start()
  expect(await rostrum.job(id)).toMatchObject({ status: 'done' })
  const turnsOf = ({ body }) => body.messages.filter(({ role }) => role === 'assistant').length
  expect(standIn.exchanges.slice(GROUP, GROUP + 1).map(turnsOf)).toEqual([1])
})

test('no retry leaves after Ctrl-C, nor a call that was waiting for room in the budget', async () => {
  let failing = true
  const { rostrum, standIn, interrupt } = await setUp((body, { response }) =>
    failing && taskOf(body) ? void response.writeHead(429).end('{}') : travelAgent(body),
  )
  // A call's worst case is over three cents, so two fit.
  const { id } = await rostrum.call('POST', '/v1/evaluations', { ...evaluation, budgetUsd: 0.09 })
  await until(() => standIn.exchanges.length === 2)
  const run = await interrupt()
  standIn.release()
  expect((await run.done).code).toBe(0)
  expect(standIn.exchanges).toHaveLength(2)

  failing = false
  await rostrum.start()
  expect(await rostrum.finished(id)).toMatchObject({ status: 'done', progress: { finished: TASKS, errors: 0 } })
})

test('a call whose client has hung up is waited for, and billed as it was used', async () => {
  const { rostrum, standIn, interrupt } = await setUp()
  const client = new AbortController()
  const headers = { authorization: `Bearer ${rostrum.key}` }
  const requests = ['/v1/models/chat/check', '/v1/chat/completions'].map((path, index) =>
    fetch(rostrum.url + path, {
      method: 'POST',
      headers,
      body: index ? JSON.stringify(chat) : undefined,
      signal: client.signal,
    }),
  )
  await until(() => standIn.exchanges.length === 2)
  client.abort()
  await Promise.allSettled(requests)
  const run = await interrupt()
  standIn.release()
  await run.done

  await rostrum.start()
  expect(await rostrum.all('/v1/calls')).toMatchObject([{ costSource: 'price' }, { costSource: 'price' }])
})

test('a second Ctrl-C quits at once, and takes the runtime with it', async () => {
  const { rostrum, standIn, interrupt } = await setUp()
  await rostrum.call('POST', '/v1/evaluations', evaluation)
  await until(() => standIn.exchanges.length === TASKS)
  const run = await interrupt()
  expect([run.child.exitCode, standIn.hungUp()]).toEqual([null, 0])
  await until(() => run.child.exitCode !== null || !run.child.kill('SIGINT'))
  expect((await run.done).code).toBe(130)
  await until(() => standIn.hungUp() === TASKS)
})

test.each(['cancel', 'remove', 'show'])(
  'calls that a crash dropped under no budget are in the ledger after `%s`',
  async (command) => {
    const { rostrum, standIn } = await setUp()
    const { id } = await rostrum.call('POST', '/v1/evaluations', { ...evaluation, budgetUsd: undefined })
    await until(() => standIn.exchanges.length === TASKS)
    await rostrum.kill()

    expect(
      (await runCli(['--data', rostrum.folder, 'evaluations', command, id], { env: { ROSTRUM_API_KEY: rostrum.key } }))
        .code,
    ).toBe(0)
    const usage = await runCli(['--data', rostrum.folder, '--json', 'usage'], { env: { ROSTRUM_API_KEY: rostrum.key } })
    expect(usage.stdout).toMatch(RegExp(`"calls": ?${TASKS}\\b`))
    expect(standIn.exchanges).toHaveLength(TASKS)
  },
)

test('a cancel lets calls in flight end, and one that a crash interrupts resumes nothing', async () => {
  const { rostrum, standIn } = await setUp()
  const { id } = await rostrum.call('POST', '/v1/evaluations', evaluation)
  await until(() => standIn.exchanges.length === TASKS)
  const cancel = rostrum.request('POST', `/v1/evaluations/${id}/cancel`).catch(() => 'interrupted')
  await untilCancelBegun(rostrum)
  expect(await rostrum.call('GET', `/v1/evaluations/${id}`)).toMatchObject({ status: 'running' })
  expect(standIn.hungUp()).toBe(0)
  await rostrum.kill()
  expect(await cancel).toBe('interrupted')

  await rostrum.start()
  expect(await rostrum.finished(id)).toMatchObject({ status: 'cancelled' })
  expect(standIn.exchanges).toHaveLength(TASKS)
})

test('an abort ends a cancel that is waiting, and only its owner may send one', async () => {
  const { rostrum, standIn } = await setUp()
  const { id } = await rostrum.call('POST', '/v1/evaluations', evaluation)
  await until(() => standIn.exchanges.length === TASKS)
  const { key } = await rostrum.call('POST', '/v1/keys', { name: 'other', scopes: ['evaluate'] })
  expect((await rostrum.request('POST', `/v1/evaluations/${id}/abort`, undefined, { key })).status).toBe(403)
  const cancel = rostrum.call('POST', `/v1/evaluations/${id}/cancel`)
  await untilCancelBegun(rostrum)
  expect(await rostrum.cli(['evaluations', 'abort', id])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Cancelled after 0 of 6'),
  })
  expect(await cancel).toMatchObject({ status: 'cancelled' })
  await until(() => standIn.hungUp() === TASKS)
})

test('an evaluation whose last calls end during a cancel is done', async () => {
  const { rostrum, standIn } = await setUp(() => say('No.'))
  const { id } = await rostrum.call('POST', '/v1/evaluations', evaluation)
  await until(() => standIn.exchanges.length === TASKS)
  const cancel = rostrum.call('POST', `/v1/evaluations/${id}/cancel`)
  await untilCancelBegun(rostrum)
  standIn.release()
  expect(await cancel).toMatchObject({ status: 'done', progress: { finished: TASKS, errors: 0 } })
})

test.runIf(process.platform === 'linux')(
  'Ctrl-Z suspends the runtime too, and its control channel takes no key',
  async () => {
    const { rostrum } = await setUp()
    const children = readFileSync(`/proc/${rostrum.pid}/task/${rostrum.pid}/children`, 'utf8').trim().split(' ')
    const runtime = children.find((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'workerd\n')
    const isStopped = (pid) => /^State:\tT/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'))
    process.kill(-rostrum.pid, 'SIGTSTP')
    await until(() => isStopped(runtime) && isStopped(rostrum.pid))
    process.kill(-rostrum.pid, 'SIGCONT')

    expect((await rostrum.request('PUT', '/control', { work: [], shuttingDown: true })).status).toBe(404)
    expect((await rostrum.request('GET', '/health')).status).toBe(200)
  },
)
