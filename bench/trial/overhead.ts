// The proxy's rate with a trial and named episodes, beside its rate without, on one server and under a key's budget.
import { Pool } from 'undici'
import { quantile } from '../../src/scoring/statistics.ts'
import { startRostrum } from '../../test/support/server.ts'
import { startEndpoint } from '../speed/endpoint.ts'
import { registerModels, TURNS } from '../speed/evaluate.ts'
import { timed, verdict } from '../verdict.ts'

const CONNECTIONS = 50
const REQUESTS = 3000
const ROUNDS = 11

interface Load {
  model: string
  /** The requests in each named episode. */
  turns?: number
  record?: true
}

const LOADS: Record<string, Load> = {
  'No trial and no episodes': { model: 'instant' },
  'A trial, and episodes of three requests': { model: 'trial', turns: TURNS },
  'A trial, and episodes of one request': { model: 'trial', turns: 1 },
  'A trial, episodes of three requests, and recording': { model: 'trial', turns: TURNS, record: true },
}

export async function measureOverhead(): Promise<void> {
  const [endpoint, rostrum] = [await startEndpoint(), await startRostrum()]
  const pool = new Pool(rostrum.url, { connections: CONNECTIONS })
  await registerModels(rostrum, endpoint)
  const post = (path: string, body: object) => rostrum.call('POST', path, body)
  await post('/v1/models', { id: 'other', model: 'instant', baseUrl: endpoint.url, price: { input: 0.1, output: 0.4 } })
  await post('/v1/models', { id: 'trial', kind: 'trial', control: 'instant', candidate: 'other', share: 0.5 })
  const newKey = (record: boolean) => post('/v1/keys', { name: 'bench', scopes: ['chat'], budgetUsd: 1000, record })
  const keys = [await newKey(false), await newKey(true)]
  let episodes = 0

  /** The time includes that of writing every row to D1. */
  async function rateOf({ model, turns, record }: Load, requests = REQUESTS): Promise<number> {
    const body = JSON.stringify({ model, messages: [{ role: 'user', content: 'Say hello.' }] })
    async function keepAsking(): Promise<void> {
      const headers: Record<string, string> = { authorization: `Bearer ${keys[Number(record ?? false)].key}` }
      for (let sent = 0; sent < requests / CONNECTIONS; sent++) {
        if (turns && sent % turns === 0) headers['x-rostrum-episode'] = `episode ${++episodes}`
        const response = await pool.request({ method: 'POST', path: '/v1/chat/completions', headers, body })
        const text = await response.body.text()
        if (response.statusCode !== 200) throw new Error(text)
      }
    }
    const { ms } = await timed(() =>
      Promise.all(Array.from({ length: CONNECTIONS }, keepAsking)).then(() => rostrum.all('/v1/usage')),
    )
    return (1000 * requests) / ms
  }

  const rounds: number[][] = []
  for (let round = 0; round <= ROUNDS; round++) {
    const rates: number[] = []
    for (const load of Object.values(LOADS)) {
      // Its models have left the cache while the other loads ran, which under steady traffic they never do.
      await rateOf(load, TURNS * CONNECTIONS)
      rates.push(await rateOf(load))
    }
    if (round > 0) rounds.push(rates)
  }
  const { arms } = (await rostrum.call('GET', '/v1/models/trial')).trial
  if (arms[0].episodes + arms[1].episodes !== episodes) throw new Error('The trial does not hold every episode.')
  const middle = (of: (rates: number[]) => number): number => quantile(Float64Array.from(rounds, of).sort(), 0.5)
  for (const [index, [name, { turns, record }]] of Object.entries(LOADS).entries()) {
    const ratio = middle((rates) => rates[index] / rates[0])
    const text = `${middle((rates) => rates[index]).toFixed(0)} requests a second, ${ratio.toFixed(2)} of the plain rate`
    if (turns && !record) verdict(name, text, 'at least 0.8', ratio >= 0.8)
    else console.log(`        ${name}: ${text}`)
  }
  await pool.close()
  await rostrum.stop()
  endpoint.stop()
}
