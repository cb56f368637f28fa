// What a version puts to use and what a rollback restores, and the nesting rules on every route that changes members.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { LIMITS } from '../../../src/core/limits.ts'
import { startRostrum, until } from '../../support/server.ts'
import { say, startStandIn } from '../../support/stand-in.ts'
import { PRICES, range, rowOf, suiteOf, topicOf } from '../../support/task-families.ts'

const outcomes = range(40).map((task) => rowOf(topicOf(1, task)))
const prompts = range(80).map((task) => topicOf(1, task))

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>
let file: string
let down: string | undefined
let gate = Promise.resolve()

beforeAll(async () => {
  rostrum = await startRostrum()
  standIn = await startStandIn(async ({ model }, { response }) => {
    await gate
    if (model !== down) return say('done')
    response.writeHead(401).end('{"error": {"message": "Bad key."}}')
  })
  for (const [id, price] of Object.entries({ ...PRICES, spare: PRICES.large })) {
    await rostrum.call('POST', '/v1/models', { id, price, baseUrl: standIn.url, local: id === 'small' })
  }
  await rostrum.call('POST', '/v1/suites', { id: 'chores', source: suiteOf(prompts.slice(0, 3)) })
  file = join(rostrum.folder, 'outcomes.json')
  writeFileSync(file, JSON.stringify(outcomes))
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

const addRouter = (id: string, models = ['small', 'large'], more = {}) =>
  rostrum.call('POST', '/v1/models', { id, kind: 'router', models, ...more })
const change = (id: string, body: object) => rostrum.request('PATCH', `/v1/models/${id}`, body)
const rollBack = (id: string, version?: number) => rostrum.request('POST', `/v1/models/${id}/rollback`, { version })
const startTraining = (id: string, body: object) => rostrum.request('POST', `/v1/models/${id}/train`, body)
const train = async (id: string, body = {}) => rostrum.job((await startTraining(id, { outcomes, ...body })).body.id)

async function settingsOf(id: string) {
  const { models, preferences, policyVersion } = await rostrum.call('GET', `/v1/models/${id}`)
  return { models, preferences, policyVersion }
}

/** The distinct choices, over the prompts that it was trained on and as many new ones. */
async function choices(model: string, more = {}): Promise<string[]> {
  const { data } = await rostrum.call('POST', '/v1/route', { model, prompts, ...more })
  return [...new Set<string>(data.map((decision) => decision.model))]
}

/** Starts a live training, and holds its first calls until `meanwhile` is done. */
async function trainWhile(id: string, body: object, meanwhile: (job: string) => Promise<unknown>) {
  let open = (): void => undefined
  gate = new Promise((resolve) => {
    open = resolve
  })
  standIn.exchanges.length = 0
  try {
    const job = await rostrum.call('POST', `/v1/models/${id}/train`, {
      suite: 'chores',
      groups: 1,
      budgetUsd: 50,
      ...body,
    })
    await until(() => standIn.exchanges.length > 0)
    await meanwhile(job.id)
    open()
    return await rostrum.job(job.id)
  } finally {
    open()
  }
}

describe('a policy with no gain', () => {
  let printed: string

  beforeAll(async () => {
    printed = (await rostrum.cli(['train', 'futile', '--models', 'small', 'large', '--outcomes', file])).stdout
  })

  test('routes to the model that it names, and says so', async () => {
    for (const preferences of [undefined, 'best', 'balanced', { within: 0.05 }, { cost: 0.1 }]) {
      expect(await choices('futile', { preferences })).toEqual(['large'])
    }
    expect(printed).toMatch(/no gain.*Use large alone.*Every request goes to large/s)
    expect((await rostrum.cli(['policies', 'futile'])).stdout).toMatch(/in use.*large alone/)
    expect((await rostrum.cli(['route', 'futile', 'Hello.'])).stdout).toContain('has shown no gain')
  })

  test("lets a request's preferences and constraints choose another single model", async () => {
    for (const preferences of ['cheapest', { within: 0.6 }, { cost: 1 }, { tools: { small: 1 } }]) {
      expect(await choices('futile', { preferences })).toEqual(['small'])
    }
    expect(await choices('futile', { constraints: { localOnly: true } })).toEqual(['small'])
  })

  test('falls back when that model fails', async () => {
    const ask = async () =>
      (
        await rostrum.call('POST', '/v1/chat/completions', {
          model: 'futile',
          messages: [{ role: 'user', content: 'Hi.' }],
        })
      ).model
    expect(await ask()).toBe('large')
    down = 'large'
    expect(await ask().finally(() => (down = undefined))).toBe('small')
  })

  test("names the model that the router's own preferences choose", async () => {
    await addRouter('thrifty', undefined, { preferences: { cost: 0.5 } })
    expect((await train('thrifty')).result.useInstead).toBe('small')
    expect(await choices('thrifty')).toEqual(['small'])
    expect(await choices('thrifty', { preferences: 'best' })).toEqual(['large'])
  })

  test('is also one whose gain could not be measured', async () => {
    await addRouter('unmeasured')
    const { result } = await train('unmeasured', { outcomes: [rowOf('Hello.', (model) => model === 'small')] })
    expect(result).toMatchObject({ heldOut: null, useInstead: 'small' })
    expect(await choices('unmeasured')).toEqual(['small'])
  })
})

describe('a version', () => {
  test('covers members and preferences, and a rollback restores them but lifts no constraint', async () => {
    await addRouter('kept', ['small', 'spare'], { preferences: 'fastest' })
    const retrain = (...flags: string[]) => rostrum.cli(['train', 'kept', '--outcomes', file, ...flags])
    await retrain('--models', 'small', 'large', '--preferences', 'balanced')
    expect((await retrain('--models', 'large', 'spare', '--preferences', 'cheapest')).stdout).toContain(
      'rollback kept 1',
    )
    const second = { models: ['large', 'spare'], preferences: 'cheapest', policyVersion: 2 }
    expect(await settingsOf('kept')).toEqual(second)
    await change('kept', { constraints: { maxCostUsd: 5 } })

    const { stdout } = await rostrum.cli(['rollback', 'kept'])
    expect(await settingsOf('kept')).toEqual({ models: ['small', 'large'], preferences: 'balanced', policyVersion: 1 })
    expect(stdout).toContain('version 1 of its policy, with small, large and the preferences "balanced"')
    expect((await rollBack('kept')).body.constraints).toEqual({ maxCostUsd: 5 })
    expect(await settingsOf('kept')).toEqual({
      models: ['small', 'spare'],
      preferences: 'fastest',
      policyVersion: null,
    })
    await rollBack('kept', 2)
    expect(await settingsOf('kept')).toEqual(second)
  })

  test('without preferences has none after a rollback, and one whose member is gone is refused', async () => {
    await rostrum.call('POST', '/v1/models', { id: 'brief', price: PRICES.small, baseUrl: standIn.url })
    await addRouter('bare', ['large', 'brief'])
    await train('bare')
    await train('bare', { models: ['small', 'large'], preferences: 'cheapest' })
    await rollBack('bare')
    expect(await settingsOf('bare')).toEqual({ models: ['large', 'brief'], policyVersion: 1 })
    await rollBack('bare', 2)
    await rostrum.call('DELETE', '/v1/models/brief')
    expect(await rollBack('bare')).toMatchObject({
      status: 404,
      body: { error: { message: expect.stringContaining('"brief"') } },
    })
    expect((await settingsOf('bare')).policyVersion).toBe(2)
  })

  test('is undone by the printed command, which restores what was changed by hand before it', async () => {
    await addRouter('edited', undefined, { preferences: 'cheapest' })
    await train('edited')
    await change('edited', { models: ['small', 'large', 'spare'], preferences: 'best' })
    const before = [await settingsOf('edited'), await choices('edited')]
    const { stdout } = await rostrum.cli(['train', 'edited', '--outcomes', file, '--models', 'small'])
    await change('edited', { preferences: 'fastest' })
    await rostrum.cli(stdout.match(/rollback edited \d+/)[0].split(' '))
    expect([await settingsOf('edited'), await choices('edited')]).toEqual(before)
    await rollBack('edited', 2)
    expect(await settingsOf('edited')).toEqual({ models: ['small'], preferences: 'fastest', policyVersion: 2 })
  })

  test('that is refused, fails or is cancelled changes nothing', async () => {
    await addRouter('steady')
    await train('steady')
    const before = await settingsOf('steady')
    for (const source of [
      ['--outcomes', file],
      ['--suite', 'chores', '--budget', '0.0000001'],
    ]) {
      const { code } = await rostrum.cli([
        'train',
        'steady',
        '--models',
        'spare',
        '--preferences',
        'cheapest',
        ...source,
      ])
      expect([code, await settingsOf('steady')]).toEqual([2, before])
    }
    const cancelled = await trainWhile('steady', { models: ['spare'], preferences: 'cheapest' }, async (job) => {
      expect(await settingsOf('steady')).toEqual(before)
      await rostrum.call('POST', `/v1/jobs/${job}/cancel`)
    })
    expect([cancelled.status, await settingsOf('steady')]).toEqual(['failed', before])
  })

  test('that fails leaves no new router behind', async () => {
    expect((await rostrum.cli(['train', 'stillborn', '--models', 'spare', '--outcomes', file])).code).toBe(2)
    expect((await rostrum.request('GET', '/v1/models/stillborn')).status).toBe(404)
  })

  test('is refused a table that names too many models', async () => {
    const wide = Object.fromEntries(range(1001).map((index) => [`m${index}`, { correct: true }]))
    const { body } = await startTraining('futile', { outcomes: [{ prompt: 'Hello.', outcomes: wide }] })
    expect(body.error.message).toContain('may name 1000 models')
  })
})

describe('nesting', () => {
  const refusal = (code: string) => ({ status: 422, body: { error: { code } } })

  /** Puts models around this one until its members lie at the limit. Every third is an orchestrator. */
  async function wrap(inner: string): Promise<void> {
    for (const level of range(LIMITS.modelDepth - 1, 1)) {
      const member = level === 1 ? inner : `${inner}-${level - 1}`
      const kind = level % 3 ? { kind: 'router', models: [member] } : { kind: 'orchestrator', conductor: member }
      await rostrum.call('POST', '/v1/models', { id: `${inner}-${level}`, ...kind })
    }
  }

  beforeAll(() => addRouter('extra'))

  test("a change, a training and a rollback all keep to the parents' depth limit", async () => {
    await addRouter('inner', ['large', 'extra'])
    await train('inner')
    await train('inner', { models: ['small', 'large'] })
    await wrap('inner')
    const deeper = await change('inner', { models: ['extra'] })
    expect(deeper).toMatchObject(refusal('models_too_deep'))
    expect(deeper.body.error.message).toMatch(/inner-7 → .* → inner → extra → small/)
    expect(await change('inner-3', { models: ['inner-2', 'extra'] })).toMatchObject({ status: 200 })
    expect(await startTraining('inner', { outcomes, models: ['large', 'extra'] })).toMatchObject(
      refusal('models_too_deep'),
    )
    expect(await rollBack('inner')).toMatchObject(refusal('models_too_deep'))
    expect(await change('inner', { models: ['large'] })).toMatchObject({ status: 200 })
  })

  test("so does a router that takes a provider's id which a parent already names", async () => {
    await addRouter('hollow', ['ollama/later'])
    await wrap('hollow')
    const registration = { id: 'ollama/later', kind: 'router', models: ['small'] }
    expect(await rostrum.request('POST', '/v1/models', registration)).toMatchObject(refusal('models_too_deep'))
  })

  test('a rollback or a training makes no cycle, and a paid training that would is kept for later', async () => {
    await Promise.all([addRouter('egg'), addRouter('hen')])
    const job = await trainWhile('egg', { models: ['large', 'hen'] }, () => change('hen', { models: ['egg'] }))
    expect(job.error).toMatch(/Version 1 is saved, but not in use.*egg → hen → egg/)
    expect(await rollBack('egg', 1)).toMatchObject(refusal('model_cycle'))
    expect(await startTraining('egg', { outcomes, models: ['large', 'hen'] })).toMatchObject(refusal('model_cycle'))
    await change('hen', { models: ['small'] })
    expect((await rollBack('egg', 1)).body).toMatchObject({ models: ['large', 'hen'], policyVersion: 1 })
  })

  test('two changes at once make no cycle between them', async () => {
    for (const round of range(5)) {
      const [left, right] = [`left-${round}`, `right-${round}`]
      await Promise.all([addRouter(left), addRouter(right)])
      const answers = await Promise.all([change(left, { models: [right] }), change(right, { models: [left] })])
      expect(answers.filter(({ status }) => status === 200)).toHaveLength(1)
    }
  })
})
