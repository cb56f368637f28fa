import { beforeAll, expect, test } from 'vitest'
import { until } from '../support/server.ts'
import { taskOf, travelAgent } from '../support/travel-agent.ts'
import { bringToFront, expectSound, field, follow, MARKUP, post, postOf, press, textOf } from './stage.ts'

const tick = (page, value) => page.locator(`input[value="${value}"]`).check()

export function testEvaluations(stage) {
  const agent = { failsAt: '', gate: Promise.resolve() }
  let exchanges: () => unknown[]
  const request = { suite: 'viaggi-long', models: ['acme/agent'], tasks: ['L3', 'L5'], repetitions: 1 }
  const named = async (name) => (await stage.rostrum.all('/v1/evaluations')).filter((row) => row.name === name)

  /** Keeps the agent's replies back until the returned function is called. */
  function holdReplies() {
    let release: () => void
    agent.gate = new Promise((resolve) => {
      release = resolve
    })
    return release
  }

  beforeAll(async () => {
    exchanges = await stage.scripted('acme/agent', async (body) => {
      await agent.gate
      return travelAgent(body, { errs: taskOf(body) === agent.failsAt })
    })
  })

  test('one starts only from its estimate, once however often that is sent, and is watched to its end', async () => {
    const page = await stage.open('/new/evaluation')
    await tick(page, 'viaggi-long')
    await tick(page, 'acme/agent')
    await field(page, 'Name').fill(MARKUP)
    for (const summary of await page.locator('summary').all()) await summary.click()
    await field(page, 'Notes').fill(`First line\n${MARKUP}`)
    await field(page, 'Task ids').fill('L3\nL99')
    await press(page, 'Show the estimate')
    expect(await page.getByRole('alert').innerText()).toContain('L99')
    expect(await field(page, 'Name').inputValue()).toBe(MARKUP)
    await expectSound(page)

    await field(page, 'Task ids').fill('L3\nL5')
    await press(page, 'Show the estimate')
    await press(page, 'Change something')
    await field(page, 'Repetitions').fill('1')
    await press(page, 'Show the estimate')
    expect(await textOf(page)).toMatch(/Estimated cost\s+\$[\d.]+ to \$[\d.]+\s+Episodes to run\s+2\s+Budget\s+\$1\.00/)
    await expectSound(page)
    expect([await named(MARKUP), exchanges()]).toEqual([[], []])

    const release = holdReplies()
    const start = await postOf(page, 'Start the evaluation')
    for (const nonce of ['è€', 'a\nb']) {
      expect((await post(page, { ...start, fields: { ...start.fields, nonce } })).status()).toBe(400)
    }
    await Promise.all([post(page, start), post(page, start), press(page, 'Start the evaluation')])
    expect(await named(MARKUP)).toMatchObject([{ budgetUsd: 1, notes: `First line\n${MARKUP}`, status: 'running' }])
    expect(await textOf(page)).toContain('0 of 2')
    release()
    await stage.rostrum.finished(page.url().split('/').at(-1))
    await bringToFront(page)
    await page.locator('.badge', { hasText: 'done' }).waitFor()
    expect(await page.getByRole('group', { name: 'Leaderboard' }).innerText()).toMatch(/acme\/agent\s+100\.0/)
    await expectSound(page)
  })

  test('one is cancelled with calls in flight, and extended to its end', async () => {
    const { rostrum } = stage
    const release = holdReplies()
    const sent = exchanges().length
    const { id } = await rostrum.call('POST', '/v1/evaluations', { ...request, name: 'Held' })
    await until(() => exchanges().length === sent + 2)
    const page = await stage.open('')
    expect(await page.getByRole('group', { name: 'Running now' }).innerText()).toMatch(/Held.*0 of 2 episodes/s)
    await expectSound(page)
    await stage.open(`/evaluations/${id}/cancel`)
    await press(page, 'Cancel the evaluation')
    expect(await page.getByRole('status').innerText()).toContain('waiting for those in flight')
    await follow(page, 'Cancel')
    await page.getByLabel('Also cut off').check()
    await press(page, 'Cancel the evaluation')
    expect(await rostrum.finished(id)).toMatchObject({ status: 'cancelled' })
    release()

    await stage.open(`/evaluations/${id}/extend`)
    const { costUsd } = await rostrum.finished(id)
    expect(Number(await field(page, 'Total budget (USD)').inputValue())).toBeCloseTo(costUsd + 1.005, 1)
    await tick(page, 'baseline/idle')
    await press(page, 'Show the estimate')
    expect(await textOf(page)).toMatch(/Episodes to run\s+4/)
    const extend = await postOf(page, 'Extend the evaluation')
    await press(page, 'Extend the evaluation')
    expect(await rostrum.finished(id)).toMatchObject({ status: 'done', models: ['acme/agent', 'baseline/idle'] })
    const repeat = await post(page, { ...extend, fields: { ...extend.fields, repetitions: '2' } })
    expect(repeat.headers().location).toBe(`/console/evaluations/${id}?done=already-sent`)
    expect(await rostrum.finished(id)).toMatchObject({ repetitions: 1 })
    const budgetAfter = async (fields) => {
      await post(page, { ...extend, fields: { ...extend.fields, ...fields } })
      return (await rostrum.finished(id)).budgetUsd
    }
    expect(await budgetAfter({ nonce: 'blank', budgetUsd: '' })).toBe(Number(extend.fields.budgetUsd))
    expect(await budgetAfter({ nonce: 'removal', removeBudget: 'on' })).toBeNull()
  })

  test('one is shared, renamed, downloaded and deleted', async () => {
    const { rostrum } = stage
    const { id } = await rostrum.evaluate({ ...request, share: 'none' })
    const current = () => rostrum.call('GET', `/v1/evaluations/${id}`)
    const page = await stage.open(`/evaluations/${id}/share`)
    await tick(page, 'public')
    await field(page, 'The report’s language').selectOption('Italian')
    await expectSound(page)
    await press(page, 'Save')
    const shared = await current()
    expect(shared).toMatchObject({ share: 'public', language: 'it' })
    expect(await textOf(page)).toContain(shared.reportUrl)

    await follow(page, 'Replace the link')
    await press(page, 'Replace the link')
    expect((await rostrum.request('GET', shared.reportUrl)).status).toBe(404)
    await follow(page, 'Edit name and notes')
    await field(page, 'Name').fill('Renamed')
    await press(page, 'Save')
    expect(await current()).toMatchObject({ name: 'Renamed', share: 'public' })
    const csv = await page.request.get(await page.getByRole('link', { name: 'CSV' }).getAttribute('href'))
    expect(await csv.text()).toMatch(/acme\/agent,L5/)

    await follow(page, 'Delete')
    await press(page, 'Delete the evaluation')
    expect(await named('Renamed')).toEqual([])
  })

  test('the list is filtered, and a comparison leads to the transcript of a task that broke', async () => {
    const base = await stage.rostrum.evaluate({ ...request, name: 'Old prompt' })
    agent.failsAt = 'L5'
    await stage.rostrum.evaluate({ ...request, name: 'New prompt' })
    const page = await stage.open('/evaluations')
    await expectSound(page)
    await field(page, 'Name, suite or model').fill('PROMPT acme')
    await press(page, 'Filter')
    expect(await page.locator('.title').allInnerTexts()).toEqual(['New prompt', 'Old prompt'])
    await field(page, 'Status').selectOption('stopped')
    await press(page, 'Filter')
    expect(await textOf(page)).toContain('No evaluations match')

    await follow(page, 'show all')
    await follow(page, 'New prompt')
    await follow(page, 'Compare')
    await field(page, 'Before').selectOption(base.id)
    await press(page, 'Compare')
    expect(await textOf(page)).toMatch(/100% → 50%.*L5\s+broke/s)
    await expectSound(page)
    await follow(page, 'L5')
    await follow(page, 'L5')
    expect(await textOf(page)).toMatch(/Wrong choice.*prenota_hotel.*H58/s)
    await expectSound(page)
  })
}
