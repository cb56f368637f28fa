// `rostrum deploy` with the real wrangler, whose questions and errors it depends on, against a mock of Cloudflare's API.
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startCloudflareApi } from '../support/cloudflare-api.ts'
import { runCli, tempFolder } from '../support/server.ts'
import { noTerminal, runInTerminal } from '../support/terminal.ts'

const DOWN = '\x1b[B'

async function setUp() {
  const folder = tempFolder()
  const api = await startCloudflareApi()
  onTestFinished(() => {
    api.close()
    rmSync(folder, { recursive: true })
  })
  // As in a project that has installed Rostrum. Wrangler would keep one choice of account there for all deployments.
  mkdirSync(join(folder, 'node_modules'))
  const env = {
    CLOUDFLARE_API_BASE_URL: api.url,
    CLOUDFLARE_API_TOKEN: 'test-token',
    CLOUDFLARE_ACCOUNT_ID: '',
    HOME: folder,
    XDG_CONFIG_HOME: folder,
  }
  const deploy = (data = 'data'): string[] => ['deploy', '--json', '--data', join(folder, data)]
  return { accounts: api.accounts, env, deploy }
}

test.skipIf(noTerminal)(
  'it asks for an account and a subdomain, and the answers hold for that deployment',
  async () => {
    const { accounts, env, deploy } = await setUp()
    const [home, work] = accounts
    const first = await runInTerminal(deploy(), env, [
      ['Select an account', `${DOWN}\r`],
      ['register a workers.dev subdomain now?', 'y'],
      ['subdomain to be?', 'harbour\r'],
      ['Ok to proceed?', 'y'],
    ])
    expect([first.code, first.unasked], first.screen).toEqual([0, []])
    expect(JSON.parse(first.stdout).url).toBe('https://rostrum.harbour.workers.dev')
    expect(home.databases).toEqual([])
    expect(work).toMatchObject({ databases: [{ name: 'rostrum' }], secrets: ['ROSTRUM_API_KEY', 'ROSTRUM_SECRET'] })
    expect(work.worker).toMatchObject({
      compatibility_flags: expect.arrayContaining(['global_fetch_strictly_public']),
      observability: { enabled: true, logs: { enabled: true, invocation_logs: false }, traces: { enabled: false } },
      keep_bindings: expect.arrayContaining(['plain_text', 'secret_text']),
    })

    expect(await runCli(deploy(), { env })).toMatchObject({ code: 0, stdout: first.stdout })
    expect(await runCli(deploy('other'), { env })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(new RegExp(`Set CLOUDFLARE_ACCOUNT_ID.*${home.id}.*${work.id}`, 's')),
    })
  },
)

test('without a terminal, it says how to get a subdomain', async () => {
  const { accounts, env, deploy } = await setUp()
  const { code, stderr } = await runCli(deploy(), { env: { ...env, CLOUDFLARE_ACCOUNT_ID: accounts[0].id } })
  expect([code, stderr]).toEqual([2, expect.stringContaining('has no workers.dev subdomain. Open Workers & Pages')])
})
