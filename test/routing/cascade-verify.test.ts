// A cascade that stops where the user's own check accepts, on the real server.
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { refuse, useScriptedServer } from '../support/scripted.ts'
import { tempFolder, until } from '../support/server.ts'
import { play, say } from '../support/stand-in.ts'

const stage = useScriptedServer({ input: 1, output: 1 })
const usage = { prompt_tokens: 600, completion_tokens: 400 }
const CALL_USD = 0.001
const folder = tempFolder()
afterAll(() => rmSync(folder, { recursive: true, force: true }))
let serial = 0

/** The right payment is 10. The check knows only that there must be one payment, and that it is at most 20. */
const moduleWith = (verify) => `export default {
  state: { paid: [] },
  tools: { pay: { parameters: { type: 'object', properties: { amount: { type: 'number' } } }, run: (state, { amount }) => state.paid.push(amount) } },
  tasks: [{ id: 'bill', prompt: 'Pay the bill.', solve: (call) => { call('pay', { amount: 10 }) }, mistake: (call) => { call('pay', { amount: 15 }) } }],
  verify: ${verify},
}`
const CHECK = `(state, episode) => JSON.stringify(Object.keys(episode)) === '["task","prompt","replies"]' && episode.replies.includes('Paid.') && state.paid.length === 1 && state.paid[0] <= 20`

beforeAll(() => stage.rostrum.call('POST', '/v1/suites', { id: 'bills', source: moduleWith(CHECK) }))

const pays = (amount) => (body) => ({ message: play(body, [['pay', { amount }]], 'Paid.'), usage })
const says = (text) => () => ({ message: say(text), usage })
const down = (_body, { response }) => refuse(response, 401, { message: 'Incorrect API key.' })

async function cascade(...scripts) {
  const id = `checked-${++serial}`
  const models = scripts.map((_, index) => `${id}-${'abc'[index]}`)
  const seen = await Promise.all(models.map((model, index) => stage.scripted(model, scripts[index])))
  await stage.rostrum.call('POST', '/v1/models', { id, kind: 'cascade', models, accept: 'verify' })
  return { id, models, asked: () => seen.map((each) => each().length) }
}

const start = (id, fields = {}) =>
  stage.rostrum.call('POST', '/v1/evaluations', { suite: 'bills', models: [id], repetitions: 1, ...fields })

async function resultOf({ id }) {
  await stage.rostrum.finished(id)
  return stage.rostrum.call('GET', `/v1/episodes/${(await stage.rostrum.episodes(id))[0].id}`)
}

test.each([
  ['accepts the first', [10, 10, 10], 'passed', [true]],
  ['rejects the first, and the second starts from a clean state', [99, 10, 10], 'passed', [false, true]],
  ['accepts a wrong result, which the grader still fails', [15, 10, 10], 'failed', [true]],
  ['rejects all, and the last one stands', [99, 98, 97], 'failed', [false, false, false]],
])('the check %s', async (_name, amounts, status, verdicts) => {
  const run = await cascade(...amounts.map(pays))
  const result = await resultOf(await start(run.id))
  expect(result).toMatchObject({ status, turns: 2, verified: verdicts.at(-1), messages: { length: 4 } })
  expect(result.attempts.map(({ model, verified }) => [model, verified])).toEqual(
    verdicts.map((verdict, index) => [run.models[index], verdict]),
  )
  expect(result.costUsd).toBeCloseTo(2 * CALL_USD * verdicts.length, 9)
  expect(run.asked()).toEqual(amounts.map((_, index) => (index < verdicts.length ? 2 : 0)))
})

test("the report sets the check against the grader, for single models and for a cascade's attempts", async () => {
  const run = await cascade(pays(99), pays(15), pays(10))
  const { reportUrl } = await stage.rostrum.evaluate({
    suite: 'bills',
    models: [run.id, ...run.models],
    repetitions: 1,
  })
  const text = (await (await fetch(reportUrl)).text()).replace(/\s+/g, ' ')
  expect(text).toContain(
    'The check accepted 3 results, and the grader failed 2 of them (66.7%). It rejected 2, of which the grader passed 0.',
  )
})

test("a member that fails is passed over with a warning, and the last one's failure is an error", async () => {
  const passed = await cascade(down, pays(10))
  expect(await resultOf(await start(passed.id))).toMatchObject({
    status: 'passed',
    warnings: [expect.stringContaining(`without ${passed.models[0]}`)],
  })
  expect(await resultOf(await start((await cascade(pays(99), down)).id))).toMatchObject({ status: 'error' })
})

test('maxCostUsd covers all attempts together', async () => {
  const run = await cascade(pays(99), pays(10))
  const result = await resultOf(await start(run.id, { maxOutputTokens: 400, constraints: { maxCostUsd: 0.0029 } }))
  expect(result).toMatchObject({ status: 'failed', diagnosis: { kind: 'cost_limit' }, costUsd: 2 * CALL_USD })
})

test('after a crash in the second attempt, nothing that was answered is asked again', async () => {
  let isHeld = true
  const held = (body, { response }) =>
    isHeld && body.messages.length > 1 ? void response.flushHeaders() : pays(10)(body)
  const run = await cascade(pays(99), held)
  const evaluation = await start(run.id)
  await until(() => run.asked()[1] === 2)
  isHeld = false
  await stage.rostrum.kill()
  await stage.rostrum.start()
  expect(await resultOf(evaluation)).toMatchObject({ status: 'passed', costUsd: 4 * CALL_USD, attempts: { length: 2 } })
  expect(run.asked()).toEqual([2, 3])
})

test("its estimate runs from one member's cost to the sum of all", async () => {
  const { id, models } = await cascade(pays(10), pays(10))
  const estimate = async (model) => (await start(model, { dryRun: true })).estimateUsd
  const [low, high] = await estimate(models[0])
  expect(await estimate(id)).toEqual([low, expect.closeTo(2 * high, 8)])
})

test('it is refused where there is no check, inside a router too', async () => {
  const { id } = await cascade(pays(10))
  await stage.rostrum.call('POST', '/v1/models', { id: 'over', kind: 'router', models: [id] })
  for (const body of [
    { suite: 'viaggi', models: ['over'] },
    { suite: { id: 'p', tasks: [{ id: 'a' }] }, models: [id] },
  ]) {
    expect((await stage.rostrum.request('POST', '/v1/evaluations', body)).body.error.code).toBe('no_check')
  }
})

test.each([
  [CHECK.replace("'Paid.'", "'Done.'"), 'verify_accepts_mistake'],
  ['() => false', 'verify_rejects_reference'],
  ['(state) => state.paid.length', 'Return true to accept'],
])('checking a suite tries its verify: %s', async (verify, finding) => {
  const { body } = await stage.rostrum.request('POST', '/v1/suites/check', { source: moduleWith(verify) })
  expect(JSON.stringify(body)).toContain(finding)
})

test('in the proxy, the header chooses the member, and the reply says how many are left', async () => {
  const run = await cascade(says('a'), says('b'), says('c'))
  async function attempt(number) {
    const { body, headers } = await stage.chat(run.id, {}, { headers: number ? { 'x-rostrum-attempt': number } : {} })
    return body.error?.message ?? [body.choices[0].message.content, headers.get('x-rostrum-attempts-left')]
  }
  const named = expect.stringContaining('x-rostrum-attempt')
  expect(await Promise.all([undefined, '1', '2', '9', '0', 'two'].map(attempt))).toEqual([
    ...[
      ['c', '0'],
      ['a', '2'],
      ['b', '1'],
      ['c', '0'],
    ],
    ...[named, named],
  ])
})

test('a program is run again, in a new folder, until --verify accepts what it printed', async () => {
  const run = await cascade(says('Answer: many'), says('Answer: 5'), says('Answer: 4'))
  const ask = `curl -fsS "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY" -d '{"model": "x", "messages": [{"role": "user", "content": "Hi"}]}'`
  const program = `mkdir "$ROSTRUM_SCRATCH/made" && ${ask} | grep -o 'Answer: [a-z0-9]*'`
  const check = `test -d "$ROSTRUM_SCRATCH/made" && tee -a given-$ROSTRUM_ATTEMPT.json | grep -q 'Answer: [0-9]'`
  writeFileSync(join(folder, 'sums.csv'), 'id,prompt,answer\nq,What is two and two?,4\n')
  const cli = (...args) => stage.rostrum.cli(args, { cwd: folder })
  const flags = ['--tasks', 'sums.csv', '--model', run.id, '--repetitions', '1', '--json']
  const evaluation = JSON.parse((await cli('eval', '--run', program, '--verify', check, ...flags)).stdout)
  expect(await resultOf(evaluation)).toMatchObject({
    status: 'failed',
    costUsd: 2 * CALL_USD,
    attempts: [{ verified: false }, { verified: true, status: 'failed' }],
  })
  const given = JSON.parse(readFileSync(join(folder, 'given-2.json'), 'utf8'))
  expect(given).toEqual({ id: 'q', prompt: 'What is two and two?', output: 'Answer: 5\n' })
  expect((await cli('extend', evaluation.id, '--run', program)).stderr).toContain('--verify')

  const broken = JSON.parse((await cli('eval', '--run', program, '--verify', 'no-such-check', ...flags)).stdout)
  expect(await resultOf(broken)).toMatchObject({ status: 'error', diagnosis: { text: expect.stringContaining('127') } })
})
