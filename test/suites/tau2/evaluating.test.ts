import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startRostrum } from '../../support/server.ts'
import { needShared } from '../../support/shared.ts'
import { callTool, callTools, say, startStandIn } from '../../support/stand-in.ts'
import { line, TASKS, writeInventedCheckout } from '../../support/tau2-checkout.ts'

const CANCEL = { order_id: '#1', reason: 'no longer needed' }

/** What each scripted model does in its nth message. The last entry is repeated. */
const scripts = { agent: [], user: [], judge: [] }
const standIn = await startStandIn(({ model, messages }) => {
  const own = messages.filter(({ role, content }) => role === 'assistant' && !content?.startsWith('Hi!'))
  const next = scripts[model][own.length] ?? scripts[model].at(-1)
  return typeof next === 'string' ? say(next) : next
})
const rostrum = await startRostrum()
const requestsOf = (model) => standIn.exchanges.map(({ body }) => body).filter((body) => body.model === model)

function write(name, content) {
  writeFileSync(join(rostrum.folder, name), content)
  return join(rostrum.folder, name)
}

/** Runs one task with these scripts, and returns its episode. */
async function run(suite, task, parts) {
  Object.assign(scripts, parts)
  standIn.exchanges.length = 0
  const assistants = { user: parts.user && 'scripted-user', judge: parts.judge && 'scripted-judge' }
  const { id } = await rostrum.evaluate({
    suite,
    tasks: [task],
    models: ['scripted-agent'],
    repetitions: 1,
    ...assistants,
  })
  const [episode] = await rostrum.episodes(id)
  return rostrum.call('GET', `/v1/episodes/${episode.id}`)
}

beforeAll(async () => {
  writeInventedCheckout(join(rostrum.folder, 'checkout'))
  const { stdout } = await rostrum.cli(['suites', 'import', 'tau2', join(rostrum.folder, 'checkout')])
  expect(stdout).toMatch(/tau2-retail +\w+ +base 2, first 1[\s\S]*tau2-telecom-workflow-solo/)
  for (const model of Object.keys(scripts)) {
    await rostrum.call('POST', '/v1/models', {
      id: `scripted-${model}`,
      model,
      baseUrl: standIn.url,
      price: { input: 1, output: 1 },
    })
  }
})

afterAll(async () => {
  await rostrum.stop()
  standIn.close()
})

describe('a live evaluation', () => {
  test('is refused without a user or a judge, before any call', async () => {
    const request = { suite: 'tau2-retail', models: ['scripted-agent'] }
    expect((await rostrum.request('POST', '/v1/evaluations', request)).body.error.param).toBe('user')
    expect(
      (await rostrum.request('POST', '/v1/evaluations', { ...request, user: 'scripted-user' })).body.error.param,
    ).toBe('judge')
    expect(standIn.exchanges).toEqual([])
  })

  test("retail passes with its judge, and the agent's cost is its own", async () => {
    const episode = await run('tau2-retail', 'judged', {
      agent: [callTool('cancel_pending_order', CANCEL), 'It is cancelled.'],
      user: ['Cancel #1.', 'Thanks. ###STOP###'],
      judge: ['{"results": [{"metExpectation": true}]}'],
    })
    expect(episode.status).toBe('passed')
    expect(episode.calls.map(({ role }) => role)).toEqual(['user', 'agent', 'agent', 'user', 'judge'])
    expect(episode.costUsd).toBeCloseTo(episode.calls[1].costUsd + episode.calls[2].costUsd, 9)
    expect(standIn.exchanges.map(({ body }) => body.temperature)).toEqual([0, 0, 0, 0, 0])
  })

  test("airline passes, and a number's spelling gets through to the grade", async () => {
    const bags = (total) =>
      callTool(
        'update_reservation_baggages',
        `{"reservation_id": "R1", "total_baggages": ${total}, "nonfree_baggages": 1, "payment_id": "gift"}`,
      )
    const user = ['Two bags.', '###STOP###']
    expect((await run('tau2-airline', 'bags', { agent: [bags('2'), '$1,050'], user })).status).toBe('passed')
    expect((await run('tau2-airline', 'bags', { agent: [bags('2.0'), '$1,050'], user })).diagnosis.text).toContain(
      'total_baggages',
    )
  })

  const request = ['send_payment_request', { customer_id: 'C1', bill_id: 'B7' }]

  test("telecom passes, and neither side sees the other's tools", async () => {
    const episode = await run('tau2-telecom', 'overdue', {
      agent: [
        { ...callTool(...request), content: 'private' },
        'Please pay.',
        callTool('resume_line', line),
        'Please reboot.',
      ],
      user: [
        'No service.',
        { ...callTool('make_payment', {}), content: 'private ###STOP###' },
        'Paid.',
        callTool('reboot_device', {}),
        '###STOP###',
      ],
    })
    expect(episode.status).toBe('passed')
    const heardBy = (model) =>
      requestsOf(model)
        .at(-1)
        .messages.filter(({ role }) => role === 'user')
        .map(({ content }) => content)
    expect(heardBy('agent')).toEqual(['No service.', 'Paid.'])
    expect(heardBy('user')).toEqual(['Hi! How can I help you today?', 'Please pay.', 'Please reboot.'])
  })

  test('solo mode passes, and no call beside `done` runs', async () => {
    const start = callTools(request, ['make_payment', {}], ['resume_line', line])
    const solo = (...rest) => run('tau2-telecom-solo', 'overdue', { agent: [start, ...rest] })
    expect((await solo(callTool('reboot_device', {}), callTool('done', {}))).status).toBe('passed')
    expect(requestsOf('agent')[0].tool_choice).toBe('required')
    expect((await solo(callTools(['reboot_device', {}], ['done', {}]))).status).toBe('failed')
    expect((await solo(callTool('reboot_device', {}), 'All done.')).diagnosis.text).toMatch(/^wrote a message/)
  })

  test('ten unreadable calls fail the agent, and a blank message is an error', async () => {
    const broken = await run('tau2-retail', 'cancel', {
      agent: [callTool('calculate', '{"expression": ')],
      user: ['Hello.'],
    })
    expect(broken).toMatchObject({ status: 'failed', turns: 10, diagnosis: { kind: 'bad_tool_calls' } })
    expect(await run('tau2-retail', 'cancel', { agent: [' '], user: ['Hello.'] })).toMatchObject({ status: 'error' })
    expect(await run('tau2-retail', 'cancel', { agent: ['Yes?'], user: [' '] })).toMatchObject({ status: 'error' })
  })
})

describe('a results file', () => {
  const simulation = (id, trial, reason, more = {}) => ({
    id,
    task_id: 'cancel',
    trial,
    termination_reason: 'user_stop',
    agent_cost: 0.25,
    reward_info: { reward: 1 },
    messages: [
      { role: 'user', content: 'Cancel #1.', timestamp: '2025-01-01T10:00:00.000' },
      {
        role: 'assistant',
        tool_calls: [{ id: 'c', name: 'cancel_pending_order', arguments: { ...CANCEL, reason } }],
        timestamp: '2025-01-01T10:00:01.500',
      },
      { role: 'tool', content: 'Error: Invalid reason', error: true },
    ],
    ...more,
  })
  const results = (llm, simulations) =>
    JSON.stringify({
      info: { agent_info: { implementation: 'llm_agent', llm }, environment_info: { domain_name: 'retail' } },
      tasks: TASKS.retail,
      simulations,
    })
  const file = results('scripted-a', [
    simulation('s1', 0, CANCEL.reason),
    simulation('s2', 1, 'bored', { reward_info: { reward: 0 } }),
    simulation('s3', 2, 'bored', { termination_reason: 'infrastructure_error', reward_info: null, messages: null }),
  ])

  test('is replayed, gzipped too', async () => {
    const { stdout } = await rostrum.cli(['suites', 'replay', 'tau2-retail', write('results.json.gz', gzipSync(file))])
    expect(stdout).toContain(
      's1 (task cancel)\n  message 2, the output of cancel_pending_order, differs at character 0',
    )
    expect(stdout).toContain('Passed: 1 of 3\nSame tool outputs as recorded: 2 of 3\nSame verdict as recorded: 2 of 2')
  })

  test('becomes an evaluation, to which others can be added once', async () => {
    const made = await rostrum.call('POST', '/v1/evaluations/import', { suite: 'tau2-retail', file })
    expect(made).toMatchObject({ status: 'done', repetitions: 3, progress: { total: 3, finished: 3, errors: 1 } })
    expect(made.leaderboard).toMatchObject([
      { model: 'scripted-a', mean: 0.5, passK: [0.5, 0], costPerRunUsd: 0.25, latencyMs: { p50: 1500 } },
    ])
    expect(await rostrum.call('GET', made.reportUrl, undefined, { key: null })).toContain('never changed order #1')

    const other = write('other.json', results('scripted-b', [simulation('s1', 0, CANCEL.reason, { agent_cost: 0 })]))
    const { stdout } = await rostrum.cli([
      'evaluations',
      'import',
      'tau2-retail',
      other,
      other,
      '--into',
      made.id,
      '--json',
    ])
    expect(JSON.parse(stdout)).toMatchObject({ models: ['scripted-a', 'scripted-b'], progress: { total: 4 } })
    expect((await rostrum.episodes(made.id)).map(({ status, costUsd }) => [status, costUsd])).toEqual([
      ['passed', 0.25],
      ['failed', 0.25],
      ['error', 0.25],
      ['passed', null],
    ])
    expect((await rostrum.request('POST', `/v1/evaluations/${made.id}/extend`, {})).status).toBe(409)
  })

  test('without timestamps gives no latency, and a model that lacks trials is told why it has no rank', async () => {
    const untimed = (id, trial) => {
      const { messages, ...rest } = simulation(id, trial, CANCEL.reason)
      return { ...rest, messages: messages.map(({ timestamp, ...message }) => message) }
    }
    const files = [
      write(
        'some.json',
        results('some-times', [simulation('s1', 0, CANCEL.reason), untimed('s2', 1), untimed('s3', 2)]),
      ),
      write('none.json', results('no-times', [untimed('s1', 0)])),
    ]
    const { stdout } = await rostrum.cli(['evaluations', 'import', 'tau2-retail', ...files])
    expect(stdout).toMatch(/some-times .* 1\.50 s/)
    expect(stdout).toContain('No rank for 1 model:')
    const path = `/v1/evaluations/${stdout.match(/ev_\w+/)[0]}/report?format=markdown`
    const report = await rostrum.call('GET', path)
    expect(report).toMatch(/some-times .*\| 1\.5 s \| 1\.5 s \|/)
    expect(report).toMatch(/no-times .*\| – \| – \| 0 \|/)
  })

  test('of over a page trains a router on each of its episodes once', async () => {
    const models = ['imported-a', 'imported-b']
    let evaluation: string | undefined
    for (const model of models) {
      await rostrum.call('POST', '/v1/models', { id: model, baseUrl: standIn.url })
      const simulations = Array.from({ length: 250 }, (_, index) => {
        const recorded = simulation(`s${index}`, index, index < 100 ? CANCEL.reason : 'bored', {
          task_id: TASKS.retail[index % 2].id,
          agent_cost: index < 100 ? 1 : 0.5,
        })
        // Tasks that open with the same words count as one, and a single task cannot be held out.
        if (index % 2) recorded.messages[0].content = 'Please drop my order.'
        return recorded
      })
      const body = { suite: 'tau2-retail', file: results(model, simulations), evaluation }
      evaluation = (await rostrum.call('POST', '/v1/evaluations/import', body)).id
    }
    await rostrum.call('POST', '/v1/models', { id: 'imported', kind: 'router', models })
    const job = await rostrum.call('POST', '/v1/models/imported/train', { evaluations: [evaluation] })
    const { heldOut } = (await rostrum.job(job.id)).result
    expect(heldOut.models.map(({ costUsd }) => costUsd)).toEqual([0.7, 0.7])
  })

  test('with an empty `evaluation` becomes a new one', async () => {
    const made = await rostrum.call('POST', '/v1/evaluations/import', { suite: 'tau2-retail', file, evaluation: '' })
    expect(made.id).toMatch(/^ev_/)
  })

  test('with a bad line far down is refused by that line, and leaves no evaluation', async () => {
    const lines = Array.from({ length: 250 }, (_, index) =>
      JSON.stringify({ id: `r${index}`, task: TASKS.retail[0], termination: 'user_stop' }),
    )
    const before = await rostrum.all('/v1/evaluations')
    const { code, stderr } = await rostrum.cli([
      'evaluations',
      'import',
      'tau2-retail',
      write('bad.jsonl', lines.with(229, '{"id": 1}').join('\n')),
    ])
    expect([code, stderr]).toEqual([2, expect.stringContaining('Conversation 230 cannot be read (id: ')])
    expect(await rostrum.all('/v1/evaluations')).toHaveLength(before.length)
  })
})

test("the benchmark's own data is imported, and its results files replay", async (context) => {
  const checkout = needShared(context, 'tau2')
  const { data } = JSON.parse((await rostrum.cli(['suites', 'import', 'tau2', checkout, '--json'])).stdout)
  expect(data.slice(0, 3).map(({ id, splits }) => [id, splits.base])).toEqual([
    ['tau2-retail', 114],
    ['tau2-airline', 50],
    ['tau2-telecom', 114],
  ])
  for (const [suite, name] of [
    ['tau2-airline', 'results-airline.json'],
    ['tau2-telecom', 'results-telecom-solo.json'],
  ]) {
    const file = readFileSync(join(checkout, 'recorded', name), 'utf8')
    const verdicts = await rostrum.call('POST', `/v1/suites/${suite}/replay`, { file })
    const recorded = JSON.parse(file).simulations.map(({ id, reward_info }) => ({
      id,
      passed: reward_info.reward === 1,
      outputsMatch: true,
    }))
    expect(verdicts.data).toMatchObject(recorded)
  }
})
