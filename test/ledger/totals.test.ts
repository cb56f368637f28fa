// Daily totals, budgets by period, and the database's size.
import { afterAll, beforeAll, expect, test } from 'vitest'
import { openDatabase } from '../../src/cli/server/database.ts'
import { migrateFolder } from '../../src/cli/server/migrate.ts'
import { seededRandom } from '../../src/core/random.ts'
import { messages } from '../support/scripted.ts'
import { startRostrum, tempFolder } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'

const DAY_MS = 86_400_000
const START = Date.UTC(2026, 0, 29)
const random = seededRandom(4)
const pick = (items) => items[Math.floor(random() * items.length)]
let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>

const insert = (id, createdAt, fields) => ({
  sql: `insert into calls (id, createdAt, role, path, status, latencyMs, repairs, model, key, evaluation, job, request, cost, outputTokens, inputTokens)
    values (?, ?, 'agent', '', 'ok', 1, '[]', ?, ?, ?, ?, ?, ?, ?, ?)`,
  params: [
    id,
    createdAt,
    ...['model', 'key', 'evaluation', 'job', 'request', 'cost', 'tokens', 'tokens'].map((name) => fields[name] ?? null),
  ],
})

beforeAll(async () => {
  const folder = tempFolder()
  await migrateFolder(folder)
  const rows = Array.from({ length: 600 }, (_, index) =>
    insert(`call_${1000 + index}`, START + pick([0, 1, 2, 3, 4]) * DAY_MS + pick([0, 1, DAY_MS / 2, DAY_MS - 1]), {
      ...{ model: pick(['a', 'b']), key: pick([null, 'key_old']), evaluation: pick([null, 'ev_1', 'ev_2']) },
      ...{
        job: pick([null, 'job_1']),
        request: pick(['req_1', 'req_2']),
        tokens: pick([null, 7]),
        cost: pick([null, 0, 1234]),
      },
    }),
  )
  const db = openDatabase(folder)
  await db
    .batch([
      { sql: `insert into keys (id, name, hash, scopes, createdAt) values ('key_old', 'old', 'x', '["chat"]', 1)` },
      ...rows,
      { sql: `insert or replace into calls select * from calls where id glob '*3'` },
      { sql: `update calls set cost = 99, model = 'c' where id glob '*1'` },
      { sql: `delete from calls where id glob '*2' or (model = 'c' and evaluation = 'ev_2')` },
    ])
    .finally(db.close)
  rostrum = await startRostrum({ folder, env: { ROSTRUM_DATABASE_LIMIT_MB: '0.4' } })
  standIn = await startStandIn(() => ({ message: say('Hi.'), usage: { prompt_tokens: 1, completion_tokens: 100 } }))
})

afterAll(async () => {
  standIn.close()
  await rostrum.stop()
})

const GROUPS = {
  model: ({ model }) => model,
  key: ({ key }) => key ?? 'admin',
  day: ({ createdAt }) => createdAt.slice(0, 10),
  evaluation: ({ evaluation }) => evaluation ?? 'none',
}

test.each([
  ...[
    '',
    'key=admin',
    'key=old&model=a',
    'evaluation=ev_2',
    'evaluation=',
    'job=job_1',
    'request=req_1&since=2026-01-30',
  ],
  ...['since=2026-01-30&until=2026-02-01', 'since=2026-01-29T12:00:00Z&until=2026-02-01T12:00:00Z&key=admin'],
  ...[
    'since=2026-01-30T00:00:00.001Z&until=2026-01-30T23:59:59.999Z',
    'until=2026-01-30T12:00:00%2B02:00',
    'since=2026-02-02&until=2026-01-30',
  ],
])('usage equals the sum of the rows, after inserts, replacements, updates and deletions: %s', async (filter) => {
  const rows = await rostrum.all(`/v1/calls?${filter}`)
  for (const [by, groupOf] of Object.entries(GROUPS)) {
    const expected = [...new Set(rows.map(groupOf))].sort().map((group) => {
      const own = rows.filter((row) => groupOf(row) === group)
      const costs = own.flatMap(({ costUsd }) => (costUsd === null ? [] : Math.round(costUsd * 1e9)))
      return {
        ...{ group, calls: own.length, unknownCalls: own.length - costs.length },
        outputTokens: own.reduce((sum, row) => sum + row.outputTokens, 0),
        costUsd: costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) / 1e9 : null,
      }
    })
    expect(await rostrum.all(`/v1/usage?by=${by}&${filter}`)).toMatchObject(expected)
  }
})

test("a budget for a period counts only that period's calls, and says when it starts again", async () => {
  await rostrum.call('POST', '/v1/models', { id: 'dear', baseUrl: standIn.url, price: { input: 0, output: 1000 } })
  const { stdout } = await rostrum.cli(['keys', 'add', 'daily', '--budget', '0.25', '--budget-period', 'day', '--json'])
  const { id, key, budgetResetsAt } = JSON.parse(stdout)
  await rostrum.kill()
  const db = openDatabase(rostrum.folder)
  await db
    .batch([insert('call_long_ago', Date.now() - 40 * DAY_MS, { model: 'dear', key: id, cost: 5e9 })])
    .finally(db.close)
  await rostrum.start()

  const chat = () =>
    rostrum.request('POST', '/v1/chat/completions', { model: 'dear', messages, max_tokens: 100 }, { key })
  const replies = [await chat(), await chat(), await chat()]
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 402])
  expect(replies[2].body.error.message).toContain(`starts again at ${budgetResetsAt}`)
  const change = (fields) => rostrum.call('PATCH', `/v1/keys/${id}`, fields)
  expect(await change({ budgetPeriod: 'month', budgetUsd: 1 })).toMatchObject({ spentUsd: 0.2 })
  expect((await chat()).status).toBe(200)
  expect((await rostrum.cli(['keys'])).stdout).toMatch(/\$0.30 +\$1.00 a month/)
  expect(await change({ budgetPeriod: null })).toMatchObject({ spentUsd: 5.3, budgetResetsAt: null })
  expect((await chat()).status).toBe(402)
})

test("the server reports its database's size, and everyday commands warn before it is full", async () => {
  const { databaseBytes, limitBytes, warning } = await rostrum.call('GET', '/v1/storage')
  expect([databaseBytes > 280_000, limitBytes, warning]).toEqual([
    true,
    400_000,
    expect.stringContaining('takes no write'),
  ])
  expect((await rostrum.cli(['usage'])).stderr).toContain(warning)
})
