// Training a cascade, the automatic choice, and the report's saving, on the real server.
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { useScriptedServer } from '../support/scripted.ts'
import { tempFolder } from '../support/server.ts'
import { INDEPENDENT, simulateTable, withAll } from '../support/simulated-answers.ts'
import { say } from '../support/stand-in.ts'

const stage = useScriptedServer({ input: 1, output: 1 })
const folder = tempFolder()
afterAll(() => rmSync(folder, { recursive: true, force: true }))

const MODELS = Object.keys(INDEPENDENT)
const TABLE = simulateTable(INDEPENDENT, 160)
const usage = { prompt_tokens: 900, completion_tokens: 100 }

beforeAll(async () => {
  for (const [id, { costUsd }] of Object.entries(INDEPENDENT)) {
    function replay({ messages }) {
      const row = TABLE.find(({ prompt }) => messages.at(-1).content.includes(prompt))
      return { message: say(`Answer: ${row?.outcomes[id].answer ?? id}`), usage }
    }
    await stage.scripted(id, replay, { price: { input: 1000 * costUsd, output: 1000 * costUsd } })
  }
})

const show = (id) => stage.rostrum.call('GET', `/v1/models/${id}`)
const routes = async (model, prompts, fields = {}) =>
  (await stage.rostrum.call('POST', '/v1/route', { model, prompts, ...fields })).data.map((decision) => decision.model)

async function train(id, body, spec = {}) {
  await stage.rostrum.request('POST', '/v1/models', { id, kind: 'cascade', models: MODELS, ...spec })
  return stage.rostrum.job((await stage.rostrum.call('POST', `/v1/models/${id}/train`, body)).id)
}

/** The models that one request reaches. They all disagree on it. */
async function askedBy(id) {
  const before = stage.standIn.exchanges.length
  await stage.chat(id)
  return stage.standIn.exchanges
    .slice(before)
    .map(({ body }) => body.model)
    .sort()
}

function without(fields: string[], table = TABLE) {
  return JSON.parse(JSON.stringify(table, (name, value) => (fields.includes(name) ? undefined : value)))
}

describe('training a cascade', () => {
  test('chooses a chain from its models, and calls no member that has left them', async () => {
    const { result } = await train('chain', { outcomes: TABLE })
    expect(result).toMatchObject({
      version: 1,
      chain: ['a', 'b', 'large'],
      saving: { status: 'supported', tasks: 160 },
    })
    expect(await show('chain')).toMatchObject({ models: MODELS, chain: ['a', 'b', 'large'], policyVersion: 1 })
    expect(await askedBy('chain')).toEqual(['a', 'b', 'large'])
    await stage.rostrum.call('PATCH', '/v1/models/chain', { models: ['large', 'poor', 'b'] })
    expect(await askedBy('chain')).toEqual(['large'])
    await stage.scripted('newer', () => say('Answer: new'))
    await stage.rostrum.call('PATCH', '/v1/models/chain', { models: ['newer', 'poor', 'a', 'b'] })
    expect((await show('chain')).chain).toEqual(['a', 'b', 'newer'])
  })

  test('adds versions, which can wait, be rolled back, and go with the model', async () => {
    await train('versions', { outcomes: TABLE })
    await train('versions', { outcomes: TABLE, accept: 'verify', activate: false })
    expect(await show('versions')).toMatchObject({ accept: 'agree', policyVersion: 1 })
    expect((await stage.rostrum.cli(['rollback', 'versions', '2'])).stdout).toContain('when your check accepts (a → ')
    expect((await stage.rostrum.cli(['policies', 'versions'])).stdout).toMatch(/2 \(in use\).*% saved +verify: a → /)
    const untrained = await stage.rostrum.call('POST', '/v1/models/versions/rollback', { version: 0 })
    expect(untrained).toMatchObject({ accept: 'agree', chain: MODELS, policyVersion: null })
    await stage.rostrum.call('DELETE', '/v1/models/versions')
    expect((await train('versions', { outcomes: TABLE })).result.version).toBe(1)
  })

  test('a rollback passes over a version that was never in use', async () => {
    for (const activate of [true, false, true]) await train('held-back', { outcomes: TABLE, activate })
    expect((await stage.rostrum.call('POST', '/v1/models/held-back/rollback', {})).policyVersion).toBe(1)
  })

  test("compares no cost that is guessed from a price with the others' recorded ones", async () => {
    const outcomes = TABLE.map((row) => ({
      ...row,
      outcomes: { ...row.outcomes, poor: { correct: row.outcomes.large.correct } },
    }))
    const { result } = await train('guessed', { outcomes })
    expect([result.chain, result.warnings]).toEqual([['a', 'b', 'large'], [expect.stringContaining('left out poor')]])
  })

  test("an automatic choice that finds nothing keeps a router's preferences", async () => {
    await train('frugal', { outcomes: TABLE.slice(0, 20), kind: 'auto' }, { kind: 'router', preferences: 'cheapest' })
    expect(await show('frugal')).toMatchObject({ policyVersion: 1, preferences: 'cheapest' })
  })

  test('leaves the best model alone when the check is too poor', async () => {
    const world = { ...withAll(INDEPENDENT, { accuracy: 0.6, falseAccepts: 0.6 }), large: INDEPENDENT.large }
    const { result } = await train('lax', { outcomes: simulateTable(world, 160) }, { accept: 'verify' })
    expect(result).toMatchObject({ chain: ['large'], useInstead: 'large', saving: { status: 'none', chosen: null } })
  })

  test('counts rows with one prompt as one task, unless their ids differ', async () => {
    const alike = TABLE.map((row) => ({ ...row, prompt: 'Fix the bug.' }))
    expect((await train('alike', { outcomes: alike })).result.saving.status).toBe('supported')
    expect((await train('alike', { outcomes: without(['id'], alike) })).result.saving.status).toBe('too_few_tasks')
  })

  test('says what is missing or out of place', async () => {
    expect((await train('wrong', { outcomes: without(['answer']) })).error).toContain('Give each outcome its "answer"')
    expect((await train('wrong', { outcomes: without(['verified']), accept: 'verify' })).error).toContain(
      'its "verified"',
    )
    for (const [fields, param] of [
      [{ outcomes: TABLE, preferences: 'best' }, 'preferences'],
      [{ suite: 'viaggi-long', budgetUsd: 1 }, 'suite'],
      [{ outcomes: TABLE, kind: 'router', within: 0.1 }, 'within'],
      [
        { outcomes: [{ prompt: 'Hi.', outcomes: { a: { correct: true, answer: 4 } } }] },
        'outcomes[0].outcomes.a.answer',
      ],
    ]) {
      const { status, body } = await stage.rostrum.request('POST', '/v1/models/wrong/train', fields)
      expect([status, body.error.param]).toEqual([400, param])
    }
  })
})

describe('a router with a cascade among its models', () => {
  beforeAll(() => train('member', { outcomes: TABLE }))

  test('prices it as its training recorded, not as its dearest member', async () => {
    await stage.rostrum.call('POST', '/v1/models', { id: 'priced', kind: 'router', models: ['large', 'member'] })
    expect(await routes('priced', ['Hello.'], { preferences: 'cheapest' })).toEqual(['member'])
  })

  test("learns its outcomes from those of the chain's models", async () => {
    const { result } = await train('over', { outcomes: TABLE }, { kind: 'router', models: ['large', 'member'] })
    const [large, member] = result.heldOut.models
    const agreed = TABLE.filter(({ outcomes: { a, b } }) => a.answer === b.answer).length / TABLE.length
    expect([large.model, member.model, result.models]).toEqual(['large', 'member', ['large', 'member']])
    expect(member.costUsd).toBeCloseTo(0.0003 + 0.01 * (1 - agreed), 8)
  })
})

describe('the automatic choice', () => {
  const choose = async (id, outcomes, models) =>
    (await train(id, { outcomes, kind: 'auto' }, { kind: 'router', models })).result

  /** Every other prompt is marked as hard, and there the cheap models all make one mistake. */
  function withHardHalf(table) {
    return table.map((row, index) => {
      const outcomes = structuredClone(row.outcomes)
      for (const id of Object.keys(outcomes).filter((model) => index % 2 && model !== 'large')) {
        Object.assign(outcomes[id], { correct: false, answer: 'the usual mistake' })
      }
      return { ...row, prompt: `${index % 2 ? 'Prove' : 'Greet'} ${row.prompt}`, outcomes }
    })
  }
  const sure = { accuracy: 1, costUsd: 0.01 }

  test('creates a cascade from the command line, where that is the simplest that saves', async () => {
    const file = join(folder, 'outcomes.jsonl')
    writeFileSync(
      file,
      without(['verified'])
        .map((row) => JSON.stringify(row))
        .join('\n'),
    )
    const { stdout } = await stage.rostrum.cli(['train', 'chosen', '--outcomes', file, '--models', 'a,b,large'])
    expect(stdout).toMatch(/On 160 held-out tasks.*chosen now uses version 1: a cascade .*\(a → b → large\)/s)
    expect(await show('chosen')).toMatchObject({ kind: 'cascade', chain: ['a', 'b', 'large'] })
    expect(await routes('chosen', ['Hello.'])).toEqual(['a'])
    await stage.rostrum.cli(['train', 'chosen', '--outcomes', file, '--preferences', 'cheapest'])
    expect(await show('chosen')).toMatchObject({ kind: 'router', preferences: 'cheapest' })
    const restored = await stage.rostrum.call('POST', '/v1/models/chosen/rollback', {})
    expect([restored.kind, restored.preferences]).toEqual(['cascade', undefined])
  })

  test('sends everything to a cheaper model that keeps up, unless a request prefers otherwise', async () => {
    const table = without(['answer', 'verified'], simulateTable({ large: sure, a: { ...sure, costUsd: 0.001 } }, 200))
    table[0].outcomes.a.correct = false
    expect((await choose('single', table, ['large', 'a'])).saving.chosen).toMatchObject({
      kind: 'single',
      models: ['a'],
    })
    expect(await routes('single', ['Hello.'])).toEqual(['a'])
    expect(await routes('single', ['Hello.'], { preferences: 'best' })).toEqual(['large'])
  })

  test('takes a router over cascades where prompts tell when agreement can be trusted', async () => {
    const { a, b } = withAll(INDEPENDENT, { accuracy: 0.8 })
    const table = without(['verified'], withHardHalf(simulateTable({ large: sure, a, b }, 200)))
    const { saving, settings } = await choose('mixed', table, ['large', 'a', 'b'])
    expect(saving.tried).toEqual(['single', 'agree', 'router', 'router_over_cascades'])
    expect(saving.chosen).toMatchObject({ kind: 'router_over_cascades', difference: 0 })
    const [easy, hard] = await routes('mixed', [table[0].prompt, table[1].prompt])
    expect([await show(easy), hard]).toMatchObject([{ kind: 'cascade', chain: ['a', 'b', 'large'] }, 'large'])
    expect(settings.models).toEqual(['large', 'a', 'b', easy])
  })
})

describe('what an evaluation could save', () => {
  const SECRET = /70\d{5}/

  test("comes from its episodes, shows no private answer, and the report's command creates it", async () => {
    const questions = TABLE.map(({ id, prompt }, task) => ({
      id,
      question: prompt,
      answer: String(7_000_000 + 100 * task),
    }))
    await stage.rostrum.call('POST', '/v1/suites', { id: 'sums', questions, private: true })
    const { id, reportUrl } = await stage.rostrum.evaluate({
      suite: 'sums',
      models: ['a', 'b', 'large'],
      repetitions: 1,
    })
    const calls = stage.standIn.exchanges.length
    const page = await (await fetch(reportUrl)).text()
    const { saving } = await stage.rostrum.call('GET', `/v1/evaluations/${id}/saving`)
    const agreed = TABLE.filter(({ outcomes: { a, b } }) => a.answer === b.answer).length / TABLE.length
    expect(saving.chosen.costShare).toBeCloseTo(1.03 - agreed, 6)
    expect(page).toContain(`$${(10 * (agreed - 0.03)).toFixed(2)} per 1,000 tasks.`)
    expect(page.match(/<main>.*<\/main>/s)[0].replace(/<[^>]*>/g, ' ')).not.toMatch(SECRET)

    const [, command] = page.match(/<code>rostrum (models add [^<]*)/)
    expect((await stage.rostrum.cli(['evaluations', 'show', id])).stdout).toContain(command)
    await stage.rostrum.cli(command.split(' '))
    expect(await show('thrifty')).toMatchObject({ accept: 'agree', chain: ['a', 'b', 'large'] })
    const { result } = await train('learnt', { evaluations: [id] })
    expect(result.saving.chosen.costShare).toBeCloseTo(saving.chosen.costShare, 6)
    expect(stage.standIn.exchanges.length).toBe(calls)
  })

  async function imported(table, models) {
    const rows = table.flatMap(({ id: task, outcomes }) =>
      models.map((model, index) => {
        const { correct: passed, costUsd, answer } = outcomes[model]
        return { task, model, passed, costUsd, answer: index ? answer : `So the answer is **${answer}**.` }
      }),
    )
    return stage.rostrum.call('POST', '/v1/evaluations/import', { suite: 'mine', rows })
  }

  test('is found in imported answers, however they are worded, and over several evaluations', async () => {
    const { id } = await imported(TABLE, ['a', 'b', 'large'])
    const { saving } = await stage.rostrum.call('GET', `/v1/evaluations/${id}/saving`)
    expect(saving.chosen.models).toEqual(['a', 'b', 'large'])
    const evaluations = [(await imported(TABLE, ['a', 'large'])).id, (await imported(TABLE, ['b'])).id]
    expect((await train('joined', { evaluations })).result.chain).toEqual(['a', 'b', 'large'])
  })

  test.each([
    [40, ['a', 'b', 'large'], 'Too few tasks to tell.'],
    [160, ['a', 'large'], 'Nothing to gain.'],
  ])('is not claimed on %i tasks of %j', async (tasks, models, finding) => {
    const page = await (await fetch((await imported(TABLE.slice(0, tasks), models)).reportUrl)).text()
    expect(page).toContain(finding)
    expect(page).not.toContain('models add')
  })
})
