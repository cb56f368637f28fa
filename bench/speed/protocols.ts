// The CPU time that the Worker spends on a request, for each way of translating it.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { Pool } from 'undici'
import { startRostrum } from '../../test/support/server.ts'
import type { Endpoint } from './endpoint.ts'

const CONNECTIONS = 50
const ROUNDS = 7
const REQUESTS = 1500

/** The unit of a process's times in /proc. */
const TICK_MS = 10

export interface ProtocolRow {
  name: string
  isTranslated: boolean
  /** Whether the server also keeps the reply, which is work that no chat request asks for. */
  isKept: boolean
  /** The middle of several rounds, and its ratio to the plain request of the same round. */
  cpuMs: number
  ratio: number
}

const PATHS = { chat: '/v1/chat/completions', responses: '/v1/responses', messages: '/v1/messages' }
type Protocol = keyof typeof PATHS

const SYSTEM = 'You are a travel agent. Answer briefly, and book nothing unasked. '.repeat(10)
const RESULT = JSON.stringify(
  Array.from({ length: 5 }, (_, id) => ({ id, from: 'Milano', to: 'Roma', price: 80 + id })),
)
const schema = { type: 'object', properties: { from: { type: 'string' }, to: { type: 'string' } }, required: ['from'] }
const input = { from: 'Milano', to: 'Roma' }
const description = 'Finds flights between two cities.'
const question = { role: 'user', content: 'Say hello.' }

/** One question, or an agent's request with this many tools, each of which has been called once. */
function bodyOf(client: Protocol, tools: number): object {
  const names = Array.from({ length: tools }, (_, index) => `find_${index}`)
  const written = JSON.stringify(input)
  if (client === 'chat') {
    const turns = names.flatMap((name) => [
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id: name, type: 'function', function: { name, arguments: written } }],
      },
      { role: 'tool', tool_call_id: name, content: RESULT },
    ])
    const offered = names.map((name) => ({ type: 'function', function: { name, description, parameters: schema } }))
    return tools
      ? { messages: [{ role: 'system', content: SYSTEM }, question, ...turns], tools: offered }
      : { messages: [question] }
  }
  if (client === 'responses') {
    const turns = names.flatMap((name) => [
      { type: 'function_call', call_id: name, name, arguments: written },
      { type: 'function_call_output', call_id: name, output: RESULT },
    ])
    const offered = names.map((name) => ({ type: 'function', name, description, parameters: schema }))
    return { input: [question, ...turns], ...(tools && { instructions: SYSTEM, tools: offered }) }
  }
  const turns = names.flatMap((name) => [
    { role: 'assistant', content: [{ type: 'tool_use', id: name, name, input }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: name, content: RESULT }] },
  ])
  const offered = names.map((name) => ({ name, description, input_schema: schema }))
  return { max_tokens: 1000, messages: [question, ...turns], ...(tools && { system: SYSTEM, tools: offered }) }
}

const CASES: { client: Protocol; model: Protocol; store?: boolean }[] = [
  { client: 'chat', model: 'chat' },
  { client: 'responses', model: 'chat', store: false },
  { client: 'messages', model: 'chat' },
  { client: 'chat', model: 'responses' },
  { client: 'chat', model: 'messages' },
  { client: 'responses', model: 'messages', store: false },
  { client: 'messages', model: 'responses' },
  { client: 'responses', model: 'responses', store: false },
  { client: 'messages', model: 'messages' },
  { client: 'responses', model: 'chat', store: true },
]

const middle = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN

/** Cases take turns on one server, so that a machine whose speed drifts slows them all alike. */
export async function measureProtocols(endpoint: Endpoint, tools: number): Promise<ProtocolRow[]> {
  const rostrum = await startRostrum()
  const pool = new Pool(rostrum.url, { connections: CONNECTIONS })
  const pid = execFileSync('pgrep', ['-P', String(rostrum.pid), 'workerd'], { encoding: 'utf8' }).trim()
  const { key } = await rostrum.call('POST', '/v1/keys', { name: 'bench', scopes: ['chat'] })

  function cpuMs(): number {
    const [user = '', system = ''] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13)
    return (Number(user) + Number(system)) * TICK_MS
  }

  async function measure({ client, model, store }: (typeof CASES)[number]): Promise<number> {
    const body = JSON.stringify({ model: `hello-${model}`, store, ...bodyOf(client, tools) })
    const request = { method: 'POST' as const, path: PATHS[client], headers: { authorization: `Bearer ${key}` }, body }
    const before = cpuMs()
    let left = REQUESTS
    async function keepAsking(): Promise<void> {
      while (left-- > 0) {
        const text = await (await pool.request(request)).body.text()
        if (!text.includes('Hello.')) throw new Error(`${PATHS[client]} answered ${text.slice(0, 300)}`)
      }
    }
    await Promise.all(Array.from({ length: CONNECTIONS }, keepAsking))
    return (cpuMs() - before) / REQUESTS
  }

  try {
    for (const protocol of Object.keys(PATHS)) {
      const price = { input: 1, output: 4 }
      await rostrum.call('POST', '/v1/models', { id: `hello-${protocol}`, baseUrl: endpoint.url, protocol, price })
    }
    const rounds: number[][] = []
    // The first round only warms the code up.
    for (let round = 0; round <= ROUNDS; round++) {
      const times: number[] = []
      for (const each of CASES) times.push(await measure(each))
      if (round > 0) rounds.push(times)
    }
    return CASES.map(({ client, model, store = false }, index) => ({
      name: `${client} client${store ? ' that stores' : ''}, ${model} model`,
      isTranslated: client !== model,
      isKept: store,
      cpuMs: middle(rounds.map((times) => times[index] ?? 0)),
      ratio: middle(rounds.map((times) => (times[index] ?? 0) / (times[0] ?? 0))),
    }))
  } finally {
    await pool.close()
    await rostrum.stop()
  }
}
