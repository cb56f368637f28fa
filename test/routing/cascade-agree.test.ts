// A cascade that stops where two members agree, on the real server.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { PROTOCOLS, speaking, weatherScript } from '../support/protocols.ts'
import { refuse, useScriptedServer } from '../support/scripted.ts'
import { until } from '../support/server.ts'
import { callTool, say } from '../support/stand-in.ts'
import { runToolLoop } from '../support/stock-clients.ts'
import { travelAgent } from '../support/travel-agent.ts'

const stage = useScriptedServer({ input: 1, output: 1 })
const usage = { prompt_tokens: 600, completion_tokens: 400 }
const CALL_USD = 0.001
const PROSE = 'The sea is wide and the night is long, and nobody knows where the'
let serial = 0

/** Each member is a reply, a script, or `[either, settings]`. */
async function cascade(members, settings = {}) {
  const id = `cascade-${++serial}`
  const models = members.map((_, index) => `${id}-${'abcd'[index]}`)
  const seen = []
  for (const [index, member] of members.entries()) {
    const [reply, own] = Array.isArray(member) ? member : [member]
    const fixed = () => (typeof reply === 'string' ? { message: say(reply), usage } : { usage, ...reply })
    seen.push(await stage.scripted(models[index], typeof reply === 'function' ? reply : fixed, own))
  }
  await stage.rostrum.call('POST', '/v1/models', { id, kind: 'cascade', models, accept: 'agree', ...settings })
  return { id, models, seen, asked: () => seen.map((each) => each().length) }
}

const cut = { message: say('Answer: 4'), finish_reason: 'length' }
const down = (_body, { response }) => refuse(response, 401, { message: 'Incorrect API key.' })

test.each([
  ['the first two agree', ['Answer: 4', 'It is \\boxed{4.0}', 'Answer: 5'], 0, [1, 1, 0], 'agreed'],
  ['they differ', ['Answer: 3', 'Answer: 4', 'Answer: 5'], 2, [1, 1, 1], 'No two agreed'],
  ['the third agrees with the second', ['Answer: 3', 'Answer: 4', '4', 'Answer: 5'], 1, [1, 1, 1, 0], 'agreed'],
  ['both are empty', ['', '', 'Answer: 5'], 2, [1, 1, 1], 'empty'],
  ['both are cut', [cut, cut, 'Answer: 5'], 2, [1, 1, 1], 'cut off'],
  ['both write prose', [`${PROSE} wind goes.`, `${PROSE} tide ends.`, 'x', 'y'], 3, [1, 1, 0, 1], 'free prose'],
  ['there is one member before the last', ['Answer: 4', 'Answer: 5'], 1, [0, 1], 'No two replies'],
])('when %s, the right member answers and every call is billed', async (_name, members, winner, asked, why) => {
  const run = await cascade(members)
  const { body, headers } = await stage.chat(run.id, { max_tokens: 400 })
  expect([body.model, run.asked()]).toEqual([run.models[winner], asked])
  expect(body.usage.cost).toBeCloseTo(CALL_USD * asked.filter(Boolean).length, 9)
  expect(headers.get('x-rostrum-decision')).toContain(why)
  const calls = (await Promise.all(run.models.map(stage.callsOf))).flat()
  expect(calls.map(({ requestedModel }) => requestedModel)).toEqual(asked.filter(Boolean).map(() => run.id))
})

test('the first two are asked at once, and a stream holds only the accepted reply', async () => {
  let arrived = 0
  const meet = (text) => async () => {
    arrived += 1
    await until(() => arrived === 2)
    return say(text)
  }
  const { id } = await cascade([meet('Answer: red'), meet('Answer: green'), 'Answer: blue'])
  const { body, headers } = await stage.chat(id, { stream: true })
  const chunks = body.match(/(?<=^data: ){.*/gm).map((data) => JSON.parse(data))
  expect(chunks.map(({ choices }) => choices[0]?.delta.content ?? '').join('')).toBe('Answer: blue')
  expect(headers.get('x-rostrum-decision')).toContain('gave red')
})

test.each(PROTOCOLS)("it takes each step of a %s client's tool loop", async (client) => {
  const run = await cascade([speaking(weatherScript), speaking(weatherScript), 'unused'])
  await runToolLoop(client, stage.rostrum, { model: run.id, stream: true })
  expect(run.asked()).toEqual([2, 2, 0])
})

test("a member that fails is passed over, but the last one's failure is never hidden by an unconfirmed reply", async () => {
  const passed = await cascade([down, 'Answer: 4', 'Answer: 5'])
  expect((await stage.chat(passed.id)).body.model).toBe(passed.models[2])
  const failed = await cascade(['Answer: 3', 'Answer: 4', down])
  expect((await stage.chat(failed.id)).body.error.message).toContain('Incorrect API key')
})

test('constraints take members out of the chain', async () => {
  const local = { local: true }
  const mixed = await cascade([['1', local], '2', ['3', local], '4'], { constraints: { localOnly: true } })
  expect([(await stage.chat(mixed.id)).body.model, mixed.asked()]).toEqual([mixed.models[2], [0, 0, 1, 0]])

  // Each call fits the limit alone, and the last no longer does after the first two.
  const tight = await cascade(['1', '2', ['3', { price: { input: 1, output: 4 } }]])
  const { body, headers } = await stage.chat(tight.id, { max_tokens: 400, constraints: { maxCostUsd: 0.003 } })
  expect([body.model, body.usage.cost, tight.asked()]).toEqual([tight.models[1], 2 * CALL_USD, [1, 1, 0]])
  expect(headers.get('x-rostrum-decision')).toContain('no room')
})

test("a key's budget holds, and a call in flight is billed when the other is refused", async () => {
  const slow = async () => sleep(100, { message: say('1'), usage: { prompt_tokens: 10, completion_tokens: 400 } })
  const run = await cascade([slow, slow, '3'])
  const { key } = await stage.keyWithBudget(0.0006)
  expect((await stage.chat(run.id, { max_tokens: 400 }, { key })).body.error.code).toBe('budget_spent')
  expect((await Promise.all(run.models.map(stage.callsOf))).flat()).toMatchObject([{ status: 'ok', costUsd: 0.00041 }])
})

test("in an agent's episode it goes on only at the step where the two differ, and hands the conversation over", async () => {
  const turnOf = ({ messages }) => messages.filter(({ role }) => role === 'assistant').length
  const thinks = (body) => ({ ...travelAgent(body), reasoning_content: 'private thought' })
  const slips = (body) => (turnOf(body) === 1 ? callTool('prenota_hotel', { id: 'wrong' }) : travelAgent(body))
  const run = await cascade([thinks, slips, travelAgent])
  const { id } = await stage.rostrum.evaluate({ suite: 'viaggi-long', tasks: ['L3'], models: [run.id], repetitions: 1 })
  const [episode] = await stage.rostrum.episodes(id)
  const { status, decisions, calls, costUsd, answer } = await stage.rostrum.call('GET', `/v1/episodes/${episode.id}`)
  expect([status, answer, run.asked()]).toEqual(['passed', undefined, [3, 3, 1]])
  expect(decisions.map(({ chose }) => chose.at(-1))).toEqual(['a', 'c', 'a'])
  expect(costUsd).toBeCloseTo(
    calls.reduce((sum, call) => sum + call.costUsd, 0),
    9,
  )
  expect(run.seen.map((seen) => JSON.stringify(seen().at(-1).body).includes('private thought'))).toEqual([
    true,
    false,
    false,
  ])
})

test('after a crash it pays for no vote again, and an evaluation keeps each answer but for a summary link', async () => {
  let isHeld = true
  const held = async (_body, { response }) =>
    isHeld ? void response.flushHeaders() : { message: say('Answer: 4'), usage }
  const run = await cascade(['Answer: 31337', 'Answer: 1/2', held])
  await stage.rostrum.call('POST', '/v1/suites', {
    id: 'sums',
    questions: [{ id: 'q', question: 'What is 2 + 2?', answer: '4' }],
  })
  const body = { suite: 'sums', models: [run.id], repetitions: 1, share: 'summary' }
  const { id } = await stage.rostrum.call('POST', '/v1/evaluations', body)
  await until(() => run.asked()[2] === 1)
  isHeld = false
  await stage.rostrum.kill()
  await stage.rostrum.start()
  await stage.rostrum.finished(id)
  expect(run.asked()).toEqual([1, 1, 2])

  await stage.rostrum.call('POST', `/v1/evaluations/${id}/extend`, { models: [run.models[0]] })
  const { reportUrl } = await stage.rostrum.finished(id)
  const answers = (await stage.rostrum.episodes(id)).map(({ status, answer }) => [status, answer])
  expect(answers.sort()).toEqual([
    ['failed', '31337'],
    ['passed', '4'],
  ])
  for (const path of ['', '?format=jsonl', '?format=csv']) {
    const response = await fetch(reportUrl + path)
    expect([response.status, (await response.text()).includes('31337')]).toEqual([200, false])
  }
})
