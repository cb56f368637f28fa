// How the ledger's work spreads over its objects, how its sums scale, and how much room its rows take.
import { rmSync } from 'node:fs'
import { openDatabase } from '../src/cli/server/database.ts'
import { migrateFolder } from '../src/cli/server/migrate.ts'
import { startGuardedRostrum } from '../test/support/guarded-server.ts'
import { startRostrum, tempFolder } from '../test/support/server.ts'
import { startEndpoint } from './speed/endpoint.ts'
import { registerModels, TURNS, timeEvaluation } from './speed/evaluate.ts'
import { timed, verdict } from './verdict.ts'

const KEYS = 100
const CALLS_A_KEY = 100
const SEED_BATCH = 50_000
const READS = 31

const endpoint = await startEndpoint()
type Rostrum = Awaited<ReturnType<typeof startRostrum>>

async function chat(rostrum: Rostrum, key: string, calls: number): Promise<void> {
  const body = { model: 'instant', messages: [{ role: 'user', content: 'Say hello.' }] }
  for (let made = 0; made < calls; made++) await rostrum.call('POST', '/v1/chat/completions', body, { key })
}

/** The requests of opening each account, and of one reader at the end, are counted too. */
async function measureSpread(): Promise<void> {
  const folder = tempFolder()
  const rostrum = await startGuardedRostrum(folder)
  const bytes = async (): Promise<number> => (await rostrum.call('GET', '/v1/storage')).databaseBytes
  try {
    await registerModels(rostrum, endpoint)
    const addKey = (): Promise<{ key: string }> =>
      rostrum.call('POST', '/v1/keys', { name: 'bench', scopes: ['chat'], budgetUsd: 100 })
    const keys = await Promise.all(Array.from({ length: KEYS }, addKey))
    const empty = await bytes()
    await Promise.all(keys.map(({ key }) => chat(rostrum, key, CALLS_A_KEY)))
    const [{ calls }] = await rostrum.all('/v1/usage')
    if (calls !== KEYS * CALLS_A_KEY) throw new Error('The ledger does not hold every call.')

    const { ledger: directory, ...accounts }: Record<string, number> = await rostrum.call('GET', '/guard/ledger')
    const counts = [directory ?? 0, ...Object.values(accounts)]
    const total = counts.reduce((sum, count) => sum + count)
    console.log(
      `${calls} calls of ${KEYS} keys made ${total} requests to the ledger, ${directory} of them to its directory.`,
    )
    const share = Math.max(...counts) / total
    verdict("The busiest object's share", `${(100 * share).toFixed(1)}%`, 'at most 5%', share <= 0.05)

    const withCalls = await bytes()
    const episodes = 500
    await timeEvaluation(rostrum, 'instant', episodes, 16)
    await rostrum.all('/v1/usage')
    const [ofCall, ofEpisode] = [(withCalls - empty) / calls, ((await bytes()) - withCalls) / episodes].map(Math.round)
    console.log(
      `A proxied call takes ${ofCall} bytes of D1, and an episode of ${TURNS} turns ${ofEpisode} with its transcript and calls.`,
    )
  } finally {
    await rostrum.stop()
    rmSync(folder, { recursive: true })
  }
}

/** Generated rows of 30 days, 5 models and 20 keys. */
async function seeded(rows: number): Promise<Rostrum> {
  const folder = tempFolder()
  await migrateFolder(folder)
  const db = openDatabase(folder)
  const sql = `with recursive numbers(n) as (select ?1 union all select n + 1 from numbers where n < ?2)
    insert into calls (id, createdAt, "key", model, role, path, status, inputTokens, outputTokens, cost, latencyMs, repairs)
    select printf('call_%09d', n), cast(?3 + n * ?4 as integer), 'key_' || (n % 20), 'model-' || (n / 20 % 5), 'agent', 'request', 'ok',
      100, 50, 300000, 800, '[]' from numbers`
  const [start, step] = [Date.UTC(2026, 0, 1), (30 * 86_400_000) / rows]
  for (let from = 0; from < rows; from += SEED_BATCH)
    await db.batch([{ sql, params: [from, from + SEED_BATCH - 1, start, step] }])
  await db.close()
  return startRostrum({ folder })
}

async function measureUsage(): Promise<void> {
  const sizes = [100_000, 1_000_000]
  const servers: Rostrum[] = []
  try {
    for (const rows of sizes) servers.push(await seeded(rows))
    const times: number[][] = sizes.map(() => [])
    for (let read = 0; read < READS; read++) {
      for (const [index, rostrum] of servers.entries()) {
        const { value, ms } = await timed(() => rostrum.all('/v1/usage'))
        if (value.reduce((sum, { calls }) => sum + calls, 0) !== sizes[index]) throw new Error('The totals lack rows.')
        times[index]?.push(ms)
      }
    }
    const [small = 0, large = 0] = times.map((own) => own.sort((a, b) => a - b)[Math.floor(READS / 2)])
    console.log(`/v1/usage takes ${small.toFixed(1)} ms over 100,000 rows, and ${large.toFixed(1)} ms over a million.`)
    verdict('The larger over the smaller', (large / small).toFixed(2), 'at most 2', large <= 2 * small)
  } finally {
    for (const rostrum of servers) await rostrum.stop()
  }
}

await measureSpread()
await measureUsage()
endpoint.stop()
