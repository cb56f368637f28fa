// The proxy, under a key's budget and with every call written durably before it leaves, beside Portkey's gateway and LiteLLM.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { cleanEnv, startRostrum, tempFolder, until } from '../test/support/server.ts'
import { startEndpoint } from './speed/endpoint.ts'
import { registerModels } from './speed/evaluate.ts'
import { isolate, PEERS, PEERS_NODE } from './speed/isolate.ts'
import { type Measures, measureProxy, type Target } from './speed/load.ts'
import { measureProtocols } from './speed/protocols.ts'
import { inRounds } from './speed/rounds.ts'
import { verdict } from './verdict.ts'

isolate()
const folder = tempFolder()
const endpoint = await startEndpoint()
const direct = await measureProxy({ url: endpoint.url, headers: {} })
console.log(`${'no proxy'.padEnd(22)}${direct.requestsPerSecond.toFixed(0).padStart(6)} requests a second`)

function show(name: string, measures: Measures): void {
  const added = (of: 'p50' | 'p99' | 'firstToken'): string =>
    measures[of] === null ? 'n/a' : `${(measures[of] - (direct[of] ?? 0)).toFixed(1)} ms`
  const rate = `${measures.requestsPerSecond.toFixed(0).padStart(6)} requests a second`
  console.log(
    `${name.padEnd(22)}${rate}; adds ${added('p50')} at p50, ${added('p99')} at p99, ${added('firstToken')} to the first token`,
  )
}

/** Any port is free in this namespace, which holds only the benchmark's own processes. */
async function measurePeer(port: number, command: string[], headers: Target['headers']): Promise<Measures> {
  const [program = '', ...args] = command
  const env = cleanEnv({ HOME: folder, NODE_ENV: 'production', LITELLM_LOCAL_MODEL_COST_MAP: 'True' })
  const peer = spawn(program, args, { cwd: folder, env, stdio: 'ignore' })
  try {
    await until(() => fetch(`http://127.0.0.1:${port}/`).catch(() => false))
    return await measureProxy({ url: `http://127.0.0.1:${port}/v1`, headers })
  } finally {
    if (peer.kill('SIGKILL')) await once(peer, 'exit')
  }
}

async function measureRostrum(limits: object): Promise<Measures> {
  const rostrum = await startRostrum()
  try {
    await registerModels(rostrum, endpoint)
    const { key } = await rostrum.call('POST', '/v1/keys', { name: 'bench', scopes: ['chat'], ...limits })
    await endpoint.traffic()
    const measures = await measureProxy({ url: `${rostrum.url}/v1`, headers: { authorization: `Bearer ${key}` } })
    const [{ calls }] = await rostrum.all('/v1/usage')
    if (calls !== (await endpoint.traffic()).calls) throw new Error('The ledger does not hold every call.')
    return measures
  } finally {
    await rostrum.stop()
  }
}

const gateway = [
  PEERS_NODE,
  `${PEERS}/node_modules/@portkey-ai/gateway/build/start-server.js`,
  '--port=9001',
  '--headless',
]
const throughGateway = {
  authorization: 'Bearer bench',
  'x-portkey-provider': 'openai',
  'x-portkey-custom-host': endpoint.url,
}

const model = {
  model_name: 'instant',
  litellm_params: { model: 'openai/instant', api_base: endpoint.url, api_key: 'bench' },
}
writeFileSync(
  join(folder, 'litellm.yaml'),
  JSON.stringify({ model_list: [model], general_settings: { master_key: 'sk-bench-master-key' } }),
)
const litellm = [
  `${PEERS}/.cache/litellm/bin/litellm`,
  '--config',
  'litellm.yaml',
  '--host',
  '127.0.0.1',
  '--port',
  '9002',
]

const contenders = {
  Rostrum: () => measureRostrum({ budgetUsd: 1000 }),
  Portkey: () => measurePeer(9001, gateway, throughGateway),
}
const results = {
  ...(await inRounds(contenders, ({ requestsPerSecond }) => requestsPerSecond)),
  'Rostrum, no budget': await measureRostrum({}),
  LiteLLM: await measurePeer(9002, litellm, { authorization: 'Bearer sk-bench-master-key' }),
}
for (const [name, measures] of Object.entries(results)) show(name, measures)

const ratio = results.Rostrum.requestsPerSecond / results.Portkey.requestsPerSecond
verdict("Rostrum's requests a second over Portkey's", ratio.toFixed(2), 'at least 1.2', ratio >= 1.2)

for (const [size, tools] of Object.entries({ 'one question': 0, 'ten tools and ten calls': 10 })) {
  const rows = await measureProtocols(endpoint, tools)
  console.log(`\nThe Worker's CPU time for a request with ${size}`)
  for (const { name, cpuMs, ratio } of rows)
    console.log(`${name.padEnd(44)}${cpuMs.toFixed(2)} ms  ${ratio.toFixed(2)}`)
  const worst = Math.max(
    ...rows.filter(({ isTranslated, isKept }) => isTranslated && !isKept).map(({ ratio }) => ratio),
  )
  verdict(`The dearest translation over a plain request, with ${size}`, worst.toFixed(2), 'at most 1.25', worst <= 1.25)
}
endpoint.stop()
rmSync(folder, { recursive: true })
