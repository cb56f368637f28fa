// Evaluations that began before an upgrade changed how questions are graded.
import { Miniflare } from 'miniflare'
import { expect, onTestFinished, test } from 'vitest'
import { storageOptions } from '../../src/cli/server/config.ts'
import { startRostrum, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'

const questions = [
  { id: 'matched', question: 'Answer: x = 4', answer: '4' },
  { id: 'open', question: 'Answer: Austen', answer: 'Jane Austen' },
]

const price = { input: 1, output: 1 }

test('an evaluation goes on, and trains beside new ones, under new rules only if they give its replies the same results', async () => {
  let isHeld = false
  const standIn = await startStandIn(({ messages }) => (isHeld ? undefined : say(messages.at(-1).content)))
  const rostrum = await startRostrum()
  onTestFinished(async () => {
    standIn.close()
    await rostrum.stop()
  })
  for (const id of ['echo', 'twin']) await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price })
  await rostrum.call('POST', '/v1/suites', { id: 'quiz', questions })
  const request = { suite: 'quiz', models: ['echo'], repetitions: 1 }
  const [same, changed] = await Promise.all([rostrum.evaluate(request), rostrum.evaluate(request)])
  isHeld = true
  const running = await rostrum.call('POST', '/v1/evaluations', request)
  await until(() => standIn.exchanges.length === 6)
  await rostrum.kill()

  // What the earlier release would have stored: it had no version of the rules, and did not pass "x = 4".
  const runtime = new Miniflare({ ...storageOptions(rostrum.folder), modules: true, script: 'export default {}' })
  const db = await runtime.getD1Database('DB')
  const statements = [
    `update blobs set text = json_remove(text, '$.gradingVersion') where key like 'evaluation/%/plan'`,
    `update episodes set tally = json_remove(tally, '$.unjudged')`,
    `update episodes set status = 'failed' where evaluation = '${changed.id}'`,
  ]
  await db.batch(statements.map((statement) => db.prepare(statement))).finally(() => runtime.dispose())
  isHeld = false
  await rostrum.start()

  const recent = await rostrum.evaluate({ ...request, models: ['twin'] })
  await rostrum.call('POST', '/v1/models', { id: 'auto', kind: 'router', models: ['echo', 'twin'] })
  async function errorOfTraining(): Promise<string | null> {
    const { id } = await rostrum.call('POST', '/v1/models/auto/train', { evaluations: [same.id, recent.id] })
    return (await rostrum.job(id)).error
  }
  expect(await errorOfTraining()).toMatch(/no task on which two .* the same grading rules/)

  const { reused } = await rostrum.call('POST', '/v1/evaluations', { ...request, reuse: changed.id, dryRun: true })
  expect(reused.models).toMatchObject([{ episodes: 0, reason: 'an upgrade changed how answers are graded' }])

  const extend = ({ id }) => rostrum.request('POST', `/v1/evaluations/${id}/extend`, { repetitions: 2 })
  const { status, body } = await extend(changed)
  expect([status, body.error.code]).toEqual([409, 'grading_changed'])
  expect(body.error.message).toMatch(/"echo" to task "matched".*start a new evaluation/)
  expect(await rostrum.call('GET', new URL(changed.reportUrl).pathname)).toContain('Graded by an earlier release')

  expect((await rostrum.finished(running.id)).progress.errors).toBe(2)
  expect((await rostrum.episodes(running.id))[0].diagnosis.text).toContain('Extend it')
  for (const evaluation of [same, running]) {
    expect((await extend(evaluation)).status).toBe(202)
    expect(await rostrum.finished(evaluation.id)).toMatchObject({
      leaderboard: [{ mean: 0.5, graded: 4 }],
      unjudged: { echo: 2 },
    })
  }
  expect(await errorOfTraining()).toBeNull()
})
