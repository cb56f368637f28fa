import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startRostrum, tempFolder, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'
import { author, createSolver, readRequest } from './author.ts'

const price = { input: 1, output: 2 }
const cwd = tempFolder()
const DROPPED = { unreadable: 2, referenceFails: 2, idlePasses: 1, unsolved: 1 }

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>
let solver = createSolver()
/** Lets a test hold a request back, or answer it otherwise. */
let intercept = (_body, _exchange) => undefined

const requestsOf = (model) => standIn.exchanges.map(({ body }) => body).filter((body) => body.model === model)

function reset(interceptor = (_body, _exchange) => undefined) {
  standIn.exchanges.length = 0
  solver = createSolver()
  intercept = interceptor
}

const start = (fields) =>
  rostrum.request('POST', '/v1/suites/synthesize', {
    domain: 'Veterinary clinic',
    model: 'scripted-author',
    solvers: ['scripted-solver'],
    budgetUsd: 5,
    ...fields,
  })
const synthesize = async (fields) => rostrum.job((await start(fields)).body.id)

beforeAll(async () => {
  standIn = await startStandIn((body, exchange) => {
    const intercepted = intercept(body, exchange)
    if (intercepted) return intercepted === 'handled' ? undefined : intercepted
    return body.model === 'scripted-author' ? author(body) : solver(body)
  })
  rostrum = await startRostrum()
  for (const id of ['scripted-author', 'scripted-solver']) {
    await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price })
  }
  await rostrum.call('POST', '/v1/models', { id: 'unpriced', baseUrl: standIn.url })
})

afterAll(async () => {
  await rostrum?.stop()
  standIn?.close()
  rmSync(cwd, { recursive: true })
})

const command = (...flags) =>
  rostrum.cli(['suites', 'synthesize', 'Veterinary clinic', '--model', 'scripted-author', '--budget', '5', ...flags], {
    cwd,
  })

describe('with an author that makes mistakes', () => {
  let job: Awaited<ReturnType<typeof synthesize>>
  let exchanges = []

  beforeAll(async () => {
    const run = await command('--solver', 'scripted-solver', '--json')
    expect(run.code, run.stderr).toBe(0)
    job = JSON.parse(run.stdout)
    exchanges = [...standIn.exchanges]
  })

  test('each filter reports what it dropped', () => {
    expect(job.result).toMatchObject({ written: 9, kept: 3, unproven: 0, dropped: DROPPED, stopped: null })
    expect(Object.fromEntries(job.result.drops.map(({ task, filter }) => [task, filter]))).toEqual({
      'bill-harder': 'referenceFails',
      taken: 'referenceFails',
      browse: 'idlePasses',
      vague: 'unsolved',
      'vague-harder': 'unreadable',
      essay: 'unreadable',
    })
  })

  test.each([
    ['Write the schema', [/not valid JSON/]],
    ['Write the records', [/cut off at 8192/, /dueUsd is "74.50", which is no number.*"p3", but pets has no such id/s]],
    ['Write the tools', [/below: list_pets.*state: State/, /'find' of undefined/, /not a copy/]],
    ['intent-book', [/book_slot/, /must say "ok"/]],
    ["id: 'book'", [/recurs|stack/]],
    ['intent-bill', [/gives away the answer/]],
    ['intent-taken', Array(3).fill(/s1 is not free/)],
    ['intent-browse', Array(3).fill(/does nothing passes/)],
  ])('the author is told what was wrong: %s', (cue, problems) => {
    const asked = exchanges.filter(({ body }) => body.model === 'scripted-author').map(({ body }) => readRequest(body))
    const told = asked.filter(({ piece, problem }) => piece === cue && problem).map(({ problem }) => problem)
    expect(told).toEqual(problems.map((problem) => expect.stringMatching(problem)))
  })

  test('a task is tried until its first pass, and 8 times at most', () => {
    const openings = exchanges.filter(({ body }) => body.model === 'scripted-solver' && body.messages.length === 2)
    const tries = (words) => openings.filter(({ body }) => body.messages[1].content.includes(words)).length
    expect(["O'Hara", 'two free slots', 'a slot for Biscuit'].map(tries)).toEqual([1, 3, 8])
  })

  test('the cost is that of every call', () => {
    const micros = exchanges.reduce((sum, { usage }) => sum + usage.prompt_tokens + 2 * usage.completion_tokens, 0)
    expect(job.costUsd).toBeCloseTo(micros / 1e6, 9)
  })

  test('the module is readable, marked as model-written, and an ordinary suite', async () => {
    const source = readFileSync(join(cwd, 'veterinary-clinic.js'), 'utf8')
    expect(source).toMatch(/^\/\/ Model-written: scripted-author/)
    expect(source).toContain(`      { id: 'p1', name: 'Biscuit', owner: "Nia O'Hara", dueUsd: 74.5 },\n`)
    expect(source).not.toMatch(/demo|task_1/)
    expect(await rostrum.call('GET', '/v1/suites/veterinary-clinic/source')).toBe(source)
    const suite = await rostrum.call('GET', '/v1/suites/veterinary-clinic')
    expect(suite).toMatchObject({ kind: 'module', writtenBy: 'scripted-author', tasks: 3, splits: { harder: 1 } })

    const added = await rostrum.cli(['suites', 'add', 'veterinary-clinic.js', '--id', 'edited'], { cwd })
    expect(added.code, added.stderr).toBe(0)
    const { leaderboard } = await rostrum.evaluate({ suite: 'edited', models: ['baseline/reference', 'baseline/idle'] })
    expect(leaderboard.map(({ mean }) => mean)).toEqual([1, 0])
  })

  test('neither the file nor the suite is replaced unasked', async () => {
    expect((await command()).stderr).toContain('veterinary-clinic.js exists already')
    expect((await start({})).body.error.code).toBe('suite_exists')
  })

  test('after a kill in mid-job, only the call in flight is repeated', async () => {
    const isTarget = (body) => body.model === 'scripted-author' && readRequest(body).piece === 'intent-taken'
    reset((body) => isTarget(body) && 'handled')
    const { id } = (await start({ id: 'killed' })).body
    // The three other tasks of its step have been answered and paid for by then.
    const written = () => requestsOf('scripted-author').length
    await until(() => requestsOf('scripted-author').some(isTarget))
    await until(async () => {
      const calls = await rostrum.all('/v1/calls?model=scripted-author')
      const earlier = exchanges.filter(({ body }) => body.model === 'scripted-author').length
      return written() === 14 && calls.length === earlier + 13
    })
    await rostrum.kill()
    intercept = () => undefined
    await rostrum.start()

    const resumed = await rostrum.job(id)
    expect(resumed.result).toEqual({ ...job.result, suite: 'killed' })
    expect(standIn.exchanges).toHaveLength(exchanges.length + 1)
  })
})

test('a spent budget ends the job with the tasks that it has', async () => {
  reset()
  await rostrum.call('POST', '/v1/models', { id: 'dear', baseUrl: standIn.url, price: { input: 1, output: 900 } })
  const job = await synthesize({ id: 'short', tasks: 2, solvers: ['dear'], budgetUsd: 1 })
  expect(job.result).toMatchObject({ kept: 3, unproven: 3, stopped: expect.stringContaining('budget of $1') })
  expect(requestsOf('dear')).toEqual([])

  const early = await synthesize({ id: 'shorter', budgetUsd: 0.02 })
  expect(early).toMatchObject({ status: 'failed', error: expect.stringContaining('budget') })
  expect(early.costUsd).toBeLessThanOrEqual(0.02)
  expect((await rostrum.request('GET', '/v1/suites/shorter')).status).toBe(404)
})

test("a solver's fault drops no task, and leaves it out of the default split", async () => {
  reset((body, { response }) => {
    if (body.model !== 'scripted-solver' || !body.messages[1].content.includes('Mango')) return undefined
    response.writeHead(400).end('{"error": {"message": "Scripted refusal."}}')
    return 'handled'
  })
  const { result } = await synthesize({ id: 'faulty', tasks: 2 })
  expect(result).toMatchObject({ kept: 3, unproven: 1, dropped: { unsolved: 0 } })
  expect(result.warnings).toEqual([expect.stringMatching(/bill is unproven.*Scripted refusal/)])
  const suite = await rostrum.call('GET', '/v1/suites/faulty')
  expect(suite).toMatchObject({ defaultSplit: 'solved', splits: { solved: 2, unproven: 1 } })
})

test('an author that cannot write a piece fails the job, and what it wrote is saved', async () => {
  reset((body) => readRequest(body).piece === 'Write the tools' && say('I cannot help with that.'))
  const run = await command('--id', 'hopeless')
  expect(run.code).toBe(2)
  expect(run.stderr).toContain('could not write the tools in 4 attempts')
  expect(existsSync(join(cwd, 'hopeless.js'))).toBe(false)
  const draft = readdirSync(cwd).find((name) => name.startsWith('hopeless.job_'))
  expect(readFileSync(join(cwd, draft), 'utf8')).toContain("name: 'Mango'")
})

test.each([
  [{ model: 'unpriced' }, 'unpriced_model'],
  [{ model: 'nobody' }, 'model_not_found'],
  [{ solvers: ['baseline/reference'] }, 'scripted_model'],
  [{ id: 'viaggi-long' }, 'built_in_suite'],
  [{ id: undefined, domain: '動物病院' }, 'missing_id'],
])('%j is refused before anything is spent', async (fields, code) => {
  reset()
  expect((await start({ id: 'refused', ...fields })).body.error.code).toBe(code)
  expect(standIn.exchanges).toEqual([])
})
