// Writes a data folder that holds one of everything, with what the API says of it, for later releases to open.
// Run it when a release changes what is stored, and keep the earlier fixtures.     usage: npx tsx scripts/store-fixture.ts NAME
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { startRostrum } from '../test/support/server.ts'
import { say, startStandIn } from '../test/support/stand-in.ts'
import { taskOf, travelAgent } from '../test/support/travel-agent.ts'

const archive = `test/fixtures/stored/${process.argv[2]}.tar.gz`
if (!process.argv[2] || existsSync(archive)) throw new Error('Give the fixture a name that no earlier one has.')

const rostrum = await startRostrum()
const standIn = await startStandIn((body) =>
  !body.tools ? say('Hi.') : travelAgent(body, { errs: body.model === 'cheap' && taskOf(body) === 'L5' }),
)
const post = (path: string, body: object) => rostrum.call('POST', path, body)
const suite = 'viaggi-long'

for (const [id, input] of Object.entries({ cheap: 1, strong: 25 })) {
  await post('/v1/models', { id, baseUrl: standIn.url, apiKey: 'not-a-real-key', price: { input, output: 4 * input } })
}
await post('/v1/models', { id: 'jetson', kind: 'device' })
await post('/v1/models', { id: 'auto', kind: 'router', models: ['cheap', 'strong'] })
await post('/v1/models', {
  id: 'band',
  kind: 'orchestrator',
  conductor: 'cheap',
  models: ['strong'],
  tools: ['local_search'],
})
await post('/v1/documents', { documents: [{ id: 'boats', title: 'Boats', text: 'The boathouse opens at nine.' }] })
await post('/v1/suites', { id: 'sums', questions: [{ id: 'q1', question: 'What is 2 + 4?', answer: '06' }] })
await rostrum.cli(['suites', 'add', 'examples/library.js'])
const { key } = await post('/v1/keys', { name: 'ci', scopes: ['evaluate'], budgetUsd: 10 })
await post('/v1/models', { id: 'thrifty', kind: 'cascade', models: ['cheap', 'strong'] })

const done = await rostrum.evaluate(
  { suite, models: ['cheap', 'strong'], repetitions: 1, notes: 'Scripted *stand-ins*.' },
  { key },
)
const stopped = await rostrum.evaluate({
  suite,
  models: ['cheap'],
  repetitions: 1,
  concurrency: 2,
  maxOutputTokens: 100,
  budgetUsd: 0.01,
})
const uploads = await Promise.all(
  ['sums', 'library'].map((id) => rostrum.evaluate({ suite: id, models: ['baseline/reference'], concurrency: 1 })),
)
const job = await rostrum.job((await post('/v1/models/auto/train', { evaluations: [done.id] })).id)

await rostrum.job((await post('/v1/models/thrifty/train', { evaluations: [done.id] })).id)
const raced = await rostrum.evaluate({
  suite,
  models: ['cheap', 'strong'],
  tasks: ['L3', 'L5'],
  race: { within: 0.02 },
})
const program = await post('/v1/evaluations', {
  suite: { id: 'mine', tasks: [{ id: 'a' }] },
  models: ['cheap'],
  repetitions: 1,
})
const { token } = (await post(`/v1/evaluations/${program.id}/next`, {})).episode
await rostrum.call(
  'POST',
  '/v1/chat/completions',
  { model: 'any', messages: [{ role: 'user', content: 'Hi' }] },
  { key: token },
)
await post(`/v1/evaluations/${program.id}/outcome`, { token, exitCode: 0, output: '1 passed' })
await rostrum.finished(program.id)

await post('/v1/models', { id: 'support', kind: 'trial', control: 'strong', candidate: 'cheap', share: 0.5 })
// The fixture is opened years later, so its recordings are kept for as long as they can be.
const app = await post('/v1/keys', { name: 'app', scopes: ['chat'], record: true, recordDays: 3650 })
for (let ticket = 1; ticket <= 12; ticket++) {
  const headers = { 'x-rostrum-episode': `ticket ${ticket}` }
  const request = { model: 'support', messages: [{ role: 'user', content: 'Hi' }] }
  await rostrum.call('POST', '/v1/chat/completions', request, { key: app.key, headers })
  await rostrum.call('POST', '/v1/outcomes', { episode: `ticket ${ticket}`, passed: ticket > 2 }, { key: app.key })
}
const [live] = await rostrum.all('/v1/episodes?name=ticket%201')

const evaluations = [done, stopped, ...uploads, raced, program].map(({ id }) => `/v1/evaluations/${id}`)
const paths = [
  ...[
    'models',
    'models/auto/policies',
    'models/thrifty/policies',
    'keys',
    'documents',
    'suites/sums/tasks',
    'suites/library/tasks',
  ].map((path) => `/v1/${path}`),
  ...['/v1/usage?by=evaluation', '/v1/calls?limit=5', `/v1/jobs/${job.id}`],
  ...['/v1/episodes', `/v1/episodes/${live.id}`],
  ...evaluations.flatMap((path) => [path, `${path}/episodes`]),
  `/v1/episodes/${(await rostrum.episodes(done.id))[8].id}`,
]
const answers = Object.fromEntries(
  await Promise.all(paths.map(async (path) => [path, await rostrum.call('GET', path)])),
)
const callsMade = (await rostrum.all(`/v1/calls?evaluation=${stopped.id}`)).length
const facts = {
  url: rostrum.url,
  key,
  answers,
  stopped: { id: stopped.id, callsMade },
  uploads: uploads.map(({ id }) => id),
}

await rostrum.kill()
writeFileSync(`${rostrum.folder}/facts.json`, JSON.stringify(facts))
mkdirSync('test/fixtures/stored', { recursive: true })
execFileSync('tar', ['-czf', archive, '-C', rostrum.folder, '--exclude=*-shm', 'state', 'secret', 'facts.json'])
await rostrum.stop()
standIn.close()
