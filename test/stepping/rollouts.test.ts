// Experts, drawn tools and prices, and the export of rewards.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { callTool, callTools, say } from '../support/stand-in.ts'
import { expertly, PRICES, startForTrainers } from '../support/trainer.ts'

const EXPERTS = Object.keys(PRICES)
const EMMA = { suite: 'library', task: 'lend-emma' }
const FRANCE = { suite: 'capitals', task: 'France', experts: EXPERTS }
const ask = (alias) => callTool(alias, { question: 'The capital of France?' })
const namesOf = (tools) => tools.map((tool) => tool.function.name)
const linesOf = (text) => text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []))

let server: Awaited<ReturnType<typeof startForTrainers>>

beforeAll(async () => {
  server = await startForTrainers((body, { response }) => {
    if (body.model !== 'scripted-down') return expertly(body)
    response.writeHead(401).end('{"error": {"message": "Bad key."}}')
  })
})
afterAll(() => server.stop())

/** Opens an episode and plays these turns. Returns its last answer, with its id and its tools. */
async function playAll(body, ...turns) {
  const { id, tools } = await server.open(body)
  let answer = {}
  for (const turn of turns) answer = await server.step(id, turn)
  return { ...answer, id, tools }
}

describe('experts', () => {
  test('are offered under aliases, and metered', async () => {
    const { id, tools, passed, costUsd } = await playAll(FRANCE, ask('expert-2'), say('Answer: Paris'))
    expect(namesOf(tools)).toEqual(['expert-1', 'expert-2', 'call_expert'])
    expect(JSON.stringify(tools)).not.toContain('scripted')
    const { usage } = server.standIn.exchanges.at(-1)
    expect(passed).toBe(true)
    expect(costUsd).toBeCloseTo((usage.prompt_tokens * 10 + usage.completion_tokens * 20) / 1e6, 12)
    const calls = await server.rostrum.all(`/v1/calls?episode=${id}`)
    expect(calls).toMatchObject([{ model: 'scripted-large', role: 'expert', costUsd }])
  })

  test("take over a turn, and see nothing of the policy's own calls or its preferences", async () => {
    const { id, messages } = await server.open({ ...EMMA, experts: EXPERTS, preferences: 'cheapest' })
    expect(messages[0].content).toContain('Keeping the cost low matters most.')
    await server.step(id, callTool('expert-1', { question: 'Secret?' }))
    await server.step(id, callTool('find', { title: 'Emma' }))
    const answer = await server.step(id, callTool('call_expert', { expert: 'expert-2' }))
    expect(answer.messages).toMatchObject([{ role: 'tool' }, { rostrum_expert: 'expert-2' }, { role: 'tool' }])
    const { body } = server.standIn.exchanges.at(-1)
    expect(namesOf(body.tools)).toEqual(['find', 'lend'])
    expect(body.messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'tool'])
    expect(JSON.stringify(body.messages)).not.toMatch(/Secret|expert|cost/)
    expect((await server.step(id, say('Done.'))).passed).toBe(true)
  })

  test('may give the answer that ends the episode, but only when called alone', async () => {
    const handOver = ['call_expert', { expert: 'expert-1' }]
    expect((await playAll(FRANCE, callTools(handOver, handOver))).failedCalls).toHaveLength(2)
    expect(await playAll(FRANCE, callTools(handOver))).toMatchObject({ done: true, passed: true })
  })

  test("that are down never count as the policy's failure", async () => {
    await server.rostrum.call('POST', '/v1/models', { id: 'scripted-down', baseUrl: server.standIn.url })
    const down = { ...FRANCE, experts: ['scripted-down'] }
    expect(await playAll(down, ask('expert-1'), say('Answer: Paris'))).toMatchObject({ status: 'passed' })
    expect(await playAll(down, ask('expert-1'), say('Answer: Lyon'))).toMatchObject({ status: 'error', passed: null })
  })

  test("stay within maxCostUsd, and stand beside Rostrum's own tools", async () => {
    const body = { ...FRANCE, tools: ['code_interpreter'], constraints: { maxCostUsd: 0.05 } }
    const turn = callTools(['expert-2', { question: 'France?' }], ['code_interpreter', { code: 'console.log(6 * 7)' }])
    const { messages } = await playAll(body, turn)
    expect(messages[0].content).toContain('could cost more than is left')
    expect(messages[1].content.trim()).toBe('42')
  })
})

describe('a draw', () => {
  const drawn = { ...FRANCE, tools: ['code_interpreter'], randomTools: true, randomPrices: true }
  const offerOf = ({ tools }) => JSON.stringify(tools).replace(/Mean latency: [^"]*/g, '')

  test('is the same within a group, and differs between groups', async () => {
    const groups = await Promise.all(Array.from({ length: 12 }, (_, seed) => server.open({ ...drawn, seed })))
    expect(offerOf(await server.open({ ...drawn, seed: 3 }))).toBe(offerOf(groups[3]))
    expect(offerOf(await server.open({ ...drawn, seed: 3, group: 'next' }))).not.toBe(offerOf(groups[3]))
    expect(new Set(groups.map(offerOf)).size).toBe(12)
    const subsets = groups.map(({ tools }) => namesOf(tools))
    for (const name of ['expert-2', 'code_interpreter']) {
      expect(new Set(subsets.map((names) => names.includes(name)))).toEqual(new Set([true, false]))
    }
    expect(subsets.every((names) => names.includes('expert-1'))).toBe(true)
  })

  test('sets the prices of the reward, and leaves the ledger true', async () => {
    const ratesOf = (tool) => [...tool.function.description.matchAll(/\$([\d.]+)/g)].map(([, rate]) => Number(rate))
    const offers = await Promise.all(
      [0, 1, 2, 3, 4, 5].map((seed) => server.open({ ...FRANCE, randomPrices: true, seed })),
    )
    const seed = offers.findIndex(({ tools }) => ratesOf(tools[0]).every((rate, at) => rate > ratesOf(tools[1])[at]))
    const body = { ...FRANCE, randomPrices: true, seed }
    const small = await playAll(body, ask('expert-1'), say('Answer: Paris'))
    const large = await playAll(body, ask('expert-2'), say('Answer: Paris'))
    const { usage } = server.standIn.exchanges.at(-1)
    const [input, output] = ratesOf(large.tools[1])
    expect(large.drawnCostUsd).toBeCloseTo((usage.prompt_tokens * input + usage.completion_tokens * output) / 1e6, 9)
    expect(large.costUsd).toBeCloseTo(small.costUsd * 10, 12)
    const rollouts = [{ episode: small.id }, { episode: large.id }]
    const score = await server.rostrum.call('POST', '/v1/rewards', { preferences: { cost: 1 }, rollouts })
    expect(score.rewards).toEqual([0, 1])
  })
})

describe('the export', () => {
  test('scores each group apart, by the preferences that it was told', async () => {
    const body = { ...FRANCE, trainer: 'mine', preferences: { cost: 0.5 } }
    const group = [
      await playAll(body, callTool('expert-1', '{"question'), callTool('nothing', {}), say('Answer: Paris')),
      await playAll(body, callTool('call_expert', { expert: 'expert-2' })),
      await playAll(body, say('Answer: Lyon')),
      await playAll(body, say('')),
    ]
    const alone = await playAll({ ...body, seed: 1 }, say('Answer: Paris'))
    await server.open(body)

    const out = join(server.rostrum.folder, 'rollouts.jsonl')
    const { stdout } = await server.rostrum.cli(['rollouts', 'export', '--trainer', 'mine', '--out', out])
    expect(stdout).toContain('Wrote 5 graded episodes')
    const lines = linesOf(readFileSync(out, 'utf8'))
    expect(lines.map(({ id, group, reward, keep, trainOn }) => [id, group, reward, keep, trainOn])).toEqual([
      [group[0].id, 0, 1.5, true, [6]],
      [group[1].id, 0, 1, true, [2]],
      [group[2].id, 0, 0, true, [2]],
      [group[3].id, 0, 0, false, [2]],
      [alone.id, 1, 0, false, [2]],
    ])
    // The mean is 0.625, and the sample's standard deviation 0.75.
    expect(lines[0].advantage).toBeCloseTo(0.875 / 0.75, 5)
    const best = linesOf(await server.rostrum.call('GET', '/v1/rollouts?trainer=mine&preferences=best'))
    expect(best.map(({ reward }) => reward)).toEqual([1, 1, 0, 0, 0])

    expect((await server.rostrum.cli(['rollouts', 'remove', 'mine'])).stdout).toContain('Removed 5')
    expect((await server.rostrum.request('GET', `/v1/episodes/${alone.id}`)).status).toBe(404)
  })

  test('gives an unknown cost as null, and a free episode as 0', async () => {
    await server.rostrum.call('POST', '/v1/models', { id: 'unpriced', baseUrl: server.standIn.url })
    const body = { ...FRANCE, trainer: 'unpriced', experts: ['unpriced'] }
    await playAll(body, ask('expert-1'), say('Answer: Paris'))
    await playAll(body, say('Answer: Paris'))
    const lines = linesOf(await server.rostrum.call('GET', '/v1/rollouts?trainer=unpriced'))
    expect(lines.map(({ costUsd }) => costUsd)).toEqual([null, 0])
  })

  test("takes an evaluation's episodes, a group for each task", async () => {
    const models = ['baseline/reference', 'baseline/idle']
    const { id } = await server.rostrum.evaluate({ suite: 'capitals', models, repetitions: 1 })
    const lines = linesOf(await server.rostrum.call('GET', `/v1/rollouts?evaluation=${id}`))
    expect(new Set(lines.map(({ group }) => group)).size).toBe(4)
    expect(lines.filter(({ advantage }) => advantage > 0).map(({ model }) => model)).toEqual(Array(4).fill(models[0]))
    for (const query of [`evaluation=${id}&trainer=a`, 'model=a', 'preferences=dearest', 'preferences={']) {
      expect((await server.rostrum.request('GET', `/v1/rollouts?${query}`)).status).toBe(400)
    }
  })
})
