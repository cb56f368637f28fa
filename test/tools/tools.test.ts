import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { inTurn, namesOf, resultsOf, useStage } from '../support/orchestrator.ts'
import { callTool, callTools, say } from '../support/stand-in.ts'
import { KEY, startServices } from '../support/tool-services.ts'

const stage = useStage()
let services: Awaited<ReturnType<typeof startServices>>
beforeAll(async () => {
  services = await startServices()
})
beforeEach(() => {
  services.requests.length = 0
})
afterAll(() => services.close())

const register = (id, kind, path, fields = {}) =>
  stage.rostrum.request('POST', '/v1/tools', { id, kind, url: services.url + path, ...fields })
const tryTool = (id, args) => stage.rostrum.request('POST', `/v1/tools/${id}/call`, { arguments: args })

/** Has a conductor make these calls, and gives what it was offered and told. */
async function conductWith(tools, calls, fields = {}) {
  stage.scripts = { lead: inTurn(callTools(...calls), say('Done.')) }
  const response = await stage.chat(await stage.orchestrator({ models: [], tools }), fields)
  const last = stage.sent('lead').at(-1)
  return { ...response, offered: namesOf(last), told: resultsOf(last) }
}

describe('documents', () => {
  const found = async (query) => (await stage.rostrum.call('POST', '/v1/documents/search', { query })).data
  const ids = async (query) => (await found(query)).map(({ id }) => id)

  test('are added, ranked, replaced and removed', async () => {
    const { rostrum } = stage
    const long = `${'The tide comes in twice a day. '.repeat(200)}\n\nThe lighthouse keeper is Ada.`
    const documents = [
      { id: 'notes/long.md', text: long },
      { id: 'cafe', title: 'Il caffè', text: 'Ferries sail past the lighthouse.' },
      { id: 'tokyo', text: '東京タワーの高さは333メートルです。' },
    ]
    await rostrum.call('POST', '/v1/documents', { documents })
    const [best] = await found('Who is the lighthouse keeper?')
    expect([best.id, best.text.includes('Ada'), best.text.length <= 1200]).toEqual(['notes/long.md', true, true])
    expect([await ids('CAFFE'), await ids('ferry sailing'), await ids('東京の高さ')]).toEqual([
      ['cafe'],
      ['cafe'],
      ['tokyo'],
    ])
    expect((await rostrum.call('GET', '/v1/documents/notes%2Flong.md')).text).toBe(long)

    await rostrum.call('POST', '/v1/documents', { id: 'cafe', text: 'Closed for winter.' })
    await rostrum.call('DELETE', '/v1/documents/notes%2Flong.md')
    expect([await ids('lighthouse'), await ids('winter')]).toEqual([[], ['cafe']])
    expect(await rostrum.call('GET', '/v1/documents?limit=1')).toMatchObject({ data: [{ id: 'cafe' }], next: 'cafe' })
    expect((await rostrum.request('DELETE', '/v1/documents/notes%2Flong.md')).status).toBe(404)
  })

  test('any query text is safe', async () => {
    const noise = [
      '"',
      '*',
      'AND',
      'NEAR(',
      'title:',
      '-',
      '^',
      "'; drop table words; --",
      '\0',
      '\ud800',
      '\u0301',
      '{a b}:',
    ]
    for (const text of noise) expect([await ids(text), await ids(`${text} winter ${text}`)]).toEqual([[], ['cafe']])
    expect(await ids(`winter ${Array.from({ length: 50_000 }, (_, index) => `w${index}`).join(' ')}`)).toEqual(['cafe'])
  })

  test('the command reads a folder as people save it', async () => {
    const folder = join(stage.rostrum.folder, 'menu')
    mkdirSync(folder)
    writeFileSync(join(folder, 'notepad.txt'), '\ufeffCrème brûlée\r\n')
    writeFileSync(join(folder, 'old.md'), '# Dolci\nCrème caramel')
    writeFileSync(join(folder, 'latin.txt'), Buffer.from('Crème anglaise', 'latin1'))
    writeFileSync(join(folder, 'rows.jsonl'), '\ufeff{"_id": 7, "text": "Crème fraîche"}\r\n\r\n')
    writeFileSync(join(folder, 'orders.jsonl'), '{"table": 4}')
    writeFileSync(join(folder, 'scan.pdf'), '%PDF-1.7')
    const { code, stderr } = await stage.rostrum.cli(['documents', 'add', folder])
    expect([code, stderr]).toEqual([0, expect.stringContaining('scan.pdf: It is not plain text')])
    expect(stderr).toMatch(/Left out: .*orders.jsonl: Line 1 has no "text"/)
    expect(stderr).toMatch(/Left out: .*latin.txt: It is not UTF-8 text.*--encoding/)
    expect((await found('creme')).toSorted((a, b) => a.id.localeCompare(b.id))).toEqual([
      { id: '7', title: '', text: 'Crème fraîche' },
      { id: 'menu/notepad.txt', title: 'notepad', text: 'Crème brûlée' },
      { id: 'menu/old.md', title: 'Dolci', text: '# Dolci\nCrème caramel' },
    ])
  })
})

test('code_interpreter returns what code prints, and what it does wrong', async () => {
  const codes = ['console.log(2n ** 70n)', 'null.x', 'typeof fetch']
  const { told, calls } = await conductWith(
    ['code_interpreter'],
    codes.map((code) => ['code_interpreter', { code }]),
  )
  expect(told).toEqual([
    expect.stringContaining('1180591620717411303424'),
    expect.stringMatching(/^Error: TypeError/),
    'undefined',
  ])
  expect(calls.filter(({ role }) => role === 'tool').map(({ costUsd }) => costUsd)).toEqual([0, 0, 0])
})

describe('web search', () => {
  const query = 'ferry & tides'
  const HIT = 'Marigold sails on Tuesdays.\n(Source: Timetable, https://ferries.example/marigold)'

  test('asks Tavily and SearXNG in their own ways, and is billed by the call', async () => {
    const added = await register('web_search', 'tavily', '/tavily', { apiKey: KEY, pricePerCallUsd: 0.008 })
    await register('searx', 'searxng', '/searxng/search/')
    expect([added.body.hasApiKey, JSON.stringify(await stage.rostrum.all('/v1/tools')).includes(KEY)]).toEqual([
      true,
      false,
    ])
    const { told, calls } = await conductWith(
      ['web_search', 'searx'],
      [
        ['web_search', { query }],
        ['searx', { query }],
      ],
    )
    expect(told).toEqual([HIT, HIT])
    expect(services.requests).toMatchObject([
      { method: 'POST', body: { query, max_results: 5 } },
      { method: 'GET', query: { q: query, format: 'json' } },
    ])
    expect(calls.filter(({ role }) => role === 'tool')).toMatchObject([
      { model: 'web_search', costUsd: 0.008 },
      { model: 'searx', costUsd: 0 },
    ])
  })

  test('localOnly removes it, and maxCostUsd stops it before it leaves', async () => {
    const tools = ['web_search', 'searx', 'local_search']
    const local = await conductWith(tools, [['web_search', { query }]], { constraints: { localOnly: true } })
    expect([local.offered, local.told]).toEqual([['local_search'], [expect.stringContaining('no tool')]])
    const thrifty = await conductWith(['web_search'], [['web_search', { query }]], {
      constraints: { maxCostUsd: 0.008 },
    })
    expect([thrifty.told, services.requests]).toEqual([[expect.stringContaining('costs more than is left')], []])
  })

  test("a router's own localOnly removes it from the tools that an evaluation gives", async () => {
    const router = { id: 'at-home', kind: 'router', models: ['small'], constraints: { localOnly: true } }
    await stage.rostrum.call('POST', '/v1/models', router)
    stage.scripts = { small: inTurn(callTool('searx', { query }), say('No idea.')) }
    const tools = ['searx', 'local_search']
    await stage.rostrum.evaluate({ suite: 'viaggi-long', tasks: ['L1'], models: ['at-home'], tools, repetitions: 1 })
    expect([namesOf(stage.sent('small')[0]).at(-1), services.requests]).toEqual(['local_search', []])
  })

  test.each([
    ['refused', 'tavily', '/tavily', 'Check its apiKey'],
    ['moved', 'tavily', '/moved', 'redirect'],
    ['html', 'searxng', '/html-only', 'search.formats'],
    ['lost', 'searxng', '/lost/in-path-0011223344?token=in-query-0011223344', 'Check its url'],
    ['blocked', 'searxng', '/blocked', 'brave, CAPTCHA'],
  ])('a fault names its remedy and never the key: %s', async (id, kind, path, remedy) => {
    await register(id, kind, path, { apiKey: 'wrong-key-9876543210' })
    const { status, body } = await tryTool(id, { query })
    expect([status, body.error.message]).toEqual([502, expect.stringContaining(remedy)])
    expect(body.error.message).not.toMatch(/9876543210|0011223344/)
    expect(services.requests.map(({ path }) => path)).not.toContain('/elsewhere')
  })

  test('an outage is told to a conductor in the proxy, and is an error in an evaluation', async () => {
    const { told, calls } = await conductWith(['refused'], [['refused', { query }]])
    expect([told, calls.length]).toEqual([[expect.stringContaining('not answering')], 2])
    await stage.rostrum.call('POST', '/v1/suites', { id: 'one', questions: [{ question: 'When?', answer: 'Tuesday' }] })
    stage.scripts = { small: () => callTool('refused', { query }) }
    const { id } = await stage.rostrum.evaluate({ suite: 'one', models: ['small'], tools: ['refused'], repetitions: 1 })
    expect(await stage.rostrum.episodes(id)).toMatchObject([
      { status: 'error', diagnosis: { text: expect.stringContaining('401') } },
    ])
  })

  test('a key stays through a change of price, and does not follow a change of address', async () => {
    const patch = (id, change) => stage.rostrum.request('PATCH', `/v1/tools/${id}`, change)
    await patch('web_search', { pricePerCallUsd: null })
    expect((await tryTool('web_search', { query })).body).toMatchObject({ content: HIT, costUsd: null })
    expect((await patch('web_search', { url: `${services.url}/other` })).body.error.param).toBe('apiKey')
    expect((await patch('html', { url: `${services.url}/searxng` })).body.hasApiKey).toBe(false)
    expect((await stage.rostrum.request('DELETE', '/v1/tools/web_search')).body.error.code).toBe('tool_in_use')
    expect((await stage.rostrum.request('DELETE', '/v1/tools/html')).status).toBe(204)
  })
})

describe('an MCP server', () => {
  test('has its tools listed, called and metered, and its sessions closed', async () => {
    const flags = ['--kind', 'mcp', '--url', `${services.url}/mcp`, '--api-key-env', 'HARBOUR', '--price', '0.002']
    expect(
      (await stage.rostrum.cli(['tools', 'add', 'harbour', ...flags], { env: { HARBOUR: KEY } })).stdout,
    ).toContain('math.add, sink')
    const made = [
      ['math_add', { a: 2, b: 40 }],
      ['math_add', { a: 'two' }],
      ['sink', {}],
    ]
    const { offered, told, calls } = await conductWith(['harbour'], made)
    expect(offered).toEqual(['math_add', 'sink'])
    expect(told).toEqual([
      '{"sum":42}',
      expect.stringMatching(/^Error: .*number/s),
      'Error: The boat sank, with [key] on board.',
    ])
    expect(calls.filter(({ model }) => model === 'harbour').map(({ costUsd }) => costUsd)).toEqual([
      0.002, 0.002, 0.002,
    ])
    expect(services.sessions.size).toBe(0)
  })

  test('is left out by localOnly unless it is local, and offers only what is named', async () => {
    await register('nearby', 'mcp', '/mcp', { apiKey: KEY, local: true, only: ['sink'] })
    const tools = ['harbour', 'nearby']
    expect((await conductWith(tools, [['sink', {}]])).offered).toEqual(['math_add', 'sink', 'nearby_sink'])
    const { offered, calls } = await conductWith(tools, [['sink', {}]], { constraints: { localOnly: true } })
    expect([offered, calls[1].model]).toEqual([['sink'], 'nearby'])
  })

  test.each([
    ['/mcp', {}, 'Check its apiKey'],
    ['/sse', { apiKey: KEY }, 'Streamable HTTP'],
    ['/moved', { apiKey: KEY }, 'redirect'],
    ['/mcp', { apiKey: KEY, only: ['swim'] }, 'math.add, sink'],
  ])('is not registered at %s with %j', async (path, fields, remedy) => {
    const { status, body } = await register('wrong', 'mcp', path, fields)
    expect([status, body.error.message]).toEqual([422, expect.stringContaining(remedy)])
    expect(services.requests.map(({ path }) => path)).not.toContain('/elsewhere')
  })
})

describe("the arguments of an MCP server's tool", () => {
  const SLIPS = ['book', { price: '4.5', seats: '1', note: null, code: '7' }]
  const COERCED = '{"price":4.5,"seats":1,"code":"7"}'

  beforeAll(async () => {
    await register('booking', 'mcp', '/booking', { apiKey: KEY })
    await stage.rostrum.call('POST', '/v1/suites', {
      id: 'seats',
      questions: [{ id: 'q', question: '?', answer: '1' }],
    })
  })

  test('are coerced for a conductor', async () => {
    expect((await conductWith(['booking'], [SLIPS])).told).toEqual([COERCED])
  })

  test('are coerced for a model that an evaluation gives the tool', async () => {
    stage.scripts = { small: inTurn(callTools(SLIPS), say('Answer: 1')) }
    await stage.rostrum.evaluate({ suite: 'seats', models: ['small'], tools: ['booking'], repetitions: 1 })
    expect(resultsOf(stage.sent('small')[1])).toEqual([COERCED])
  })

  test("are coerced for a trainer's policy", async () => {
    const { id } = await stage.rostrum.call('POST', '/v1/episodes', { suite: 'seats', task: 'q', tools: ['booking'] })
    expect(
      resultsOf(await stage.rostrum.call('POST', `/v1/episodes/${id}/step`, { message: callTools(SLIPS) })),
    ).toEqual([COERCED])
  })

  test('go as written where the schema cannot be read', async () => {
    const { told } = await conductWith(
      ['booking'],
      [
        ['tip', { amount: 2 }],
        ['tip', { amount: '2' }],
      ],
    )
    expect(told).toEqual(['{"amount":2}', expect.stringMatching(/^Error: .*number/s)])
  })
})
