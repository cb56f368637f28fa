import { spawn } from 'node:child_process'
import { rmSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { cleanEnv, tempFolder, until } from '../support/server.ts'
import { callTool } from '../support/stand-in.ts'
import { expectSound, field, follow, MARKUP, post, postOf, press, textOf } from './stage.ts'

export function testManagement(stage) {
  test('an endpoint is added, checked once, edited without losing its key, and removed', async () => {
    const { rostrum, standIn } = stage
    stage.scripts.set('lab/mini', () => callTool('get_weather', { city: 'Lisbon' }))
    const page = await stage.open('/new/endpoint')
    const typed = {
      Id: 'lab mini',
      'Base URL': standIn.url,
      'API key': 'sk-secret',
      Label: MARKUP,
      Input: '0.5',
      Output: '4',
    }
    for (const [label, value] of Object.entries(typed)) await field(page, label).fill(value)
    await press(page, 'Add the endpoint')
    expect(await field(page, 'Id').getAttribute('aria-invalid')).toBe('true')
    expect(await page.content()).not.toContain('sk-secret')
    await expectSound(page)
    await field(page, 'Id').fill('lab/mini')
    await field(page, 'API key').fill('sk-secret')
    await press(page, 'Add the endpoint')

    await follow(page, 'Edit')
    await field(page, 'Output').fill('3')
    await press(page, 'Save')
    expect(await rostrum.call('GET', '/v1/models/lab%2Fmini')).toMatchObject({
      label: MARKUP,
      price: { input: 0.5, output: 3 },
    })

    await stage.open('/models')
    expect(await textOf(page)).toContain('$0.50 in, $3.00 out')
    await expectSound(page)
    const check = await postOf(page, 'Check lab/mini')
    await press(page, 'Check lab/mini')
    expect(await page.getByRole('status').innerText()).toContain('The check passed')
    await expectSound(page)
    expect((await post(page, check)).status()).toBe(409)
    const sent = standIn.exchanges.filter(({ body }) => body.model === 'lab/mini')
    expect(sent.map(({ headers }) => headers.authorization)).toEqual(['Bearer sk-secret'])
    await stage.open('/models')
    expect(await page.getByRole('row', { name: 'lab/mini' }).innerText()).toMatch(/passed.*UTC/s)
    await follow(page, 'lab/mini')
    expect(await textOf(page)).toContain('The last check passed')

    await follow(page, 'Remove')
    await press(page, 'Remove the model')
    expect((await rostrum.request('GET', '/v1/models/lab%2Fmini')).status).toBe(404)
  })

  test('a device comes online by the command that is shown once, and a new token sends it away', async () => {
    const page = await stage.open('/new/device')
    await field(page, 'Id').fill('jetson')
    await press(page, 'Add the device')
    const command = await page.locator('pre').innerText()
    const [token] = command.match(/rd_\w+/)
    await page.reload()
    expect(await textOf(page)).toMatch(/offline\s+Device/)
    expect(page.url() + (await page.content())).not.toContain(token)

    const cwd = tempFolder()
    const script = command.replace('http://localhost:11434/v1', stage.standIn.url).replace('\nnode ', '\nexec node ')
    const connector = spawn('sh', ['-c', script], { cwd, env: cleanEnv(), stdio: 'ignore' })
    onTestFinished(() => {
      connector.kill()
      rmSync(cwd, { recursive: true })
    })
    await until(async () => (await stage.rostrum.call('GET', '/v1/models/jetson')).online, 30_000)
    await page.reload()
    expect(await textOf(page)).toMatch(/online\s+Device/)
    await follow(page, 'New token')
    await press(page, 'Replace the token')
    expect(await page.locator('pre').innerText()).toMatch(new RegExp(`=(?!${token})rd_`))
    await until(() => connector.exitCode === 2, 30_000)
  })

  test('a key is made once, changed, and revoked', async () => {
    const { rostrum } = stage
    const named = async () => (await rostrum.all('/v1/keys')).filter(({ name }) => name === MARKUP)
    const page = await stage.open('/new/key')
    await field(page, 'Name').fill(MARKUP)
    await field(page, 'Budget (USD)').fill('2.5')
    await page.getByText('Recording', { exact: true }).click()
    await page.getByLabel('Record prompts').check()
    const creation = await postOf(page, 'Make the key')
    await press(page, 'Make the key')
    const key = await page.locator('pre').first().innerText()
    const statusWithKey = async () => (await rostrum.request('GET', '/v1/models', undefined, { key })).status
    expect(await statusWithKey()).toBe(200)
    await expectSound(page)
    expect((await post(page, creation)).status()).toBe(409)
    await page.reload()
    expect(page.url() + (await page.content())).not.toContain(key)
    expect(await named()).toMatchObject([{ scopes: ['chat'], budgetUsd: 2.5, budgetPeriod: 'month', record: true }])
    await expectSound(page)

    await follow(page, MARKUP)
    await field(page, 'Budget (USD)').fill('')
    await page.getByLabel('Record prompts').uncheck()
    await press(page, 'Save')
    expect(await page.getByRole('alert').innerText()).toContain('deletes prompts and replies')
    await expectSound(page)
    await page.getByLabel('Delete the recordings').check()
    await press(page, 'Save')
    expect(await page.getByRole('alert').innerText()).toContain('has a budget of $2.50')
    await page.getByLabel('Remove the budget').check()
    await press(page, 'Save')
    expect(await named()).toMatchObject([{ budgetUsd: null, record: false }])

    await follow(page, MARKUP)
    await follow(page, 'Revoke')
    await press(page, 'Revoke the key')
    expect(await statusWithKey()).toBe(401)
  })

  test('jobs are listed by the API, the command line and the console, which cancels one', async () => {
    const { rostrum } = stage
    const exchanges = await stage.scripted('silent', () => undefined)
    const synthesize = (id) =>
      rostrum.call('POST', '/v1/suites/synthesize', { id, domain: 'Clinic', model: 'silent', tasks: 1, budgetUsd: 5 })
    const [older, newer] = [await synthesize('older'), await synthesize('newer')]
    await until(() => exchanges().length === 2)
    await rostrum.call('POST', `/v1/jobs/${older.id}/abort`)
    const ended = await rostrum.job(older.id)
    const first = await rostrum.call('GET', '/v1/jobs?limit=1')
    expect(first.data).toMatchObject([{ id: newer.id, status: 'running' }])
    expect(await rostrum.call('GET', `/v1/jobs?after=${first.next}`)).toEqual({ data: [ended], next: null })
    expect((await rostrum.cli(['jobs', 'list'])).stdout).toMatch(
      new RegExp(`${newer.id} +synthesis .* running.*\n${older.id} .* failed`),
    )

    const page = await stage.open('/jobs')
    await expectSound(page)
    await field(page, 'Status').selectOption('running')
    await press(page, 'Filter')
    expect(await page.locator('tbody tr').count()).toBe(1)
    await follow(page, 'Synthesis')
    await follow(page, 'Cancel')
    await page.getByLabel('Also cut off').check()
    await press(page, 'Cancel the job')
    expect(await rostrum.job(newer.id)).toMatchObject({ status: 'failed' })
  })
}
