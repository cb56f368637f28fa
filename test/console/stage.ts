// One server and one browser for all tests of the console, with the steps that they share.
import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest'
import { hasBrowser, launchBrowser, layoutFaults, needBrowser, seriousFindings } from '../support/browser.ts'
import { useScriptedServer } from '../support/scripted.ts'

export const MARKUP = `"'></textarea></title><img src=x onerror="document.title='run'">`

const PHONE = { width: 375, height: 700 }
const DESKTOP = { width: 1200, height: 600 }

export const button = (page, name) => page.getByRole('button', { name, exact: true })
export const field = (page, label) => page.getByLabel(label, { exact: true })
export const textOf = (page) => page.locator('main').innerText()

async function andLoad(page, action) {
  await Promise.all([page.waitForEvent('load'), action])
}

// Neither waits for its target to stop moving, which is most of the time that a click takes.
export const press = (page, name) => andLoad(page, button(page, name).click({ force: true }))

export function follow(page, name) {
  return andLoad(page, page.getByRole('link', { name, exact: true }).first().dispatchEvent('click'))
}

export function bringToFront(page) {
  return page.evaluate(() => {
    globalThis.isInFront = true
  })
}

/** The address and the body that a button of the page's form would post. */
export function postOf(page, name) {
  return button(page, name).evaluate((submitter) => ({
    url: submitter.form.action,
    fields: Object.fromEntries(new FormData(submitter.form, submitter)),
  }))
}

/** Posts with the page's cookie, and with none of the headers by which a browser says where a post is from. */
export function post(page, { url, fields }, headers = {}) {
  return page.request.post(url, { form: fields, headers, maxRedirects: 0 })
}

export function useConsole() {
  const server = useScriptedServer({ input: 1, output: 2 })
  const complaints: string[] = []
  let browser: Awaited<ReturnType<typeof launchBrowser>>
  let admin: Awaited<ReturnType<typeof browser.newPage>>

  async function newPage(options = {}) {
    const page = await browser.newPage({ baseURL: server.rostrum.url, viewport: DESKTOP, ...options })
    // A tab in the background does not refresh itself, so no page is replaced under a test's checks.
    await page.addInitScript(() => Object.defineProperty(document, 'hidden', { get: () => !globalThis.isInFront }))
    page.on('pageerror', ({ message }) => complaints.push(message))
    page.on(
      'console',
      (message) => message.text().includes('Content Security Policy') && complaints.push(message.text()),
    )
    return page
  }

  async function signIn(key) {
    const page = await newPage()
    const { url } = await server.rostrum.call('POST', '/v1/console/links', undefined, { key })
    await page.goto(url)
    return page
  }

  beforeAll(async () => {
    if (!hasBrowser) return
    browser = await launchBrowser()
    admin = await signIn(server.rostrum.key)
  })
  beforeEach(needBrowser)
  afterEach(async () => {
    const others = browser?.contexts().filter((context) => context !== admin.context()) ?? []
    await Promise.all(others.map((context) => context.close()))
    expect(complaints.splice(0)).toEqual([])
  })
  afterAll(() => browser?.close())

  return Object.assign(server, {
    newPage,
    signIn,
    makeKey: (fields) => server.rostrum.call('POST', '/v1/keys', { name: 'colleague', ...fields }),
    /** A page of the console, as the admin. */
    async open(path) {
      await admin.goto(`/console${path}`)
      return admin
    },
  })
}

/** The page runs no user's markup, is accessible, and fits both a desktop and a phone. */
export async function expectSound(page) {
  expect(await page.locator('body img').count()).toBe(0)
  expect(await seriousFindings(page)).toEqual([])
  expect(await layoutFaults(page)).toEqual([])
  // It stays at the other size, so the tests use the console at both.
  await page.setViewportSize(page.viewportSize().width === PHONE.width ? DESKTOP : PHONE)
  expect(await layoutFaults(page)).toEqual([])
}
