import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { until } from '../support/server.ts'
import { expectSound, field, press, textOf } from './stage.ts'

const heading = (page) => page.locator('h1').innerText()
const asCookieHeader = ({ name, value }) => ({ key: null, headers: { cookie: `${name}=${value}` } })

export function testSigningIn(stage) {
  test('takes a key, for a cookie that scripts cannot read, that opens no API, and that ends at sign-out', async () => {
    const { rostrum } = stage
    const page = await stage.newPage({ colorScheme: 'dark' })
    await page.goto('/')
    expect(await heading(page)).toBe('Sign in')
    await page.goto('/console/spend?period=7')
    const [before] = await page.context().cookies()
    await field(page, 'Key').fill('rk_mistyped')
    await press(page, 'Sign in')
    expect(await page.getByRole('alert').innerText()).toContain('The key is unknown')
    expect(await page.content()).not.toContain('rk_mistyped')
    await expectSound(page)

    await field(page, 'Key').fill(rostrum.key)
    await press(page, 'Sign in')
    expect(page.url()).toBe(`${rostrum.url}/console/spend?period=7`)
    const [cookie] = await page.context().cookies()
    expect(cookie).toMatchObject({ httpOnly: true, sameSite: 'Lax', value: expect.stringMatching(/^[\da-f]{40}$/) })
    expect(cookie.value).not.toBe(before.value)
    const copied = asCookieHeader(cookie)
    const keysPage = await rostrum.request('GET', '/console/keys', undefined, copied)
    expect(keysPage.body).toContain('<h1>Keys</h1>')
    expect(keysPage.headers.get('cache-control')).toBe('no-store')
    expect(keysPage.headers.get('content-security-policy')).toContain("frame-ancestors 'none'")
    expect((await rostrum.request('GET', '/v1/keys', undefined, copied)).status).toBe(401)
    expect((await rostrum.request('GET', '/v1/keys', undefined, { key: cookie.value })).status).toBe(401)

    await press(page, 'Sign out')
    expect(await textOf(page)).toContain('You are signed out')
    expect((await rostrum.request('GET', '/console/keys', undefined, copied)).body).toContain('<h1>Sign in</h1>')
  })

  test('leads on only to a page of the console', async () => {
    const page = await stage.open('')
    for (const next of ['//127.0.0.1:1/console/', 'http://127.0.0.1:1/console/x', '/console/../v1/keys']) {
      const response = await page.request.get('/console/sign-in', { params: { next }, maxRedirects: 0 })
      expect(response.headers().location).toBe('/console')
    }
  })

  test('behind https sets a Secure cookie that only this host can set', async () => {
    const options = { key: null, headers: { 'x-forwarded-proto': 'https' } }
    const { headers } = await stage.rostrum.request('GET', '/console/sign-in', undefined, options)
    expect(headers.get('set-cookie')).toMatch(/^__Host-.*; Path=\/; HttpOnly; Secure; SameSite=Lax/)
  })

  test('with the link that the server prints works once, and leaves no token in the log', async () => {
    const { rostrum } = stage
    const [link] = rostrum.run().stdout.match(/http:\S+\/console\/link\/\w+/)
    await fetch(link, { method: 'HEAD' })
    const first = await stage.newPage()
    await first.goto(link)
    expect([first.url(), await heading(first)]).toEqual([`${rostrum.url}/console`, 'Overview'])

    const second = await stage.newPage()
    await second.goto(link)
    expect(await textOf(second)).toMatch(/has been used or has expired\.\s+Sign in/)
    const readLog = () => readFileSync(join(rostrum.folder, 'server.log'), 'utf8')
    await until(() => readLog().includes('"route":"/console/link/:token","status":303'), 10_000)
    expect(readLog()).not.toContain(link.split('/').at(-1))

    const { key } = await stage.makeKey({ name: 'reader', scopes: ['read'] })
    const { stdout } = await rostrum.cli(['console'], { env: { ROSTRUM_API_KEY: key } })
    await second.goto(stdout.match(/http:\S+/)[0])
    expect(await second.locator('.account').innerText()).toMatch(/reader\s+read/)
  })
}
