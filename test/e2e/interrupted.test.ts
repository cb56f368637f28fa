// Each fixture is a data folder of a release that was killed at work: see scripts/interrupted-fixture.ts.
import { cpSync, rmSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { openDatabase } from '../../src/cli/server/database.ts'
import { fixtures } from '../support/fixtures.ts'
import { messages } from '../support/scripted.ts'
import { startRostrum, tempFolder, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'

const { archives, unpack } = fixtures('interrupted')

/** Before any migration, and on a copy. */
async function callsInD1(folder) {
  const copy = tempFolder()
  cpSync(folder, copy, { recursive: true })
  const db = openDatabase(copy)
  const [{ results }] = await db.batch([{ sql: 'select id from calls' }]).finally(db.close)
  rmSync(copy, { recursive: true })
  return results.length
}

test.each(archives)('%s keeps its balances, its open reservations and its unsent rows', async (archive) => {
  const { folder, keyId, key, budgeted, unbudgeted } = unpack(archive)
  expect(await callsInD1(folder)).toBe(1)
  const rostrum = await startRostrum({ folder })
  const usage = { prompt_tokens: 10, completion_tokens: 100 }
  const standIn = await startStandIn(() => ({ message: say('Hi.'), usage }))
  onTestFinished(async () => {
    standIn.close()
    await rostrum.stop()
  })

  // Its lost call has left too little for another.
  expect(await rostrum.finished(budgeted)).toMatchObject({ status: 'stopped', costUsd: 0.1 })
  await until(async () => (await rostrum.call('GET', `/v1/evaluations/${unbudgeted}`)).costUsd === 0.1)
  const rows = await rostrum.all(`/v1/calls?key=${keyId}`)
  expect(rows.map(({ status }) => status).sort()).toEqual(['lost', 'lost', 'ok', 'ok', 'ok'])
  expect(await rostrum.call('GET', `/v1/keys/${keyId}`)).toMatchObject({ budgetUsd: 1, spentUsd: 0.5 })
  expect(await rostrum.all('/v1/usage')).toMatchObject([
    { group: 'quick', calls: 3, costUsd: 0.3 },
    { group: 'silent', calls: 3, costUsd: 0.3 },
  ])

  await rostrum.call('PATCH', '/v1/models/quick', { baseUrl: standIn.url })
  const chat = () =>
    rostrum.request('POST', '/v1/chat/completions', { model: 'quick', max_tokens: 100, messages }, { key })
  const statuses = await Promise.all(Array.from({ length: 8 }, async () => (await chat()).status))
  expect(statuses.sort()).toEqual([200, 200, 200, 200, 200, 402, 402, 402])
})
