import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Browser } from 'playwright-core'
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest'
import { analyse } from '../../reports/analysis.ts'
import { renderPage } from '../../reports/pages/report.ts'
import { hasBrowser, launchBrowser, layoutFaults, needBrowser, openPage, seriousFindings } from '../support/browser.ts'
import { startRostrum, tempFolder } from '../support/server.ts'
import { crowdOf, snapshotOf } from '../support/snapshots.ts'
import { callTool, say, startStandIn } from '../support/stand-in.ts'

const MARKUP = `"'></pre></title><img src=x onerror="document.title='run'"><script>document.title='run'</script>`
const PHONE = { width: 375, height: 700 }

const folder = tempFolder()
let browser: Browser
let rostrum: Awaited<ReturnType<typeof startRostrum>>
let evaluation: { id: string; reportUrl: string }

beforeAll(async () => {
  if (!hasBrowser) return
  ;[browser, rostrum] = await Promise.all([launchBrowser(), startRostrum()])
  // It books for a guest whose name is markup, calls a tool whose name is, and says so.
  const booking = { id_hotel: 'H70', ospite: MARKUP, check_in: '2027-07-09', notti: 2 }
  const steps = [callTool(MARKUP, {}), callTool('prenota_hotel', booking), say(MARKUP)]
  const standIn = await startStandIn(
    ({ messages }) => steps[messages.filter(({ role }) => role === 'assistant').length],
  )
  for (const [id, input] of [
    ['stand-in/dear', 5],
    ['stand-in/cheap', 1],
  ]) {
    await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price: { input, output: input } })
  }
  evaluation = await rostrum.evaluate({
    suite: 'viaggi-long',
    tasks: ['L5', 'L6'],
    models: ['stand-in/dear', 'stand-in/cheap', 'baseline/reference'],
    name: MARKUP,
    notes: `# Notes\n${MARKUP} ![far](http://127.0.0.1:1/far.png) [run](javascript:alert(1))\n\n| a |\n|--:|\n| 1 |`,
  })
  standIn.close()
})

beforeEach(needBrowser)
afterEach(() => Promise.all(browser?.contexts().map((context) => context.close()) ?? []))

afterAll(async () => {
  await Promise.all([browser?.close(), rostrum?.stop()])
  rmSync(folder, { recursive: true })
})

async function expectSound({ page, errors }) {
  expect(await page.locator('body img, body script:not(:last-of-type), a[href^="javascript"]').count()).toBe(0)
  expect(await page.title()).not.toBe('run')
  expect(await seriousFindings(page)).toEqual([])
  expect(await layoutFaults(page)).toEqual([])
  expect(errors).toEqual([])
}

const failedSquare = (page) => page.locator('.grid a.failed').first()

test('a report and its transcript show markup as text, and ask no other host for anything', async () => {
  const opened = await openPage(browser, evaluation.reportUrl)
  const { page, requests } = opened
  expect(await page.locator('h1').textContent()).toBe(MARKUP)
  expect(await page.locator('#failures').innerText()).toContain('</pre></title><img')
  await expectSound(opened)

  await failedSquare(page).click()
  expect(await page.locator('.from-assistant .said').textContent()).toBe(MARKUP)
  await expectSound(opened)
  await page.locator('.kicker a').click()
  await page.locator('#verdict').waitFor()
  expect(requests.filter((url) => !url.startsWith(evaluation.reportUrl))).toEqual([])
})

test('the offline file holds its transcripts, and reads in the dark on a phone', async () => {
  const file = join(folder, 'report.html')
  expect((await rostrum.cli(['report', evaluation.id, '--out', file])).code).toBe(0)
  const opened = await openPage(browser, pathToFileURL(file).href, { viewport: PHONE, colorScheme: 'dark' })
  const { page, requests } = opened
  await expectSound(opened)
  await failedSquare(page).click()
  expect(await page.locator('.from-assistant .said:visible').textContent()).toBe(MARKUP)
  expect(await page.locator('#verdict').isVisible()).toBe(false)
  await expectSound(opened)
  expect(requests).toHaveLength(1)
})

test('without JavaScript, the charts, their data and the transcripts are all there', async () => {
  const { page } = await openPage(browser, evaluation.reportUrl, { javaScriptEnabled: false })
  expect(await page.locator('#cost .chart svg:visible').count()).toBe(1)
  await page.locator('#cost summary').click()
  expect(await page.locator('#cost table').innerText()).toContain('stand-in/cheap')
  await failedSquare(page).click()
  expect(await page.locator('.outcome').innerText()).toContain('Failed: wrong detail.')
})

test('the start page is sound', async () => {
  const opened = await openPage(browser, rostrum.url, { viewport: PHONE })
  expect(await opened.page.locator('main').innerText()).toContain('Sign in')
  await expectSound(opened)
})

test('the sliders are as they were after Back, and a printed page has no token in it', async () => {
  const { page } = await openPage(browser, evaluation.reportUrl)
  await page.getByLabel('Cost', { exact: true }).fill('0.65')
  await failedSquare(page).click()
  await page.goBack()
  expect(await page.getByLabel('Cost', { exact: true }).inputValue()).toBe('0.65')
  expect(await page.locator('#preferences pre').innerText()).toContain('"cost":0.65')

  const token = evaluation.reportUrl.split('/').at(-1)
  expect((await page.pdf()).toString('latin1')).not.toContain(token)
  expect(page.url()).toBe(evaluation.reportUrl)
  expect(await failedSquare(page).getAttribute('href')).toMatch(/^\?episode=/)
})

async function openCrowd(models: number, tasks: number, changes = {}, more = {}) {
  const file = join(folder, `${models}-${tasks}.html`)
  const snapshot = snapshotOf({ ...crowdOf(models, tasks, 2), ...more }, changes)
  writeFileSync(file, await renderPage(analyse(snapshot, { episode: (id) => `#${id}` })))
  return openPage(browser, pathToFileURL(file).href)
}

test.for([
  [1, 6],
  [8, 300],
  [30, 6],
])('no label collides or clips with %i models on %i tasks', async ([models, tasks]) => {
  const { page } = await openCrowd(models, tasks)
  expect(await page.locator('.chart text:visible').count()).toBeGreaterThan(10)
  expect(await layoutFaults(page)).toEqual([])
  await page.setViewportSize(PHONE)
  expect(await layoutFaults(page)).toEqual([])
})

test('tables sort and filter, and tips show, by keyboard', async () => {
  const { page } = await openCrowd(20, 6)
  const board = page.locator('#leaderboard')
  await board.getByRole('button', { name: 'Cost per run' }).press('Enter')
  const costs = await board.locator('tbody td:nth-child(5)').allTextContents()
  const known = costs.slice(0, -1).map((cost) => Number(cost.slice(1)))
  expect([known, costs.at(-1)]).toEqual([known.toSorted((first, second) => first - second), 'unknown'])

  await board.getByRole('searchbox').fill('nano')
  expect(await board.locator('tbody tr:visible').count()).toBe(4)

  await failedSquare(page).focus()
  await expect
    .poll(() => page.locator('.tip:visible').allTextContents())
    .toEqual([expect.stringMatching(/^run \d: \w+/)])
})

test('in Italian, every column fits at 1280 px, tables sort by value, and the script speaks Italian', async () => {
  const patchy = { 'openrouter/deepseek/deepseek-v4-flash': { runs: 'ffeeee feeeee', usd: 0.00000123 } }
  const opened = await openCrowd(20, 6, { language: 'it' }, patchy)
  const { page } = opened
  await page.setViewportSize({ width: 1280, height: 800 })
  const board = page.locator('#leaderboard')
  expect(await board.locator('thead th').last().innerText()).toBe('Valutati')
  expect(
    await board
      .locator('.scroller')
      .first()
      .evaluate((box) => box.scrollWidth - box.clientWidth),
  ).toBe(0)
  expect(await layoutFaults(page)).toEqual([])
  expect(await board.getByRole('searchbox').first().getAttribute('placeholder')).toBe('Filtra 21 righe')

  await page.locator('#cost summary').click()
  await page.locator('#cost').getByRole('button', { name: 'Punteggio' }).click()
  const scores = (await page.locator('#cost tbody td:nth-child(2)').allTextContents()).map((text) =>
    Number(text.replace(',', '.')),
  )
  expect(scores).toEqual(scores.toSorted((first, second) => first - second))

  await page.getByLabel('Esito', { exact: true }).fill('0')
  expect(await page.locator('#preferences p').first().innerText()).toMatch(
    /^I pesi sono 0 per l’esito, 0,2 per il costo/,
  )
  expect(await page.locator('.choices tbody td').nth(1).textContent()).toBe('0\u00a0$')
  expect(await page.locator('[data-choice]').innerText()).toBe(
    await page.locator('.choices .model').first().innerText(),
  )

  // Chromium repeats a table's headings on each printed page, but not the buttons in them.
  await page.emulateMedia({ media: 'print' })
  expect(
    await board
      .locator('th button')
      .first()
      .evaluate((button) => getComputedStyle(button).display),
  ).toBe('contents')
  expect(opened.errors).toEqual([])
})
