import { afterEach, expect, test, vi } from 'vitest'
import { findSession, issueToken, takeToken } from '../../src/api/console/tokens.ts'
import { mayLog } from '../../src/api/http/logging.ts'
import { useDatabase } from '../support/database.ts'

const MINUTE_MS = 60_000
const ADMIN = { scopes: ['admin'] }

const database = useDatabase()
const servicesWith = (adminKey = 'first') => ({ store: database.store, adminKey })

function passTime(milliseconds) {
  vi.setSystemTime(Date.now() + milliseconds)
}

afterEach(() => vi.useRealTimers())

test('a link lasts a quarter of an hour, and a session a week', async () => {
  const services = servicesWith()
  const [used, unused] = [await issueToken(services, 'link', ADMIN), await issueToken(services, 'link', ADMIN)]
  const session = await issueToken(services, 'session', ADMIN)
  passTime(14 * MINUTE_MS)
  expect(await takeToken(services, 'link', used)).toEqual(ADMIN)
  passTime(2 * MINUTE_MS)
  expect(await takeToken(services, 'link', unused)).toBeUndefined()
  expect(await findSession(services, session)).toEqual(ADMIN)
  passTime(7 * 24 * 60 * MINUTE_MS)
  expect(await findSession(services, session)).toBeUndefined()
})

test('a link is no session, and only one of two requests at once gets it', async () => {
  const services = servicesWith()
  const link = await issueToken(services, 'link', ADMIN)
  expect(await findSession(services, link)).toBeUndefined()
  const holders = await Promise.all([takeToken(services, 'link', link), takeToken(services, 'link', link)])
  expect(holders.filter(Boolean)).toHaveLength(1)
})

test('a new admin key ends every session and link', async () => {
  const [session, link] = [
    await issueToken(servicesWith(), 'session', ADMIN),
    await issueToken(servicesWith(), 'link', ADMIN),
  ]
  expect(await findSession(servicesWith('second'), session)).toBeUndefined()
  expect(await takeToken(servicesWith('second'), 'link', link)).toBeUndefined()
})

test('a key keeps its newest 100 sessions, and ends none of another key', async () => {
  const services = servicesWith()
  const admins = await issueToken(services, 'session', ADMIN)
  const caller = { scopes: ['chat'], key: { id: 'key_busy' } }
  passTime(MINUTE_MS)
  await Promise.all(Array.from({ length: 102 }, () => issueToken(services, 'session', caller)))
  const count = database.store.d1.prepare("select count(*) from console_tokens where key = 'key_busy'")
  expect(await count.raw()).toEqual([[100]])
  expect(await findSession(services, admins)).toEqual(ADMIN)
})

test('a deployed server logs nothing for a link, since Cloudflare may keep the address with each line', () => {
  const logs = (path) => mayLog({}, new Request(`https://rostrum.example.com${path}`))
  expect([logs('/console/link/token'), logs('/console/keys')]).toEqual([false, true])
})
