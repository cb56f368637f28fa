import { Pool } from 'undici'

export interface Target {
  /** The base URL, with its /v1. */
  url: string
  headers: Record<string, string>
}

export interface Measures {
  requestsPerSecond: number
  p50: number
  p99: number
  /** Null if it could not stream. */
  firstToken: number | null
}

const CONNECTIONS = 50
const WARM_UP_MS = 3000
const LOAD_MS = 10_000
const SAMPLES = 1000

const percentile = (sorted: number[], share: number): number =>
  sorted[Math.floor(share * (sorted.length - 1))] ?? Number.NaN

/** Requests a second under load; then, one request at a time, milliseconds to a whole reply and to a stream's first token. */
export async function measureProxy({ url, headers }: Target): Promise<Measures> {
  const pool = new Pool(new URL(url).origin, { connections: CONNECTIONS })

  async function ask(stream: boolean): Promise<number> {
    const start = performance.now()
    const body = JSON.stringify({ model: 'instant', messages: [{ role: 'user', content: 'Say hello.' }], stream })
    const response = await pool.request({
      method: 'POST',
      path: '/v1/chat/completions',
      headers: { 'content-type': 'application/json', ...headers },
      body,
    })
    let text = ''
    let firstToken: number | undefined
    for await (const chunk of response.body) {
      text += chunk
      if (text.includes('Hello.')) firstToken ??= performance.now()
    }
    if (firstToken === undefined) throw new Error(`${url} answered ${response.statusCode}: ${text.slice(0, 300)}`)
    return (stream ? firstToken : performance.now()) - start
  }

  async function load(ms: number): Promise<number> {
    const start = performance.now()
    let answered = 0
    const keepAsking = async (): Promise<void> => {
      for (; performance.now() - start < ms; answered++) await ask(false)
    }
    await Promise.all(Array.from({ length: CONNECTIONS }, keepAsking))
    return (1000 * answered) / (performance.now() - start)
  }

  async function sample(stream: boolean): Promise<number[]> {
    const times: number[] = []
    while (times.length < SAMPLES) times.push(await ask(stream))
    return times.sort((a, b) => a - b)
  }

  await load(WARM_UP_MS)
  const requestsPerSecond = await load(LOAD_MS)
  const whole = await sample(false)
  const streamed = await sample(true).catch((error: Error) => console.log(`Streaming failed: ${error.message}`))
  await pool.close()
  return {
    requestsPerSecond,
    p50: percentile(whole, 0.5),
    p99: percentile(whole, 0.99),
    firstToken: streamed ? percentile(streamed, 0.5) : null,
  }
}
