import { execFile } from 'node:child_process'
import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { parse } from 'csv-parse/sync'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { formatUsd } from '../../src/core/money.ts'
import { rankByUtility } from '../../src/scoring/utility.ts'
import { BIN, cleanEnv, startRostrum, tempFolder, until } from '../support/server.ts'
import { say, startStandIn } from '../support/stand-in.ts'
import { evaluateTravellers, travellers } from '../support/travellers.ts'

const KEY = 'secret-value-of-the-key'
const folder = tempFolder()
let rostrum: Awaited<ReturnType<typeof startRostrum>>
let standIn: Awaited<ReturnType<typeof startStandIn>>
let round: { id: string; reportUrl: string }

const open = (url, headers = {}) => rostrum.request('GET', url, undefined, { key: null, headers })
const exported = (id, query = '') => rostrum.call('GET', `/v1/evaluations/${id}/report${query}`)
const baselines = (fields = {}) =>
  rostrum.evaluate({ suite: 'viaggi-long', tasks: ['L5'], models: ['baseline/tempted'], repetitions: 1, ...fields })

/** Everything that can be reached with a link, and the two files that are made for passing on. */
async function everythingShared({ id, reportUrl }) {
  const queries = [
    '',
    '?format=csv',
    '?format=jsonl',
    '?format=json',
    ...(await rostrum.episodes(id)).map((each) => `?episode=${each.id}`),
  ]
  const pages = await Promise.all(queries.map(async (query) => (await open(reportUrl + query)).body))
  return [
    ...pages.map((page) => (typeof page === 'string' ? page : JSON.stringify(page))),
    await exported(id),
    await exported(id, '?format=markdown'),
  ].join('\n')
}

beforeAll(async () => {
  const travel = await travellers()
  standIn = await startStandIn((body, { request, response }) => {
    if (body.model === 'stuck') return undefined
    if (body.model === 'talker') return say('A novelist from Hampshire.')
    if (body.model !== 'refuser') return travel(body)
    const message = `${request.headers.authorization} is no key of http://${request.headers.host}/v1 (${request.headers.host})`
    response.writeHead(401, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }))
  })
  rostrum = await startRostrum()
  round = await evaluateTravellers(rostrum, standIn.url)
})

afterAll(async () => {
  standIn?.close()
  await rostrum?.stop()
  rmSync(folder, { recursive: true })
})

describe('the link', () => {
  test('opens without a key, names the records of a failure, and is under 300 KB for 96 episodes', async () => {
    const { status, headers, body } = await open(`${round.reportUrl}?utm_source=chat`)
    expect(status).toBe(200)
    expect(body).toMatch(
      /og:description" content="Four models share the top score, 100%\. The cheapest is stand-in\/small/,
    )
    expect(body).toMatch(/booked Miradouro Azul, 4 stars, 129; expected Varanda do Tejo, 3 stars, 84/)
    expect(new Set(body.match(/\?episode=[\w-]+/g)).size).toBe(96)
    expect(Buffer.byteLength(body)).toBeLessThan(300_000)
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'sha256-/)
    expect(headers.get('x-robots-tag')).toContain('noindex')
  })

  test('answers 304 until something changes, and then shows the change at the same address', async () => {
    const { id, reportUrl } = await baselines()
    const etag = (await open(reportUrl)).headers.get('etag')
    expect((await open(reportUrl, { 'if-none-match': etag })).status).toBe(304)

    await rostrum.call('PATCH', `/v1/evaluations/${id}`, { notes: 'Read **this**.' })
    expect((await open(reportUrl, { 'if-none-match': etag })).body).toContain('Read <strong>this</strong>.')
    await rostrum.call('POST', `/v1/evaluations/${id}/extend`, { models: ['baseline/idle'] })
    await rostrum.finished(id)
    expect((await open(reportUrl)).body).toContain('Two scripted baselines on viaggi-long')
  })

  test("opens no other evaluation's transcripts, and nothing once it is withdrawn", async () => {
    const { id, reportUrl } = await baselines()
    const [[own], [foreign]] = await Promise.all([rostrum.episodes(id), rostrum.episodes(round.id)])
    expect((await open(`${reportUrl}?episode=${own.id}`)).status).toBe(200)
    expect((await open(`${reportUrl}?episode=${foreign.id}`)).status).toBe(404)
    await rostrum.call('DELETE', `/v1/evaluations/${id}/share`)
    for (const query of ['', `?episode=${own.id}`, '?format=csv'])
      expect((await open(reportUrl + query)).status).toBe(404)
  })

  test('opens with a trailing slash, and gives its leaderboard as JSON', async () => {
    const { body } = await open(`${round.reportUrl}/?format=json`)
    const { leaderboard, tasks } = await rostrum.finished(round.id)
    expect(body).toMatchObject({ title: 'Eight models on viaggi-long', leaderboard, tasks })
    expect(JSON.stringify(body)).not.toContain(round.reportUrl.split('/').at(-1))
    expect((await open(`${round.reportUrl}/`)).body).toContain('<h1>Eight models on viaggi-long</h1>')
  })

  test('of a first run stops being called after the baselines when a real model joins', async () => {
    const { id, reportUrl } = await baselines({ name: 'Scripted baselines' })
    await rostrum.call('POST', `/v1/evaluations/${id}/extend`, { models: ['stand-in/small'] })
    await rostrum.finished(id)
    expect((await open(reportUrl)).body).toContain('<h1>Two models on viaggi-long</h1>')
  })

  test('shows progress while the evaluation runs, and that it was cancelled after', async () => {
    await rostrum.call('POST', '/v1/models', { id: 'stuck', baseUrl: standIn.url })
    const request = { suite: 'viaggi', models: ['baseline/idle', 'stuck'], repetitions: 1 }
    const { id, reportUrl } = await rostrum.call('POST', '/v1/evaluations', request)
    await until(async () => /Still running:<\/strong> 5 of 10 episodes/.test((await open(reportUrl)).body), 20_000)
    await rostrum.call('POST', `/v1/evaluations/${id}/abort`)
    expect((await open(reportUrl)).body).toContain('Cancelled</strong> after 5 of 10 episodes')
  })

  test("shows a judge's cost apart, and an unpriced judge's as unknown", async () => {
    await rostrum.call('POST', '/v1/suites', {
      id: 'quiz',
      questions: [{ id: 'q', question: 'Who wrote Emma?', answer: 'Jane Austen' }],
    })
    const judged = async (judge, price) => {
      await rostrum.call('POST', '/v1/models', { id: judge, model: 'talker', baseUrl: standIn.url, price })
      const { id, reportUrl } = await rostrum.evaluate({ suite: 'quiz', models: [judge], judge, repetitions: 1 })
      return { page: (await open(reportUrl)).body, episode: (await rostrum.episodes(id))[0] }
    }
    const { page, episode } = await judged('priced-judge', { input: 1000, output: 1000 })
    expect(episode.judgeCostUsd).toBeGreaterThan(0)
    expect(page).toContain(`Its cost, ${formatUsd(episode.judgeCostUsd)}, is charged to no model`)
    expect((await judged('unpriced-judge', undefined)).page).toContain('Its cost, unknown, is charged to no model')
  })

  test('holds a request that repeats the evaluation', async () => {
    const first = await baselines({ variants: 2, seed: 7, maxTurns: 5 })
    const [, request] = (await exported(first.id, '?format=markdown')).match(/-d '(\{.*\})'/s)
    const again = await rostrum.evaluate(JSON.parse(request))
    const outcomes = async ({ id }) =>
      (await rostrum.episodes(id)).map(({ task, variant, diagnosis }) => [task, variant, diagnosis])
    expect(await outcomes(again)).toEqual(await outcomes(first))
  })
})

describe('a public link', () => {
  const reach = ({ headers, body }) => ({
    indexed: !/noindex/.test(`${headers.get('x-robots-tag')} ${body}`),
    framed: !headers.get('content-security-policy').includes('frame-ancestors'),
  })

  test('may be indexed and embedded, its transcripts only embedded, and other links neither', async () => {
    const { id, reportUrl } = await baselines({ share: 'public' })
    const [episode] = await rostrum.episodes(id)
    expect(reach(await open(reportUrl))).toEqual({ indexed: true, framed: true })
    expect(reach(await open(`${reportUrl}?episode=${episode.id}`))).toEqual({ indexed: false, framed: true })
    expect((await open(`${reportUrl}?format=json`)).headers.get('access-control-allow-origin')).toBe('*')

    await rostrum.call('PATCH', `/v1/evaluations/${id}`, { share: 'full' })
    expect(reach(await open(reportUrl))).toEqual({ indexed: false, framed: false })
    expect((await open(`${reportUrl}?format=json`)).headers.get('access-control-allow-origin')).toBeNull()
    const shares = [{ share: 'public' }, {}]
    for (const body of shares) {
      const link = await rostrum.call('POST', `/v1/evaluations/${id}/share`, body)
      expect(reach(await open(link.reportUrl)).indexed).toBe(body.share === 'public')
    }
  })

  test('of a private suite shows a summary', async () => {
    const questions = [{ question: 'What is the riddle?', answer: 'marmalade' }]
    await rostrum.call('POST', '/v1/suites', { id: 'sealed', private: true, questions })
    const evaluation = await rostrum.evaluate({ suite: 'sealed', models: ['baseline/idle'], share: 'public' })
    const rows = [{ task: 't', model: 'm', passed: true, prompt: 'What is the riddle?' }]
    const imported = await rostrum.call('POST', '/v1/evaluations/import', { suite: 'sealed', rows, share: 'public' })
    for (const each of [evaluation, imported]) {
      expect(each.reportDetail).toBe('summary')
      expect(await everythingShared(each)).not.toMatch(/riddle|marmalade/)
    }
  })
})

describe('the language', () => {
  test('changes a stored page, its diagnoses, its transcripts and its files, and no field name', async () => {
    const evaluation = await baselines()
    const { id, reportUrl } = evaluation
    expect((await open(reportUrl)).body).toContain('<html lang="en">')
    expect((await rostrum.cli(['evaluations', 'change', id, '--language', 'it'])).stdout).toContain('Pass rate by task')
    const [episode] = await rostrum.episodes(id)
    const files = ['', '?format=csv', '?format=jsonl', `?episode=${episode.id}`].map(
      async (query) => (await open(reportUrl + query)).body,
    )
    const csv = rostrum.call('GET', `/v1/evaluations/${id}/episodes?format=csv`)
    for (const file of await Promise.all([...files, csv, exported(id), exported(id, '?format=markdown')])) {
      expect(file).toMatch(/a prenotato Miradouro Azul, 4★, 129 invece di Varanda do Tejo, 3★, 84/)
      expect(file).not.toMatch(/ooked Miradouro|4 stars/)
    }
    expect(await csv).toMatch(/^id,model,task,.*diagnosisText/)
    expect(episode.diagnosis).toMatchObject({
      text: expect.stringMatching(/^booked/),
      findings: [{ type: 'wrong_record' }],
    })
  })

  test('is set at an import, stays when rows are added, and must be a known one', async () => {
    const body = (task) => ({ suite: 'mine', rows: [{ task, model: 'm', passed: true }] })
    const { id } = await rostrum.call('POST', '/v1/evaluations/import', { ...body('a'), language: 'it' })
    const added = await rostrum.call('POST', '/v1/evaluations/import', { ...body('b'), evaluation: id })
    expect((await open(added.reportUrl)).body).toContain('2 episodi importati')
    const refused = await rostrum.request('PATCH', `/v1/evaluations/${id}`, { language: 'fr' })
    expect([refused.status, refused.body.error.message]).toEqual([400, expect.stringMatching(/fr.*en.*it/)])
  })
})

test("a label names its model in a stored page, and is no change to the model or to a command's id", async () => {
  const model = (id, label) => ({ id, label, model: 'talker', baseUrl: standIn.url, price: { input: 1, output: 1 } })
  await rostrum.call('POST', '/v1/models', model('named', 'First <b>'))
  const { id, reportUrl } = await baselines({ models: ['named'] })
  const titleOf = async () => (await open(reportUrl)).body.match(/<h1>(.*?)<\/h1>/)[1]
  expect(await titleOf()).toBe('First &lt;b&gt; on viaggi-long')
  await rostrum.call('PATCH', '/v1/models/named', { label: 'Second' })
  expect(await titleOf()).toBe('Second on viaggi-long')
  expect(await exported(id, '?format=markdown')).toContain('--model named')
  expect((await baselines({ models: ['named'], reuse: id })).reused.episodes).toBe(1)

  await rostrum.call('POST', '/v1/models', model('twin', 'Second'))
  await rostrum.call('POST', `/v1/evaluations/${id}/extend`, { models: ['twin'], repetitions: 2 })
  await rostrum.finished(id)
  const labels = async () => (await open(`${reportUrl}?format=json`)).body.leaderboard.map(({ label }) => label)
  expect(await labels()).toEqual(['Second (named)', 'Second (twin)'])
  // The id is now another model's, whose label must not go on these results.
  await rostrum.call('PATCH', '/v1/models/named', { model: 'other', label: 'Third' })
  await rostrum.call('PATCH', '/v1/models/twin', { label: null })
  expect(await labels()).toEqual(['First <b>', null])
})

describe('a printed command', () => {
  async function commandIn(id, start) {
    const blocks = (await exported(id, '?format=markdown')).split('```\n')
    return blocks.find((block) => block.startsWith(start)).trim()
  }

  async function runInShell(command) {
    const env = cleanEnv({ ROSTRUM_URL: rostrum.url, ROSTRUM_API_KEY: rostrum.key, NODE: process.execPath, BIN })
    const script = `rostrum() { "$NODE" "$BIN" --json "$@"; }\n${command}`
    return JSON.parse((await promisify(execFile)('sh', ['-c', script], { env })).stdout)
  }

  test('repeats the evaluation, under a budget', async () => {
    const settings = { variants: 2, seed: 7, maxTurns: 5, preferences: { note: "it's $HOME" }, language: 'it' }
    const first = await baselines(settings)
    const again = await runInShell(await commandIn(first.id, 'rostrum eval'))
    expect(again).toMatchObject({ budgetUsd: 1, language: 'it', leaderboard: first.leaderboard })
    expect(await commandIn(again.id, 'curl')).toBe(await commandIn(first.id, 'curl'))
  })

  test("creates a router that makes the sliders' choice under every weight on cost", async () => {
    await runInShell(await commandIn(round.id, 'rostrum train'))
    const rows = (await open(round.reportUrl)).body.matchAll(/data-terms="(.*?)"/g)
    const candidates = Array.from(rows, ([, terms]) => JSON.parse(terms.replaceAll('&quot;', '"')))
    const choices = new Set()
    for (const [outcome, cost] of [
      [1, 0],
      [1, 0.2],
      [1, 1],
      [0.2, 1],
      [0.1, 1],
      [0.05, 1],
      [0, 1],
    ]) {
      const preferences = { outcome, cost, latency: 0 }
      const { data } = await rostrum.call('POST', '/v1/route', { model: 'auto', prompts: ['Un volo.'], preferences })
      expect([preferences, data[0].model]).toEqual([preferences, rankByUtility(candidates, preferences)[0].id])
      choices.add(data[0].model)
    }
    expect(choices.size).toBeGreaterThan(2)
  })

  test('starts with `npm start --` where the evaluation did', async () => {
    const words = ['eval', 'viaggi', '--task', 'B1', '--model', 'baseline/idle', '--json']
    const { stdout } = await rostrum.cli(words, { env: { npm_lifecycle_event: 'start' } })
    const { id } = JSON.parse(stdout)
    expect(await commandIn(id, 'npm start -- extend')).toMatch(/^npm start -- extend \w+ --model \S+ --budget 1$/)
  })
})

describe('what is shared', () => {
  test('holds no key and no address, though an error quotes both', async () => {
    const params = { temperature: 0.25, user: 'account-4711' }
    await rostrum.call('POST', '/v1/models', { id: 'refuser', baseUrl: standIn.url, apiKey: KEY, params })
    const shared = await everythingShared(await baselines({ models: ['refuser'] }))
    expect(shared).toContain('is no key of [address]')
    expect(shared).toContain('temperature 0.25')
    for (const secret of [KEY, '127.0.0.1', 'account-4711']) expect(shared).not.toContain(secret)
  })

  test('as a summary holds no prompt, answer or transcript, even if the full page was stored', async () => {
    const evaluation = await baselines()
    const telling = /Mi serve un hotel|Varanda do Tejo|Miradouro|two-branch/
    expect(await everythingShared(evaluation)).toMatch(telling)
    await rostrum.call('PATCH', `/v1/evaluations/${evaluation.id}`, { share: 'summary' })
    const shared = await everythingShared(evaluation)
    expect(shared).not.toMatch(telling)
    expect(shared).toContain('Wrong choice')
    expect(await exported(evaluation.id, '?detail=full')).toMatch(telling)
  })

  test('of a private suite is a summary, also in reports from before it was marked', async () => {
    const upload = (isPrivate) =>
      rostrum.call('POST', '/v1/suites', {
        id: 'vault',
        source: `export default { private: ${isPrivate}, system: 'Keep the vault.', state: {},
          tools: { look: { description: 'Look.', parameters: { type: 'object' }, run: () => 'marmalade' } },
          tasks: [{ id: 'one', prompt: 'What is the riddle?', solve: (call) => call('look', {}) }] }`,
      })
    await upload(false)
    const evaluation = await rostrum.evaluate({ suite: 'vault', models: ['baseline/idle', 'baseline/reference'] })
    expect(await everythingShared(evaluation)).toMatch(/riddle.*marmalade/s)
    await upload(true)
    expect(await everythingShared(evaluation)).not.toMatch(/riddle|marmalade/)
    await rostrum.call('DELETE', '/v1/suites/vault')
    expect(await everythingShared(evaluation)).not.toMatch(/riddle|marmalade/)
    await upload(false)
    expect(await everythingShared(evaluation)).toMatch(/riddle.*marmalade/s)
  })
})

describe('exports', () => {
  test('CSV and JSONL hold every episode, and JSONL its transcript', async () => {
    const episodes = await rostrum.episodes(round.id)
    const path = `/v1/evaluations/${round.id}/episodes`
    const rows = parse(await rostrum.call('GET', `${path}?format=csv`), { columns: true })
    expect(rows.map(({ id, costUsd, diagnosisText }) => [id, Number(costUsd), diagnosisText])).toEqual(
      episodes.map(({ id, costUsd, diagnosis }) => [id, costUsd, diagnosis?.text ?? '']),
    )
    const lines = (await rostrum.call('GET', `${path}?format=jsonl`))
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line))
    expect(lines).toMatchObject(episodes)
    expect(lines[95]).toMatchObject(await rostrum.call('GET', `/v1/episodes/${episodes[95].id}`))
  })

  test('`rostrum report` writes Markdown with its charts beside it', async () => {
    const { code } = await rostrum.cli(['report', round.id, '--out', join(folder, 'blog', 'my post.md')])
    expect(code).toBe(0)
    expect(readdirSync(join(folder, 'blog')).sort()).toEqual(expect.arrayContaining(['my post-1.svg', 'my post.md']))
    const markdown = readFileSync(join(folder, 'blog', 'my post.md'), 'utf8')
    expect(markdown).toContain('](my%20post-1.svg)')
    expect(markdown).toContain('| 8 | stand-in/local | **50.0** | 19.9–80.1 | \\$0 | \\$0 | 33.3–66.7 | 33.3 |')
    const chart = readFileSync(join(folder, 'blog', 'my post-1.svg'), 'utf8')
    expect(chart).toMatch(/^<svg xmlns=.*stand-in\/tiny/s)
    expect(chart).not.toContain('var(')
  })

  test('`rostrum report` makes no file of an image that a text spells out', async () => {
    const answer = `(data:image/svg+xml;base64,${btoa('<svg onload="alert(1)"/>')})`
    await rostrum.call('POST', '/v1/suites', { id: 'forged', questions: [{ question: `![a]${answer}`, answer }] })
    const { id } = await rostrum.evaluate({ suite: 'forged', models: ['baseline/idle'], repetitions: 1 })
    const { stdout } = await rostrum.cli(['report', id, '--out', join(folder, 'forged.md'), '--json'])
    const [text, ...charts] = JSON.parse(stdout).files.map((file) => readFileSync(file, 'utf8'))
    expect(text).toContain(answer)
    expect(charts.join()).not.toContain('onload')
  })

  test('a name that ends in no known format is refused, before anything is run', async () => {
    const [report, evaluate] = await Promise.all([
      rostrum.cli(['report', round.id, '--out', join(folder, 'x.pdf')]),
      rostrum.cli(['eval', 'viaggi', '--model', 'baseline/idle', '--out', join(folder, 'x.docx')]),
    ])
    expect(report).toMatchObject({ code: 2, stderr: expect.stringContaining('print that to PDF') })
    expect(evaluate).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('End the name in .html') })
    expect(readdirSync(folder).filter((name) => name.startsWith('x.'))).toEqual([])
  })

  test('`rostrum report` names an unknown evaluation, and writes nothing', async () => {
    const { code, stderr } = await rostrum.cli(['report', 'ev_none', '--out', join(folder, 'none.html')])
    expect([code, stderr]).toEqual([2, expect.stringContaining('ev_none')])
    expect(readdirSync(folder)).not.toContain('none.html')
  })
})
