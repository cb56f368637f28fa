import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { field, follow, post, postOf, press, textOf } from './stage.ts'

/** Another port of 127.0.0.1, which a browser takes for the same site, and so sends the console's cookie from. */
async function visitNeighbour(page, markup) {
  const server = createServer((_, response) => response.setHeader('content-type', 'text/html').end(markup))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  await page.goto(`http://127.0.0.1:${server.address().port}`)
}

export function testForgery(stage) {
  const forgedKeys = async () => (await stage.rostrum.all('/v1/keys')).filter(({ name }) => name === 'forged')

  async function genuinePost() {
    const page = await stage.open('/new/key')
    await field(page, 'Name').fill('forged')
    return { page, ...(await postOf(page, 'Make the key')) }
  }

  test('from another port is refused, even with the right token', async () => {
    const { page, url, fields } = await genuinePost()
    const inputs = Object.entries(fields).map(([name, value]) => `<input name="${name}" value="${value}">`)
    await visitNeighbour(page, `<form method="post" action="${url}">${inputs.join('')}<button>Win</button></form>`)
    await press(page, 'Win')
    expect(await textOf(page)).toContain('this form came from another site')
    expect(await forgedKeys()).toEqual([])
  })

  test('that does not say where it is from is refused for its token', async () => {
    const { page, url, fields } = await genuinePost()
    const stranger = await stage.newPage()
    await stranger.goto('/console/sign-in')
    const { csrf: strangersToken } = (await postOf(stranger, 'Sign in')).fields
    for (const csrf of ['', strangersToken]) {
      for (const target of [url, '/console/sign-out', '/console/sign-in']) {
        const forged = { url: target, fields: { ...fields, key: stage.rostrum.key, csrf } }
        expect((await post(page, forged, { origin: 'null' })).status()).toBe(403)
      }
    }
    expect((await post(page, { url, fields }, { origin: 'http://127.0.0.1:1' })).status()).toBe(403)
    expect(await forgedKeys()).toEqual([])
    expect((await post(page, { url, fields }, { origin: 'null' })).status()).toBe(200)
    expect(await forgedKeys()).toHaveLength(1)
  })

  test('cannot be a sign-in link on another site, which asks first', async () => {
    const { url } = await stage.rostrum.call('POST', '/v1/console/links')
    const page = await stage.newPage()
    await visitNeighbour(page, `<a href="${url}">Look</a>`)
    await follow(page, 'Look')
    expect(await page.locator('h1').innerText()).toBe('Sign in with this link')
    await press(page, 'Sign in')
    expect(await page.locator('h1').innerText()).toBe('Overview')
  })
}
