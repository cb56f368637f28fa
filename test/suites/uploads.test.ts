import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startRostrum, tempFolder } from '../support/server.ts'
import { play, say, startStandIn } from '../support/stand-in.ts'
import { library, lineOf } from './modules.ts'

const cwd = tempFolder()
const lendEmma = ['lend', { id: 'b1' }]

const rostrum = await startRostrum()
const standIn = await startStandIn((body) => {
  if (body.model === 'reader') return say(body.messages.at(-1).content === 'Which one?' ? 'Emma.' : '###STOP###')
  if (body.model === 'asker') return body.messages.length === 2 ? say('Which one?') : play(body, [null, lendEmma])
  return play(body, [[body.model, {}], lendEmma])
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
  rmSync(cwd, { recursive: true })
})

const add = (id, source, more = {}) => rostrum.request('POST', '/v1/suites', { id, source, ...more })
const register = (id) => rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url })
const means = ({ leaderboard }) => Object.fromEntries(leaderboard.map(({ model, mean }) => [model, mean]))

describe('the command line', () => {
  test('takes the helpdesk example from `suites add` to a report, by the commands in the docs', async () => {
    const commands = readFileSync('docs/suites.md', 'utf8').match(/^ {4}rostrum .*helpdesk.*$/gm)
    expect(commands).toHaveLength(2)
    const [added, evaluated] = commands.map((line) => line.trim().split(/ +/).slice(1))
    expect((await rostrum.cli(added)).stdout).toContain('Checked 5 tasks and 5 variants: 0 errors, 0 warnings.')
    const evaluation = JSON.parse((await rostrum.cli([...evaluated, '--json'])).stdout)
    expect(means(evaluation)).toEqual({ 'baseline/reference': 1, 'baseline/tempted': 0.2 })
    const report = await rostrum.request('GET', evaluation.reportUrl, undefined, { key: null })
    expect(report.body).toContain('offboard')
  })

  test('`init` writes a suite that works, and never over a file', async () => {
    expect((await rostrum.cli(['suites', 'init'], { cwd })).code).toBe(0)
    const added = JSON.parse((await rostrum.cli(['suites', 'add', 'my-suite.js', '--json'], { cwd })).stdout)
    expect(added).toMatchObject({ id: 'my-suite', kind: 'module', tasks: 2, check: { errors: [], warnings: [] } })
    expect(await rostrum.cli(['suites', 'init'], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('exists'),
    })
  })

  test("errors name the user's own file, line and task", async () => {
    const tools =
      'interface State { n: number }\n\nexport function bump(state: State): void {\n  throw new Error("Jammed.")\n}'
    writeFileSync(join(cwd, 'my tools.ts'), tools)
    const source = library({
      before: "import { bump } from './my tools.ts'\ntype Unused = 1",
      tools: 'bump: { run: bump }',
      tasks: "{ id: 'jam', prompt: 'Go.', solve(call) { call('bump') } },\n{ id: 'lazy', prompt: 'Go.', solve() {} }",
    })
    writeFileSync(join(cwd, 'broken.ts'), source)
    const checked = await rostrum.cli(['suites', 'check', 'broken.ts'], { cwd })
    expect(checked.code).toBe(1)
    expect(checked.stdout).toContain('error: my tools.ts:4: task "jam": solve failed: bump({}) was refused: Jammed.')
    expect(checked.stdout).toContain(
      `error: broken.ts:${lineOf(source, "'lazy'")}: task "lazy": A model that does nothing`,
    )

    writeFileSync(join(cwd, 'files.ts'), "\nimport fs from 'node:fs'\nexport default fs")
    const { stderr } = await rostrum.cli(['suites', 'add', 'files.ts'], { cwd })
    expect(stderr).toMatch(/files\.ts:2: Could not resolve "node:fs".*none of Node's own modules/)
  })

  test('a state of 10,000 records in a JSON file fits the sandbox', async () => {
    const orders = Array.from({ length: 10_000 }, (_, id) => ({
      id,
      status: 'open',
      items: [{ sku: `s${id}`, count: 2 }],
    }))
    writeFileSync(join(cwd, 'orders.json'), JSON.stringify({ orders }))
    const source = `import state from './orders.json'
      export default { state, tools: { cancel: { run(state, { id }) { state.orders.find((order) => order.id === id).status += '!' } } },
        tasks: [{ id: 'last', prompt: 'Cancel the last.', solve(call) { call('cancel', { id: 9999 }) } }] }`
    writeFileSync(join(cwd, 'shop.js'), source)
    expect((await rostrum.cli(['suites', 'add', 'shop.js'], { cwd })).stdout).toContain('0 errors, 0 warnings')
  })
})

describe('the sandbox', () => {
  const RUNAWAYS = {
    loop: ['for (;;) {}', 'endless loop'],
    heavy: ['const list = Array(1e6).fill(0); for (;;) list.indexOf(1)', 'endless loop'],
    copying: ['const bytes = new Uint8Array(1e7); for (;;) bytes.fill(1)', 'endless loop'],
    hoard: ['const kept = []; for (;;) try { kept.push(new Uint8Array(1e6)) } catch {}', '48 MB'],
    recursion: ['const down = () => down() + 1; down()', 'recursion'],
    flood: ["return 'x'.repeat(1e6)", 'characters'],
  }
  const HARMLESS = {
    half: "state.loans.push({ id: 'b2' }); throw new Error('Half-way.')",
    look: 'return [typeof fetch, typeof process, typeof setTimeout, typeof WebAssembly, Date.now(), new Date(), Math.random()]',
  }
  const bodies = { ...HARMLESS, ...Object.fromEntries(Object.entries(RUNAWAYS).map(([name, [body]]) => [name, body])) }
  const source = library({
    tools: Object.entries(bodies)
      .map(([name, body]) => `${name}: { run(state) { ${body} } }`)
      .join(',\n'),
  })
  let episodes = {}

  beforeAll(async () => {
    expect((await add('hazards', source)).status).toBe(201)
    const models = Object.keys(bodies)
    for (const model of models) await register(model)
    const request = { suite: 'hazards', models: [...models, 'baseline/reference'], repetitions: 1 }
    const { id } = await rostrum.call('POST', '/v1/evaluations', request)
    // On a busy machine one runaway can outlast an idle connection, but not an open stream.
    await rostrum.call('GET', `/v1/evaluations/${id}/events`)
    episodes = Object.fromEntries((await rostrum.episodes(id)).map((episode) => [episode.model, episode]))
  })

  test.each(Object.keys(RUNAWAYS))('ends the episode of a runaway tool (%s) as an error that names it', (name) => {
    const { status, diagnosis } = episodes[name]
    expect(status).toBe('error')
    expect(diagnosis.text).toContain(`suite.js:${lineOf(source, `${name}: {`)}: Tool "${name}"`)
    expect(diagnosis.text).toContain(RUNAWAYS[name][1])
  })

  test('leaves the episodes beside them alone, and undoes a throw half-way', () => {
    expect(['half', 'look', 'baseline/reference'].map((model) => episodes[model].status)).toEqual(
      Array(3).fill('passed'),
    )
  })

  test('has no network, no running clock and no unseeded randomness', async () => {
    const { id } = await rostrum.evaluate({ suite: 'hazards', models: ['look'], repetitions: 1 })
    const seen = async (episode) => (await rostrum.call('GET', `/v1/episodes/${episode.id}`)).messages[3].content
    const [first, second] = [await seen(episodes.look), await seen((await rostrum.episodes(id))[0])]
    expect(second).toBe(first)
    const time = '2026-01-01T00:00:00.000Z'
    expect(JSON.parse(first)).toEqual([...Array(4).fill('undefined'), Date.parse(time), time, expect.any(Number)])
  })
})

describe('the API', () => {
  test('makes a new version of new content, and old evaluations keep theirs, even once the suite is removed', async () => {
    const first = (await add('desk', library())).body
    expect((await add('desk', library())).body.version).toBe(first.version)
    const evaluation = await rostrum.evaluate({ suite: 'desk', models: ['baseline/reference'], repetitions: 1 })
    const second = (await add('desk', library().replaceAll('Emma', 'Persuasion'))).body
    const { version, versions } = await rostrum.call('GET', '/v1/suites/desk')
    expect([version, ...versions.map((row) => row.version)]).toEqual([second.version, second.version, first.version])
    expect((await rostrum.all('/v1/suites')).filter(({ id }) => id === 'desk')).toMatchObject([{ version }])
    expect(await rostrum.call('GET', `/v1/suites/desk/source?version=${first.version}`)).toBe(library())

    await rostrum.call('DELETE', '/v1/suites/desk')
    expect((await rostrum.request('GET', '/v1/suites/desk')).status).toBe(404)
    await rostrum.call('POST', `/v1/evaluations/${evaluation.id}/extend`, { repetitions: 2 })
    await rostrum.finished(evaluation.id)
    const later = (await rostrum.episodes(evaluation.id)).find(({ repetition }) => repetition === 2)
    expect((await rostrum.call('GET', `/v1/episodes/${later.id}`)).messages[1].content).toBe('Lend me Emma.')
    const report = (await rostrum.request('GET', evaluation.reportUrl)).body
    expect([report.includes(first.version), report.includes('Persuasion')]).toEqual([true, false])
  })

  test('stores nothing of a suite that fails its check, unless told not to check', async () => {
    const lazy = library({ tasks: "{ id: 'lazy', prompt: 'Go.', solve() {} }" })
    expect(await add('lazy', lazy)).toMatchObject({ status: 422, body: { error: { code: 'check_failed' } } })
    expect((await rostrum.request('GET', '/v1/suites/lazy')).status).toBe(404)
    expect(await add('lazy', lazy, { check: false })).toMatchObject({ status: 201, body: { check: null } })
    const report = await rostrum.call('POST', '/v1/suites/lazy/check')
    expect(report).toMatchObject({ passed: false, errors: [{ kind: 'idle_passes', task: 'lazy' }] })
  })

  test("plays a module's simulated user, and its splits", async () => {
    const solve = "solve(call) { call('lend', { id: 'b1' }) }"
    const tasks = `{ id: 'vague', prompt: 'A book, please.', user: 'You want Emma.', ${solve} }, { id: 'plain', prompt: 'Emma.', ${solve} }`
    const { body } = await add(
      'chatty',
      library({ tasks, fields: "splits: { talk: ['vague'] }, defaultSplit: 'talk'" }),
    )
    expect(body).toMatchObject({ needs: ['user'], splits: { talk: 1 }, defaultSplit: 'talk' })
    await Promise.all(['asker', 'reader'].map(register))
    const { id } = await rostrum.evaluate({ suite: 'chatty', models: ['asker'], user: 'reader', repetitions: 1 })
    expect(await rostrum.episodes(id)).toMatchObject([{ task: 'vague', status: 'passed', turns: 3 }])
  })

  test('pages through suites and tasks', async () => {
    const page = await rostrum.call('GET', '/v1/suites/viaggi/tasks?limit=3')
    const rest = await rostrum.call('GET', `/v1/suites/viaggi/tasks?limit=3&after=${page.next}`)
    expect([[...page.data, ...rest.data].map(({ id }) => id).join(), rest.next]).toEqual(['B1,B2,B3,B4,B5', null])
    expect((await rostrum.call('GET', '/v1/suites?limit=1&after=viaggi')).data).toMatchObject([{ id: 'viaggi-long' }])
  })

  test.each([
    ['POST', '/v1/suites', { id: 'viaggi', source: library() }, 409, 'built in'],
    ['DELETE', '/v1/suites/viaggi', undefined, 409, 'built in'],
    ['DELETE', '/v1/suites/nothing', undefined, 404, '"nothing"'],
    ['POST', '/v1/suites', { id: 'a/b', source: library() }, 400, '"a/b"'],
    ['POST', '/v1/suites', { id: 'x', sorce: library() }, 400, '"sorce"'],
    ['POST', '/v1/suites', { id: 'x', source: 'export default {' }, 422, 'SyntaxError'],
    ['POST', '/v1/suites', { id: 'x', source: 'const f = () => f(); f()' }, 422, 'stack'],
    ['POST', '/v1/suites/viaggi/check', { tasks: ['L1'] }, 422, 'no task "L1"'],
    ['POST', '/v1/suites/viaggi-long/check', { variants: 1e6 }, 422, 'fewer'],
    ['GET', '/v1/suites/viaggi/tasks?split=dev', undefined, 422, 'no split "dev"'],
  ])('refuses bad request %#, %s %s', async (method, path, body, status, words) => {
    const refusal = { status, body: { error: { message: expect.stringContaining(words) } } }
    expect(await rostrum.request(method, path, body)).toMatchObject(refusal)
  })

  test('lets only an admin change suites or read their source', async () => {
    const { key } = await rostrum.call('POST', '/v1/keys', { name: 'team', scopes: ['read', 'evaluate'] })
    const statusOf = async (method, path, body) => (await rostrum.request(method, path, body, { key })).status
    expect(await statusOf('GET', '/v1/suites/viaggi/tasks')).toBe(200)
    expect(await statusOf('POST', '/v1/suites', { id: 'x', source: library() })).toBe(403)
    expect(await statusOf('GET', '/v1/suites/hazards/source')).toBe(403)
    expect(await statusOf('DELETE', '/v1/suites/hazards')).toBe(403)
  })
})
