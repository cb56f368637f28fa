// A training compares models only on what they were all measured on, and only as they are now.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { startRostrum, until } from '../support/server.ts'
import { callTool, say, startStandIn } from '../support/stand-in.ts'
import { PRICES, range, suiteOf, topicOf } from '../support/task-families.ts'

const prompts = range(30).map((task) => topicOf(1, task))
const QUERY = { query: 'ferry' }

/** By a model's upstream name: whether it passes a task, or undefined if its server refuses the request. */
const BEHAVIOURS: Record<string, (task: number) => boolean | undefined> = {
  steady: (task) => task % 3 > 0,
  flaky: (task) => (task % 3 > 0 ? task % 5 > 1 || task % 2 > 0 : undefined),
  absent: (task) => (task % 3 === 1 ? true : undefined),
  junk: (task) => (task % 3 > 0 ? false : undefined),
  good: () => true,
  bad: () => false,
  expiring: () => true,
}

let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>
let routers = 0
let gate = Promise.resolve()

const addModel = (id: string, model: string, price = PRICES.large) =>
  rostrum.call('POST', '/v1/models', { id, model, price, baseUrl: standIn.url, params: { max_tokens: 50 } })
const change = (id: string, body: object) => rostrum.call('PATCH', `/v1/models/${id}`, body)
const evaluate = async (models: string[]): Promise<string> =>
  (await rostrum.evaluate({ suite: 'chores', models, repetitions: 1 })).id

beforeAll(async () => {
  rostrum = await startRostrum()
  standIn = await startStandIn(async ({ model, messages }, { response }) => {
    await gate
    if (model === 'expiring' && standIn.exchanges.length > 8) return void response.writeHead(401).end('{}')
    if (model === 'searcher') return messages.at(-1).role === 'tool' ? say('done') : callTool('local_search', QUERY)
    const passed = BEHAVIOURS[model](prompts.indexOf(messages.at(-1).content))
    if (passed !== undefined) return say(passed ? 'done' : 'no')
    response.writeHead(400).end('{"error": {"message": "Refused."}}')
  })
  await rostrum.call('POST', '/v1/suites', { id: 'chores', source: suiteOf(prompts, { variants: false }) })
  await addModel('steady', 'steady')
  await addModel('flaky', 'flaky')
  await addModel('absent', 'absent', PRICES.small)
  await addModel('good', 'good', { input: 5, output: 20 })
  await addModel('junk', 'junk')
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

async function startTraining(models: string[], body: object): Promise<{ id: string; job: string }> {
  const id = `router-${++routers}`
  await rostrum.call('POST', '/v1/models', { id, kind: 'router', models })
  return { id, job: (await rostrum.call('POST', `/v1/models/${id}/train`, body)).id }
}

async function train(models: string[], body: object) {
  const { id, job } = await startTraining(models, body)
  const { result, error } = await rostrum.job(job)
  expect(error).toBeNull()
  const { data } = await rostrum.call('POST', '/v1/route', { model: id, prompts })
  return { id, ...result, chosen: [...new Set(data.map(({ model }) => model))] }
}

function tableOf(models: string[]) {
  return prompts.map((prompt, task) => {
    const graded = models.filter((model) => BEHAVIOURS[model](task) !== undefined)
    return {
      prompt,
      outcomes: Object.fromEntries(graded.map((model) => [model, { correct: BEHAVIOURS[model](task) }])),
    }
  })
}

describe('a model that has errors where its rival fails', () => {
  const models = ['flaky', 'steady']
  const sources = {
    'an evaluation': async () => ({ evaluations: [await evaluate(models)] }),
    'two evaluations': async () => ({ evaluations: [await evaluate(['flaky']), await evaluate(['steady'])] }),
    'a table': async () => ({ outcomes: tableOf(models) }),
    'live rollouts': async () => ({ suite: 'chores', groups: 2, budgetUsd: 20 }),
  }

  test.each(Object.keys(sources))('is compared on the tasks that both have, from %s', async (name) => {
    const { useInstead, chosen, singles, heldOut } = await train(models, await sources[name]())
    expect([useInstead, chosen]).toEqual(['steady', ['steady']])
    for (const scores of [singles, heldOut.models]) expect(scores[1]).toMatchObject({ model: 'steady', score: 1 })
  })

  test('is not chosen if it has errors on most tasks', async () => {
    const models = ['absent', 'steady']
    const evaluated = await train(models, { evaluations: [await evaluate(models)] })
    expect(evaluated).toMatchObject({ useInstead: 'steady', chosen: ['steady'], models: ['steady'] })
    expect(evaluated.warnings).toContainEqual(expect.stringMatching(/absent.*too few/))
    const live = await train(models, { suite: 'chores', groups: 2, budgetUsd: 20, seed: 1 })
    expect(live).toMatchObject({ useInstead: 'steady', chosen: ['steady'] })
  })

  test.each(['an evaluation', 'a table', 'live rollouts'])(
    'takes no tasks from the comparison of two other models, from %s',
    async (name) => {
      const three = ['steady', 'good', 'junk']
      const source = {
        'an evaluation': async () => ({ evaluations: [await evaluate(three)] }),
        'a table': async () => ({ outcomes: tableOf(three) }),
      }[name]
      const { useInstead, singles } = await train(three, await (source ?? sources[name])())
      expect(useInstead).toBe('good')
      expect(singles[0].score).toBeLessThan(0.9)
    },
  )

  test('is not the one to use if a table has it only on a few rows, all passed', async () => {
    const outcomes = tableOf(['steady']).map((row, task) => ({
      ...row,
      outcomes: { ...row.outcomes, ...(task % 10 < 3 && { absent: { correct: true } }) },
    }))
    const { useInstead, chosen, warnings } = await train(['absent', 'steady'], { outcomes })
    expect([useInstead, chosen]).toEqual(['steady', ['steady']])
    expect(warnings).toContainEqual(expect.stringMatching(/absent.*too few/))
  })
})

describe('models that were evaluated apart', () => {
  const errorOf = async (evaluations: string[]): Promise<string> =>
    (await rostrum.job((await startTraining(['steady', 'good'], { evaluations })).job)).error

  test('are not compared across versions of a suite', async () => {
    const evaluations = []
    for (const [model, tasks] of [
      ['steady', prompts.filter((_, task) => task % 3 > 0)],
      ['good', prompts.slice(0, 20)],
    ]) {
      await rostrum.call('POST', '/v1/suites', { id: 'edited', source: suiteOf(tasks, { variants: false }) })
      evaluations.push((await rostrum.evaluate({ suite: 'edited', models: [model], repetitions: 1 })).id)
    }
    expect(await errorOf(evaluations)).toMatch(/no task on which two .* same version/)
  })

  test('nor across limits on turns', async () => {
    const limited = await rostrum.evaluate({ suite: 'chores', models: ['good'], repetitions: 1, maxTurns: 1 })
    expect(await errorOf([await evaluate(['steady']), limited.id])).toMatch(/no task on which two/)
  })
})

describe('a model that has changed since an evaluation', () => {
  test.each([
    ['model', { model: 'bad' }],
    ['params', { params: { temperature: 2 } }],
  ])('is not credited with its old results: %s', async (id, body) => {
    await addModel(id, 'good')
    const old = await evaluate([id, 'steady'])
    await change(id, body)
    const trained = await train([id, 'steady'], { evaluations: [old] })
    expect(trained).toMatchObject({ models: ['steady'], useInstead: 'steady', chosen: ['steady'] })
    expect(trained.warnings).toContainEqual(expect.stringContaining(`"${id}" has changed since "${old}" (${id})`))
    const { data } = await rostrum.call('POST', '/v1/route', { model: trained.id, prompts, preferences: { cost: 0.1 } })
    expect(data[0].reason).toContain(`${id} (no results yet`)
    await expect(startTraining([id], { evaluations: [old] })).rejects.toThrow(/has changed/)
  })

  test('keeps them if only its price has, and has only its new ones if a member has', async () => {
    await addModel('member', 'good')
    await rostrum.call('POST', '/v1/models', { id: 'nested', kind: 'router', models: ['member'] })
    const old = await evaluate(['nested', 'steady'])
    await change('member', { price: PRICES.small })
    expect((await train(['nested', 'steady'], { evaluations: [old] })).useInstead).toBe('nested')
    await change('member', { model: 'bad' })
    const { singles } = await train(['nested', 'steady'], { evaluations: [old, await evaluate(['nested'])] })
    expect(singles[0]).toEqual({ model: 'nested', score: 0 })
  })
})

describe('a change during a live training', () => {
  async function trainAcross(id: string, makeChange: () => Promise<unknown>) {
    let open = (): void => undefined
    gate = new Promise((resolve) => {
      open = resolve
    })
    standIn.exchanges.length = 0
    const { job } = await startTraining([id], { suite: 'chores', tasks: ['t0', 't1', 't2'], groups: 3, budgetUsd: 20 })
    await until(() => standIn.exchanges.length > 0)
    await makeChange().finally(open)
    return rostrum.job(job)
  }

  test("does not reach a model's params", async () => {
    await addModel('heated', 'good')
    expect((await trainAcross('heated', () => change('heated', { params: { temperature: 2 } }))).error).toBeNull()
    expect(standIn.exchanges.filter(({ body }) => body.temperature === 2)).toEqual([])
  })

  test('fails the training if a model becomes another', async () => {
    await addModel('renamed', 'good')
    const { error } = await trainAcross('renamed', () => change('renamed', { model: 'bad' }))
    expect(error).toContain('"renamed" has changed since this training began (model)')
    expect(standIn.exchanges.filter(({ body }) => body.model === 'bad')).toEqual([])
  })

  test('fails the training if it is to the documents that a model searches', async () => {
    const setFerry = (name: string) => rostrum.call('POST', '/v1/documents', { id: 'ferry', text: `Ferry ${name}.` })
    await setFerry('Rose')
    await addModel('searcher', 'searcher')
    const librarian = { id: 'librarian', kind: 'orchestrator', conductor: 'searcher', tools: ['local_search'] }
    await rostrum.call('POST', '/v1/models', librarian)
    expect((await trainAcross('librarian', () => setFerry('Rose'))).error).toBeNull()
    expect(JSON.stringify(standIn.exchanges.map(({ body }) => body))).toContain('Ferry Rose')
    const { error } = await trainAcross('librarian', () => setFerry('Daisy'))
    expect(error).toMatch(/documents .* since this training began\. Train the router again/)
    expect(JSON.stringify(standIn.exchanges.map(({ body }) => body))).not.toContain('Daisy')
  })
})

describe('a model that was never measured', () => {
  test.each([undefined, 'cheapest', { within: 0.05 }])('is not the one to use, under %j', async (preferences) => {
    const id = `unmeasured-${routers}`
    await addModel(id, 'bad', PRICES.small)
    const trained = await train([id, 'steady'], { outcomes: tableOf(['steady']), preferences })
    expect(trained).toMatchObject({ useInstead: 'steady', chosen: ['steady'] })
  })

  test('is not named by its price if a live training ends before any held-out draw', async () => {
    await addModel('expiring', 'expiring', PRICES.small)
    await addModel('costly', 'bad')
    standIn.exchanges.length = 0
    const trained = await train(['costly', 'expiring'], { suite: 'chores', groups: 1, budgetUsd: 20 })
    expect(trained).toMatchObject({ heldOut: null, useInstead: 'expiring', chosen: ['expiring'] })
  })
})
