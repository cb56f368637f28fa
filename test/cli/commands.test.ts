import { once } from 'node:events'
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { clientOf, runCli, startCli, startRostrum, tempFolder, until } from '../support/server.ts'
import { startStandIn } from '../support/stand-in.ts'
import { taskOf, travelAgent } from '../support/travel-agent.ts'

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>

beforeAll(async () => {
  rostrum = await startRostrum()
  standIn = await startStandIn((body, { response }) => {
    if (body.model === 'broken')
      return void response.writeHead(402).end('{"error": {"message": "No credit. \\u001b[2J"}}')
    return travelAgent(body, { errs: taskOf(body) === 'L5' })
  })
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

function scratch() {
  const cwd = tempFolder()
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true, maxRetries: 5 }))
  return cwd
}

const isDown = (url) =>
  fetch(`${url}/health`).then(
    () => false,
    () => true,
  )

describe('against a running server', () => {
  test('models add, then eval: a table, the cost and the link, and --min-score as the exit status', async () => {
    const flags = ['--base-url', standIn.url, '--price', '1,4', '--api-key-env', 'MY_TOKEN']
    expect(await rostrum.cli(['models', 'add', 'scripted', ...flags], { env: { MY_TOKEN: 'from-env' } })).toMatchObject(
      { code: 0 },
    )
    const passing = await rostrum.cli([
      'eval',
      'viaggi-long',
      '--model',
      'scripted',
      'baseline/reference',
      '--min-score',
      '0.8',
    ])
    expect(passing.code).toBe(0)
    expect(passing.stdout).toMatch(/1 +baseline\/reference \(scripted\) +100\.0.*\n +2 +scripted +83\.3 +83\.3–83\.3/)
    expect(passing.stdout).toContain(`Report: ${rostrum.url}/r/`)
    expect(passing.stderr).toMatch(/24\/24 episodes +cost \$0\.0/)
    expect(standIn.exchanges.at(-1).headers.authorization).toBe('Bearer from-env')

    const failing = await rostrum.cli(['eval', 'viaggi-long', '-m', 'scripted', '--min-score', '0.9', '--json'])
    expect(failing).toMatchObject({ code: 1, stderr: expect.stringContaining('scripted scored 0.8333') })
    expect(JSON.parse(failing.stdout)).toMatchObject({ status: 'done', leaderboard: [{ model: 'scripted' }] })
  })

  test("an unranked model fails any --min-score, and its server's words cannot drive the terminal", async () => {
    await rostrum.call('POST', '/v1/models', { id: 'broken', baseUrl: standIn.url })
    const { code, stdout, stderr } = await rostrum.cli(['eval', 'viaggi', '-m', 'broken', '--min-score', '0'])
    expect([code, stderr]).toEqual([1, expect.stringContaining('broken has no rank')])
    expect(stdout).toMatch(/broken had 10 errors: .*No credit/)
    expect(stdout).not.toContain('\u001b')
  })

  test('a stopped evaluation says how to go on, and extend does', async () => {
    const stopped = await rostrum.cli(['eval', 'viaggi-long', '-m', 'scripted', '--budget', '0.001'])
    const [, id] = stopped.stdout.match(/To go on: rostrum extend (\w+) --budget/)
    expect(stopped.code).toBe(3)
    expect(await rostrum.cli(['extend', id, '--budget', '2'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('83.3'),
    })
  })

  test('changing one constraint keeps the other, until they are reset', async () => {
    await rostrum.call('POST', '/v1/models', { id: 'own', baseUrl: standIn.url, local: true })
    await rostrum.cli(['models', 'add', 'guarded', '--models', 'own', 'scripted', '--local-only'])
    const change = async (...flags: string[]) =>
      JSON.parse((await rostrum.cli(['models', 'change', 'guarded', '--json', ...flags])).stdout).constraints
    expect(await change('--max-cost', '0.5')).toEqual({ localOnly: true, maxCostUsd: 0.5 })
    expect(await change('--local-only')).toEqual({ localOnly: true, maxCostUsd: 0.5 })
    expect(await change('--reset-constraints', '--max-cost', '2')).toEqual({ maxCostUsd: 2 })
    expect(await change('--reset-constraints')).toBeUndefined()
  })

  test('models lists the price and the place of each kind of model', async () => {
    await rostrum.call('POST', '/v1/models', { id: 'priced', baseUrl: standIn.url, price: { input: 1, output: 4 } })
    await rostrum.call('POST', '/v1/models', { id: 'unpriced', baseUrl: standIn.url })
    await rostrum.call('POST', '/v1/models', { id: 'board', kind: 'device' })
    await rostrum.cli(['models', 'add', 'chooser', '--models', 'priced', 'board'])
    await rostrum.cli(['models', 'add', 'band', '--conductor', 'board', '--models', 'priced'])
    const rows = (await rostrum.cli(['models'])).stdout.split('\n').map((line) => line.split(/ {2,}/))
    expect(rows).toEqual(
      expect.arrayContaining([
        ['priced', 'endpoint', '$1.00 in, $4.00 out', standIn.url],
        ['unpriced', 'endpoint', 'unknown', standIn.url],
        ['board', 'device', '$0 (self-hosted)', 'offline'],
        ['chooser', 'router', 'priced, board'],
        ['band', 'orchestrator', 'board, priced'],
        ['baseline/idle', 'baseline', 'scripted'],
      ]),
    )
  })

  test('an address that answers with a web page is named', async () => {
    const site = createServer((_request, response) => response.end('<!doctype html>')).listen(0, '127.0.0.1')
    onTestFinished(() => void site.close())
    await once(site, 'listening')
    const url = `http://127.0.0.1:${(site.address() as AddressInfo).port}`
    expect(await rostrum.cli(['models'], { env: { ROSTRUM_URL: url } })).toMatchObject({
      code: 2,
      stderr: `Error: ${url} did not answer with JSON. Is that the address of a Rostrum server?\n`,
    })
  })

  test.each([
    ['Épreuve été.csv', 'Epreuve-ete'],
    ['_draft.csv', 'draft'],
    ['café 2.csv', 'caf-2'],
  ])('the questions in %s become the suite %s', async (name, id) => {
    const file = join(scratch(), name)
    writeFileSync(file, 'question,answer\nWho?,Ada\n')
    expect((await rostrum.cli(['suites', 'import', 'questions', file])).stdout).toContain(`Added ${id},`)
  })

  test('a file whose name makes no id asks for one', async () => {
    const file = join(scratch(), '问题.csv')
    writeFileSync(file, 'question,answer\nWho?,Ada\n')
    const run = await rostrum.cli(['suites', 'import', 'questions', file])
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('Give one with --id') })
    expect((await rostrum.cli(['suites', 'import', 'questions', file, '--dry-run'])).stdout).toContain(
      'Read 1 question',
    )
  })

  test('a key is changed and revoked by its name, unless another has that name too', async () => {
    const add = (name) => rostrum.call('POST', '/v1/keys', { name, scopes: ['chat'] })
    const [shop, ...twins] = [await add('shop'), await add('twin'), await add('twin')]
    await rostrum.cli(['keys', 'change', 'shop', '--budget', '7'])
    expect(await rostrum.call('GET', `/v1/keys/${shop.id}`)).toMatchObject({ budgetUsd: 7 })
    expect((await rostrum.cli(['keys', 'revoke', 'shop'])).stdout).toContain(`Revoked ${shop.id}.`)
    expect(await rostrum.cli(['keys', 'revoke', 'twin'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(twins[1].id),
    })
    const { data } = await rostrum.call('GET', '/v1/keys')
    expect(data.map(({ name }) => name).filter((name) => /shop|twin/.test(name))).toEqual(['twin', 'twin'])
  })

  test('keys and usage', async () => {
    const { id, key } = JSON.parse(
      (await rostrum.cli(['keys', 'add', 'ci', '--scopes', 'read', '--budget', '5', '--json'])).stdout,
    )
    const usage = await rostrum.cli(['usage', '--by', 'model'], { env: { ROSTRUM_API_KEY: key } })
    expect(usage.stdout).toMatch(/scripted +\d+ .*\$0\.\d+.*\nTotal/)
    expect((await rostrum.cli(['keys', 'revoke', id])).code).toBe(0)
    expect(await rostrum.cli(['usage'], { env: { ROSTRUM_API_KEY: key } })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('revoked'),
    })
  })

  test("a provider's key that only the command has is handed to the server", async () => {
    // A budget of nothing, so that no call leaves.
    const run = await rostrum.cli(['eval', 'viaggi', '-m', 'openai/gpt-5-mini', '--budget', '0'], {
      env: { OPENAI_API_KEY: 'sk-test' },
    })
    expect(run.stdout).toContain('Stopped after 0 of 10 episodes')
    expect(await rostrum.call('GET', '/v1/models/openai%2Fgpt-5-mini')).toMatchObject({
      hasApiKey: true,
      priceSource: 'list',
    })
  })

  test.each([
    [['evl'], /no command "evl"/],
    [['eval', 'viaggi', '-m', 'scripted', '--min-score', '80'], /fraction from 0 to 1/],
    [['eval', 'viaggi', '-m', 'scripted', '--budget', '1$'], /Use a number/],
    [['eval', 'viaggi', '-m', 'nobody'], /no model "nobody"/],
  ])('%j is refused with its cause', async (args, message) => {
    expect(await rostrum.cli(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) })
  })

  test('a second server on the same folder, or on a taken port, gets a clear message', async () => {
    const sameFolder = await runCli(['serve', '--port', '0', '--data', rostrum.folder])
    expect(sameFolder).toMatchObject({ code: 2, stderr: expect.stringContaining(`at ${rostrum.url}`) })
    const samePort = await runCli(['serve', '--port', new URL(rostrum.url).port, '--data', scratch()])
    expect(samePort).toMatchObject({ code: 2, stderr: expect.stringContaining('the port is taken') })
    expect(await isDown(rostrum.url)).toBe(false)
  })
})

describe('with no server', () => {
  test('a first run makes a key, evaluates the baselines and serves the report, until even a SIGKILL ends it all', async () => {
    const cwd = scratch()
    const run = startCli(['--port', '0'], { cwd })
    onTestFinished(() => run.child.kill())
    await until(() => run.stdout.includes('OPENAI_API_KEY=… rostrum eval'))
    expect(run.stdout).toMatch(/baseline\/reference \(scripted\) +100\.0/)
    const [reportUrl, url] = run.stdout.match(/(http:\S+)\/r\/\w+/)
    expect(await (await fetch(reportUrl)).text()).toContain('baseline/reference')

    const keyFile = join(cwd, '.rostrum/admin-key')
    expect(statSync(keyFile).mode & 0o077).toBe(0)
    expect(await clientOf({ url, key: readFileSync(keyFile, 'utf8').trim() }).all('/v1/evaluations')).toHaveLength(1)

    run.child.kill('SIGKILL')
    await until(() => isDown(url))
  })

  test('commands start one for themselves, share it, and leave an offline report', async () => {
    const cwd = scratch()
    const runs = await Promise.all(
      ['viaggi', 'viaggi-long'].map((suite) => runCli(['eval', suite, '-m', 'baseline/idle', '--json'], { cwd })),
    )
    for (const { code, stdout, stderr } of runs) {
      expect([code, stderr]).toEqual([0, expect.stringContaining('rostrum serve')])
      expect(readFileSync(join(cwd, `rostrum-${JSON.parse(stdout).id}.html`), 'utf8')).toContain('baseline/idle')
    }
    expect(existsSync(join(cwd, '.rostrum/server.json'))).toBe(false)
  })
})
