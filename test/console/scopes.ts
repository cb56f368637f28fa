import { expect, test } from 'vitest'
import { expectSound, post, postOf, textOf } from './stage.ts'

const PAGES = ['evaluations', 'models', 'trials', 'episodes', 'jobs', 'spend', 'keys', 'new/evaluation', 'new/endpoint']

export function testScopes(stage) {
  test.each([
    { scope: 'chat', sections: ['models'], forms: [] },
    { scope: 'evaluate', sections: ['evaluations', 'models'], forms: ['new/evaluation'] },
    { scope: 'read', sections: ['evaluations', 'models', 'trials', 'episodes', 'jobs', 'spend'], forms: [] },
  ])('a $scope key is offered only what it may open', async ({ scope, sections, forms }) => {
    const page = await stage.signIn((await stage.makeKey({ scopes: [scope] })).key)
    const links = await page.locator('nav a').evaluateAll((anchors) => anchors.map(({ pathname }) => pathname))
    expect(links.filter((path) => path !== '/console')).toEqual(sections.map((name) => `/console/${name}`))
    for (const path of PAGES) {
      const response = await page.request.get(`/console/${path}`)
      const isAllowed = [...sections, ...forms].includes(path)
      expect({ path, status: response.status() }).toEqual({ path, status: isAllowed ? 200 : 403 })
      const offered = (await response.text()).match(/(?<=href="\/console\/)new\/\w+/g) ?? []
      expect(offered.filter((form) => !forms.includes(form))).toEqual([])
    }
  })

  test('a post by hand meets the API’s own checks, and a revoked key is signed out', async () => {
    const { rostrum } = stage
    const others = await rostrum.evaluate({ suite: 'viaggi', models: ['baseline/idle'], repetitions: 1 })
    const { id, key } = await stage.makeKey({ scopes: ['evaluate'], models: ['baseline/hasty'] })
    const page = await stage.signIn(key)
    await page.goto(`/console/evaluations/${others.id}`)
    expect(await page.locator('a.button').allInnerTexts()).toEqual(['Compare', 'Open the report'])
    for (const form of ['edit', 'share', 'new-link', 'extend', 'cancel', 'delete']) {
      const response = await page.request.get(`/console/evaluations/${others.id}/${form}`)
      expect([form, response.status()]).toEqual([form, 403])
    }
    const admin = await stage.open('/keys')
    const [episode] = await rostrum.all(`/v1/evaluations/${others.id}/episodes`)
    const idle = 'models/baseline%2Fidle'
    for (const path of [`episodes/${episode.id}/forget`, `${idle}/edit`, `${idle}/remove`, `${idle}/token`]) {
      expect([path, (await admin.request.get(`/console/${path}`)).status()]).toEqual([path, 404])
    }
    const { csrf } = (await postOf(page, 'Sign out')).fields
    const attempts = [
      [`evaluations/${others.id}/delete`, {}, 'Another key started the evaluation'],
      ['new/key', { name: 'mine', scopes: 'admin' }, 'needs a key with the scope admin'],
      ['new/evaluation', { suite: 'viaggi', models: 'baseline/idle', step: 'confirm' }, 'This key may not use'],
    ]
    for (const [path, fields, message] of attempts) {
      const response = await post(page, { url: `/console/${path}`, fields: { ...fields, csrf, nonce: 'n' } })
      expect([response.status(), await response.text()]).toEqual([403, expect.stringContaining(message)])
    }

    await rostrum.call('PATCH', `/v1/keys/${id}`, { scopes: ['chat'] })
    await page.reload()
    expect(await textOf(page)).toContain('and yours has chat')
    await expectSound(page)
    await rostrum.call('DELETE', `/v1/keys/${id}`)
    await page.reload()
    expect(await page.locator('h1').innerText()).toBe('Sign in')
  })

  test('a key’s rate limit holds in the console too', async () => {
    const page = await stage.signIn((await stage.makeKey({ scopes: ['chat'], requestsPerMinute: 2 })).key)
    expect(await page.locator('h1').innerText()).toBe('Models')
    await page.reload()
    expect(await textOf(page)).toContain('allows 2 requests a minute')
  })
}
