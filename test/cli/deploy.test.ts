import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { runCli, tempFolder } from '../support/server.ts'
import { type Answer, noTerminal, runInTerminal } from '../support/terminal.ts'

function cloudflare(settings = {}) {
  const folder = tempFolder()
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const env = {
    ACCOUNT: join(folder, 'account.json'),
    ROSTRUM_WRANGLER: join(import.meta.dirname, '../support/wrangler-stand-in.js'),
  }
  const account = () => JSON.parse(readFileSync(env.ACCOUNT, 'utf8'))
  const save = (state) => writeFileSync(env.ACCOUNT, JSON.stringify(state))
  save({ signedIn: true, databases: [], secrets: {}, deployments: 0, ...settings })
  const deploy = (data = 'data') => runCli(['deploy', '--data', join(folder, data)], { env })
  const deployInTerminal = (...answers: Answer[]) =>
    runInTerminal(['deploy', '--json', '--data', join(folder, 'data')], env, answers)
  return { folder, account, save, deploy, deployInTerminal }
}

test('deploy creates everything once, and an upgrade from any machine keeps the database and the secrets', async () => {
  const { folder, account, deploy } = cloudflare()
  const first = await deploy()
  expect(first).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('deployed at https://rostrum.example.invalid'),
  })
  const created = account()
  expect(created).toMatchObject({
    databases: [{ name: 'rostrum' }],
    migrations: expect.arrayContaining(['0000_initial.sql']),
    deployments: 1,
  })
  const kept = (name) => readFileSync(join(folder, 'data/deploy/rostrum', name), 'utf8').trim()
  expect(created.secrets).toEqual({ ROSTRUM_API_KEY: kept('admin-key'), ROSTRUM_SECRET: kept('secret') })
  for (const secret of Object.values(created.secrets)) expect(first.stdout + first.stderr).not.toContain(secret)

  expect((await deploy('another-machine')).code).toBe(0)
  expect(account()).toEqual({ ...created, deployments: 2 })
})

test("a failed step gives wrangler's words, and the next run takes up from there", async () => {
  const { account, save, deploy } = cloudflare({ freePlan: true })
  expect(await deploy()).toMatchObject({ code: 2, stderr: expect.stringContaining('not supported for the Free plan') })
  save({ ...account(), freePlan: false })
  expect((await deploy()).code).toBe(0)
  expect(account().databases).toHaveLength(1)
})

test('without an account it says how to sign in, and creates nothing', async () => {
  const { account, deploy } = cloudflare({ signedIn: false })
  expect(await deploy()).toMatchObject({ code: 2, stderr: expect.stringContaining('CLOUDFLARE_API_TOKEN') })
  expect(account().databases).toEqual([])
})

test.skipIf(noTerminal)('in a terminal wrangler asks its questions, and standard output is only the JSON', async () => {
  const { deployInTerminal } = cloudflare({ signedIn: false, noSubdomain: true })
  const { code, stdout, screen } = await deployInTerminal(['Allow wrangler?', 'y\r'], ['Register a subdomain?', 'y\r'])
  expect(code, screen).toBe(0)
  expect(JSON.parse(stdout).url).toBe('https://rostrum.example.invalid')
})

test.skipIf(noTerminal).each([
  [{ signedIn: false }, 'Allow wrangler?', 'CLOUDFLARE_API_TOKEN'],
  [{ noSubdomain: true }, 'Register a subdomain?', 'Open Workers & Pages'],
])('with %j, a user who declines is asked once, and told the remedy', async (settings, question, remedy) => {
  const { account, deployInTerminal } = cloudflare(settings)
  const { code, screen } = await deployInTerminal([question, 'n\r'])
  expect([code, screen.split(question).length - 1, account().deployments]).toEqual([2, 1, 0])
  expect(screen).toContain(remedy)
})
