import { afterAll, beforeAll, expect, test } from 'vitest'
import { seededRandom } from '../../src/core/random.ts'
import { startRostrum, until } from '../support/server.ts'
import { callTool, say, startStandIn } from '../support/stand-in.ts'
import { travellers } from '../support/travellers.ts'

/** Set it to a few hundred for a storm of many thousand calls. */
const REPETITIONS = Number(process.env.STORM_REPETITIONS ?? 8)
const LONGEST_MS = 120_000 + REPETITIONS * 4000

const price = { input: 1, output: 2 }
const scripts = new Map()
let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>
let solve: Awaited<ReturnType<typeof travellers>>

beforeAll(async () => {
  rostrum = await startRostrum()
  standIn = await startStandIn((body, wire) => scripts.get(body.model)(body, wire))
  solve = await travellers()
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

async function evaluate(id, script, settings = {}, fields = {}) {
  scripts.set(id, script)
  await rostrum.call('POST', '/v1/models', { id, baseUrl: standIn.url, price, ...settings })
  const begun = await rostrum.call('POST', '/v1/evaluations', {
    suite: 'viaggi-long',
    models: [id],
    repetitions: 1,
    ...fields,
  })
  const look = () => rostrum.call('GET', `/v1/evaluations/${begun.id}`)
  await until(async () => (await look()).status !== 'running', LONGEST_MS)
  const evaluation = await look()
  const seen = standIn.exchanges.filter(({ body }) => body.model === id)
  return { ...evaluation, row: evaluation.leaderboard[0], episodes: await rostrum.episodes(evaluation.id), seen }
}

// Those with a reply in them would end the episode, and fail it, if they were taken at their word.
const FAULTS = [
  (response) => response.writeHead(429, { 'retry-after': '0' }).end(),
  (response) => response.writeHead(502).end('<html>Bad gateway</html>'),
  (response) => response.socket.resetAndDestroy(),
  (_stalled) => {},
  (response) => response.end('{"error":{"code":503}}'),
  (response) => response.write('{"choices":[{"message":{"content":"Fat', () => response.destroy()),
  (response) => response.end('data: {"choices":[{"delta":{"content":"Fatto."}}]}\n\n'),
  (response) => response.end('{"choices":[{"message":{"content":"Fatto."},"finish_reason":"error"}]}'),
]

test(
  'faults on three calls in ten change no score, and every attempt that was worked on is in the ledger',
  async () => {
    const random = seededRandom(1)
    const dealt = FAULTS.map(() => 0)
    function stormy(body, { response }) {
      if (random() >= 0.3) return solve(body)
      const fault = Math.floor(random() * FAULTS.length)
      dealt[fault]++
      FAULTS[fault](response)
    }
    const { id, row, costUsd } = await evaluate(
      'stormy',
      stormy,
      { timeoutSeconds: 1 },
      { repetitions: REPETITIONS, concurrency: 48 },
    )
    expect(row).toMatchObject({ mean: 1, graded: 6 * REPETITIONS, errors: 0 })
    expect(Math.min(...dealt)).toBeGreaterThan(0)

    const calls = await rostrum.all(`/v1/calls?evaluation=${id}`)
    const [, , , stalled, , ...brokenOff] = dealt
    const unfinished = brokenOff.reduce((total, count) => total + count)
    const failed = calls.filter(({ status }) => status === 'failed')
    expect(failed.length).toBeGreaterThanOrEqual(stalled + unfinished)
    // On a busy machine any call may time out, and is then billed. Of the prompt failures, only these may be.
    expect(failed.filter(({ latencyMs }) => latencyMs < 900).length).toBeLessThanOrEqual(unfinished)
    const sum = (rows) => rows.reduce((total, call) => total + call.costUsd, 0)
    expect(costUsd).toBeCloseTo(sum(calls), 9)
    expect(row.costPerRunUsd * REPETITIONS).toBeCloseTo(sum(calls.filter(({ status }) => status === 'ok')), 6)
  },
  LONGEST_MS,
)

test('a server that refuses connections ends its episodes as errors, with advice', async () => {
  const gone = await startStandIn(() => say('ok'))
  gone.close()
  const { row, episodes } = await evaluate('gone', undefined, { baseUrl: gone.url })
  expect(row).toMatchObject({ mean: null, errors: 6 })
  expect(episodes[0].diagnosis.text).toMatch(new RegExp(`cannot be reached at ${gone.url}.*Start its server`))
})

test('a broken or rejected call gets a tool error, and reasoning state goes back as it came', async () => {
  const state = { reasoning_content: 'hm', extra_content: { google: { thought_signature: 's' } } }
  function clumsy({ messages }, { response }) {
    if (messages.length === 2) return { ...callTool('cerca_voli', '{"da":'), ...state }
    if (messages.length > 4) return say('<think>Give up.</think>No.')
    response
      .writeHead(400)
      .end('{"error":{"code":"tool_use_failed","message":"Not a call.","failed_generation":"voli("}}')
  }
  const { id, row, seen } = await evaluate('clumsy', clumsy, {}, { tasks: ['L1'] })
  expect(row).toMatchObject({ mean: 0, errors: 0 })
  expect(seen.at(-1).body.messages.slice(2)).toMatchObject([
    { ...state, tool_calls: [{ function: { name: 'cerca_voli', arguments: '{}' } }] },
    { role: 'tool', content: expect.stringContaining('La chiamata non è valida') },
    { tool_calls: [{ function: { arguments: '{}' } }] },
    { role: 'tool', content: expect.stringContaining('La chiamata non è valida') },
  ])
  expect(await rostrum.all(`/v1/calls?evaluation=${id}`)).toHaveLength(3)
  const [episode] = await rostrum.episodes(id)
  const { failedCalls } = await rostrum.call('GET', `/v1/episodes/${episode.id}`)
  expect(failedCalls).toMatchObject([
    { problem: 'The arguments are not a valid JSON object.' },
    { problem: 'Not a call.' },
  ])
})

test('a prompt count that stops growing is a warning, and a refused prompt stops a local model', async () => {
  const counting = (count) => (body) => ({
    message: solve(body),
    usage: { prompt_tokens: count(body), completion_tokens: 9 },
  })
  const warns = async (id, count) => {
    const { reportUrl } = await evaluate(id, counting(count), { local: true })
    return (await rostrum.call('GET', reportUrl)).includes('may have cut the prompt')
  }
  expect(await warns('cramped', () => 1024)).toBe(true)
  expect(await warns('roomy', ({ messages }) => 1024 + 200 * messages.length)).toBe(false)

  const refuse = (_, { response }) =>
    void response.writeHead(400).end('{"error":"the request exceeds the available context size"}')
  const { row, episodes, seen } = await evaluate('tight', refuse, { local: true }, { concurrency: 1 })
  expect([row.errors, seen.length]).toEqual([6, 1])
  expect(episodes[0].diagnosis.text).toContain('--ctx-size')
})
