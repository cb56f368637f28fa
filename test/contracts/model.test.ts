// What every kind of model promises, on the real server. A new kind needs an entry in CASES.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { refuse } from '../support/scripted.ts'
import { startCli, startRostrum, until } from '../support/server.ts'
import { callTool, say, startStandIn } from '../support/stand-in.ts'
import { travelAgent } from '../support/travel-agent.ts'

const price = { input: 1, output: 4 }
const messages = [{ role: 'user', content: 'Hello' }]
const tools = [{ type: 'function', function: { name: 'greet', parameters: { type: 'object' } } }]
let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>
const connectors: ReturnType<typeof startCli>[] = []

const register = (model) => rostrum.call('POST', '/v1/models', model)
const registerEndpoint = (id, model = id) => register({ id, model, baseUrl: standIn.url, price })

/** Each registers the model `id`, whose calls reach the stand-in under that name and are not local. */
const CASES = {
  endpoint: registerEndpoint,
  async device(id) {
    const { connectToken } = await register({ id, kind: 'device', price, local: false })
    const env = { ROSTRUM_URL: rostrum.url, ROSTRUM_API_KEY: connectToken }
    connectors.push(startCli(['connect', id, '--upstream', standIn.url], { env }))
    await until(async () => (await rostrum.call('GET', `/v1/models/${id}`)).online)
  },
  async router(id) {
    await registerEndpoint(`${id}-member`, id)
    await register({ id, kind: 'router', models: [`${id}-member`] })
  },
  async cascade(id) {
    await registerEndpoint(`${id}-member`, id)
    await register({ id, kind: 'cascade', models: [`${id}-member`] })
  },
  async trial(id) {
    for (const arm of ['control', 'candidate']) await registerEndpoint(`${id}-${arm}`, id)
    await register({ id, kind: 'trial', control: `${id}-control`, candidate: `${id}-candidate`, share: 0.5 })
  },
  async orchestrator(id) {
    await registerEndpoint(`${id}-conductor`, id)
    await register({ id, kind: 'orchestrator', conductor: `${id}-conductor` })
  },
}
const KINDS = [...Object.keys(CASES), 'baseline']
const idOf = (kind) => (kind === 'baseline' ? 'baseline/reference' : kind)
const failing = new Set()

function answer(body, { response }) {
  if (failing.has(body.model)) return refuse(response, 401, { message: 'Incorrect API key.' })
  if (body.messages.at(-1).content !== 'Hello') return travelAgent(body)
  return body.tools?.some((tool) => tool.function.name === 'greet') ? callTool('greet', { name: 'Ada' }) : say('Hi.')
}

beforeAll(async () => {
  rostrum = await startRostrum()
  standIn = await startStandIn(answer)
  for (const [kind, add] of Object.entries(CASES)) await add(kind)
})

afterAll(async () => {
  for (const { child } of connectors) child.kill()
  standIn.close()
  await rostrum.stop()
})

const sentBy = (model) => standIn.exchanges.filter(({ body }) => body.model === model)
const evaluate = (model, fields = {}) =>
  rostrum.evaluate({ suite: 'viaggi-long', tasks: ['L3'], models: [model], repetitions: 1, ...fields })

test('the cases cover every kind', async () => {
  const { components } = await rostrum.call('GET', '/openapi.json')
  expect(components.schemas.Model.properties.kind.enum.toSorted()).toEqual(KINDS.toSorted())
})

test.each(KINDS)('%s passes a task, and each request to its provider is one row of the ledger', async (kind) => {
  const before = sentBy(kind).length
  const { id, leaderboard, costUsd } = await evaluate(idOf(kind))
  expect(leaderboard).toMatchObject([{ model: idOf(kind), mean: 1, errors: 0 }])

  const billed = sentBy(kind)
    .slice(before)
    .map(({ usage }) => (usage.prompt_tokens + 4 * usage.completion_tokens) / 1e6)
  expect(billed).toHaveLength(kind === 'baseline' ? 0 : 3)
  expect((await rostrum.all(`/v1/calls?evaluation=${id}`)).map((call) => call.costUsd)).toEqual(billed)
  expect(costUsd).toBeCloseTo(
    billed.reduce((sum, usd) => sum + usd, 0),
    9,
  )
})

describe.each(Object.keys(CASES))('%s', (model) => {
  const chat = (fields = {}, options = {}) =>
    rostrum.request('POST', '/v1/chat/completions', { model, messages, ...fields }, options)

  test('gives the same answer whole and streamed', async () => {
    expect((await chat()).body.choices).toMatchObject([{ message: { content: 'Hi.' }, finish_reason: 'stop' }])
    const chunks = (await chat({ stream: true })).body.match(/(?<=^data: ){.*/gm).map((data) => JSON.parse(data))
    expect(chunks.map(({ choices }) => choices[0]?.delta.content ?? '').join('')).toBe('Hi.')
  })

  test("returns a call of the client's own tool", async () => {
    const message = { tool_calls: [{ function: { name: 'greet', arguments: '{"name":"Ada"}' } }] }
    expect((await chat({ tools })).body.choices).toMatchObject([{ message, finish_reason: 'tool_calls' }])
  })

  test('sends nothing that a constraint or a budget rules out', async () => {
    const before = sentBy(model).length
    const { key } = await rostrum.call('POST', '/v1/keys', { name: model, scopes: ['chat'], budgetUsd: 0.000001 })
    const refusals = [
      await chat({ constraints: { localOnly: true } }),
      await chat({ constraints: { maxCostUsd: 0.000001 } }),
      await chat({}, { key }),
    ]
    const codes = refusals.map(({ body }) => body.error.code)
    expect(codes).toEqual(['constraints_unmet', 'constraints_unmet', 'budget_spent'])
    expect(sentBy(model)).toHaveLength(before)
  })

  test("reports its provider's error as an error, and not as a failed task", async () => {
    failing.add(model)
    const { id, leaderboard } = await evaluate(model).finally(() => failing.delete(model))
    expect(leaderboard).toMatchObject([{ graded: 0, errors: 1 }])
    expect((await rostrum.episodes(id))[0].diagnosis.text).toContain('Incorrect API key')
  })

  test('pays for no call twice when a spent budget cuts an episode off', async () => {
    const before = sentBy(model).length
    const { costUsd } = await evaluate(model)
    const sent = sentBy(model).slice(before)
    // A reservation counts a token for each byte, so this budget holds the first call and not the last.
    const budgetUsd = (JSON.stringify(sent[0].body).length + 640 + 4 * 100) / 1e6
    const stopped = await evaluate(model, { budgetUsd, maxOutputTokens: 100 })
    expect(stopped).toMatchObject({ status: 'stopped', progress: { finished: 0 } })
    expect(stopped.costUsd).toBeGreaterThan(0)

    await rostrum.call('POST', `/v1/evaluations/${stopped.id}/extend`, { budgetUsd: 1 })
    expect((await rostrum.finished(stopped.id)).costUsd).toBeCloseTo(costUsd, 4)
    expect(sentBy(model)).toHaveLength(before + 2 * sent.length)
  })
})
