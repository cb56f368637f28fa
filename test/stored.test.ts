// Each fixture is a data folder as a release left it: see scripts/store-fixture.ts. None may ever be changed or removed.
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startRostrum, tempFolder } from './support/server.ts'
import { startStandIn } from './support/stand-in.ts'
import { CALLS_A_RUN, travelAgent } from './support/travel-agent.ts'

const FIXTURES = join(import.meta.dirname, 'fixtures/stored')

test.each(readdirSync(FIXTURES))('the data in %s opens whole, and its work goes on', async (archive) => {
  const folder = tempFolder()
  execFileSync('tar', ['-xzf', join(FIXTURES, archive), '-C', folder])
  const { url, key, answers, stopped, uploads } = JSON.parse(readFileSync(join(folder, 'facts.json'), 'utf8'))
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
