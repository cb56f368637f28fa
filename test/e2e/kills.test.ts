import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { seededRandom } from '../../src/core/random.ts'
import { messages } from '../support/scripted.ts'
import { startRostrum, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'
import { travelAgent } from '../support/travel-agent.ts'

/** Set it to 200 for the full run. */
const KILLS = Number(process.env.LEDGER_KILLS ?? 20)

// A call costs a millionth of a dollar for each token of its cap, whether it is answered or lost. Each proxied call has a
// cap of its own, so its cost tells its row from all others.
const price = { input: 0, output: 1 }
const EPISODE_CAP = 1000
const micros = (usd) => Math.round(usd * 1e6)
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0)

test(
  `${KILLS} seeded kills under mixed load lose no call, count none twice, and pass no budget`,
  async () => {
    const random = seededRandom(19)
    const rostrum = await startRostrum()
    const standIn = await startStandIn(async (body) => {
      await sleep(20 * random())
      return {
        message: body.tools ? travelAgent(body) : say('Hi.'),
        usage: { prompt_tokens: 1, completion_tokens: body.max_tokens },
      }
    })
    onTestFinished(async () => {
      standIn.close()
      await rostrum.stop()
    })
    const post = (path, body, key = rostrum.key) => rostrum.call('POST', path, body, { key })
    const addKey = (name, budgetUsd) => post('/v1/keys', { name, scopes: ['chat', 'evaluate'], budgetUsd })
    const keys = {
      tight: await addKey('tight', 0),
      shared: await addKey('shared', 0),
      free: await addKey('free'),
      admin: { id: 'admin', key: rostrum.key },
    }
    // Each payer has a model of its own, so that the provider's bill can be split too.
    for (const id of [...Object.keys(keys), 'both', 'neither'])
      await post('/v1/models', { id, baseUrl: standIn.url, price })
    const request = { suite: 'viaggi-long', repetitions: 10_000, concurrency: 4, maxOutputTokens: EPISODE_CAP }
    const both = await post('/v1/evaluations', { ...request, models: ['both'], budgetUsd: 0 }, keys.shared.key)
    const neither = await post('/v1/evaluations', { ...request, models: ['neither'], concurrency: 2 })

    const billed = (model) =>
      standIn.exchanges.filter(({ body }) => body.model === model).map(({ body }) => body.max_tokens)
    const spent = async (filter) => micros((await rostrum.all(`/v1/usage?by=key&${filter}`))[0]?.costUsd ?? 0)
    const budgets = { tight: 0, shared: 0, both: 0 }
    let cap = EPISODE_CAP
    let refusals = 0

    async function expectBudgetsHold() {
      expect(await spent(`key=${keys.tight.id}`)).toBeLessThanOrEqual(budgets.tight)
      expect(await spent(`key=${keys.shared.id}`)).toBeLessThanOrEqual(budgets.shared)
      expect(await spent(`evaluation=${both.id}`)).toBeLessThanOrEqual(budgets.both)
    }

    for (let kill = 0; kill < KILLS; kill++) {
      await expectBudgetsHold()
      budgets.tight += Math.floor(12 * cap * random())
      budgets.shared += Math.floor(12 * (cap + EPISODE_CAP) * random())
      budgets.both += Math.floor(16 * EPISODE_CAP * random())
      for (const name of ['tight', 'shared'])
        await rostrum.call('PATCH', `/v1/keys/${keys[name].id}`, { budgetUsd: budgets[name] / 1e6 })
      await post(`/v1/evaluations/${both.id}/extend`, { budgetUsd: budgets.both / 1e6 }, keys.shared.key)

      let isUp = true
      async function keepAsking([model, { key }]) {
        while (isUp) {
          const body = { model, messages, max_tokens: ++cap, stream: random() < 0.3 }
          const { status } = await rostrum.request('POST', '/v1/chat/completions', body, { key }).catch(() => ({}))
          if (status === 402) refusals += await sleep(20, 1)
        }
      }
      const clients = Object.entries(keys).flatMap((each) => [keepAsking(each), keepAsking(each)])
      const moment = standIn.exchanges.length + 5 + 50 * random()
      await until(() => standIn.exchanges.length >= moment)
      const killed = rostrum.kill()
      isUp = false
      await Promise.all([killed, ...clients])
      await rostrum.start()
    }

    for (const { id } of [both, neither]) await rostrum.request('POST', `/v1/evaluations/${id}/cancel`)
    await expectBudgetsHold()
    const rows = await rostrum.all('/v1/calls')
    const costsOf = (wanted) => rows.filter(wanted).map(({ costUsd }) => micros(costUsd))
    for (const [model, { id }] of Object.entries(keys)) {
      const booked = costsOf((row) => row.model === model)
      expect(new Set(booked).size).toBe(booked.length)
      const known = new Set(booked)
      expect(billed(model).filter((cost) => !known.has(cost))).toEqual([])
      const total = sum(costsOf(({ key }) => (key ?? 'admin') === id))
      expect(await spent(`key=${id}`)).toBe(total)
      if (id !== 'admin') expect(micros((await rostrum.call('GET', `/v1/keys/${id}`)).spentUsd)).toBe(total)
    }
    for (const [model, { id }] of Object.entries({ both, neither })) {
      const total = sum(costsOf((row) => row.model === model))
      expect(total).toBeGreaterThanOrEqual(sum(billed(model)))
      expect(micros((await rostrum.call('GET', `/v1/evaluations/${id}`)).costUsd)).toBe(total)
    }
    const lost = rows.filter(({ status }) => status === 'lost').length
    console.log(
      `${standIn.exchanges.length} calls reached the provider. ${rows.length} rows, ${lost} of them lost. ${refusals} refusals.`,
    )
    expect(Math.min(lost, refusals, billed('both').length)).toBeGreaterThanOrEqual(KILLS)
  },
  60_000 + KILLS * 15_000,
)
