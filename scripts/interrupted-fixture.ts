// Writes the data folder of a release that was killed with calls in flight and rows unsent, for later releases to open.
// usage: npx tsx scripts/interrupted-fixture.ts NAME [THAT_RELEASE/bin/rostrum.js]
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { startRostrum, until } from '../test/support/server.ts'
import { say, startStandIn } from '../test/support/stand-in.ts'

const [name, bin] = process.argv.slice(2)
const archive = `test/fixtures/interrupted/${name}.tar.gz`
if (!name || existsSync(archive)) throw new Error('Give the fixture a name that no earlier one has.')

// Each call costs $0.10, whether it is answered or lost.
const OUTPUT_TOKENS = 100
const price = { input: 0, output: 1000 }
const usage = { prompt_tokens: 10, completion_tokens: OUTPUT_TOKENS }

const rostrum = await startRostrum({ bin })
const standIn = await startStandIn((body) => (body.model === 'quick' ? { message: say('Hi.'), usage } : undefined))
const post = (path: string, body: object, options = {}) => rostrum.call('POST', path, body, options)
for (const id of ['quick', 'silent']) await post('/v1/models', { id, baseUrl: standIn.url, price })
const { id: keyId, key } = await post('/v1/keys', { name: 'app', scopes: ['chat', 'evaluate'], budgetUsd: 1 })
const chat = (model: string) =>
  post(
    '/v1/chat/completions',
    { model, max_tokens: OUTPUT_TOKENS, messages: [{ role: 'user', content: 'Hi' }] },
    { key },
  )

await chat('quick')
await rostrum.all('/v1/calls')
const request = { suite: 'viaggi', tasks: ['B1'], models: ['silent'], repetitions: 1, maxOutputTokens: OUTPUT_TOKENS }
const budgeted = await post('/v1/evaluations', { ...request, budgetUsd: 0.15 }, { key })
const unbudgeted = await post('/v1/evaluations', request)
chat('silent').catch(() => undefined)
await until(() => standIn.exchanges.length === 4)
// Rows are sent to D1 a second after they are written.
await Promise.all([chat('quick'), chat('quick')])
await rostrum.kill()

writeFileSync(
  `${rostrum.folder}/facts.json`,
  JSON.stringify({ keyId, key, budgeted: budgeted.id, unbudgeted: unbudgeted.id }),
)
mkdirSync('test/fixtures/interrupted', { recursive: true })
execFileSync('tar', ['-czf', archive, '-C', rostrum.folder, '--exclude=*-shm', 'state', 'secret', 'facts.json'])
await rostrum.stop()
standIn.close()
