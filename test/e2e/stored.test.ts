// Each fixture is a data folder as a release left it: see scripts/store-fixture.ts. None may ever be changed or removed.
import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { openDatabase } from '../../src/cli/server/database.ts'
import { fixtures } from '../support/fixtures.ts'
import { startRostrum, until } from '../support/server.ts'
import { startStandIn } from '../support/stand-in.ts'
import { CALLS_A_RUN, travelAgent } from '../support/travel-agent.ts'

const { archives, unpack } = fixtures('stored')
const beforeFormat3 = archives.filter((archive) => archive.startsWith('0.1.0'))

function d1Holds(folder: string, text: string): boolean {
  const entries = readdirSync(join(folder, 'state/d1'), { recursive: true, withFileTypes: true })
  return entries.some((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(text))
}

/** Changes an unpacked copy, before any migration, into what its release would have stored after further requests. */
async function runSql(folder: string, statements: string[]): Promise<void> {
  const db = openDatabase(folder)
  await db.batch(statements.map((sql) => ({ sql }))).finally(db.close)
}

test.each(archives)('the data in %s opens whole, and its work goes on', async (archive) => {
  const { folder, url, key, answers, stopped, uploads } = unpack(archive)
  const rostrum = await startRostrum({ folder, env: { ROSTRUM_PUBLIC_URL: url } })
  const standIn = await startStandIn((body) => travelAgent(body))
  onTestFinished(async () => {
    standIn.close()
    await rostrum.stop()
  })

  for (const [path, answer] of Object.entries(answers)) {
    expect(await rostrum.call('GET', path)).toMatchObject(answer)
    if (answer.reportUrl) expect(await rostrum.call('GET', new URL(answer.reportUrl).pathname)).toContain(answer.suite)
  }
  expect((await rostrum.request('GET', '/v1/evaluations', undefined, { key })).status).toBe(200)
  expect((await rostrum.cli(['documents', 'search', 'boathouse'])).stdout).toContain('opens at nine')
  // A route reads the policy and decrypts each candidate's key, and calls no model.
  expect((await rostrum.call('POST', '/v1/route', { model: 'auto', prompts: ['Un volo.'] })).data).toHaveLength(1)

  for (const id of uploads) {
    await rostrum.call('POST', `/v1/evaluations/${id}/extend`, { repetitions: 3 })
    expect((await rostrum.finished(id)).leaderboard).toMatchObject([{ mean: 1, coverage: 1 }])
  }

  await rostrum.call('PATCH', '/v1/models/cheap', { baseUrl: standIn.url })
  await rostrum.call('POST', `/v1/evaluations/${stopped.id}/extend`, { budgetUsd: 1 })
  expect(await rostrum.finished(stopped.id)).toMatchObject({ status: 'done', progress: { finished: 6, errors: 0 } })
  expect(standIn.exchanges).toHaveLength(CALLS_A_RUN - stopped.callsMade)
})

test.each(beforeFormat3)('the documents in %s reach D1 as soon as the server runs', async (archive) => {
  const { folder, answers } = unpack(archive)
  expect(d1Holds(folder, 'opens at nine')).toBe(false)
  const rostrum = await startRostrum({ folder })
  onTestFinished(rostrum.stop)
  await rostrum.call('GET', '/health')
  await until(() => d1Holds(folder, 'opens at nine'), 20_000)
  // The bytes may be in D1's log before their transaction is committed, and this waits for that.
  await rostrum.call('GET', '/v1/documents')

  await rostrum.kill()
  rmSync(join(folder, 'state/do'), { recursive: true })
  await rostrum.start()
  expect(await rostrum.call('GET', '/v1/documents')).toEqual(answers['/v1/documents'])
  expect((await rostrum.call('POST', '/v1/documents/search', { query: 'boathouse' })).data).toEqual([
    { id: 'boats', title: 'Boats', text: 'The boathouse opens at nine.' },
  ])
})

test.each(beforeFormat3)('the evaluations in %s get their owners, levels and documents', async (archive) => {
  const { folder, key, answers, stopped, uploads } = unpack(archive)
  const [closed, summarized] = uploads
  const [{ id: keyId }] = answers['/v1/keys'].data
  const done = Object.values(answers).find((answer) => answer.notes)
  await runSql(folder, [
    // The admin has extended the key's evaluation, and the key the admin's.
    `update evaluations set key = null where id = '${done.id}'`,
    `update evaluations set key = '${keyId}' where id = '${stopped.id}'`,
    `update evaluations set share = 'none', token = null, key = '${keyId}' where id = '${closed}'`,
    `update evaluations set share = 'summary' where id = '${summarized}'`,
    `update blobs set text = json_set(text, '$.settings.tools', json('["local_search"]'))
      where key in ('evaluation/${done.id}/plan', 'evaluation/${stopped.id}/plan')`,
  ])
  const rostrum = await startRostrum({ folder })
  onTestFinished(rostrum.stop)

  const rename = async (id: string): Promise<number> =>
    (await rostrum.request('PATCH', `/v1/evaluations/${id}`, { name: 'Mine' }, { key })).status
  expect(await Promise.all([done.id, closed, stopped.id, summarized].map(rename))).toEqual([200, 200, 403, 403])

  const exported = await rostrum.request('GET', `/v1/evaluations/${closed}/report`)
  expect(exported.headers.get('x-rostrum-detail')).toBe('summary')
  const reissue = async (id: string): Promise<string> =>
    (await rostrum.call('POST', `/v1/evaluations/${id}/share`)).share
  expect(await Promise.all([done.id, closed, summarized].map(reissue))).toEqual(['full', 'summary', 'summary'])

  // No call fits in this budget, so none is sent.
  const extend = (id: string) =>
    rostrum.request('POST', `/v1/evaluations/${id}/extend`, { repetitions: 2, budgetUsd: 0.0001 })
  expect((await extend(done.id)).status).toBe(202)
  await rostrum.call('POST', '/v1/documents', { id: 'boats', text: 'The boathouse is shut.' })
  expect((await extend(stopped.id)).body.error.code).toBe('documents_changed')
})

test("a model with a provider's id at another server is still spoken to in chat completions", async () => {
  const { folder } = unpack('0.1.0.tar.gz')
  const standIn = await startStandIn(() => ({ role: 'assistant', content: 'Hello.' }))
  const spec = { kind: 'endpoint', id: 'openai/gpt-oss-20b', baseUrl: standIn.url, local: true }
  await runSql(folder, [`insert into models (id, spec, createdAt) values ('${spec.id}', '${JSON.stringify(spec)}', 1)`])
  const rostrum = await startRostrum({ folder })
  onTestFinished(async () => {
    standIn.close()
    await rostrum.stop()
  })
  await rostrum.call('POST', '/v1/chat/completions', { model: spec.id, messages: [{ role: 'user', content: 'Hi' }] })
  expect(standIn.exchanges.map(({ path }) => path)).toEqual(['/v1/chat/completions'])
})
