import { beforeAll, expect, test } from 'vitest'
import { say } from '../support/stand-in.ts'
import { expectSound, field, follow, MARKUP, press, textOf } from './stage.ts'

const TICKETS = 52

export function testTraffic(stage) {
  let shop: { id: string; key: string }
  const inEpisode = (name, key = shop.key) => ({ key, headers: { 'x-rostrum-episode': name } })

  beforeAll(async () => {
    // Each call to `large` costs one cent.
    const reply = () => ({ message: say(MARKUP), usage: { prompt_tokens: 8, completion_tokens: 4 } })
    await stage.scripted('large', reply, { price: { input: 1000, output: 500 } })
    await stage.scripted('small', reply)
    shop = await stage.makeKey({ name: 'Shop', scopes: ['chat'], record: true, budgetUsd: 5, budgetPeriod: 'month' })
    for (let ticket = 1; ticket <= TICKETS; ticket++)
      await stage.chat('large', { max_tokens: 9 }, inEpisode(`ticket-${ticket}`))
    await stage.rostrum.call('POST', '/v1/outcomes', { episode: 'ticket-7', passed: false, reason: MARKUP }, shop)
  })

  test('spend is shown by day, model and key, and a key’s against its budget', async () => {
    const page = await stage.open('/spend')
    const tableText = (name) => page.getByRole('group', { name, exact: true }).innerText()
    expect(await tableText('Spend by model')).toMatch(/large\s+\$0\.52\s+52/)
    expect(await tableText('Spend by key')).toMatch(/Shop\s+\$0\.52\s+52/)
    expect(await tableText('Budgets')).toMatch(/Shop.*10%\s+\$0\.52 of \$5\.00/s)
    await follow(page, 'Shop')
    expect(await textOf(page)).toMatch(/This month\s+\$0\.52/)
    expect(await page.locator('.chart .wide').textContent()).toMatch(/\$0\.52, 52 calls.*Budget: \$5\.00/s)
    await expectSound(page)
  })

  test('live episodes are paged and filtered, and show a transcript until it is deleted', async () => {
    const page = await stage.open(`/episodes?key=${shop.id}`)
    await follow(page, 'Next page')
    expect(await page.locator('tbody tr').count()).toBe(TICKETS - 50)
    await field(page, 'Outcome').selectOption('failed')
    await press(page, 'Filter')
    await expectSound(page)
    const tasks = await page.request.get(await page.getByRole('link', { name: 'Export' }).getAttribute('href'))
    expect(await tasks.json()).toMatchObject({ prompt: 'Hello', live: { name: 'ticket-7' } })

    await follow(page, 'ticket-7')
    expect(await page.locator('.said').allInnerTexts()).toEqual(['Hello', MARKUP])
    await expectSound(page)
    await follow(page, 'Delete the recording')
    await press(page, 'Delete the recording')
    expect(await textOf(page)).toContain('This episode was not recorded')
  })

  test('a trial is started, widened, promoted only on purpose, rolled back, and followed by the next', async () => {
    const current = () => stage.rostrum.call('GET', '/v1/models/support')
    const page = await stage.open('/new/trial')
    const typed = { Name: 'support', Control: 'large', Candidate: 'small', 'Margin (points)': '0.7' }
    for (const [label, value] of Object.entries(typed)) await field(page, label).fill(value)
    await expectSound(page)
    await press(page, 'Start the trial')
    await follow(page, 'Change the share')
    await field(page, 'Share (%)').fill('50')
    await press(page, 'Save')
    expect(await current()).toMatchObject({ share: 0.5, within: 0.007, trial: { status: 'running' } })

    for (const name of ['a', 'b', 'c']) await stage.chat('support', { max_tokens: 9 }, inEpisode(name))
    await stage.open('/trials')
    expect(await page.locator('tbody').innerText()).toMatch(/undecided\s+50%\s+3/)
    await follow(page, 'support')
    await expectSound(page)
    await follow(page, 'Promote')
    await press(page, 'Promote')
    expect(await page.getByRole('alert').innerText()).toContain('has not been shown to be safe')
    await page.getByLabel('without a verdict').check()
    await press(page, 'Promote')
    expect((await current()).trial.status).toBe('promoted')

    await follow(page, 'Roll back')
    await press(page, 'Roll back the trial')
    const stopped = await current()
    expect(stopped.trial.status).toBe('stopped')
    await follow(page, 'Start the next')
    await press(page, 'Start the trial')
    expect((await current()).trial).toMatchObject({
      status: 'running',
      id: expect.not.stringMatching(stopped.trial.id),
    })
  })
}
