// Evaluate, train, route and evaluate the router, with scripted agents on the travel variants. How well a full training
// does is for bench/routing.bench.ts to measure.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { launchBrowser, layoutFaults, noBrowser, openPage, seriousFindings } from '../support/browser.ts'
import { startRostrum, until } from '../support/server.ts'
import { STEP_AGENTS, startStepAgents } from '../support/step-agents.ts'

const models = Object.keys(STEP_AGENTS)
const training = { suite: 'viaggi-long', variants: 10, groups: 10, seed: 0 }
const evaluation = { suite: 'viaggi-long', variants: 6, seed: 1, repetitions: 1 }

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let agents: Awaited<ReturnType<typeof startStepAgents>>
let singles: Awaited<ReturnType<typeof rostrum.evaluate>>

const addRouter = (id) => rostrum.call('POST', '/v1/models', { id, kind: 'router', models, preferences: 'best' })
const startTraining = async (id, body) => (await rostrum.call('POST', `/v1/models/${id}/train`, body)).id
const reportOf = async ({ reportUrl }) => (await rostrum.call('GET', reportUrl)).replace(/\s+/g, ' ')

beforeAll(async () => {
  rostrum = await startRostrum()
  agents = await startStepAgents(rostrum, training, evaluation)
  singles = await rostrum.evaluate({ ...evaluation, models })
})

afterAll(async () => {
  agents.close()
  await rostrum.stop()
})

test('trained live, through a crash, it shares the steps of unseen variants between the models', async () => {
  await addRouter('live')
  const id = await startTraining('live', { ...training, budgetUsd: 20 })
  await until(async () => (await rostrum.call('GET', `/v1/jobs/${id}`)).progress?.finished > 2)
  await rostrum.kill()
  await rostrum.start()
  expect(await rostrum.job(id)).toMatchObject({
    error: null,
    result: { source: 'rollouts', tasks: 6, heldOut: { tasks: 6 }, knownTasks: { tasks: 6, draws: 10 }, warnings: [] },
  })

  const routed = await rostrum.evaluate({ ...evaluation, variants: 1, models: ['live'], preferences: 'balanced' })

  const { decisions, turns } = await rostrum.call('GET', `/v1/episodes/${(await rostrum.episodes(routed.id))[0].id}`)
  expect(decisions).toHaveLength(turns)
  expect(decisions[0]).toMatchObject({ by: 'live', reason: expect.stringContaining('Policy 1') })
  expect(new Set(decisions.map(({ chose }) => chose))).toEqual(new Set(models))
  const page = await reportOf(routed)
  expect(page).toContain('Share of calls')
  expect(page).toContain('learnt from other variants of 6 of these 6 tasks')
  expect(page).not.toContain('flatters')
})

test('live training stays within its budget, and says what that allowed', async () => {
  await addRouter('frugal')
  const job = await rostrum.job(await startTraining('frugal', { ...training, budgetUsd: 0.4 }))
  expect(job.costUsd).toBeLessThanOrEqual(0.4)
  expect(job.result.warnings).toEqual([expect.stringMatching(/The budget allowed \d of 10 groups and [1-9]/)])
  const broke = await rostrum.job(await startTraining('frugal', { ...training, budgetUsd: 0.001 }))
  expect(broke).toMatchObject({ status: 'failed', error: expect.stringContaining('Raise budgetUsd') })
  expect((await rostrum.call('GET', '/v1/models/frugal')).policyVersion).toBe(1)
})

test.skipIf(noBrowser)(
  "the report's sliders re-rank the models, and its command makes that router unless there is one",
  async () => {
    const browser = await launchBrowser()
    try {
      const { page, errors } = await openPage(browser, singles.reportUrl, { viewport: { width: 390, height: 800 } })
      const ranking = () => page.locator('.choices tbody th').allTextContents()
      await page.getByLabel('Cost', { exact: true }).fill('0')
      expect(await ranking()).toEqual(['scripted-strong', 'scripted-cheap'])
      await page.getByLabel('Outcome', { exact: true }).fill('0.5')
      await page.getByLabel('Cost', { exact: true }).fill('1')
      expect(await ranking()).toEqual(['scripted-cheap', 'scripted-strong'])
      expect([...errors, ...(await seriousFindings(page)), ...(await layoutFaults(page))]).toEqual([])

      const command = await page.locator('#preferences code').textContent()
      const [, ...args] = command.replace(/[\\']/g, '').split(/\s+/)
      expect((await rostrum.cli(args)).code).toBe(0)
      const preferences = { outcome: 0.5, cost: 1, latency: 0 }
      expect(await rostrum.call('GET', '/v1/models/auto')).toMatchObject({ policyVersion: 1, preferences })

      const mine = await rostrum.call('PATCH', '/v1/models/auto', { models: ['scripted-strong'], preferences: 'best' })
      expect(await rostrum.cli(args)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('"auto" already exists'),
      })
      expect(await rostrum.call('GET', '/v1/models/auto')).toEqual(mine)
    } finally {
      await browser.close()
    }
  },
)

test('trained on an evaluation, it learns which tasks need the strong model, and a report of the same tasks flags it', async () => {
  await addRouter('replayed')
  const { result } = await rostrum.job(await startTraining('replayed', { evaluations: [singles.id] }))
  expect(result).toMatchObject({ source: 'evaluations', tasks: 6, knownTasks: { draws: 36 } })
  const again = await rostrum.evaluate({
    ...evaluation,
    variants: 2,
    models: ['replayed'],
    preferences: { cost: 0.25 },
  })
  const [{ delegation, mean }] = again.leaderboard
  expect(mean).toBe(1)
  expect(delegation['scripted-cheap']).toBeGreaterThan(0.2)
  expect(await reportOf(again)).toContain('was trained on 6 of these 6 tasks')
})
