// Commands that find no server, and start one for themselves.
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startHoldingStandIn } from '../support/held-calls.ts'
import { ADMIN_KEY, clientOf, startCli, startRostrum, tempFolder, until } from '../support/server.ts'
import { CALLS_A_RUN, travelAgent } from '../support/travel-agent.ts'
import { author } from '../synthesis/author.ts'

const TASKS = 6
const evaluate = (model) => ['eval', 'viaggi-long', '-m', model, '--repetitions', '1', '--budget', '5', '--json']
const synthesize = ['suites', 'synthesize', 'Veterinary clinic', '--model', 'author', '--budget', '5', '--tries', '0']

/** A data folder with three models, and the server that added them, still running. */
async function setUp() {
  const rostrum = await startRostrum()
  const cwd = tempFolder()
  const answer = (body) => (body.model === 'author' ? author(body) : travelAgent(body))
  const [standIn, otherStandIn] = [await startHoldingStandIn(answer), await startHoldingStandIn(answer)]
  const lock = join(rostrum.folder, 'server.json')
  const runs = []
  onTestFinished(async () => {
    for (const run of runs) run.child.kill('SIGKILL')
    for (const provider of [standIn, otherStandIn]) provider.close()
    await rostrum.stop()
    rmSync(cwd, { recursive: true, force: true })
  })
  for (const [id, { url }] of Object.entries({ agent: standIn, author: standIn, other: otherStandIn })) {
    await rostrum.call('POST', '/v1/models', { id, baseUrl: url, price: { input: 1, output: 4 } })
  }

  function start(...args) {
    const env = { ROSTRUM_DATA: rostrum.folder, ROSTRUM_API_KEY: ADMIN_KEY }
    runs.push(startCli(args, { cwd, env, detached: true }))
    return runs.at(-1)
  }
  const run = (...args) => start(...args).done
  const json = async (...args) => JSON.parse((await run(...args, '--json')).stdout)

  /** Ctrl-C, as a terminal sends it. Returns once the command has passed it on to its server. */
  async function interrupt(command, event) {
    process.kill(-command.child.pid, 'SIGINT')
    const log = () => readFileSync(join(rostrum.folder, 'server.log'), 'utf8')
    await until(() => log().includes(event) || command.child.exitCode !== null)
  }
  const api = () => clientOf({ url: JSON.parse(readFileSync(lock, 'utf8')).url, key: ADMIN_KEY })
  const serverLeft = () => until(() => !existsSync(lock))
  return { rostrum, standIn, otherStandIn, start, run, json, interrupt, api, serverLeft }
}

const statusesOf = (calls) => [...new Set(calls.map(({ status, costSource }) => `${status} ${costSource}`))]

test("a command's server leaves other work paused, and a plain `rostrum` says that it resumes it", async () => {
  const { rostrum, standIn, otherStandIn, start, run, json, api } = await setUp()
  const request = { suite: 'viaggi-long', models: ['agent'], repetitions: 1, budgetUsd: 5 }
  const ids = []
  for (let count = 0; count < 4; count++) ids.push((await rostrum.call('POST', '/v1/evaluations', request)).id)
  const [left, extended, cancelled, removed] = ids
  const synthesis = { domain: 'Veterinary clinic', model: 'author', budgetUsd: 5, tries: 0 }
  const job = await rostrum.call('POST', '/v1/suites/synthesize', synthesis)
  const unwanted = await rostrum.call('POST', '/v1/suites/synthesize', { ...synthesis, id: 'unwanted' })
  await until(() => standIn.exchanges.length === 4 * TASKS + 2)
  await rostrum.kill()
  standIn.exchanges.length = 0
  standIn.release()

  // This command holds the server open, through the alarms of the paused work and the commands below.
  const own = start(...evaluate('other'))
  await until(() => otherStandIn.exchanges.length === TASKS)
  const listing = await run('evaluations')
  expect(standIn.exchanges).toHaveLength(0)
  expect(listing.stderr).toContain(`Paused until \`rostrum serve\`: evaluation ${left} (0 of 6 episodes`)
  expect(listing.stderr).toContain(`synthesis ${job.id}`)
  expect((await run('usage')).code).toBe(0)
  expect(await json('evaluations', 'show', left)).toMatchObject({ status: 'running' })
  expect(await json('evaluations', 'cancel', cancelled)).toMatchObject({ status: 'cancelled' })
  expect(await json('evaluations', 'remove', removed)).toMatchObject({ removed: true })
  expect(await json('jobs', 'cancel', unwanted.id)).toMatchObject({ status: 'failed', error: 'It was cancelled.' })
  expect(standIn.exchanges).toHaveLength(0)

  expect(await json('extend', extended)).toMatchObject({ status: 'done' })
  otherStandIn.release()
  expect((await own.done).code).toBe(0)
  expect(standIn.exchanges).toHaveLength(CALLS_A_RUN)

  const plain = start('--port', '0')
  await until(() => plain.stdout.includes('serving at'))
  expect(plain.stderr.match(/(?<=Resuming \w+ )\w+/g)).toEqual([left, job.id])
  expect(await api().finished(left)).toMatchObject({ status: 'done' })
  expect(await api().job(job.id)).toMatchObject({ status: 'done' })
})

test("a killed command's work is paused, though another command keeps the server", async () => {
  const { rostrum, standIn, otherStandIn, start, api } = await setUp()
  await rostrum.kill()
  const other = start(...evaluate('other'))
  const killed = [start(...evaluate('agent')), start(...synthesize)]
  await until(() => standIn.exchanges.length === TASKS + 1 && otherStandIn.exchanges.length === TASKS)
  for (const { child } of killed) child.kill('SIGKILL')
  await until(async () => (await api().call('GET', '/v1/work')).data.filter(({ paused }) => paused).length === 2)
  standIn.release()
  await until(async () => (await api().all('/v1/calls')).length >= TASKS + 1)
  otherStandIn.release()
  expect((await other.done).code).toBe(0)
  expect([standIn.exchanges.length, standIn.hungUp()]).toEqual([TASKS + 1, 0])
})

test('a server whose command is killed stays for the calls in flight, and holds up no other command', async () => {
  const { rostrum, standIn, start, run, json, serverLeft } = await setUp()
  await rostrum.kill()
  const killed = start(...evaluate('agent'))
  await until(() => standIn.exchanges.length === TASKS)
  killed.child.kill('SIGKILL')
  await killed.done
  const listing = await run('evaluations', '--json')
  expect(standIn.hungUp()).toBe(0)
  expect(listing.stderr).toContain('stays until 6 paid calls in flight can be billed')
  standIn.release()
  await serverLeft()
  expect(standIn.exchanges).toHaveLength(TASKS)

  expect(await json('extend', JSON.parse(listing.stdout).data[0].id)).toMatchObject({ status: 'done' })
  expect(standIn.exchanges).toHaveLength(CALLS_A_RUN)
})

test('Ctrl-C on eval or synthesize cancels, and keeps the replies that were on their way', async () => {
  const { rostrum, standIn, start, json, interrupt, api } = await setUp()
  await rostrum.kill()
  const [evaluation, synthesis] = [start(...evaluate('agent')), start(...synthesize)]
  await until(() => standIn.exchanges.length === TASKS + 1)
  await interrupt(evaluation, 'evaluation_cancelling')
  await interrupt(synthesis, '/v1/jobs/:id/cancel')
  expect(standIn.hungUp()).toBe(0)
  standIn.release()
  expect(await synthesis.done).toMatchObject({ code: 130, stderr: expect.stringContaining('It was cancelled.') })
  const { code, stdout, stderr } = await evaluation.done
  expect([code, stderr]).toEqual([130, expect.stringContaining('Ctrl-C again cuts them off')])
  const { id, status } = JSON.parse(stdout)
  expect([status, standIn.exchanges.length]).toEqual(['cancelled', TASKS + 1])

  expect(await json('extend', id)).toMatchObject({ status: 'done' })
  expect(standIn.exchanges).toHaveLength(CALLS_A_RUN + 1)
  await rostrum.start()
  expect(statusesOf(await api().all('/v1/calls'))).toEqual(['ok price'])
})

test('a second Ctrl-C cuts the calls off, and the next server resumes nothing', async () => {
  const { rostrum, standIn, start, serverLeft } = await setUp()
  await rostrum.kill()
  const commands = [start(...evaluate('agent')), start(...synthesize)]
  await until(() => standIn.exchanges.length === TASKS + 1)
  for (const command of commands) {
    await until(() => command.stderr.includes('Cutting off') || !command.child.kill('SIGINT'))
    expect(await command.done).toMatchObject({ code: 130, stderr: expect.stringContaining('Cutting off') })
  }
  await until(() => standIn.hungUp() === TASKS + 1)
  await serverLeft()

  await rostrum.start()
  await until(async () => (await rostrum.call('GET', '/v1/work')).data.length === 0)
  expect(await rostrum.all('/v1/evaluations')).toMatchObject([{ status: 'cancelled' }])
  expect(statusesOf(await rostrum.all('/v1/calls'))).toEqual(['cut estimate'])
  expect(standIn.exchanges).toHaveLength(TASKS + 1)
})

test('eval follows its evaluation through a restart of the server', async () => {
  const { rostrum, standIn, start } = await setUp()
  const command = start(...evaluate('agent'))
  await until(() => standIn.exchanges.length === TASKS && command.stderr.includes('episodes'))
  await rostrum.kill()
  standIn.release()
  await rostrum.start()
  const { code, stdout } = await command.done
  expect([code, JSON.parse(stdout).status]).toEqual([0, 'done'])
})

test('a command ends only after its server has let go of the folder, however slowly that stops', async () => {
  const cwd = tempFolder()
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true, maxRetries: 5 }))
  const env = { NODE_OPTIONS: `--import=${new URL('./slow-shutdown.js', import.meta.url)}` }
  expect((await startCli(['keys'], { cwd, env }).done).code).toBe(0)
  expect(existsSync(join(cwd, '.rostrum/server.json'))).toBe(false)
})
