// What is particular to modules, natively and in the sandbox. test/contracts/suite.test.ts has what all suites share.
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { playScript } from '../../src/suites/check/play-script.ts'
import { untoldFacts } from '../../src/suites/grading/facts.ts'
import { builtInSuite } from '../../src/suites/module/module-suite.ts'
import { applyOverlay, EMPTY_OVERLAY, overlayBetween } from '../../src/suites/module/overlay.ts'
import { sandboxedSuite } from '../../src/suites/module/sandboxed-suite.ts'
import { copyOnWrite, unwrapProxies } from '../../src/suites/module/state-proxy.ts'
import { library } from './modules.ts'

const loaders = {
  native: async (source) => builtInSuite('test', '1', new Function(source.replace('export default', 'return'))()),
  sandboxed: (source) => sandboxedSuite({ id: 'test', version: '1', source }),
}

const lend = (id) => ({ name: 'lend', arguments: { id } })

describe.each(Object.entries(loaders))('a %s module', (_, load) => {
  async function open(parts, seed) {
    const suite = await load(library(parts))
    const environment = await suite.open({ task: suite.tasks[0].id, seed, episode: 'test' })
    const call = (name, args) =>
      environment.call({ name, arguments: typeof args === 'string' ? args : JSON.stringify(args) })
    const grade = async (calls = [], reply = '') => (await playScript(environment, { calls, reply })).grade
    return { suite, environment, call, grade }
  }

  test('passes the right state, and names the difference of a wrong one', async () => {
    expect(await (await open()).grade([lend('b1')])).toMatchObject({ passed: true, actual: [{ loans: { id: 'b1' } }] })
    expect(await (await open()).grade([lend('b2')])).toMatchObject({
      passed: false,
      missing: [{ kind: 'loans', subject: 'b1', label: 'loans (id b1)', verb: 'added' }],
      unexpected: [{ subject: 'b2' }],
    })
    const doubled = await (await open()).grade([lend('b1'), lend('b1')])
    expect(doubled).toMatchObject({ passed: false, missing: [], unexpected: [{ subject: 'b1' }] })
  })

  test('takes records in any order', async () => {
    const tasks = `{ id: 't', prompt: 'Both.', solve(call) { call('lend', { id: 'b1' }); call('lend', { id: 'b2' }) } }`
    expect((await (await open({ tasks })).grade([lend('b2'), lend('b1')])).passed).toBe(true)
  })

  test('tells changed and removed records from added ones', async () => {
    const tools = `spoil: { run(state) { state.books[0].title = 'Anna'; state.books.pop() } }`
    const { unexpected } = await (await open({ tools })).grade([lend('b1'), { name: 'spoil', arguments: {} }])
    expect(unexpected.map(({ verb, subject }) => `${verb} ${subject}`)).toEqual(['changed b1', 'removed b2'])
  })

  test('counts only what outcome returns', async () => {
    const parts = {
      tools: `note: { run(state) { state.notes = ['hello'] } }`,
      fields: 'outcome: (state) => state.loans',
    }
    const calls = [lend('b1'), { name: 'note', arguments: {} }]
    expect((await (await open(parts)).grade(calls)).passed).toBe(true)
    expect((await (await open({ tools: parts.tools })).grade(calls)).passed).toBe(false)
  })

  test('undoes a throw half-way', async () => {
    const tools = `half: { run(state) { state.loans.push({ id: 'b2' }); delete state.books; throw new Error('No stamp.') } }`
    const { call, grade } = await open({ tools })
    await call('lend', { id: 'b1' })
    expect(await call('half', {})).toEqual({ content: '{"error":"No stamp."}', failed: true })
    expect((await call('find', { title: 'Emma' })).content).toBe('[{"id":"b1","title":"Emma"}]')
    expect((await grade()).passed).toBe(true)
  })

  test('keeps episodes apart', async () => {
    const { suite, call } = await open()
    const other = await suite.open({ task: 'lend-emma', episode: 'other' })
    await call('lend', { id: 'b2' })
    expect((await playScript(other, { calls: [], reply: '' })).grade.actual).toEqual([])
  })

  const echo = `echo: { run: (_, args) => args, parameters: { type: 'object', additionalProperties: false,
    $defs: { count: { type: 'integer', minimum: 1 } },
    properties: { count: { $ref: '#/$defs/count' }, code: { type: 'string' }, size: { enum: ['S', 'L'] },
                  list: { type: 'array', items: { anyOf: [{ type: 'number' }, { type: 'null' }] } } } } }`

  test('reads "3" as 3 only where a number is wanted', async () => {
    const { call } = await open({ tools: echo })
    expect((await call('echo', { count: '3', code: '06', list: ['4'] })).content).toBe(
      '{"count":3,"code":"06","list":[4]}',
    )
    expect((await call('echo', '')).content).toBe('{}')
  })

  test.each([
    ['borrow', {}, 'There is no tool "borrow". The tools are find, lend, echo.'],
    ['constructor', {}, 'There is no tool "constructor"'],
    ['lend', '{"id": ', 'The arguments are not valid JSON. Call it as lend(id: string).'],
    ['lend', '["b1"]', 'must be a JSON object'],
    ['lend', {}, 'Missing "id". Call it as lend(id: string).'],
    ['lend', { id: 7 }, 'id: Got "number", expected "string"'],
    ['lend', `{"id":${'['.repeat(5000)}${']'.repeat(5000)}}`, 'nested over'],
    ['echo', { count: '2.5' }, 'count: Got "string", expected "integer"'],
    ['echo', { count: '0' }, 'count: 0 is less than 1'],
    ['echo', { size: 'M' }, 'size: Must be one of ["S","L"]'],
    ['echo', { colour: 'red' }, 'Unknown argument "colour"'],
  ])('refuses bad call %#, of %s, and says what it accepts', async (name, args, problem) => {
    const { content, failed } = await (await open({ tools: echo })).call(name, args)
    expect(failed).toBe(true)
    expect(JSON.parse(content).error).toContain(problem)
  })

  test('draws the same variant for the same seed, with its own state and truth', async () => {
    const tasks = `{ id: 't', prompt: 'Count.', solve: () => 2, variant(random) {
      const copies = random.int(100, 999999)
      return { prompt: 'Count them.', state: { books: [{ title: 'Emma', copies }] },
               solve: (call) => call('find', { title: 'Emma' })[0].copies } } }`
    const answer = async (seed) => (await (await open({ tasks }, seed)).environment.scripts()).solution.reply
    expect([await answer(undefined), await answer(1), await answer(1), await answer(2)]).toMatchInlineSnapshot(`
      [
        "2",
        "591000",
        "591000",
        "160652",
      ]
    `)
    expect((await (await open({ tasks }, 1)).grade([], 'There are 2.')).untold).toEqual([await answer(1)])
  })

  test('lets a simulated user, and only that user, end the conversation', async () => {
    const tasks = `{ id: 't', prompt: 'Hello.', user: 'You want Emma.', solve(call) { call('lend', { id: 'b1' }) } }`
    const { suite, environment } = await open({ tasks })
    const done = { role: 'assistant', content: 'Thanks! ###STOP###' }
    expect(suite.tasks[0].needs).toEqual(['user'])
    expect(environment.user.system).toContain('You want Emma.')
    expect(JSON.stringify(environment.messages)).not.toContain('You want Emma.')
    expect([environment.stops(done, 'user'), environment.stops(done, 'agent')]).toEqual([true, false])
  })
})

describe('a copy-on-write proxy and its overlay', () => {
  /** Finds some container inside a state, and does to it one of the things that tools do. */
  function edit(state, [route, action, value]) {
    const childrenOf = (node) => Object.values(node).filter((child) => typeof child === 'object' && child !== null)
    const node = route.reduce((at, step) => childrenOf(at)[step % (childrenOf(at).length || 1)] ?? at, state)
    const [field = 'new'] = Object.keys(node)
    const fresh = structuredClone(value)
    const actions = Array.isArray(node)
      ? [() => node.push(fresh), () => node.shift(), () => node.reverse(), () => node.splice(1, 1, fresh, 0)]
      : [
          () => Object.assign(node, { added: fresh }),
          () => delete node[field],
          () => Object.assign(node, { wrapped: [node[field] ?? null], [field]: 0 }),
          () => Object.assign(node, { rows: node.rows?.filter?.((_, index) => index % 2) ?? [] }),
        ]
    actions[action]()
  }

  test('behave as a plain copy would under any edits, and leave the base alone', () => {
    const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)))
    const bases = fc.record(
      { rows: fc.array(json), counts: fc.array(fc.nat(2)), other: json },
      { noNullPrototype: true },
    )
    const calls = fc.array(fc.array(fc.tuple(fc.array(fc.nat(5), { maxLength: 3 }), fc.nat(3), json), { maxLength: 4 }))
    const property = fc.property(bases, calls, (base, edits) => {
      const untouched = JSON.stringify(base)
      let overlay = EMPTY_OVERLAY
      for (const ofOneCall of edits) {
        // Key order may differ after an overlay, so both sides start each call from the same one.
        const mirror = JSON.parse(JSON.stringify(applyOverlay(base, overlay)))
        const draft = copyOnWrite(applyOverlay(base, overlay))
        for (const step of ofOneCall) for (const state of [draft, mirror]) edit(state, step)
        overlay = overlayBetween(base, unwrapProxies(draft))
        expect(applyOverlay(base, overlay)).toEqual(mirror)
      }
      expect(JSON.stringify(base)).toBe(untouched)
    })
    fc.assert(property, { seed: 1, numRuns: 300 })
  })

  test('stay small when a long list loses its first row and has its last one edited', () => {
    const base = { rows: Array.from({ length: 5000 }, (_, id) => ({ id, stock: 1 })) }
    const draft = copyOnWrite(base)
    draft.rows = draft.rows.filter(({ id }) => id > 0)
    draft.rows.at(-1).stock = 0
    expect(overlayBetween(base, unwrapProxies(draft)).length).toBeLessThan(200)
  })
})

test.each([
  [74, ['74', 'Costa 74 euro.', '74,00 €', '€74.00', '**74€**', 'EUR74', 'V359 (74)', 'Prezzo: 74.', '- 74', '74euro']],
  [490.56, ['490,56 dollari', '$490.56']],
  [1234.5, ['1,234.50', '1.234,50', '1234.5']],
  [-3, ['It is -3 degrees', '−3']],
  ['Pride and Prejudice', ['It is “pride and\nprejudice”.']],
  ['東京', ['首都は東京です']],
])('%s is told by each of %j', (fact, replies) => {
  for (const reply of replies) expect(untoldFacts([fact], ['Hello.', reply]), reply).toEqual([])
})

test.each([
  [74, ['174', '74,50', 'V274', 'V74', '740', '0,74', '1.074', '74.000', '12:74', 'is -74', '']],
  [21, ['2027-09-21', '21:10', '21/09/2027']],
  [490.56, ['490', '491', '490,5']],
  ['no', ['I know nothing']],
])('%s is told by none of %j', (fact, replies) => {
  for (const reply of replies) expect(untoldFacts([fact], [reply]), reply).toEqual([String(fact)])
})
