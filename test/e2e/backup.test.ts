import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { startRostrum, tempFolder } from '../support/server.ts'
import { startStandIn } from '../support/stand-in.ts'
import { CALLS_A_RUN, travelAgent } from '../support/travel-agent.ts'

const DOCUMENTS = [
  { id: 'twin/b', title: 'Boats', text: 'The boathouse opens at nine.' },
  { id: 'twin/a', title: 'Boats', text: 'The boathouse opens at nine.' },
  { id: 'long', title: 'Ferries "\u0001" 船', text: `${'A ferry sails 🚢 at ten.\n\n'.repeat(5000)}\u0000 End.` },
  ...Array.from({ length: 700 }, (_, index) => ({ id: `note-${index}`, title: '', text: `Note ${index}.` })),
]

let original: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>
let evaluation: { id: string; costUsd: number; leaderboard: unknown }
let job: { id: string; costUsd: number }
let key: { id: string; key: string }
let documents: unknown
let searching: { id: string }

/** All that the API says of the documents. */
async function readDocuments(rostrum: typeof original): Promise<unknown> {
  return {
    list: await rostrum.all('/v1/documents'),
    long: await rostrum.call('GET', '/v1/documents/long'),
    found: await rostrum.call('POST', '/v1/documents/search', { query: 'boathouse' }),
  }
}

beforeAll(async () => {
  original = await startRostrum()
  standIn = await startStandIn((body) => travelAgent(body))
  await original.call('POST', '/v1/models', {
    id: 'scripted',
    baseUrl: standIn.url,
    apiKey: 'sk-kept',
    price: { input: 1, output: 4 },
  })
  key = await original.call('POST', '/v1/keys', { name: 'ci', scopes: ['evaluate'], budgetUsd: 0.06 })
  const request = { suite: 'viaggi-long', models: ['scripted'], repetitions: 1, maxOutputTokens: 100 }
  evaluation = await original.evaluate(request, { key: key.key })
  await original.call('POST', '/v1/models', { id: 'auto', kind: 'router', models: ['scripted', 'baseline/idle'] })
  const training = { suite: 'viaggi-long', budgetUsd: 0.05, maxOutputTokens: 100 }
  job = await original.job((await original.call('POST', '/v1/models/auto/train', training)).id)
  await original.call('POST', '/v1/documents', { documents: [...DOCUMENTS, { id: 'gone', text: 'A boathouse.' }] })
  await original.call('DELETE', '/v1/documents/gone')
  documents = await readDocuments(original)
  searching = await original.evaluate({ ...request, tasks: ['L5'], tools: ['local_search'] })
  await original.all('/v1/calls')
  await original.kill()
})

afterAll(async () => {
  standIn.close()
  await original.stop()
})

async function restore(...lost) {
  const folder = tempFolder()
  cpSync(original.folder, folder, { recursive: true })
  for (const path of lost) rmSync(join(folder, path), { recursive: true })
  const rostrum = await startRostrum({ folder })
  onTestFinished(rostrum.stop)
  return rostrum
}

test.each([
  ['the whole folder', []],
  ['D1 and the secret alone, which is what a deployment can export', ['state/do']],
])('a restore from %s has the results, the keys and the budgets', async (_name, lost) => {
  const rostrum = await restore(...lost)
  const { id, costUsd, leaderboard } = evaluation
  expect(await rostrum.call('GET', `/v1/evaluations/${id}`)).toMatchObject({ status: 'done', costUsd, leaderboard })
  expect(await rostrum.call('GET', `/v1/keys/${key.id}`)).toMatchObject({ spentUsd: costUsd })
  expect(job.costUsd).toBeGreaterThan(0)
  expect(await rostrum.call('GET', `/v1/jobs/${job.id}`)).toMatchObject({ costUsd: job.costUsd })

  standIn.exchanges.length = 0
  await rostrum.call('POST', `/v1/evaluations/${id}/extend`, { repetitions: 2 }, { key: key.key })
  expect((await rostrum.finished(id)).progress).toEqual({ total: 12, finished: 12, errors: 0 })
  expect(standIn.exchanges.map(({ headers }) => headers.authorization)).toEqual(
    Array(CALLS_A_RUN).fill('Bearer sk-kept'),
  )

  await rostrum.call('POST', `/v1/evaluations/${id}/extend`, { repetitions: 10 }, { key: key.key })
  const stopped = await rostrum.finished(id)
  expect(stopped.status).toBe('stopped')
  expect(stopped.costUsd).toBeLessThanOrEqual(0.06)
})

test('a restore from D1 alone has the documents, and an evaluation that used them goes on', async () => {
  const rostrum = await restore('state/do')
  expect(documents).toMatchObject({ long: DOCUMENTS[2], found: { data: [{ id: 'twin/a' }, { id: 'twin/b' }] } })
  expect(await readDocuments(rostrum)).toEqual(documents)
  await rostrum.call('POST', `/v1/evaluations/${searching.id}/extend`, { repetitions: 2 })
  expect((await rostrum.finished(searching.id)).progress).toEqual({ total: 2, finished: 2, errors: 0 })
})

test('the index follows D1 when that alone is put back to an earlier state', async () => {
  const rostrum = await restore()
  await rostrum.call('POST', '/v1/documents', { id: 'twin/a', text: 'The boathouse is shut.' })
  await rostrum.call('POST', '/v1/documents', { id: 'later', text: 'A new boathouse.' })
  await rostrum.call('DELETE', '/v1/documents/long')
  await rostrum.kill()
  rmSync(join(rostrum.folder, 'state/d1'), { recursive: true })
  cpSync(join(original.folder, 'state/d1'), join(rostrum.folder, 'state/d1'), { recursive: true })
  await rostrum.start()
  expect(await readDocuments(rostrum)).toEqual(documents)
})

test("without the secret, results still open, and a model's key can be sent again", async () => {
  const rostrum = await restore('secret')
  expect((await rostrum.call('GET', `/v1/evaluations/${evaluation.id}`)).leaderboard).toEqual(evaluation.leaderboard)
  const request = { suite: 'viaggi-long', models: ['scripted'], repetitions: 1 }
  expect((await rostrum.request('POST', '/v1/evaluations', request)).body.error.message).toContain(
    'another ROSTRUM_SECRET',
  )
  await rostrum.call('PATCH', '/v1/models/scripted', { apiKey: 'sk-again' })
  expect((await rostrum.evaluate(request)).leaderboard).toMatchObject([{ mean: 1 }])
})
